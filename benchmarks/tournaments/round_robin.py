"""`benchmarks.tournament`."""

import os
from collections.abc import Mapping
from typing import Any

from cardzoo.benchmarks.tournaments.entrants import Agents
from cardzoo.benchmarks.tournaments.results import Results
from cardzoo.benchmarks.tournaments.resuming import completed
from cardzoo.benchmarks.tournaments.runs import Progress, run
from cardzoo.benchmarks.tournaments.settings import Games, make_settings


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
    out: str | os.PathLike[str] | None = None,
    resume: bool = False,
    progress: Progress | None = None,
) -> Results:
    """Play a round robin on duplicated deals, as `cardzoo tournament` does. docs/tournaments.md is the guide.

    `game` is a game's name or file, a list of them, or None for all. `agents` is a list of specs, or
    `{name: spec or bot}`. Each pair plays `deals` deals (500 by default) in both seatings. `progress` is called with
    the number of games played and the number in all. With `resume`, what is left as None comes from the folder `out`.
    """
    given = {
        "game": game,
        "agents": agents,
        "options": options,
        "deals": deals,
        "seed": seed,
        "gauntlet": gauntlet,
        "isolate": isolate,
        "move_timeout": move_timeout,
    }
    settings = make_settings(**completed(given, out, resume))
    return run(settings, workers=workers, scheduler=scheduler, out=out, resume=resume, progress=progress)
