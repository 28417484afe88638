from typing import Annotated

import typer

from cardzoo import benchmarks
from cardzoo.benchmarks.tournaments.settings import DEFAULT_DEALS
from cardzoo.cli import shared
from cardzoo.cli.standings import print_results, progress_bar


def tournament(
    games: Annotated[list[str] | None, typer.Argument(metavar="[GAME]...", help="All games if none is named.")] = None,
    agents: shared.Agents = None,
    players: shared.Players = None,
    options: shared.Options = None,
    deals: shared.Deals = DEFAULT_DEALS,
    seed: shared.Seed = None,
    as_json: shared.Json = False,
) -> None:
    """Play a round robin on duplicated deals, and print the standings."""
    with progress_bar() as progress:
        results = benchmarks.tournament(
            [shared.game_name(game) for game in games] if games else None,
            agents or [],
            deals=deals,
            seed=seed,
            options=shared.game_options(players, options),
            progress=progress,
        )
    if as_json:
        shared.print_json(results.to_json())
    else:
        print_results(results)
