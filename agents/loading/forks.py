"""Cheap processes on Linux: forks of one that has loaded a bot's code, and has seen no game. Both ends are here."""

import atexit
import gc
import io
import os
import pickle
import select
import signal
import socket
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, NoReturn

import numpy as np

from cardzoo.envs.util.process_groups import ProcessGroup
from cardzoo.envs.util.processes import Child, ProcessError

# The libraries of macOS do not survive a fork.
HAS_FORKS = sys.platform == "linux" and Path("/proc/self/task").exists()


class Fork:
    """Asks the server for a fork in a group of ours, and stands for it as a `Popen` would."""

    def __init__(self, server: Child, courier: socket.socket, group: ProcessGroup) -> None:
        (inlet, stdin), (stdout, outlet), (stderr, errors), (news, reports) = (os.pipe() for _ in range(4))
        self.stdin, self.stdout, self.stderr = io.FileIO(stdin, "w"), io.FileIO(stdout), io.FileIO(stderr)
        self._news = io.FileIO(news)  # Two lines come: the fork's id, and its status.
        self._status: int | None = None
        try:
            socket.send_fds(courier, [b"."], [inlet, outlet, errors, reports])
        finally:
            for pipe in (inlet, outlet, errors, reports):
                os.close(pipe)
        server.send(pickle.dumps(("fork", group.id)))
        if not (line := self._news.readline()):
            raise ProcessError("The process that had loaded it has ended.")
        self.pid = int(line)

    def wait(self, timeout: float | None = None) -> int:
        if self._status is None:
            poll = select.poll()
            poll.register(self._news)
            if not poll.poll(None if timeout is None else 1000 * timeout):
                raise subprocess.TimeoutExpired("fork", timeout or 0)
            with self._news:
                self._status = int(self._news.readline() or -signal.SIGKILL)
        return self._status

    def poll(self) -> int | None:
        with suppress(subprocess.TimeoutExpired):
            return self.wait(0)
        return None

    def kill(self) -> None:
        if self.poll() is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, signal.SIGKILL)


def survives_forks(load: Callable[[], object]) -> bool:
    """Call `load`, and tell whether it left no thread, which a fork would lack, and no open file, which all share."""
    files = {*Path("/proc/self/fd").iterdir()}
    load()
    if not (trial := os.fork()):  # The libraries that can, such as OpenBLAS, stop their threads for this.
        os._exit(0)
    os.waitpid(trial, 0)
    return len([*Path("/proc/self/task").iterdir()]) == 1 and {*Path("/proc/self/fd").iterdir()} <= files


def fork(courier: socket.socket, group: int, channel: tuple[BinaryIO, BinaryIO], serve: Callable[[], None]) -> None:
    """The server's answer to `Fork`. The new process calls `serve`, with new pipes behind its requests and replies."""
    _, pipes, _, _ = socket.recv_fds(courier, 1, 4)
    *theirs, reports = pipes
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # So that none is left as a zombie.
    gc.freeze()  # Or a collection in the fork would copy all the memory that it shares.
    if os.fork():
        for pipe in pipes:
            os.close(pipe)
        return
    try:  # This process only waits for the fork, so as to tell how it ended. It may outlive the server.
        os.setpgid(0, 0)
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        courier.close()
        places = [channel[0].fileno(), channel[1].fileno(), 2, 1]
        for pipe, place in zip([*theirs, theirs[-1]], places, strict=True):
            os.dup2(pipe, place, inheritable=place <= 2)
        for pipe in theirs:
            os.close(pipe)
        if not (copy := os.fork()):
            os.setpgid(0, group)
            os.write(reports, b"%d\n" % os.getpid())
            os.close(reports)
            _live(serve)
        for place in places:
            os.close(place)
        os.write(reports, b"%d\n" % os.waitstatus_to_exitcode(os.waitpid(copy, 0)[1]))
    finally:
        os._exit(0)


def _live(serve: Callable[[], None]) -> NoReturn:
    """A fork cleans up after itself alone: an ordinary exit would also delete what the server has made for all."""
    atexit._clear()  # noqa: SLF001
    np.random.seed()  # Python's own generator does this by itself.
    try:
        serve()
        atexit._run_exitfuncs()  # noqa: SLF001
        for each in [sys.stderr, *gc.get_objects()]:
            if issubclass(type(each), io.IOBase):
                with suppress(OSError, ValueError):
                    each.flush()
    except BaseException as error:
        sys.excepthook(type(error), error, error.__traceback__)
        os._exit(1)
    os._exit(0)
