import os
import platform
import re
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.table import Table

from cardzoo import envs
from cardzoo.benchmarks.speed.baseline import baseline_in
from cardzoo.benchmarks.speed.sections import USUAL, WITH_PEERS, WITH_TRAINING
from cardzoo.benchmarks.speed.timing import Figure, Stopwatch
from cardzoo.cli.shared import Json, game_name, print_json, progress, results
from cardzoo.envs.util.names import unknown

_SECTIONS = USUAL | WITH_PEERS | WITH_TRAINING


def speed(
    games: Annotated[list[str] | None, typer.Argument(metavar="[GAME]...", help="All five by default.")] = None,
    peers: Annotated[bool, typer.Option("--peers", help="Add the fastest peers, threads, scale and start-up.")] = False,
    train: Annotated[bool, typer.Option("--train", help="Add training, beside the usual recipe.")] = False,
    only: Annotated[
        list[str] | None, typer.Option("--only", metavar="SECTION", help=f"Run just this: {', '.join(_SECTIONS)}.")
    ] = None,
    baseline: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Compare only with cardzoo 0.2.0, which is installed there.")
    ] = None,
    repeats: Annotated[int, typer.Option(min=1, max=1000, help="How often each comparison is made.")] = 15,
    seconds: Annotated[float, typer.Option(min=0.001, max=60, help="Time for each side in each repeat.")] = 0.1,
    as_json: Json = False,
) -> None:
    """Measure cardzoo's speed on this machine. A peer or an extra that is missing is reported as skipped."""
    names = [game_name(game) for game in games] if games else list(envs.GAMES)
    chosen = only or [*USUAL, *(WITH_PEERS if peers else ()), *(WITH_TRAINING if train else ())]
    for name in chosen:
        if name not in _SECTIONS:
            raise unknown("section", name, _SECTIONS)
    measures = {name: _SECTIONS[name] for name in chosen}
    if baseline is not None:
        if only or peers or train:
            raise ValueError("--baseline runs a section of its own, so leave out --only, --peers and --train.")
        measures = {"baseline": baseline_in(baseline)}
    watch, machine = Stopwatch(repeats, seconds), _describe_machine()
    sections: dict[str, Any] = {}
    for name, measure in measures.items():
        progress.print(f"Measuring: {name}")
        figures = list(measure(names, watch))
        sections[name] = [asdict(figure) | {"name": figure.name.strip(), "met": figure.met} for figure in figures]
        if not as_json:
            results.print(_table(str(measure.__doc__), figures), "")
    if as_json:
        print_json({"machine": machine, "warm_up_seconds": watch.warm_up_seconds, "sections": sections})
    else:
        results.print(f"{machine}\nCompiling, loading and warming up took {watch.warm_up_seconds:.0f} s, not counted.")


def _describe_machine() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", cpuinfo.read_text()) if cpuinfo.exists() else None
    software = ", ".join(f"{name} {version(name)}" for name in ("cardzoo", "numba", "numpy"))
    processor = model[1] if model else platform.machine()
    return f"{processor}, {os.cpu_count()} cores; Python {platform.python_version()}, {software}"


def _number(value: float | None) -> str:
    if value is None:
        return ""
    if value >= 1e6:
        return f"{value / 1e6:.3g}M"
    return f"{float(f'{value:.3g}'):,.0f}" if value >= 100 else f"{value:.3g}"


def _table(title: str, figures: list[Figure]) -> Table:
    table = Table(title=title, title_justify="left", box=None, pad_edge=False)
    # In a narrow terminal the words wrap, and a number is never cut.
    table.add_column(overflow="fold")
    table.add_column("median", justify="right", no_wrap=True)
    table.add_column("unit", overflow="fold")
    table.add_column("range", no_wrap=True)
    table.add_column("target or note", overflow="fold")
    for figure in figures:
        spread = "" if figure.low == figure.high else f"{_number(figure.low)}-{_number(figure.high)}"
        bound = f">= {figure.at_least:.4g}" if figure.at_most is None and figure.at_least else f"<= {figure.at_most}"
        verdict = "" if figure.met is None else f"{bound} {'met' if figure.met else 'MISSED'}"
        table.add_row(figure.name, _number(figure.value), figure.unit, spread, f"{verdict} {figure.note}".strip())
    return table
