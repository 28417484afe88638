"""Where chunks are played: here, on threads, in processes or on a Dask cluster, each behind `concurrent.futures`."""

import asyncio
import atexit
import logging
import multiprocessing
import os
import secrets
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError, Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from importlib.metadata import version
from multiprocessing.connection import Connection
from multiprocessing.context import SpawnContext, SpawnProcess
from types import ModuleType
from typing import Any, NamedTuple

from cardzoo.benchmarks.tournaments.worker import Worker, dismiss, work
from cardzoo.envs.util.extras import import_extra

MAX_WORKERS = 1024
# Results are taken in order, so each worker needs chunks in hand for when an earlier one is slow.
_CHUNKS_PER_WORKER = 8
_SECONDS_TO_STOP = 3.0
_SECONDS_TO_CONNECT = 10
_WORKER_DIED = "A worker died, perhaps through a bot or for lack of memory. With --isolate a bot only loses the game."

log = logging.getLogger("cardzoo.tournament")


class Workers(NamedTuple):
    submit: Callable[..., Future[Any]]  # Takes the name of a `Worker` method, and its arguments.
    window: Callable[[], int]  # How many chunks to keep submitted.


@contextmanager
def this_thread() -> Iterator[Workers]:
    worker = Worker()

    def submit(task: str, *arguments: Any) -> Future[Any]:
        future: Future[Any] = Future()
        future.set_result(getattr(worker, task)(*arguments))
        return future

    try:
        yield Workers(submit, lambda: 1)
    finally:
        worker.dismiss()


@contextmanager
def threads(count: int) -> Iterator[Workers]:
    worker, pool = Worker(), ThreadPoolExecutor(count)
    try:
        yield Workers(lambda task, *rest: pool.submit(getattr(worker, task), *rest), lambda: _CHUNKS_PER_WORKER * count)
    finally:
        worker.dismiss()
        pool.shutdown(cancel_futures=True)


def _submitter(executor: Executor, run: str) -> Callable[..., Future[Any]]:
    release = version("cardzoo")
    return lambda *task: executor.submit(work, run, release, *task)


@contextmanager
def processes(count: int) -> Iterator[Workers]:
    run, context = secrets.token_hex(8), _Context()
    lifeline, held = context.Pipe(duplex=False)
    pool = ProcessPoolExecutor(count, context, _begin_worker, (run, lifeline))
    try:
        yield Workers(_submitter(pool, run), lambda: _CHUNKS_PER_WORKER * count)
    except BrokenExecutor as error:
        raise ChildProcessError(_WORKER_DIED) from error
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


def _begin_worker(run: str, lifeline: Connection) -> None:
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
    atexit.register(dismiss, run)
    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def cluster(address: str) -> Iterator[Workers]:
    distributed, run = import_extra("distributed", "dask"), secrets.token_hex(8)
    try:
        client = distributed.Client(address, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ValueError(f"Cannot reach a Dask scheduler at {address}. Start one with `dask scheduler`.") from error
    with client:
        if not client.nthreads():
            log.warning("Waiting for workers. Start each with: dask worker %s", address)
        executor = client.get_executor(pure=False)
        try:
            yield Workers(
                _submitter(executor, run), lambda: _CHUNKS_PER_WORKER * (sum(client.nthreads().values()) or 1)
            )
        except distributed.KilledWorker as error:
            raise ChildProcessError(_WORKER_DIED) from error
        except CancelledError as error:
            raise ConnectionError(f"The Dask scheduler at {address} went away, or cancelled the run.") from error
        finally:
            with suppress(Exception):  # The cluster may be gone, and then so are its bots.
                executor.shutdown(wait=False)
                client.run(_dismiss_soon, run, on_error="ignore")


async def _dismiss_soon(run: str) -> None:
    """Dask calls this in the worker's event loop, which must not wait for bots to leave."""
    await asyncio.to_thread(dismiss, run)
