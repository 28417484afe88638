"""A process for reviews. There they hold up nobody's move, and a bot that hangs or dies takes nothing with it."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from multiprocessing.connection import Connection
from typing import Any

from cardzoo.cli.web.routes import RefusalError

MOST_WAITING = 8


class Worker:
    """Makes one call at a time. Its process starts at the first, and again after one that took over `seconds`."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._places, self._lock = threading.Semaphore(MOST_WAITING), threading.Lock()
        self._process: Any = None
        self._connection: Any = None

    def call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """The function's result. Whatever goes wrong is a ValueError."""
        if not self._places.acquire(blocking=False):
            raise RefusalError(429, f"{MOST_WAITING} requests for reviews are waiting, which is the limit.")
        try:
            with self._lock:
                result, error = self._exchange((function, arguments))
        finally:
            self._places.release()
        if error:
            raise ValueError(error)
        return result

    def close(self) -> None:
        if process := self._process:
            process.kill()
            process.join()

    def _exchange(self, call: Any) -> tuple[Any, str | None]:
        if self._process is None or not self._process.is_alive():
            context = multiprocessing.get_context("spawn")
            self._connection, theirs = context.Pipe()
            self._process = context.Process(target=_serve, args=[theirs], daemon=True)
            self._process.start()
            theirs.close()
        try:
            self._connection.send(call)
            if self._connection.poll(self._seconds):
                return self._connection.recv()
            problem = f"There was no answer within {self._seconds:g} seconds."
        except (EOFError, OSError):
            problem = "The process that was asked has ended."
        self.close()
        return None, problem


def _serve(connection: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the server, which ends this process.
    if hasattr(os, "nice"):
        os.nice(5)
    while True:
        try:
            connection.poll(None)
            function, arguments = connection.recv()
        except (EOFError, OSError):
            return
        try:
            connection.send((function(*arguments), None))
        except (Exception, SystemExit) as error:
            connection.send((None, f"{type(error).__name__}: {error!s:.1000}"))
