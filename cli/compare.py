from typing import Annotated

import typer

from cardzoo import benchmarks
from cardzoo.benchmarks.statistics import Verdict
from cardzoo.benchmarks.tournaments.comparisons import MOST_DEALS, Comparison
from cardzoo.cli import shared, tournament_flags
from cardzoo.cli.standings import print_game, print_line, print_origin

# 1 is what Python exits with when it fails, and 2 is bad input.
STATUS = {Verdict.BETTER: 0, Verdict.NOT_BETTER: 3, Verdict.UNDECIDED: 4}


def compare(
    game: shared.GameArgument,
    agents: tournament_flags.Entrants = None,
    elo0: Annotated[float, typer.Option(help="A lead in Elo of this or less is not better.")] = 0.0,
    elo1: Annotated[float, typer.Option(help="A lead in Elo of this or more is better.")] = 10.0,
    alpha: Annotated[float, typer.Option(help='The chance of a wrong "better".')] = 0.05,
    beta: Annotated[float, typer.Option(help='The chance of a wrong "not better".')] = 0.05,
    players: shared.Players = None,
    options: shared.Options = None,
    deals: Annotated[int, typer.Option(help='Say "undecided" after this many deals.')] = MOST_DEALS,
    seed: shared.Seed = None,
    isolate: tournament_flags.Isolate = False,
    move_timeout: tournament_flags.MoveTimeout = None,
    workers: shared.Workers = 1,
    scheduler: tournament_flags.Scheduler = None,
    out: tournament_flags.OutFolder = None,
    resume: tournament_flags.Resume = False,
    as_json: shared.Json = False,
) -> None:
    """Test whether -a NEW is stronger than -a OLD, and stop once that is known.

    Exits with 0 for better, 3 for not better and 4 for undecided.
    """
    with tournament_flags.running(out) as progress:
        comparison = benchmarks.compare(
            shared.game_name(game),
            agents or None,
            elo0=elo0,
            elo1=elo1,
            alpha=alpha,
            beta=beta,
            deals=deals,
            seed=seed,
            options=shared.game_options(players, options) or None,
            isolate=isolate,
            move_timeout=move_timeout,
            workers=workers,
            scheduler=scheduler,
            out=out,
            resume=resume,
            progress=progress,
        )
    if as_json:
        shared.print_json(comparison.to_json())
    else:
        _print_comparison(comparison)
    raise typer.Exit(STATUS[comparison.verdict])


def _print_comparison(test: Comparison) -> None:
    results = test.results
    print_game(results.games[0], results.settings["options"])
    verdict = {
        Verdict.BETTER: f"Better: {test.new} leads {test.old} by more than {test.elo0:g} Elo.",
        Verdict.NOT_BETTER: f"Not better: {test.new} does not lead {test.old} by {test.elo1:g} Elo.",
        Verdict.UNDECIDED: "Undecided: allow more --deals, or set --elo0 and --elo1 further apart.",
    }
    print_line(verdict[test.verdict], "bold")
    print_line(
        f"After {test.deals:,} deals the log-likelihood ratio is {test.llr:.2f}, "
        f"with bounds of {test.llr_low:.2f} and {test.llr_high:.2f}."
    )
    print_origin(results.seed, results.versions, test.command)
