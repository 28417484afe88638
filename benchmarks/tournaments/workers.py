"""Where chunks are played: here, on threads, in processes or on Dask. They come back in the order of the schedule."""

import atexit
import itertools
import pickle
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

from cardzoo.agents.loading import pin
from cardzoo.benchmarks.tournaments.plan import Checksums, Plan
from cardzoo.benchmarks.tournaments.play import Host, Outcomes, Roster, Setup
from cardzoo.benchmarks.tournaments.schedule import Chunk
from cardzoo.envs.kit import Integer
from cardzoo.envs.util.extras import import_extra
from cardzoo.envs.util.processes import Pool, ProcessError, first_done

MAX_WORKERS = 1024
# Results are taken in order, so each worker needs chunks in hand for when an earlier one is slow.
_CHUNKS_PER_WORKER = 8
_DIED = "A worker died, perhaps through a bot or for lack of memory. With --isolate a bot only loses the game."


@dataclass(frozen=True)
class Compute:
    """Where the games are played. It changes nothing in them."""

    workers: int
    scheduler: str | None
    apart: bool = False  # Users' bots stay out of this process, even with one worker.

    def __post_init__(self) -> None:
        Integer("workers", 1, "", 1, MAX_WORKERS).clean(self.workers)
        if self.scheduler is not None and self.workers > 1:
            raise ValueError("Give workers or a scheduler, not both: a cluster uses all the workers that it has.")
        if self.scheduler is not None and not self.scheduler.strip():
            raise ValueError("The scheduler's address is empty. Give one such as tcp://scheduler-host:8786.")


class Workers:
    """A run's workers. `loaded` gathers what the bots load on any of them. A file that differs stops the run."""

    def __init__(self, submit: Callable[..., Future[Any]], count: Callable[[], int], loaded: Checksums | None) -> None:
        """`submit` takes the arguments of `Host.work`. `count` is 0 if it does the work itself.

        `loaded` is None if the bots' files are copies that cannot change.
        """
        self._submit, self._count, self._may_change = submit, count, loaded is not None
        self.loaded = {name: dict(files) for name, files in (loaded or {}).items()}

    def check(self) -> None:
        """Raise if a bot cannot start, or cannot play one of the games."""
        self._result(self._submit(Roster.check))

    def play(self, chunks: Iterable[Chunk]) -> Iterator[tuple[Chunk, Outcomes, bytes]]:
        return ((chunk, *wait()) for chunk, wait in self.hand_out(chunks))

    def hand_out(self, chunks: Iterable[Chunk]) -> Iterator[tuple[Chunk, Callable[[], tuple[Outcomes, bytes]]]]:
        """Each chunk, with a function that waits for its outcomes and records, or raises what went wrong with it.

        Only a window of chunks is out at a time, which bounds the records that wait in memory.
        """
        chunks = iter(chunks)
        pending: deque[tuple[Chunk, Future[Any]]] = deque()
        while True:
            room = max((_CHUNKS_PER_WORKER * self._count() or 1) - len(pending), 0)
            pending += [(chunk, self._submit(Roster.play, chunk)) for chunk in itertools.islice(chunks, room)]
            if not pending:
                return
            chunk, future = pending.popleft()
            yield chunk, partial(self._result, future)

    def _result(self, future: Future[Any]) -> Any:
        result, loaded = first_done([future]).result()
        for name, files in loaded.items() if self._may_change else ():
            pin(self.loaded.setdefault(name, {}), files, name)
        return result


@contextmanager
def start_workers(plan: Plan, compute: Compute, loaded: Checksums | None, **limits: Any) -> Iterator[Workers]:
    """`limits` are further keywords for `AgentSpec.contestant`."""
    count, settings = int(compute.workers), plan.settings
    in_processes = plan.runs_code and (count > 1 or compute.apart)  # Only our own agents release the GIL.
    specs = {name: spec.portable() if in_processes else spec for name, spec in plan.specs.items()}
    setup = Setup(plan.variants, specs, {"isolate": settings.isolate, "move_timeout": settings.move_timeout} | limits)
    try:
        with ExitStack() as stack:
            if compute.scheduler is not None:
                import_extra("distributed", "dask")
                from cardzoo.benchmarks.tournaments.cluster import connect

                submit, threads = stack.enter_context(connect(setup, compute.scheduler))
                yield Workers(submit, threads, loaded)
            elif in_processes:
                processes = stack.enter_context(Pool(count, _begin_process, pickle.dumps(setup)))
                for _ in range(count - 1):  # Processes start on demand, and are best started together.
                    processes.submit(int)
                yield Workers(partial(processes.submit, _work), lambda: count, loaded)
            else:
                pool = ThreadPoolExecutor(count)
                stack.callback(pool.shutdown, cancel_futures=True)
                host = stack.enter_context(closing(Host(lambda: setup)))
                start: Callable[..., Future[Any]] = pool.submit if count > 1 else _at_once
                yield Workers(partial(start, host.work), lambda: count if count > 1 else 0, loaded)
    except ProcessError as error:
        raise ChildProcessError(_DIED) from error


def _at_once(function: Callable[..., Any], *arguments: Any) -> Future[Any]:
    future: Future[Any] = Future()
    try:
        future.set_result(function(*arguments))
    except ValueError as error:
        future.set_exception(error)
    return future


_host: Host  # In a worker's process.


def _begin_process(setup: bytes) -> None:
    global _host
    _host = Host(partial(pickle.loads, setup))
    atexit.register(_host.close)


def _work(*task: Any) -> Any:
    return _host.work(*task)
