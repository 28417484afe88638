"""Running the suite in a process of its own: bounds checks are chosen at import, and a game may crash or hang."""

import faulthandler
import multiprocessing
import os
import signal
import traceback
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from cardzoo.benchmarks.conformance.suite import CHECKS, run_check
from cardzoo.envs import GameError
from cardzoo.envs.core.variant import Variant

MOST_SECONDS = 600  # For one check of one variant, compiling included.
_LONGEST_FAULT = 40  # Lines. Numba's errors can run to hundreds.


@dataclass(frozen=True)
class Result:
    """Of one check in one variant."""

    check: str
    options: dict[str, Any]
    positions: int = 0
    fault: str | None = None


@dataclass(frozen=True)
class _Task:
    check: int
    variant: Variant
    seed: int


def run_suite(variants: Sequence[Variant], seed: int) -> Iterator[Result]:
    """The results in order, up to the first fault."""
    tasks = [
        _Task(number, variant, seed)
        for number, check in enumerate(CHECKS)
        for variant in (variants if check.every_variant else variants[:1])
    ]
    with closing(_Worker(NUMBA_BOUNDSCHECK="1")) as worker:
        for task in tasks:
            result = worker.run(task)
            yield _with_line_of_stray_index(result, task)
            if result.fault:
                return


def _with_line_of_stray_index(result: Result, task: _Task) -> Result:
    """Compiled code does not say which index was out of bounds. The same code does when it runs as Python."""
    if not (result.fault or "").startswith("IndexError: index is out of bounds"):
        return result
    with closing(_Worker(NUMBA_DISABLE_JIT="1")) as worker:
        again = worker.run(task).fault or ""
    advice = "A kernel reads or writes past the end of an array. Without bounds checks that damages the game silently."
    return replace(result, fault=f"{advice}\n{again if again.startswith('IndexError') else result.fault}")


class _Worker:
    def __init__(self, **environment: str) -> None:
        context, earlier = multiprocessing.get_context("spawn"), os.environ.copy()
        self._pipe, far_end = context.Pipe()
        self._process = context.Process(target=_serve, args=(far_end,), daemon=True)
        os.environ.update(environment)
        try:
            self._process.start()
        finally:
            os.environ.clear()
            os.environ.update(earlier)
        far_end.close()

    def run(self, task: _Task) -> Result:
        try:
            self._pipe.send(task)
            if self._pipe.poll(MOST_SECONDS):
                return self._pipe.recv()
            fault = f"There was no answer in {MOST_SECONDS} seconds. Look for a loop that never ends."
        except (EOFError, OSError):
            self._process.join()
            fault = f"The process died with status {self._process.exitcode}. Look for endless recursion."
        advice = "With NUMBA_DISABLE_JIT=1 the kernels run as Python, where Ctrl-C and errors show the line."
        return Result(CHECKS[task.check].name, task.variant.options, fault=f"{fault} {advice}")

    def close(self) -> None:
        self._process.kill()
        self._process.join()
        self._pipe.close()


def _serve(pipe: Connection) -> None:
    os.dup2(2, 1)  # What a game prints must stay out of the results.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    faulthandler.enable()
    while True:
        try:
            task = pipe.recv()
        except EOFError:
            return
        pipe.send(result_of(task.check, task.variant, task.seed))


def result_of(number: int, variant: Variant, seed: int) -> Result:
    check = CHECKS[number]
    try:
        return Result(check.name, variant.options, run_check(check, variant, seed))
    except Exception as error:
        return Result(check.name, variant.options, fault=_explain(error, variant))


def _explain(error: Exception, variant: Variant) -> str:
    """The error, the lines of the game's own files that led to it, and the position."""
    said = str(error) if isinstance(error, GameError) else f"{type(error).__name__}: {error}"
    frames = traceback.extract_tb(error.__traceback__)
    folder = Path(str(variant.game.rules.__file__)).parent
    own = [frame for frame in frames if Path(frame.filename).parent == folder]
    shown = own or ([] if isinstance(error, GameError) else frames[-1:])
    lines = [*said.splitlines()[:_LONGEST_FAULT], *"".join(traceback.format_list(shown[-3:])).splitlines()]
    return "\n".join([*lines, *getattr(error, "__notes__", ())])
