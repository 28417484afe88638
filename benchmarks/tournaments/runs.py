"""`benchmarks.tournament`, and the run behind it: play what is left of the schedule, store it, and sum it up."""

import copy
import os
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from cardzoo.benchmarks.tournaments import resuming, schedule
from cardzoo.benchmarks.tournaments.bundles import checksums
from cardzoo.benchmarks.tournaments.dispatch import Compute, Dispatcher
from cardzoo.benchmarks.tournaments.entrants import Agents
from cardzoo.benchmarks.tournaments.outcomes import Outcomes, Played, deals_played
from cardzoo.benchmarks.tournaments.results import Results
from cardzoo.benchmarks.tournaments.settings import Games, Groups, Tournament, versions
from cardzoo.benchmarks.tournaments.stacked import Stacked, stacked_checksum
from cardzoo.benchmarks.tournaments.store import FOLDER_FORMAT, Folder, Header
from cardzoo.benchmarks.tournaments.summary import summarise
from cardzoo.benchmarks.tournaments.verification import samples_to_verify, verify_games
from cardzoo.envs.util.files import AnyPath, resolve

Progress = Callable[[int, int], None]
# Is shown a single matchup's chunks in order. It returns how many deals to keep once it has seen enough, else None.
StoppingRule = Callable[[Outcomes], int | None]


class Interrupted(KeyboardInterrupt):
    """Ctrl-C, with what the call would have returned for the games so far."""

    def __init__(self, so_far: Any) -> None:
        super().__init__()
        self.so_far = so_far


def tournament(
    game: Games = None,
    agents: Agents | None = None,
    *,
    deals: int | None = None,
    seed: int | None = None,
    options: Mapping[str, Any] | None = None,
    lineup: str | None = None,
    gauntlet: str | None = None,
    groups: Groups | None = None,
    stacked: Stacked | None = None,
    isolate: bool = False,
    move_timeout: float | None = None,
    workers: int = 1,
    scheduler: str | None = None,
    out: AnyPath | None = None,
    resume: bool = False,
    verify: bool = True,
    progress: Progress | None = None,
) -> Results:
    """Play a tournament on duplicated deals, as `cardzoo tournament` does. docs/tournaments.md is the guide.

    `game` is a game's name or file, a list of them, or None for all. `agents` is a list of specs, or
    `{name: spec or bot}`. `lineup` is "pairs" (the default), "solo", "mixed" or "partners". Those who meet play `deals`
    deals (500 by default) in each seating. `groups` is `{name: pattern}`, and `stacked` a file or a list of deals.
    `progress` is called with the number of games played and the number in all.

    With `resume`, what is left as None comes from the folder `out`, and `verify` plays a few stored games again.
    """
    out = resolve(out)
    given: dict[str, Any] = {"game": game, "agents": agents, "options": options, "deals": deals, "seed": seed}
    given |= {"lineup": lineup, "gauntlet": gauntlet, "groups": groups, "stacked": stacked}
    prepared = resuming.prepare(out, resume, isolate=isolate, move_timeout=move_timeout, **given)
    return Run(prepared, Compute(workers, scheduler), progress).play(out, resume, verify)


class Run:
    def __init__(
        self,
        tournament: Tournament,
        compute: Compute,
        progress: Progress | None,
        stopping_rule: StoppingRule = lambda outcomes: None,
    ) -> None:
        self._tournament, self._compute, self._stopping_rule = tournament, compute, stopping_rule
        self._progress = progress or (lambda done, total: None)
        self._played: Played = {matchup: [] for matchup in schedule.matchups(tournament.settings)}
        sums = checksums(tournament.entrants, tournament.variants) | stacked_checksum(tournament.stacked)
        self._header = Header(FOLDER_FORMAT, versions(), tournament.settings, sums)
        self._deals = tournament.settings.deals  # To report on. The stopping rule may lower it.

    def play(self, out: Path | None, resume: bool, verify: bool) -> Results:
        with ExitStack() as stack:
            if self._tournament.runs_code:
                stack.callback(_return_to, Path.cwd())
            if folder := Folder(out, resume, stack) if out else None:
                resuming.check_same(folder, self._header)
                self._played |= folder.played
                self._header = replace(self._header, loaded=folder.earlier.loaded if folder.earlier else {})
            try:
                self._play_rest(folder, verify)
            except KeyboardInterrupt:
                raise Interrupted(self._results(self._deals)) from None
            results = self._results(self._deals)
            if folder:
                kept = folder.deals_to_keep(self._deals)
                folder.finish(self._header_for(kept), results if kept == self._deals else self._results(kept))
        return results

    def _play_rest(self, folder: Folder | None, verify: bool) -> None:
        firsts = deals_played(self._played)
        total = sum(len(matchup.seatings) * self._deals for matchup in firsts)
        done = sum(len(matchup.seatings) * min(deals, self._deals) for matchup, deals in firsts.items())
        has_enough = any(self._has_enough(chunk) for chunks in self._played.values() for chunk in chunks)
        if (is_over := has_enough or done == total) and folder and folder.earlier:
            self._header = replace(self._header, versions=folder.earlier.versions)  # Those that played.
        # Also where nothing is left to play, or a changed bot would be given the old one's results.
        samples = samples_to_verify(self._tournament, folder.played) if folder and verify else []
        if not is_over:
            schedule.announce(self._tournament.settings, firsts)
            self._progress(done, total)
        elif not samples:
            return
        with ExitStack() as stack:
            dispatcher = Dispatcher(self._tournament, self._compute, stack, self._header.loaded)
            if folder:
                verify_games(self._tournament, folder, samples, dispatcher)
            if is_over:
                return
            if folder:
                folder.begin(self._header_during(folder, dispatcher), self._tournament.stacked)
            chunks = schedule.chunks_left(self._tournament, firsts, bool(folder))
            for chunk, outcomes, records in dispatcher.play(chunks):
                if folder:
                    if dispatcher.loaded != self._header.loaded:  # A bot may import a file only when it needs it.
                        folder.write_header(self._header_during(folder, dispatcher))
                    folder.add(chunk.matchup, outcomes, records)
                self._played[chunk.matchup].append(outcomes)
                has_enough, done = self._has_enough(outcomes), done + outcomes.games
                self._progress(done, total)
                if has_enough:
                    return

    def _has_enough(self, outcomes: Outcomes) -> bool:
        enough = self._stopping_rule(outcomes)
        self._deals = enough or self._deals
        return enough is not None

    def _header_during(self, folder: Folder, dispatcher: Dispatcher) -> Header:
        self._header = replace(self._header, loaded=copy.deepcopy(dispatcher.loaded))
        return self._header_for(folder.deals_to_keep(self._deals))

    def _header_for(self, deals: int) -> Header:
        return replace(self._header, settings=replace(self._header.settings, deals=deals))

    def _results(self, deals: int) -> Results:
        header = self._header_for(deals)
        return summarise(header.settings, header.versions, header.checksums, self._played)


def _return_to(folder: Path) -> None:
    """A bot may have changed the working directory, and with it the meaning of the caller's paths."""
    if folder.is_dir():
        os.chdir(folder)
