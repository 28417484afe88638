"""What the commands that play tournaments share: their flags, and what surrounds a run."""

import atexit
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from time import monotonic
from typing import Annotated

import typer
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

from cardzoo.agents.arena.prints import prints_to_stderr
from cardzoo.cli.shared import progress
from cardzoo.envs.util.text import command_line, printable

_SECONDS_BETWEEN_LINES = 30

Entrants = Annotated[
    list[str] | None,
    typer.Option(
        "--agent",
        "-a",
        metavar="[NAME=]SPEC",
        help="random, heuristic, search, ppo, policy.npz, my_bot.py:MyBot or exec:COMMAND. Repeat it for each entrant.",
    ),
]
Isolate = Annotated[bool, typer.Option("--isolate", help="Run each Python bot in a process of its own.")]
MoveTimeout = Annotated[
    float | None,
    typer.Option(
        "--move-timeout",
        metavar="SECONDS",
        help="A bot that takes longer for a move loses the game. Implies --isolate.",
    ),
]
Sandbox = Annotated[
    bool,
    typer.Option(
        "--sandbox", help="Run each bot in a sandbox, with no network and no files but its own. Implies --isolate."
    ),
]
Scheduler = Annotated[str | None, typer.Option("--scheduler", metavar="ADDRESS", help="Play on this Dask cluster.")]
OutFolder = Annotated[
    Path | None, typer.Option("--out", metavar="DIR", help="Save the settings and every game in this folder.")
]
Resume = Annotated[bool, typer.Option("--resume", help="Finish the run in --out, or add deals or entrants to it.")]
NoVerify = Annotated[
    bool,
    typer.Option("--no-verify", help="On resuming, do not replay a few games to check that the bots are unchanged."),
]
Stacked = Annotated[
    Path | None, typer.Option("--stacked", metavar="FILE", help="Play the stacked deals in this JSON file, in turn.")
]


@contextmanager
def running(out: Path | None, how: str = "add --resume") -> Iterator[Callable[[int, int], None]]:
    """Show a progress bar. Yields the function to call with the games played and the games in all."""
    columns = BarColumn(), MofNCompleteColumn(), TextColumn("games"), TimeRemainingColumn()
    try:
        if progress.is_terminal:
            with prints_to_stderr(), Progress(*columns, console=progress, transient=True, redirect_stdout=False) as bar:
                task = bar.add_task("", total=None)
                yield lambda done, total: bar.update(task, completed=done, total=total)
        else:
            with prints_to_stderr():
                yield _progress_for_a_log()
    except KeyboardInterrupt:
        if out is not None:
            where = printable(command_line([str(out)]))
            print(f"Stopped. The games so far are in {where}: {how} to go on.", file=sys.stderr)
        raise
    finally:
        atexit.register(_close_results)  # Registered last, so it runs before any exit handler of a bot's.


def _progress_for_a_log() -> Callable[[int, int], None]:
    last = monotonic()

    def report(done: int, total: int) -> None:
        nonlocal last
        if monotonic() - last >= _SECONDS_BETWEEN_LINES:
            last = monotonic()
            print(f"{done:,} of {total:,} games played.", file=sys.stderr)

    return report


def _close_results() -> None:
    with suppress(OSError, ValueError):
        sys.stdout.flush()
        os.dup2(2, 1)
