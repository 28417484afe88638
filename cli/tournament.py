import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer

from cardzoo import benchmarks
from cardzoo.benchmarks.tournaments.settings import DEFAULT_DEALS
from cardzoo.benchmarks.tournaments.store import HEADER
from cardzoo.cli import shared, tournament_flags
from cardzoo.cli.reporting import Csv, Report, check_files, save_report
from cardzoo.cli.standings import print_results
from cardzoo.envs.util.files import resolve


def tournament(
    games: Annotated[
        list[str] | None,
        typer.Argument(metavar="[GAME]...", help="Names, or files of games of your own. Without any, all are played."),
    ] = None,
    agents: tournament_flags.Entrants = None,
    players: shared.Players = None,
    options: shared.Options = None,
    deals: Annotated[
        int | None,
        typer.Option(help=f"Deals for each pair, each played twice with seats swapped. [default: {DEFAULT_DEALS}]"),
    ] = None,
    seed: shared.Seed = None,
    gauntlet: Annotated[str | None, typer.Option(metavar="NAME", help="Play only this entrant's pairs.")] = None,
    isolate: tournament_flags.Isolate = False,
    move_timeout: tournament_flags.MoveTimeout = None,
    workers: shared.Workers = 1,
    scheduler: tournament_flags.Scheduler = None,
    out: tournament_flags.OutFolder = None,
    resume: tournament_flags.Resume = False,
    csv: Csv = None,
    report: Report = None,
    as_json: shared.Json = False,
) -> None:
    """Play a round robin on duplicated deals, and print the standings."""
    csv, report, out = resolve(csv), resolve(report), resolve(out)
    check_files(csv, report, out)
    names = [shared.game_name(game) for game in games] if games else None
    asks_for_play = agents or options or resume or any(flag is not None for flag in (players, deals, seed, gauntlet))
    with ExitStack() as stack:
        folder = out
        if out is not None and not asks_for_play and (report is not None or (out / HEADER).exists()):
            results = benchmarks.load_results(out)
        else:
            if report is not None and out is None and not resume:  # A report is made from a folder.
                folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="cardzoo-")))
            with tournament_flags.running(out) as progress:
                results = benchmarks.tournament(
                    names,
                    agents or None,
                    deals=deals,
                    seed=seed,
                    options=shared.game_options(players, options) or None,
                    gauntlet=gauntlet,
                    isolate=isolate,
                    move_timeout=move_timeout,
                    workers=workers,
                    scheduler=scheduler,
                    out=folder,
                    resume=resume,
                    progress=progress,
                )
        try:
            if as_json:
                shared.print_json(results.to_json())
            else:
                print_results(results)
        finally:  # A reader that has left, such as `head`, must not cost the files.
            if csv is not None:
                results.write_csv(csv)
            if report is not None and folder is not None:
                save_report(folder, report)
