"""Where chunks are played: here, on threads or in processes, each behind `concurrent.futures`."""

import atexit
import multiprocessing
import os
import pickle
import secrets
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager
from importlib.metadata import version
from multiprocessing.connection import Connection
from multiprocessing.context import SpawnContext, SpawnProcess
from types import ModuleType
from typing import Any, NamedTuple

from cardzoo.benchmarks.tournaments.bundles import Cargo
from cardzoo.benchmarks.tournaments.worker import Worker, dismiss, receive, work

MAX_WORKERS = 1024
# Results are taken in order, so each worker needs chunks in hand for when an earlier one is slow.
CHUNKS_PER_WORKER = 8
_SECONDS_TO_STOP = 3.0
WORKER_DIED = "A worker died, perhaps through a bot or for lack of memory. With --isolate a bot only loses the game."


class Workers(NamedTuple):
    submit: Callable[..., Future[Any]]  # Takes the name of a `Worker` method, and its arguments.
    window: Callable[[], int]  # How many chunks to keep submitted.


@contextmanager
def this_thread(cargo: Cargo) -> Iterator[Workers]:
    worker = Worker(cargo)

    def submit(task: str, *arguments: Any) -> Future[Any]:
        future: Future[Any] = Future()
        future.set_result(getattr(worker, task)(*arguments))
        return future

    try:
        yield Workers(submit, lambda: 1)
    finally:
        worker.dismiss()


@contextmanager
def threads(cargo: Cargo, count: int) -> Iterator[Workers]:
    worker, pool = Worker(cargo), ThreadPoolExecutor(count)
    try:
        yield Workers(lambda task, *rest: pool.submit(getattr(worker, task), *rest), lambda: CHUNKS_PER_WORKER * count)
    finally:
        worker.dismiss()
        pool.shutdown(cancel_futures=True)


def submitter(executor: Executor, run: str) -> Callable[..., Future[Any]]:
    release = version("cardzoo")
    return lambda *task: executor.submit(work, run, release, *task)


@contextmanager
def processes(cargo: Cargo, count: int) -> Iterator[Workers]:
    run, context = secrets.token_hex(8), _Context()
    lifeline, held = context.Pipe(duplex=False)
    pool = ProcessPoolExecutor(count, context, _begin_worker, (run, pickle.dumps(cargo), lifeline))
    try:
        yield Workers(submitter(pool, run), lambda: CHUNKS_PER_WORKER * count)
    except BrokenExecutor as error:
        raise ChildProcessError(WORKER_DIED) from error
    finally:
        held.close()
        patience = threading.Timer(_SECONDS_TO_STOP, context.kill_all)  # A bot may hang inside a worker.
        patience.start()
        pool.shutdown(cancel_futures=True)
        patience.cancel()
        lifeline.close()


class _Process(SpawnProcess):
    def start(self) -> None:
        """Start without running the caller's script again, which then needs no `__main__` guard."""
        script, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
        # Ctrl-C is for the parent alone. The worker inherits the mask, which covers it while it imports.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT}) if os.name == "posix" else None
        try:
            super().start()
        finally:
            sys.modules["__main__"] = script
            if mask is not None:
                signal.pthread_sigmask(signal.SIG_SETMASK, mask)


class _Context(SpawnContext):
    def __init__(self) -> None:
        self._processes: list[_Process] = []

    def Process(self, *arguments: Any, **keywords: Any) -> _Process:  # type: ignore[override]
        self._processes.append(_Process(*arguments, **keywords))
        return self._processes[-1]

    def kill_all(self) -> None:
        for process in self._processes:
            if process.pid is not None:
                process.kill()


def _begin_worker(run: str, cargo: bytes, lifeline: Connection) -> None:
    def watch() -> None:
        lifeline.poll(None)  # Returns when the parent closes its end, or dies.
        dismiss(run)
        parent = multiprocessing.parent_process()
        assert parent is not None
        parent.join()
        os._exit(1)

    signal.signal(signal.SIGINT, lambda *_: None)
    if os.name == "posix":
        signal.pthread_sigmask(signal.SIG_UNBLOCK, {signal.SIGINT})
    os.dup2(2, 1)  # All that is printed here is a bot's.
    receive(run, cargo)
    atexit.register(dismiss, run)
    threading.Thread(target=watch, daemon=True).start()
