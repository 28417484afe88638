"""Sweep folders of 0.2.0. They have no header, so their runs say what they are."""

import re
from pathlib import Path

from msgspec.structs import replace

from cardzoo.agents.training.ppo.checkpoint import CHECKPOINT, read_run
from cardzoo.agents.training.ppo.config import Config


def checkpoints(folder: Path, setting_pattern: str) -> list[Path]:
    found = sorted(folder.glob(f"*/seed-*/{CHECKPOINT}"))
    return [path for path in found if re.search(setting_pattern, path.parts[-3]) and path.parts[-2][5:].isdecimal()]


def plan_of(paths: list[Path]) -> tuple[dict[str, Config], list[int], list[int]]:
    """The settings, the seeds and the budgets. Each setting is what its lowest seed was begun with."""
    runs = sorted(((path.parts[-3], read_run(path.parent)[0]) for path in paths), key=lambda run: run[1].seed)
    seeds, budgets = {config.seed for _, config in runs}, sorted({config.steps or 1 for _, config in runs})
    settings: dict[str, Config] = {}
    for name, config in runs:
        settings.setdefault(name, replace(config, steps=budgets[-1]))
    return settings, sorted(seeds), budgets
