"""The workers' side of a run: building the bots once, and playing the chunks that come."""

import threading
from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from importlib.metadata import version
from typing import Any

from cardzoo.agents.external.answers import Contestant
from cardzoo.benchmarks.tournaments.bundles import BotRecipe, GameRecipe
from cardzoo.benchmarks.tournaments.match import Chunk, play_chunk
from cardzoo.benchmarks.tournaments.outcomes import Outcomes

# A cluster's worker is not told when a run's client is killed, so it lets the bots go once it has been idle this long.
_IDLE_SECONDS = 120.0
# Building a bot may change where imports look, which the threads of a process share.
_building = threading.Lock()


class Crew:
    """The bots of one run in one process. A bot serves one chunk at a time, so threads never share one."""

    def __init__(self) -> None:
        self.stop = threading.Event()
        self._lock = threading.Lock()
        self._idle: defaultdict[str, list[Contestant]] = defaultdict(list)

    def check(self, games: Sequence[GameRecipe], bots: Sequence[BotRecipe]) -> None:
        """Raise if a bot cannot start, or cannot play one of the games."""
        with ExitStack() as stack:
            contestants = [stack.enter_context(self._borrow(bot)) for bot in bots]
            for game in games:
                with _building:
                    variant = game.build()
                for contestant in contestants:
                    contestant.prepare(variant)

    def play(self, chunk: Chunk, game: GameRecipe, a: BotRecipe, b: BotRecipe) -> tuple[Outcomes, bytes]:
        with _building:
            variant = game.build()
        with self._borrow(a) as first, self._borrow(b) as second:
            first.prepare(variant)
            second.prepare(variant)
            return play_chunk(chunk, variant, (first, second), self.stop)

    @contextmanager
    def _borrow(self, bot: BotRecipe) -> Iterator[Contestant]:
        if self.stop.is_set():
            raise CancelledError
        with self._lock:
            contestant = self._idle[bot.name].pop() if self._idle[bot.name] else None
        if contestant is None:
            with _building:
                contestant = bot.build(self.stop)
                contestant.start()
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


_crews: defaultdict[str, Crew] = defaultdict(Crew)
_timers: dict[str, threading.Timer] = {}
_lock = threading.Lock()


def work(run: str, release: str, task: str, *arguments: Any) -> Any:
    """In a worker's process, call a method of the crew of the run with this id."""
    with _lock:
        if run not in _crews and release != version("cardzoo"):
            raise ValueError(f"A worker has cardzoo {version('cardzoo')}. Install {release} on all of them.")
        crew = _crews[run]
        if run in _timers:
            _timers.pop(run).cancel()
    try:
        return getattr(crew, task)(*arguments)
    finally:
        with _lock:
            if run not in _timers and not crew.stop.is_set():
                timer = _timers[run] = threading.Timer(_IDLE_SECONDS, crew.release)
                timer.daemon = True
                timer.start()


def dismiss(run: str) -> None:
    with _lock:
        crew = _crews[run]  # It stays, so that a chunk that arrives late is turned away.
        if run in _timers:
            _timers.pop(run).cancel()
    crew.dismiss()
