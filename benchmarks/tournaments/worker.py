"""The workers' side of a run: building the bots once, and playing the chunks that come."""

import pickle
import threading
from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from functools import cache
from importlib.metadata import version
from typing import Any

from cardzoo.agents.arena.answers import Contestant, pin
from cardzoo.benchmarks.tournaments.bundles import Cargo
from cardzoo.benchmarks.tournaments.match import play_chunk
from cardzoo.benchmarks.tournaments.outcomes import Outcomes
from cardzoo.benchmarks.tournaments.schedule import Chunk

# A cluster's worker is not told when a run's client is killed, so it lets the bots go once it has been idle this long.
_IDLE_SECONDS = 120.0

Loaded = dict[str, dict[str, str]]  # By entrant, a checksum for each file that its bot has loaded.


class Worker:
    """The bots of one run in one process. A bot serves one chunk at a time, so threads never share one."""

    def __init__(self, cargo: Cargo) -> None:
        self.stop = threading.Event()
        self._cargo, self._lock = cargo, threading.Lock()
        self._variant = cache(lambda game: cargo.games[game].build())
        self._idle: defaultdict[str, list[Contestant]] = defaultdict(list)

    def check(self) -> Loaded:
        """Raise if a bot cannot start, or cannot play one of the games."""
        names = list(self._cargo.bots)
        for game in self._cargo.games:
            with self._ready(game, names) as contestants:
                loaded = _loaded(names, contestants)
        return loaded

    def play(self, chunk: Chunk) -> tuple[Outcomes, bytes, Loaded]:
        game, names = chunk.matchup.game, chunk.matchup.entrants
        with self._ready(game, names) as contestants:
            return *play_chunk(chunk, self._variant(game), contestants, self.stop), _loaded(names, contestants)

    @contextmanager
    def _ready(self, game: str, names: Sequence[str]) -> Iterator[list[Contestant]]:
        variant = self._variant(game)
        with ExitStack() as stack:
            contestants = [stack.enter_context(self._borrow(name)) for name in names]
            for contestant in contestants:
                contestant.prepare(variant)
            yield contestants

    @contextmanager
    def _borrow(self, name: str) -> Iterator[Contestant]:
        if self.stop.is_set():
            raise CancelledError
        with self._lock:
            contestant = self._idle[name].pop() if self._idle[name] else None
        if contestant is None:
            cargo = self._cargo
            spec = cargo.bots[name].unpack()
            contestant = spec.contestant(name, isolate=cargo.isolate, move_timeout=cargo.move_timeout, stop=self.stop)
        try:
            yield contestant
        finally:
            with self._lock:
                self._idle[name].append(contestant)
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


def _loaded(names: Sequence[str], contestants: Sequence[Contestant]) -> Loaded:
    loaded: Loaded = {}
    for name, contestant in zip(names, contestants, strict=True):
        pin(loaded.setdefault(name, {}), contestant.loaded, name)
    return loaded


# In a worker's process, by the id of each run: its cargo until the first task, and then its worker.
_runs: dict[str, bytes | Worker] = {}
_timers: dict[str, threading.Timer] = {}
_lock = threading.Lock()


def receive(run: str, cargo: bytes) -> None:
    """It stays pickled for now, so that whatever is wrong with it fails a task, and not the worker's start."""
    _runs.setdefault(run, cargo)


def work(run: str, release: str, task: str, *arguments: Any) -> Any:
    """Call a method of a run's worker."""
    with _lock:
        if (worker := _runs.get(run)) is None:
            raise CancelledError  # The run has ended.
        if isinstance(worker, bytes):
            if release != version("cardzoo"):
                raise ValueError(f"A worker has cardzoo {version('cardzoo')}. Install {release} on all of them.")
            worker = _runs[run] = Worker(pickle.loads(worker))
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
        worker = _runs.pop(run, None)
        if run in _timers:
            _timers.pop(run).cancel()
    if isinstance(worker, Worker):
        worker.dismiss()
