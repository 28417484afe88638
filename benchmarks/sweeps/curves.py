"""A sweep's learning curves: the mean over seeds of each figure in the logs, with its interval."""

import csv
import importlib.util
import io
from collections.abc import Iterator, Sequence
from dataclasses import astuple, dataclass, fields
from pathlib import Path

import numpy as np

from cardzoo.agents.training.ppo.checkpoint import EXPLOITABILITY, SCORE, Row, is_run, read_log
from cardzoo.benchmarks.statistics.pairs import student_half_width
from cardzoo.benchmarks.sweeps.plan import read_plan
from cardzoo.envs.util.files import replacing, unless_in_use
from cardzoo.envs.util.text import printable


@dataclass(frozen=True)
class Point:
    """The mean of a column of the runs' logs, with Student's 95% interval over the seeds. One seed gives none."""

    setting: str
    """The name of the setting, such as `learning_rate-0.001`."""
    measure: str
    """The column of the logs, such as `score_vs_heuristic`."""
    steps: int
    """How far the runs had come."""
    mean: float
    """The mean over the seeds."""
    low: float | None
    """The lower end of the interval."""
    high: float | None
    """The upper end of the interval."""


def read_curves(folder: Path) -> list[Point]:
    """Those of a sweep's folder, from the runs that have begun. The sweep may be under way."""
    plan = read_plan(folder)
    logs = {name: [read_log(path) for path in plan.runs(folder, name) if is_run(path)] for name in plan.settings}
    return [point for name in logs if logs[name] for point in points_of(name, logs[name])]


def points_of(setting: str, logs: Sequence[list[Row]]) -> Iterator[Point]:
    """At the steps that all the runs have logged."""
    by_steps = [{row["steps"]: row for row in log} for log in logs]
    for measure in [name for name in logs[0][0] if name.startswith(SCORE) or name == EXPLOITABILITY]:
        for steps in [steps for steps in by_steps[0] if all(steps in rows for rows in by_steps)]:
            values = np.array([rows[steps][measure] for rows in by_steps], np.float64)
            mean, most = float(values.mean()), np.inf if measure == EXPLOITABILITY else 1.0
            if len(values) == 1:
                yield Point(setting, measure, steps, mean, None, None)
            else:
                reach = student_half_width(values)
                yield Point(setting, measure, steps, mean, max(mean - reach, 0.0), min(mean + reach, most))


def write_table(path: Path, points: Sequence[Point]) -> None:
    text = io.StringIO()
    csv.writer(text).writerows([[field.name for field in fields(Point)], *map(astuple, points)])
    with unless_in_use(), replacing(path) as file:
        file.write(text.getvalue().encode())


def draw_chart(path: Path, title: str, points: Sequence[Point]) -> Path | None:
    if not importlib.util.find_spec("matplotlib"):
        return None
    from matplotlib.figure import Figure  # Unlike pyplot, this opens no window.

    measures, settings = (dict.fromkeys(getattr(each, name) for each in points) for name in ("measure", "setting"))
    figure = Figure(figsize=(7, 1 + 2.5 * len(measures)), layout="constrained")
    panels = figure.subplots(len(measures), sharex=True, squeeze=False)[:, 0]
    for measure, panel in zip(measures, panels, strict=True):
        for setting in settings:
            curve = [astuple(each)[2:] for each in points if (each.setting, each.measure) == (setting, measure)]
            steps, mean, low, high = np.array(curve, np.float64).T
            (line,) = panel.plot(steps / 1e6, mean, label=setting)
            panel.fill_between(steps / 1e6, low, high, color=line.get_color(), alpha=0.2, linewidth=0)
        panel.set_ylabel(f"{printable(measure.replace(SCORE, 'score against ')):.40}", parse_math=False)
    panels[0].set_title(title, parse_math=False)
    panels[0].legend()
    panels[-1].set_xlabel("million learner steps")
    with unless_in_use(), replacing(path) as file:
        figure.savefig(file, format="png")
    return path
