"""Handing out a tournament's chunks, and collecting them in an order that does not depend on the workers."""

import heapq
import itertools
import logging
import os
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import AbstractContextManager, ExitStack
from typing import Any

from cardzoo.agents.external.prints import prints_to_stderr
from cardzoo.benchmarks.tournaments import executors
from cardzoo.benchmarks.tournaments.bundles import FileBundle, PackedBot, PackedGame, checksums, modules_clash
from cardzoo.benchmarks.tournaments.folders import Folder
from cardzoo.benchmarks.tournaments.match import Chunk, deal_ranges
from cardzoo.benchmarks.tournaments.outcomes import Outcomes, PairKey
from cardzoo.benchmarks.tournaments.results import Results, summarise
from cardzoo.benchmarks.tournaments.settings import Settings, pairs_of, versions, whole_number

Progress = Callable[[int, int], None]
# Is shown a single pair's chunks in order. It returns how many deals to keep once it has seen enough, else None.
Judge = Callable[[Outcomes], int | None]

log = logging.getLogger("cardzoo.tournament")


def run(
    settings: Settings,
    *,
    workers: int,
    scheduler: str | None,
    out: str | os.PathLike[str] | None,
    resume: bool,
    progress: Progress | None,
    judge: Judge | None = None,
) -> Results:
    workers = whole_number("workers", workers, executors.MAX_WORKERS)
    if scheduler is not None and workers > 1:
        raise ValueError("Give workers or a scheduler, not both: a cluster uses all the workers that it has.")
    if scheduler is not None and not scheduler.strip():
        raise ValueError("The scheduler's address is empty. Give one such as tcp://scheduler-host:8786.")
    described = settings.to_json()
    with ExitStack() as stack:
        if any(entrant.spec.runs_code for entrant in settings.entrants):
            stack.enter_context(prints_to_stderr())
        folder = (
            None
            if out is None
            else stack.enter_context(Folder(out, described, checksums(settings.entrants, settings.variants), resume))
        )
        played: dict[PairKey, list[Outcomes]] = (folder and folder.played) or {key: [] for key in pairs_of(described)}
        total = 2 * settings.deals * len(played)
        done = sum(2 * min(sum(map(len, chunks)), settings.deals) for chunks in played.values())
        report = progress or (lambda done, total: None)
        enough = None
        if judge is not None:
            (chunks,) = played.values()
            enough = next((deals for deals in map(judge, chunks) if deals is not None), None)
        if enough is None and done < total:
            report(done, total)
            with _Dispatcher(settings, workers, scheduler) as dispatcher:
                if folder is not None:
                    folder.begin()
                for chunk, outcomes, records in dispatcher.play(_chunks_left(settings, played, folder is not None)):
                    if folder is not None:
                        folder.add(chunk.pair, outcomes, records)
                    played[chunk.pair].append(outcomes)
                    done += 2 * len(outcomes)
                    report(done, total)
                    if judge is not None and (enough := judge(outcomes)) is not None:
                        break
        results = summarise(described | {"deals": enough or settings.deals}, versions(), played)
        if folder is not None:
            folder.finish(results)
    return results


def _chunks_left(settings: Settings, played: dict[PairKey, list[Outcomes]], keep_records: bool) -> Iterator[Chunk]:
    """Game by game, with all pairs abreast, so that a run that is cut short has results."""
    quick = {entrant.name for entrant in settings.entrants if entrant.spec.is_quick}
    firsts = {pair: sum(map(len, chunks)) for pair, chunks in played.items()}

    def of_pair(pair: PairKey) -> Iterator[Chunk]:
        for deals in deal_ranges(firsts[pair], settings.deals, quick={pair.a, pair.b} <= quick):
            yield Chunk(pair, deals, settings.seed, keep_records)

    for _, pairs in itertools.groupby(firsts, key=lambda pair: pair.game):
        yield from heapq.merge(*map(of_pair, pairs), key=lambda chunk: chunk.deals.start)


class _Dispatcher(AbstractContextManager["_Dispatcher"]):
    """The workers of one run. Entering it shows that every bot starts, and can play every game."""

    def __init__(self, settings: Settings, workers: int, scheduler: str | None) -> None:
        remote = scheduler is not None
        in_processes = workers > 1 and any(entrant.spec.runs_code for entrant in settings.entrants)
        isolate = settings.isolate
        if not isolate and modules_clash(settings.entrants):
            log.warning("Bots import different files under the same name, so each runs in a process of its own.")
            isolate = True
        self._games = {each.game.name: PackedGame.of(each, with_files=remote) for each in settings.variants}
        self._bots = {
            name: PackedBot(
                name,
                spec.portable() if remote or in_processes else spec,
                isolate,
                settings.move_timeout,
                FileBundle.of(spec.files()) if remote else None,
            )
            for name, spec in settings.entrants
        }
        if scheduler is not None:
            self._place = executors.cluster(scheduler)
        elif workers == 1:
            self._place = executors.this_thread()
        else:  # Our agents release the GIL, and users' bots do not.
            self._place = executors.processes(workers) if in_processes else executors.threads(workers)
        self._checks = workers if in_processes else 1  # Processes start on demand, and are best started together.

    def __enter__(self) -> "_Dispatcher":
        with ExitStack() as stack:
            self._workers = stack.enter_context(self._place)
            everything = list(self._games.values()), list(self._bots.values())
            checks = [self._workers.submit("check", *everything) for _ in range(self._checks)]
            checks[0].result()
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *error: Any) -> None:
        self._stack.__exit__(*error)

    def play(self, chunks: Iterator[Chunk]) -> Iterator[tuple[Chunk, Outcomes, bytes]]:
        """Only a window of chunks is out at a time, which bounds the records that wait in memory."""
        pending: deque[tuple[Chunk, Future[tuple[Outcomes, bytes]]]] = deque()
        while True:
            for chunk in itertools.islice(chunks, max(self._workers.window() - len(pending), 0)):
                game, a, b = chunk.pair
                future = self._workers.submit("play", chunk, self._games[game], self._bots[a], self._bots[b])
                pending.append((chunk, future))
            if not pending:
                return
            chunk, future = pending.popleft()
            yield chunk, *future.result()
