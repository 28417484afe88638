from typing import Annotated, Any

import typer

from cardzoo.benchmarks.comparison import MOST_DEALS, Comparison, run_test
from cardzoo.benchmarks.statistics import SequentialTest, Verdict
from cardzoo.benchmarks.tournaments.run import Interrupted
from cardzoo.benchmarks.tournaments.workers import Compute
from cardzoo.cli import shared, tournament_flags
from cardzoo.cli.standings import print_game, print_line, print_origin
from cardzoo.envs.util.files import resolve

# 1 is what Python exits with when it fails, and 2 is bad input.
STATUS = {Verdict.BETTER: 0, Verdict.NOT_BETTER: 3, Verdict.UNDECIDED: 4}


def compare(
    game: shared.GameArgument,
    agents: tournament_flags.Entrants = None,
    elo0: Annotated[float, typer.Option(help="A lead of this many Elo, or less, counts as 'not better'.")] = 0.0,
    elo1: Annotated[float, typer.Option(help="A lead of this many Elo, or more, counts as 'better'.")] = 10.0,
    alpha: Annotated[float, typer.Option(help='The chance of a wrong "better".')] = 0.05,
    beta: Annotated[float, typer.Option(help='The chance of a wrong "not better".')] = 0.05,
    players: shared.Players = None,
    options: shared.Options = None,
    deals: Annotated[int, typer.Option(help='Say "undecided" after this many deals.')] = MOST_DEALS,
    seed: shared.Seed = None,
    stacked: tournament_flags.Stacked = None,
    isolate: tournament_flags.Isolate = False,
    move_timeout: tournament_flags.MoveTimeout = None,
    sandbox: tournament_flags.Sandbox = False,
    workers: shared.Workers = 1,
    scheduler: tournament_flags.Scheduler = None,
    out: tournament_flags.OutFolder = None,
    resume: tournament_flags.Resume = False,
    no_verify: tournament_flags.NoVerify = False,
    as_json: shared.Json = False,
) -> None:
    """Test whether the first agent is stronger than the second, and stop as soon as that is known.

    Exits with 0 for better, 3 for not better and 4 for undecided, and with 2 if the games allow no verdict.
    """
    out = resolve(out)
    try:
        with tournament_flags.running(out) as progress:
            test = SequentialTest(elo0, elo1, alpha, beta)
            given: dict[str, Any] = {"game": shared.game_name(game), "agents": agents or None, "deals": deals}
            given |= {"seed": seed, "options": shared.game_options(players, options) or None, "stacked": stacked}
            given |= {"isolate": isolate, "move_timeout": move_timeout, "sandbox": sandbox}
            # A bot in this process could end it with any status, and 0 means "better".
            compute = Compute(workers, scheduler, apart=not (isolate or sandbox) and move_timeout is None)
            comparison = run_test(test, given, compute, out, resume, not no_verify, progress)
    except Interrupted as stop:
        _show(stop.so_far, as_json)
        raise
    except SystemExit as error:
        raise ValueError(f"No verdict: the code of the game or of a bot called sys.exit({error.code!r}).") from error
    _show(comparison, as_json)
    raise typer.Exit(STATUS[comparison.verdict])


def _show(test: Comparison, as_json: bool) -> None:
    if as_json:
        shared.print_json(test.to_json())
        return
    results = test.results
    for game in results.games:
        print_game(game, results.settings["options"])
    advice = "allow more --deals, or set --elo0 and --elo1 further apart" if results.complete else "it was cut short"
    verdict = {
        Verdict.BETTER: f"Better: {test.new} leads {test.old} by more than {test.elo0:g} Elo.",
        Verdict.NOT_BETTER: f"Not better: {test.new} does not lead {test.old} by {test.elo1:g} Elo.",
        Verdict.UNDECIDED: f"Undecided: {advice}.",
    }
    print_line(verdict[test.verdict], "bold")
    print_line(
        f"After {test.deals:,} deals the log-likelihood ratio is {test.llr:.2f}, "
        f"with bounds of {test.llr_low:.2f} and {test.llr_high:.2f}. {test.reason}"
    )
    print_origin(results.seed, results.versions, test.command)
