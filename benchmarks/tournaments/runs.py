"""`benchmarks.tournament`, and the run behind it: play what is left of the schedule, store it, and sum it up."""

from collections.abc import Callable, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from cardzoo.benchmarks.tournaments import resuming
from cardzoo.benchmarks.tournaments.bundles import checksums
from cardzoo.benchmarks.tournaments.dispatch import Compute, Dispatcher
from cardzoo.benchmarks.tournaments.entrants import Agents
from cardzoo.benchmarks.tournaments.outcomes import Outcomes, Played, deals_played
from cardzoo.benchmarks.tournaments.results import Results
from cardzoo.benchmarks.tournaments.schedule import chunks_left, matchups
from cardzoo.benchmarks.tournaments.settings import Games, Tournament, versions
from cardzoo.benchmarks.tournaments.store import FOLDER_FORMAT, Folder, Header
from cardzoo.benchmarks.tournaments.summary import summarise
from cardzoo.envs.util.files import AnyPath, resolve

Progress = Callable[[int, int], None]
# Is shown a single matchup's chunks in order. It returns how many deals to keep once it has seen enough, else None.
StoppingRule = Callable[[Outcomes], int | None]


def tournament(
    game: Games = None,
    agents: Agents | None = None,
    *,
    deals: int | None = None,
    seed: int | None = None,
    options: Mapping[str, Any] | None = None,
    gauntlet: str | None = None,
    isolate: bool = False,
    move_timeout: float | None = None,
    workers: int = 1,
    scheduler: str | None = None,
    out: AnyPath | None = None,
    resume: bool = False,
    progress: Progress | None = None,
) -> Results:
    """Play a round robin on duplicated deals, as `cardzoo tournament` does. docs/tournaments.md is the guide.

    `game` is a game's name or file, a list of them, or None for all. `agents` is a list of specs, or
    `{name: spec or bot}`. Each pair plays `deals` deals (500 by default) in both seatings. `progress` is called with
    the number of games played and the number in all. With `resume`, what is left as None comes from the folder `out`.
    """
    out = resolve(out)
    given = {"options": options, "deals": deals, "seed": seed, "gauntlet": gauntlet, "move_timeout": move_timeout}
    prepared = resuming.prepare(out, resume, game=game, agents=agents, isolate=isolate, **given)
    return run(prepared, Compute(workers, scheduler), out, resume, progress)


def run(
    tournament: Tournament,
    compute: Compute,
    out: Path | None,
    resume: bool,
    progress: Progress | None,
    stopping_rule: StoppingRule = lambda outcomes: None,
) -> Results:
    settings, report = tournament.settings, progress or (lambda done, total: None)
    played: Played = {matchup: [] for matchup in matchups(settings)}
    with ExitStack() as stack:
        if folder := out and Folder(out, resume, stack):
            header = Header(FOLDER_FORMAT, versions(), settings, checksums(tournament.entrants, tournament.variants))
            resuming.check_same(folder, header)
            played |= folder.played
        firsts = deals_played(played)
        total = sum(len(matchup.seatings) * settings.deals for matchup in played)
        done = sum(len(matchup.seatings) * min(deals, settings.deals) for matchup, deals in firsts.items())
        enough = next((deals for chunks in played.values() for deals in map(stopping_rule, chunks) if deals), None)
        if enough is None and done < total:
            report(done, total)
            with ExitStack() as playing:
                dispatcher = Dispatcher(tournament, compute, playing)
                if folder:
                    folder.begin(header)
                quick = {name for name, spec in tournament.entrants if spec.is_quick}
                for chunk, outcomes, records in dispatcher.play(chunks_left(settings, firsts, quick, bool(folder))):
                    if folder:
                        folder.add(chunk.matchup, outcomes, records)
                    played[chunk.matchup].append(outcomes)
                    done += outcomes.games
                    report(done, total)
                    if enough := stopping_rule(outcomes):
                        break
        settings = replace(settings, deals=enough or settings.deals)
        results = summarise(settings, versions(), played)
        if folder:
            folder.finish(replace(header, settings=settings), results)
    return results
