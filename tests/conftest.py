import os
import signal

# Before Numba is imported. Commands that the tests start inherit these, and so share the compiled code.
os.environ.setdefault("NUMBA_BOUNDSCHECK", "1")
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("SDL_VIDEODRIVER", "dummy")

pytest_plugins = ["helpers.fixtures"]

# A shell's background job ignores Ctrl-C, and would hand that down to the commands that the tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)
