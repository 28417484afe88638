"""Handing out chunks, and collecting them in an order that does not depend on the workers."""

import itertools
import logging
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future
from contextlib import ExitStack
from dataclasses import dataclass

from cardzoo.benchmarks.tournaments import executors
from cardzoo.benchmarks.tournaments.bundles import FileBundle, PackedBot, PackedGame, modules_clash
from cardzoo.benchmarks.tournaments.outcomes import Outcomes
from cardzoo.benchmarks.tournaments.schedule import Chunk
from cardzoo.benchmarks.tournaments.settings import Tournament
from cardzoo.envs.kit import Integer

log = logging.getLogger("cardzoo.tournament")


@dataclass(frozen=True)
class Compute:
    """Where the games are played. It changes nothing in them."""

    workers: int
    scheduler: str | None

    def __post_init__(self) -> None:
        Integer("workers", 1, "", 1, executors.MAX_WORKERS).clean(self.workers)
        if self.scheduler is not None and self.workers > 1:
            raise ValueError("Give workers or a scheduler, not both: a cluster uses all the workers that it has.")
        if self.scheduler is not None and not self.scheduler.strip():
            raise ValueError("The scheduler's address is empty. Give one such as tcp://scheduler-host:8786.")


class Dispatcher:
    """A run's workers, until `stack` is closed. Creating it shows that every bot starts, and can play every game."""

    def __init__(self, tournament: Tournament, compute: Compute, stack: ExitStack) -> None:
        settings, variants, entrants = tournament
        workers, remote = int(compute.workers), compute.scheduler is not None
        in_processes = workers > 1 and tournament.runs_code
        isolate = settings.isolate
        if not isolate and modules_clash(entrants):
            log.warning("Bots import different files under the same name, so each runs in a process of its own.")
            isolate = True
        self._games = {each.game.id: PackedGame.of(each, with_files=remote) for each in variants}
        self._bots = {
            name: PackedBot(
                name,
                spec.portable() if remote or in_processes else spec,
                isolate,
                settings.move_timeout,
                FileBundle.of(spec.files()) if remote else None,
            )
            for name, spec in entrants
        }
        if compute.scheduler is not None:
            place = executors.cluster(compute.scheduler)
        elif in_processes:  # Our agents release the GIL, and users' bots do not.
            place = executors.processes(workers)
        else:
            place = executors.threads(workers) if workers > 1 else executors.this_thread()
        self._workers = stack.enter_context(place)
        everything = list(self._games.values()), list(self._bots.values())
        # Processes start on demand, and are best started together.
        checks = [self._workers.submit("check", *everything) for _ in range(workers if in_processes else 1)]
        checks[0].result()

    def play(self, chunks: Iterable[Chunk]) -> Iterator[tuple[Chunk, Outcomes, bytes]]:
        """Only a window of chunks is out at a time, which bounds the records that wait in memory."""
        chunks = iter(chunks)
        pending: deque[tuple[Chunk, Future[tuple[Outcomes, bytes]]]] = deque()
        while True:
            for chunk in itertools.islice(chunks, max(self._workers.window() - len(pending), 0)):
                bots = [self._bots[name] for name in chunk.matchup.entrants]
                pending.append((chunk, self._workers.submit("play", chunk, self._games[chunk.matchup.game], *bots)))
            if not pending:
                return
            chunk, future = pending.popleft()
            yield chunk, *future.result()
