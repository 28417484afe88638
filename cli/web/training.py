"""What the app shows of a training run or a sweep. It reads their headers and logs, and runs nothing that they name."""

import math
from collections import defaultdict
from pathlib import Path
from typing import Any

from msgspec.structs import asdict

from cardzoo.agents.training.ppo import checkpoint
from cardzoo.agents.training.ppo.checkpoint import SCORE, Row, is_run, read_log, read_run
from cardzoo.agents.training.ppo.config import Config
from cardzoo.benchmarks.sweeps.curves import read_curves
from cardzoo.benchmarks.sweeps.plan import HEADER, layout_of, read_plan
from cardzoo.cli.web.catalog import Entry
from cardzoo.cli.web.offer import as_typed
from cardzoo.envs.rendering.wording import options_in_words
from cardzoo.envs.util.run_folder import Layout

MOST_POINTS = 1000  # Of a curve.
_CLOCKS = ("steps", "seconds", "cpu_seconds")
_SETTINGS = ("recipe", "seed", "opponents", "weights", "init", "imitate", "network", "keep_every")


def layout(entry: Entry) -> Layout:
    return layout_of(entry.path) if entry.kind == "sweep" else checkpoint.LAYOUT


def files(entry: Entry) -> list[Path]:
    """Those that change as it goes on."""
    if entry.kind == "sweep":
        return [entry.path / HEADER, *sorted(entry.path.glob(f"*/*/{checkpoint.CHECKPOINT}"))]
    return [entry.path / checkpoint.CHECKPOINT]


def progress(entry: Entry) -> dict[str, Any]:
    if entry.kind == "training":
        config, log = read_run(entry.path)
        words = f"{log[-1]['steps']:,} of {_budget(config)}"
        if not config.steps:
            words = f"{log[-1]['seconds'] / 60:.1f} of {_budget(config)}, {log[-1]['steps']:,} steps"
        return {"game": config.game, "done": config.done(log[-1]), "progress": words}
    plan = read_plan(entry.path)
    runs = [run for name in plan.settings for run in plan.runs(entry.path, name).items()]
    shares = [min(config.done(read_log(path)[-1]), 1) if is_run(path) else 0 for path, config in runs]
    words = f"{shares.count(1)} of {len(runs)} runs are done, each of {_budget(plan.first)}"
    return {"game": plan.first.game, "done": sum(shares) / len(shares), "progress": words}


def details(entry: Entry) -> dict[str, Any]:
    curves: dict[tuple[str, str], list[Any]] = defaultdict(list)
    if entry.kind == "training":
        config, log = read_run(entry.path)
        settings, intervals = _settings([config]), "A run's band is the 95% interval of its test games."
        for row in log:
            for measure in (name for name in row if name not in _CLOCKS):
                curves[measure, ""].append(_point(config, row, measure))
    else:
        plan = read_plan(entry.path)
        config, settings = plan.first, _settings(list(plan.settings.values())) | {"seed": _said(plan.seeds)}
        intervals = "A sweep's curve is the mean over its seeds, and its band is the 95% interval of that mean."
        for each in read_curves(entry.path):
            curves[each.measure, each.setting].append((each.steps, each.mean, each.low, each.high))
    return {
        "options": {name: as_typed(value) or "none" for name, value in config.options.items()},
        "options_in_words": options_in_words(config.options),
        "settings": [("budget", _budget(config)), *settings.items()],
        "intervals": intervals,
        "curves": [
            {"measure": measure, "name": name, "points": shown}
            for (measure, name), points in curves.items()
            if (shown := _thinned(points))
        ],
    }


def _budget(config: Config) -> str:
    return f"{config.steps:,} steps" if config.steps else f"{config.minutes or 1:g} minutes"


def _settings(configs: list[Config]) -> dict[str, str]:
    """Each by the name that is typed for it. One that a sweep varies has all its values."""
    rows = [
        {name: value for name in _SETTINGS if (value := getattr(each, name)) or name == "seed"}
        | asdict(each.hyperparameters)
        for each in configs
    ]
    return {name: ", ".join(dict.fromkeys(_said(row.get(name)) for row in rows)) for name in rows[0]}


def _said(value: Any) -> str:
    return ", ".join(map(str, value)) if isinstance(value, list) else as_typed(value) or "none"


def _point(config: Config, row: Row, measure: str) -> tuple[int, float, float | None, float | None]:
    """A score gets Wilson's interval. It counts each deal as one game, since its two games are not independent."""
    value, deals = row[measure], config.hyperparameters.score_deals
    if not measure.startswith(SCORE) or not 0 <= value <= 1:
        return row["steps"], value, None, None
    pull = 1.96**2 / deals
    middle, reach = value + pull / 2, math.sqrt(pull * value * (1 - value) + pull**2 / 4)
    return row["steps"], value, (middle - reach) / (1 + pull), (middle + reach) / (1 + pull)


def _thinned(points: list[Any]) -> list[Any]:
    finite = [point for point in points if all(math.isfinite(each or 0) for each in point)]
    return finite[: -1 : math.ceil(len(finite) / MOST_POINTS) or 1] + finite[-1:]
