"""Handing out chunks, and collecting them in an order that does not depend on the workers."""

import copy
import itertools
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future
from contextlib import ExitStack
from dataclasses import dataclass

from cardzoo.agents.arena.answers import pin
from cardzoo.benchmarks.tournaments import executors
from cardzoo.benchmarks.tournaments.bundles import Cargo, FileBundle, PackedBot, PackedGame
from cardzoo.benchmarks.tournaments.outcomes import Outcomes
from cardzoo.benchmarks.tournaments.schedule import Chunk
from cardzoo.benchmarks.tournaments.settings import Tournament
from cardzoo.benchmarks.tournaments.worker import Loaded
from cardzoo.envs.kit import Integer
from cardzoo.envs.util.extras import import_extra


@dataclass(frozen=True)
class Compute:
    """Where the games are played. It changes nothing in them."""

    workers: int
    scheduler: str | None
    apart: bool = False  # Users' bots stay out of this process, even with one worker.

    def __post_init__(self) -> None:
        Integer("workers", 1, "", 1, executors.MAX_WORKERS).clean(self.workers)
        if self.scheduler is not None and self.workers > 1:
            raise ValueError("Give workers or a scheduler, not both: a cluster uses all the workers that it has.")
        if self.scheduler is not None and not self.scheduler.strip():
            raise ValueError("The scheduler's address is empty. Give one such as tcp://scheduler-host:8786.")


class Dispatcher:
    """A run's workers, until `stack` is closed. Creating it shows that every bot starts, and can play every game.

    `loaded` gathers what the bots have really loaded, on any worker. A file that differs from it stops the run.
    """

    def __init__(
        self, tournament: Tournament, compute: Compute, stack: ExitStack, loaded: Loaded | None = None
    ) -> None:
        settings, variants, entrants, _ = tournament
        self.loaded: Loaded = copy.deepcopy(loaded or {})
        workers, remote = int(compute.workers), compute.scheduler is not None
        in_processes = (workers > 1 or compute.apart) and tournament.runs_code  # Only our agents release the GIL.
        games = {each.game.id: PackedGame.of(each, with_files=remote) for each in variants}
        bots = {
            name: PackedBot(
                spec.portable() if remote or in_processes else spec, FileBundle.of(spec.files()) if remote else None
            )
            for name, spec in entrants
        }
        cargo = Cargo(games, bots, settings.isolate, settings.move_timeout)
        if compute.scheduler is not None:
            import_extra("distributed", "dask")
            from cardzoo.benchmarks.tournaments import cluster

            place = cluster.connect(cargo, compute.scheduler)
        elif in_processes:
            place = executors.processes(cargo, workers)
        else:
            place = executors.threads(cargo, workers) if workers > 1 else executors.this_thread(cargo)
        self._workers = stack.enter_context(place)
        # Processes start on demand, and are best started together.
        checks = [self._workers.submit("check") for _ in range(workers if in_processes else 1)]
        self._pin(checks[0].result())

    def play(self, chunks: Iterable[Chunk]) -> Iterator[tuple[Chunk, Outcomes, bytes]]:
        """Only a window of chunks is out at a time, which bounds the records that wait in memory."""
        chunks = iter(chunks)
        pending: deque[tuple[Chunk, Future[tuple[Outcomes, bytes, Loaded]]]] = deque()
        while True:
            for chunk in itertools.islice(chunks, max(self._workers.window() - len(pending), 0)):
                pending.append((chunk, self._workers.submit("play", chunk)))
            if not pending:
                return
            chunk, future = pending.popleft()
            outcomes, records, loaded = future.result()
            self._pin(loaded)
            yield chunk, outcomes, records

    def _pin(self, loaded: Loaded) -> None:
        for name, files in loaded.items():
            if files:
                pin(self.loaded.setdefault(name, {}), files, name)
