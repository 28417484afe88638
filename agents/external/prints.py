"""Keeping the prints of bots in this process out of the results."""

import ctypes
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout, suppress

_lock = threading.Lock()
_users = 0
_undo = ExitStack()


@contextmanager
def prints_to_stderr() -> Iterator[None]:
    """Send standard output to standard error, that of C code and child processes included. Threads may overlap."""
    global _users
    with _lock:
        if not _users:
            _flush()
            original = os.dup(1)
            _undo.callback(os.close, original)
            _undo.callback(os.dup2, original, 1)
            _undo.callback(_flush)
            os.dup2(2, 1)
            _undo.enter_context(redirect_stdout(sys.stderr))
        _users += 1
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if not _users:
                _undo.close()


def _flush() -> None:
    for stream in (sys.stdout, sys.__stdout__):
        if stream is not None:
            with suppress(ValueError):  # It is closed.
                stream.flush()
    if os.name == "posix":
        ctypes.CDLL(None).fflush(None)
