"""Keeping the prints of bots in this process out of the results."""

import ctypes
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout, suppress
from contextvars import ContextVar
from typing import Any, TextIO

from cardzoo.envs.util.processes import PIPE_THREAD

_lock = threading.Lock()
_users = 0
_undo = ExitStack()
_in_a_bot = ContextVar("in_a_bot", default=False)


@contextmanager
def bots_prints() -> Iterator[None]:
    """Around a call of a bot: what it prints goes to standard error, and what other threads print stays where it was.

    C code and child processes write to a descriptor that all threads share, so that is moved only if there is no other.
    """
    token = _in_a_bot.set(True)
    try:
        if sum(thread.name != PIPE_THREAD for thread in threading.enumerate()) == 1:
            with prints_to_stderr():
                yield
        else:
            with _lock:
                if sys.stdout is not sys.stderr and not isinstance(sys.stdout, _ByThread | None):
                    sys.stdout = _ByThread(sys.stdout)
            yield
    finally:
        _in_a_bot.reset(token)


class _ByThread:
    """Stands in for `sys.stdout`. It stays, since another thread may be in the middle of a `print`."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def __getattr__(self, name: str) -> Any:
        return getattr(sys.stderr if _in_a_bot.get() else self._stream, name)


@contextmanager
def prints_to_stderr() -> Iterator[None]:
    """Send all standard output to standard error, that of C code and child processes included. Threads may overlap."""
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
