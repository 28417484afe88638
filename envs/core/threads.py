"""Sharing the rows of one compiled loop among threads, when the whole loop takes a fraction of a millisecond.

Waking a thread takes about as long as such a job. So a helper that has finished stays in compiled code for a moment,
and watches a wake flag. The caller raises it from compiled code too, so that the helper finds the GIL free.

The rows are cut into pieces, and each thread of the pool has a share of them, which stays in its core's cache from job
to job. One who runs out takes pieces from the far end of another's share. Nobody waits for a helper to turn up.

A loop takes `thread, wake_flag, counters` before its own arguments. The caller starts with `open_job`. Every thread
then works through `claim`, and returns what `finish_job` does.
"""

import os
import threading
import time
from dataclasses import dataclass
from functools import cache
from queue import SimpleQueue
from typing import Any

import numba
import numpy as np

from cardzoo.envs.kit import Words, inline_kernel, kernel
from cardzoo.envs.kit.intrinsics.atomics import atomic_add, atomic_read, pause
from cardzoo.envs.kit.jit import without_dispatch

CALLER = 0  # The helpers are threads 1 and up.
PIECE = 64  # Rows.
# What a loop returns. The caller may refuse a job instead of opening it.
REFUSED, TIMED_OUT, GO_ON = range(3)

_LEAST_SHARE = 4 * PIECE  # Fewer rows take less time than handing them over.
_SPINS = 10_000  # Pauses: a few tenths of a millisecond.
_NAP_SECONDS = 1e-4
_UNUSED_WAKE_FLAG = np.zeros(1, np.int64)
# A job's counters are the pieces in all (0 until it opens), the pieces finished, and the claims on each share.
_SPACING = 16  # Words between counters, so that no two share a cache line.
_PIECES, _FINISHED, _CLAIMS = range(0, 3 * _SPACING, _SPACING)
_OVERDUE = _FINISHED + 1  # Set when the caller has left compiled code before all the pieces were finished.
# One counter holds the claims on both ends of a share, so that one addition settles who gets its last piece.
_FROM_FRONT, _FROM_BACK = 1, 1 << 32


@inline_kernel
def open_job(wake_flag: Words, counters: Words, rows: int) -> None:
    atomic_add(counters, _PIECES, (rows + PIECE - 1) // PIECE)
    atomic_add(wake_flag, 0, 1)


@kernel
def claim(counters: Words, thread: int) -> int:
    """The first row of a piece that nobody else gets, or -1 when there is none."""
    pieces, threads = atomic_read(counters, _PIECES), (len(counters) - _CLAIMS) // _SPACING
    for offset in range(threads if pieces else 0):
        owner = (thread + offset) % threads
        first, last = pieces * owner // threads, pieces * (owner + 1) // threads
        claims = atomic_add(counters, _CLAIMS + _SPACING * owner, _FROM_BACK if offset else _FROM_FRONT)
        from_back, from_front = divmod(claims, _FROM_BACK)
        if from_front + from_back < last - first:
            return PIECE * (last - 1 - from_back if offset else first + from_front)
    return -1


@kernel
def finish_job(wake_flag: Words, counters: Words, thread: int, finished: int, flag_at_start: int) -> int:
    """Count a thread's finished pieces. Then the caller waits a moment for the rest, and a helper for a new job."""
    atomic_add(counters, _FINISHED, finished)
    for _ in range(_SPINS):
        if thread == CALLER:
            if atomic_read(counters, _FINISHED) == atomic_read(counters, _PIECES):
                return GO_ON
        elif atomic_read(wake_flag, 0) != flag_at_start:
            return GO_ON
        pause()
    if thread == CALLER:
        counters[_OVERDUE] = 1
    return TIMED_OUT


def pool_size(threads: int, rows: int) -> int:
    """How many of the threads are worth using. More than there are cores would only keep each other waiting."""
    return 1 if numba.config.DISABLE_JIT else max(1, min(threads, rows // _LEAST_SHARE, _cores()))


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def pool_loop(loop: Any, *examples: Any) -> Any:
    """`without_dispatch` for a loop that is written for a pool."""
    return without_dispatch(loop, CALLER, _UNUSED_WAKE_FLAG, _UNUSED_WAKE_FLAG, *examples)


def run_in_pool(threads: int, loop: Any, arguments: tuple[Any, ...]) -> bool:
    """Run a loop over all its rows, unless it refuses. What it raises on any thread is raised here."""
    counters = np.zeros(_CLAIMS + _SPACING * threads, np.int64)  # Fresh, or a late helper could claim from them.
    if threads == 1:
        return loop(CALLER, _UNUSED_WAKE_FLAG, counters, *arguments) != REFUSED
    return _pool(os.getpid(), threads).run(_Job(loop, counters, arguments))


@dataclass(slots=True)
class _Job:
    loop: Any
    counters: Words
    arguments: tuple[Any, ...]
    error: Exception | None = None

    def wait_for_helpers(self) -> None:
        while self.counters[_OVERDUE] and self.counters[_FINISHED] < self.counters[_PIECES] and self.error is None:
            time.sleep(_NAP_SECONDS)  # A helper has lost its core in the middle of a piece, and may need this one.


class _ThreadPool:
    """Helpers for whoever calls. When two threads call at once, they help the later one.

    They are no executor's threads, because Ctrl-C in the middle of its methods can leave one of its locks held.
    """

    def __init__(self, threads: int) -> None:
        self._wake_flag = np.zeros(2 * _SPACING, np.int64)[_SPACING:]
        self._job: _Job | None = None
        self._calls: list[SimpleQueue[None]] = [SimpleQueue() for _ in range(1, threads)]
        for helper, calls in enumerate(self._calls, 1):
            threading.Thread(target=self._serve, args=(helper, calls), name=f"cardzoo-{helper}", daemon=True).start()

    def run(self, job: _Job) -> bool:
        try:
            self._job = job
            for calls in self._calls:
                if calls.empty():
                    calls.put(None)
            outcome = job.loop(CALLER, self._wake_flag, job.counters, *job.arguments)
            if outcome == TIMED_OUT:
                job.wait_for_helpers()
        except BaseException:
            job.wait_for_helpers()  # Even after Ctrl-C, nobody may still be writing when the caller goes on.
            raise
        finally:
            self._job = None  # It would keep the caller's arrays alive.
        if job.error is not None:
            raise job.error
        return outcome != REFUSED

    def _serve(self, helper: int, calls: SimpleQueue[None]) -> None:
        while True:
            calls.get()
            self._work(helper)

    def _work(self, helper: int) -> None:
        if (job := self._job) is None:
            return
        try:
            while job.loop(helper, self._wake_flag, job.counters, *job.arguments) == GO_ON:
                job = self._job or job
        except Exception as error:
            job.error = error


@cache
def _pool(process: int, threads: int) -> _ThreadPool:
    """Keyed by process, because a forked child inherits a pool without its threads."""
    return _ThreadPool(threads)
