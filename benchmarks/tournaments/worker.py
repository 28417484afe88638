"""The workers' side of a run: building the bots once, and playing the chunks that come."""

import threading
from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from importlib.metadata import version
from typing import Any

from cardzoo.agents.external.answers import Contestant
from cardzoo.benchmarks.tournaments.bundles import PackedBot, PackedGame
from cardzoo.benchmarks.tournaments.match import play_chunk
from cardzoo.benchmarks.tournaments.outcomes import Outcomes
from cardzoo.benchmarks.tournaments.schedule import Chunk
from cardzoo.envs.core.variant import Variant

# A cluster's worker is not told when a run's client is killed, so it lets the bots go once it has been idle this long.
_IDLE_SECONDS = 120.0
# Building a bot may change where imports look, which the threads of a process share.
_building = threading.Lock()


class Worker:
    """The bots of one run in one process. A bot serves one chunk at a time, so threads never share one."""

    def __init__(self) -> None:
        self.stop = threading.Event()
        self._lock = threading.Lock()
        self._idle: defaultdict[str, list[Contestant]] = defaultdict(list)

    def check(self, games: Sequence[PackedGame], bots: Sequence[PackedBot]) -> None:
        """Raise if a bot cannot start, or cannot play one of the games."""
        for game in games:
            with self._ready(game, bots):
                pass

    def play(self, chunk: Chunk, game: PackedGame, *bots: PackedBot) -> tuple[Outcomes, bytes]:
        with self._ready(game, bots) as (variant, contestants):
            return play_chunk(chunk, variant, contestants, self.stop)

    @contextmanager
    def _ready(self, game: PackedGame, bots: Sequence[PackedBot]) -> Iterator[tuple[Variant, list[Contestant]]]:
        with _building:
            variant = game.build()
        with ExitStack() as stack:
            contestants = [stack.enter_context(self._borrow(bot)) for bot in bots]
            for contestant in contestants:
                contestant.prepare(variant)
            yield variant, contestants

    @contextmanager
    def _borrow(self, bot: PackedBot) -> Iterator[Contestant]:
        if self.stop.is_set():
            raise CancelledError
        with self._lock:
            contestant = self._idle[bot.name].pop() if self._idle[bot.name] else None
        if contestant is None:
            with _building:
                contestant = bot.build(self.stop)
        try:
            yield contestant
        finally:
            with self._lock:
                self._idle[bot.name].append(contestant)
            if self.stop.is_set():
                self.release()

    def release(self) -> None:
        """End the idle bots' processes. They start again if more work comes."""
        with self._lock:
            idle, self._idle = self._idle, defaultdict(list)
        with ExitStack() as stack:
            for contestants in idle.values():
                for contestant in contestants:
                    stack.callback(contestant.close)

    def dismiss(self) -> None:
        """End the run: chunks in progress stop at their next move."""
        try:
            self.release()
        finally:
            self.stop.set()
            self.release()


_workers: defaultdict[str, Worker] = defaultdict(Worker)
_timers: dict[str, threading.Timer] = {}
_lock = threading.Lock()


def work(run: str, release: str, task: str, *arguments: Any) -> Any:
    """In a worker's process, call a method of the worker of the run with this id."""
    with _lock:
        if run not in _workers and release != version("cardzoo"):
            raise ValueError(f"A worker has cardzoo {version('cardzoo')}. Install {release} on all of them.")
        worker = _workers[run]
        if run in _timers:
            _timers.pop(run).cancel()
    try:
        return getattr(worker, task)(*arguments)
    finally:
        with _lock:
            if run not in _timers and not worker.stop.is_set():
                timer = _timers[run] = threading.Timer(_IDLE_SECONDS, worker.release)
                timer.daemon = True
                timer.start()


def dismiss(run: str) -> None:
    with _lock:
        worker = _workers[run]  # It stays, so that a chunk that arrives late is turned away.
        if run in _timers:
            _timers.pop(run).cancel()
    worker.dismiss()
