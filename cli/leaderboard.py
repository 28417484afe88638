from pathlib import Path
from typing import Annotated

import typer

from cardzoo.benchmarks.leaderboards import update
from cardzoo.benchmarks.leaderboards.board import FILES
from cardzoo.benchmarks.leaderboards.results import Leaderboard, listing
from cardzoo.cli import shared, tournament_flags
from cardzoo.cli.standings import print_line, print_table
from cardzoo.envs.util.files import check_outputs, resolve

NOT_RATED = 3  # The exit status of --try. 1 is what Python exits with when it fails, and 2 is bad input.


def leaderboard(
    game: shared.GameArgument,
    submissions: Annotated[
        Path, typer.Argument(help="A folder with a folder or a zip file for each entrant. With --try, one of those.")
    ],
    out: Annotated[
        Path | None, typer.Option("--out", metavar="DIR", help="The leaderboard's own folder. Keep it private.")
    ] = None,
    report: Annotated[Path | None, typer.Option(metavar="FILE", help="Write the HTML page to publish.")] = None,
    csv: Annotated[Path | None, typer.Option(metavar="FILE", help="Write the standings as CSV.")] = None,
    final: Annotated[bool, typer.Option("--final", help="Play everybody on new deals, for the marks.")] = False,
    try_one: Annotated[
        bool, typer.Option("--try", help="Say whether one submission would be rated. Exits with 3 if not.")
    ] = False,
    players: shared.Players = None,
    options: shared.Options = None,
    deals: Annotated[
        int | None, typer.Option(help=f"Deals for each pair. [default: {update.DEFAULT_DEALS}, or as last time]")
    ] = None,
    seed: Annotated[int | None, typer.Option(help="For a new leaderboard. Without it, a secret one is drawn.")] = None,
    move_timeout: Annotated[
        float | None,
        typer.Option(
            metavar="SECONDS",
            help=f"A bot that takes longer for a move forfeits. [default: {update.DEFAULT_TIMEOUT:g}, or as last time]",
        ),
    ] = None,
    trusted: Annotated[bool, typer.Option("--trusted", help="Run submitted code without a sandbox.")] = False,
    replay: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Play this entrant's games again, as after installing what it lacked."),
    ] = None,
    workers: shared.Workers = 1,
    scheduler: tournament_flags.Scheduler = None,
    as_json: shared.Json = False,
) -> None:
    """Rate a folder of submissions. Run it as often as you like: it plays only what is new."""
    name, given = shared.game_name(game), shared.game_options(players, options)
    source, out, report, csv = resolve(submissions), resolve(out), resolve(report), resolve(csv)
    _check_files({"--report": report, "--csv": csv}, source, out)
    if try_one:
        unused: dict[str, object] = {"--out": out, "--report": report, "--final": final or None, "--deals": deals}
        unused |= {"--seed": seed, "--replay": replay or None, "--scheduler": scheduler}
        if flags := [flag for flag, value in unused.items() if value is not None]:
            raise ValueError(f"--try plays one short trial here and stores nothing, so leave out {flags[0]}.")
    elif out is None:
        raise ValueError("Give the leaderboard a folder with --out, or try one submission with --try.")
    with tournament_flags.running(out, "run the same command") as progress:
        if out is None:
            found = update.try_submission(
                name, source, options=given, move_timeout=move_timeout, trusted=trusted, progress=progress
            )
        else:
            found = update.leaderboard(
                name,
                source,
                out,
                deals=deals,
                seed=seed,
                options=given,
                move_timeout=move_timeout,
                report=report,
                final=final,
                trusted=trusted,
                replay=replay or (),
                workers=workers,
                scheduler=scheduler,
                progress=progress,
            )
    if csv is not None:
        found.write_csv(csv)
    if as_json:
        shared.print_json(found.to_json())
    else:
        _print_leaderboard(found, try_one)
    if try_one and found.broken:
        raise typer.Exit(NOT_RATED)


def _check_files(files: dict[str, Path | None], source: Path, out: Path | None) -> None:
    check_outputs(files, out, FILES)
    for flag, path in files.items():
        if path is not None and path.is_relative_to(source):
            raise ValueError(f"{path} lies among the submissions. Give {flag} a file outside {source}.")


def _print_leaderboard(found: Leaderboard, is_trial: bool) -> None:
    if found.ranks or not is_trial:
        print_line(f"{found.game}, {found.deals:,} deals for each pair{', final' * found.final}", "bold")
        print_table(listing(found))
    for error in found.errors if is_trial else ():
        print_line(f"It forfeited {error.count} {'rated' if error.rated else 'trial'} games ({error.cause}).", "red")
        for line in (error.detail or "").splitlines():
            print_line(f"    {line}")
    for each in found.broken:
        print_line(f"{each.agent} is not rated. {each.reason}", "red")
    if not is_trial:
        print_line(f"This update played {found.played:,} games.")
    elif found.ranks:
        print_line(f"{found.ranks[0].agent} would be rated.", "bold")
