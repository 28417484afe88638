"""Running the suite in a process of its own: bounds checks are chosen at import, and a game may crash or hang."""

import traceback
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from cardzoo.benchmarks.conformance.suite import CHECKS, run_check
from cardzoo.benchmarks.conformance.worlds import advice_on_worlds
from cardzoo.envs import GameError
from cardzoo.envs.core.variant import Variant
from cardzoo.envs.util.processes import NoAnswerError, ProcessError, Worker

MOST_SECONDS = 600  # For one check of one variant, compiling included.
_LONGEST_FAULT = 40  # Lines. Numba's errors can run to hundreds.


@dataclass(frozen=True)
class Result:
    """Of one check in one variant."""

    check: str
    options: dict[str, Any]
    positions: int = 0
    fault: str | None = None


def run_suite(variants: Sequence[Variant], seed: int) -> Iterator[Result]:
    """The results in order, up to the first fault."""
    with closing(Worker(environment={"NUMBA_BOUNDSCHECK": "1"})) as worker:
        for number, check in enumerate(CHECKS):
            for variant in variants if check.every_variant else variants[:1]:
                result = _run(worker, number, variant, seed)
                if (result.fault or "").startswith("IndexError: index is out of bounds"):
                    result = _with_line_of_stray_index(result, number, variant, seed)
                yield result
                if result.fault:
                    return


def _run(worker: Worker, number: int, variant: Variant, seed: int) -> Result:
    try:
        return worker.call(result_of, number, variant, seed, seconds=MOST_SECONDS)
    except NoAnswerError:
        fault = f"There was no answer in {MOST_SECONDS} seconds. Look for a loop that never ends."
    except ProcessError as error:
        fault = f"The process died. {error} Look for endless recursion."
    advice = "With NUMBA_DISABLE_JIT=1 the kernels run as Python, where Ctrl-C and errors show the line."
    return Result(CHECKS[number].name, variant.options, fault=f"{fault} {advice}")


def _with_line_of_stray_index(result: Result, number: int, variant: Variant, seed: int) -> Result:
    """Compiled code does not say which index was out of bounds. The same code does when it runs as Python."""
    with closing(Worker(environment={"NUMBA_DISABLE_JIT": "1"})) as worker:
        again = _run(worker, number, variant, seed).fault or ""
    advice = "A kernel reads or writes past the end of an array. Without bounds checks that damages the game silently."
    return replace(result, fault=f"{advice}\n{again if again.startswith('IndexError') else result.fault}")


def result_of(number: int, variant: Variant, seed: int) -> Result:
    check = CHECKS[number]
    try:
        return Result(check.name, variant.options, run_check(check, variant, seed))
    except Exception as error:
        return Result(check.name, variant.options, fault=_explain(error, variant))


def _explain(error: Exception, variant: Variant) -> str:
    """The error, the lines of the game's own files that led to it, and the position."""
    said = str(error) if isinstance(error, GameError) else f"{type(error).__name__}: {error}"
    if str(error).startswith("No deal of the hidden cards fits"):
        said = f"`resample` rules out the true deal: no world at all fits. {advice_on_worlds(variant.game)}"
    frames = traceback.extract_tb(error.__traceback__)
    folder = Path(str(variant.game.rules.__file__)).parent
    own = [frame for frame in frames if Path(frame.filename).parent == folder]
    shown = own or ([] if isinstance(error, GameError) else frames[-1:])
    lines = [*said.splitlines()[:_LONGEST_FAULT], *"".join(traceback.format_list(shown[-3:])).splitlines()]
    return "\n".join([*lines, *getattr(error, "__notes__", ())])
