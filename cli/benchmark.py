from pathlib import Path
from typing import Annotated

import typer

from cardzoo import benchmarks
from cardzoo.benchmarks.suite import DEFAULT_SUITE, SUITES, Benchmark, Exploitability, GameScore, Task
from cardzoo.benchmarks.tournaments import tables
from cardzoo.cli import shared, tournament_flags
from cardzoo.cli.standings import print_line, print_origin, print_table
from cardzoo.envs.util.files import resolve

_SCALE = (
    "That is the agent's mean share of the wins over all tasks: 0.5 is level with the opponents, and 1 wins every game."
)


def benchmark(
    agents: Annotated[list[str], typer.Option("--agent", "-a", metavar="SPEC", help="The agent to score.")],
    games: Annotated[
        list[str] | None,
        typer.Argument(metavar="[GAME]...", help="The games of a bot that plays only some. It gets no overall score."),
    ] = None,
    quick: Annotated[bool, typer.Option("--quick", help="Play only the first tenth of the deals.")] = False,
    suite: Annotated[
        str | None,
        typer.Option(metavar="NAME", help=f"{' or '.join(SUITES)}. [default: {DEFAULT_SUITE}, or that of --out]"),
    ] = None,
    seed: Annotated[
        int | None, typer.Option(help="Play the deals of an earlier run again. The result is marked as a repeat.")
    ] = None,
    workers: shared.Workers = 1,
    out: Annotated[
        Path | None,
        typer.Option("--out", metavar="DIR", help="Save every game in this folder. The same command resumes it."),
    ] = None,
    no_verify: tournament_flags.NoVerify = False,
    as_json: shared.Json = False,
) -> None:
    """Score an agent on a frozen suite of games and opponents, with one number that papers can compare."""
    if len(agents) != 1:
        raise ValueError(f"Give one agent to score, not {len(agents)}. `cardzoo tournament` compares several.")
    out = resolve(out)
    with tournament_flags.running(out, "run the same command") as progress:
        found = benchmarks.benchmark(
            agents[0],
            games,
            quick=quick,
            suite=suite,
            seed=seed,
            workers=workers,
            out=out,
            verify=not no_verify,
            progress=progress,
        )
    if as_json:
        shared.print_json(found.to_json())
    else:
        _print_benchmark(found)


def _print_benchmark(found: Benchmark) -> None:
    name = found.agent if found.version is None or found.version in found.agent else f"{found.agent} ({found.version})"
    suite = f"{found.suite} (a repeat)" if found.repeat else found.suite
    print_line(f"{name} on {suite}, {found.deals:,} deals for each task", "bold")
    if found.tasks:
        print_table(_tasks(found))
    for game in found.games:
        if game.reason:
            print_line(f"{game.game} has no score: {game.reason}", "red")
        if commonest := max(game.errors, key=lambda error: error.count, default=None):
            print_line(f"In {game.game}, {tables.forfeits(commonest)}", "red")
            print_line(f"    {commonest.error}")
    if found.exploitability:
        print_line("Exploitability, which is no part of the score:")
        for each in found.exploitability:
            print_line(f"    {each.game}: {_exploitability(each)}")
    if found.score is None:
        print_line(f"No overall score. {found.reason}", "bold")
    else:
        print_line(f"Score {found.score:.3f} (95% interval {found.low:.3f} to {found.high:.3f}) on {suite}.", "bold")
        print_line(_SCALE)
    if found.repeat:
        print_line("This is a repeat: the seed was known before the games, so the agent could have known the cards.")
    print_origin(found.seed, found.versions, found.command)


def _tasks(found: Benchmark) -> tables.Listing:
    rows = []
    for game in found.games:
        if tasks := [task for task in found.tasks if task.game == game.game]:
            rows += [[task.game, task.opponent, *_figures(task, [task])] for task in tasks]
            rows.append([game.game, "all", *_figures(game, tasks)])
    return tables.Listing(["game", "opponent"], ["score", "95% interval", "truncated", "forfeits"], rows)


def _figures(of: Task | GameScore, tasks: list[Task]) -> list[str]:
    score = [f"{of.score:.3f}", f"{of.low:.3f} to {of.high:.3f}"]
    return [*score, f"{sum(task.truncated for task in tasks):,}", f"{sum(task.forfeits for task in tasks):,}"]


def _exploitability(found: Exploitability) -> str:
    if found.value is None:
        return f"none. {found.reason}"
    return f"{found.value:.4f}" + (" (an estimate, which errs high)" if found.is_estimate else "")
