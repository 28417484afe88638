import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer

from cardzoo import benchmarks
from cardzoo.benchmarks.tournaments.folder import HEADER
from cardzoo.benchmarks.tournaments.plan import DEFAULT_DEALS
from cardzoo.benchmarks.tournaments.results import Results
from cardzoo.benchmarks.tournaments.run import Interrupted
from cardzoo.benchmarks.tournaments.schedule import LINEUPS
from cardzoo.cli import reporting, shared, tournament_flags
from cardzoo.cli.standings import print_results
from cardzoo.envs.util.files import resolve


def tournament(
    games: Annotated[
        list[str] | None,
        typer.Argument(metavar="[GAME]...", help="Games' names, or files of your own games. By default, all five."),
    ] = None,
    agents: tournament_flags.Entrants = None,
    players: shared.Players = None,
    options: shared.Options = None,
    deals: Annotated[
        int | None,
        typer.Option(help=f"Deals for each matchup. Each is played in every seating. [default: {DEFAULT_DEALS}]"),
    ] = None,
    seed: shared.Seed = None,
    lineup: Annotated[
        str | None, typer.Option(metavar="NAME", help=f"Who sits where: {', '.join(LINEUPS)}. [default: pairs]")
    ] = None,
    gauntlet: Annotated[str | None, typer.Option(metavar="NAME", help="Play only this entrant's pairs.")] = None,
    groups: Annotated[
        list[str] | None,
        typer.Option(
            "--group", metavar="NAME=PATTERN", help="Rate the entrants that match, such as ppo-*, as one method."
        ),
    ] = None,
    stacked: tournament_flags.Stacked = None,
    isolate: tournament_flags.Isolate = False,
    move_timeout: tournament_flags.MoveTimeout = None,
    sandbox: tournament_flags.Sandbox = False,
    workers: shared.Workers = 1,
    scheduler: tournament_flags.Scheduler = None,
    out: tournament_flags.OutFolder = None,
    resume: tournament_flags.Resume = False,
    no_verify: tournament_flags.NoVerify = False,
    csv: reporting.Csv = None,
    markdown: reporting.Markdown = None,
    latex: reporting.Latex = None,
    report: reporting.Report = None,
    as_json: shared.Json = False,
) -> None:
    """Let agents play each other on the same deals, and print their ratings."""
    out, files = resolve(out), reporting.Files(*(resolve(path) for path in (csv, markdown, latex, report)))
    files.check(out, deals, resolve(stacked))
    names = [shared.game_name(game) for game in games] if games else None
    for_play = (players, deals, seed, lineup, gauntlet, stacked)
    asks_for_play = agents or options or resume or any(flag is not None for flag in for_play)
    with ExitStack() as stack:
        folder = out
        if out is not None and not asks_for_play and (any(files) or (out / HEADER).exists()):
            results = benchmarks.load_results(out, _read_groups(groups))
        else:
            if report is not None and out is None and not resume:  # A report is made from a folder.
                folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="cardzoo-")))
            try:
                with tournament_flags.running(out) as progress:
                    results = benchmarks.tournament(
                        names,
                        agents or None,
                        deals=deals,
                        seed=seed,
                        options=shared.game_options(players, options) or None,
                        lineup=lineup,
                        gauntlet=gauntlet,
                        groups=_read_groups(groups),
                        stacked=stacked,
                        isolate=isolate,
                        move_timeout=move_timeout,
                        sandbox=sandbox,
                        workers=workers,
                        scheduler=scheduler,
                        out=folder,
                        resume=resume,
                        verify=not no_verify,
                        progress=progress,
                    )
            except Interrupted as stop:
                _show(stop.so_far, as_json, can_resume=False)  # `running` has said how, if it can be done.
                raise
        try:
            _show(results, as_json, can_resume=True)
        finally:  # A reader that has left, such as `head`, must not cost the files.
            files.write(results, folder)


def _show(results: Results, as_json: bool, can_resume: bool) -> None:
    if as_json:
        shared.print_json(results.to_json())
    else:
        print_results(results, can_resume)


def _read_groups(typed: list[str] | None) -> dict[str, list[str]] | None:
    """A name that is given again gains a pattern. A pattern may hold "=", as entrants' names do."""
    groups: dict[str, list[str]] = {}
    for each in typed or []:
        name, _, pattern = map(str.strip, each.partition("="))
        if not name or not pattern:
            raise ValueError(f"--group takes NAME=PATTERN, such as 'ppo=runs/seed*/policy.npz', not {each!r}.")
        groups.setdefault(name, []).append(pattern)
    return groups or None
