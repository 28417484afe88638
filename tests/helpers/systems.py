"""What differs between the systems on which the tests run."""

import os
import shutil
import signal
import subprocess
import sys

import psutil
import pytest

WINDOWS = sys.platform == "win32"
posix_only = pytest.mark.skipif(WINDOWS, reason="Windows lacks what it needs, such as links or shell scripts.")
windows_only = pytest.mark.skipif(not WINDOWS, reason="It is about Windows.")
# For the Popen of a process that is to get Ctrl-C. On Windows that key goes to a whole console, so it needs its own.
OWN_CONSOLE = {"creationflags": subprocess.CREATE_NO_WINDOW} if WINDOWS else {}
_PRESS_CTRL_C = """
import ctypes, sys
kernel = ctypes.windll.kernel32
kernel.FreeConsole()
assert kernel.AttachConsole(int(sys.argv[1])) and kernel.SetConsoleCtrlHandler(None, True)
assert kernel.GenerateConsoleCtrlEvent(0, 0)
"""


def press_ctrl_c(process):
    if not WINDOWS:
        process.send_signal(signal.SIGINT)
    elif process.poll() is None:
        subprocess.run([sys.executable, "-S", "-c", _PRESS_CTRL_C, str(process.pid)], check=True)


def is_running(pid):
    try:
        return psutil.Process(int(pid)).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def lacking(reason):
    """On a user's machine the test is skipped. CI installs all that the tests need, so there it fails."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def needed_program(*names):
    return next(filter(None, map(shutil.which, names)), None) or lacking(f"There is no {names[0]} on the path.")
