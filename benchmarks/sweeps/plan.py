"""Which runs a sweep is made of, and the folder that keeps that plan."""

import itertools
import math
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec.structs import replace

from cardzoo.agents.training.ppo.config import Config, Given, new_config, resumed_config, with_settings
from cardzoo.agents.training.ppo.recipes import Hyperparameters, checked_fields
from cardzoo.benchmarks.sweeps import older_folders
from cardzoo.envs.core.seeds import resolve_seed
from cardzoo.envs.kit import Game, Integer
from cardzoo.envs.util.run_folder import Layout, RunFolder, read_header

FORMAT = 1
MOST_RUNS = 1000
HEADER, TABLE, CHART = "sweep.json", "sweep.csv", "sweep.png"
LAYOUT = Layout("a sweep", HEADER, (TABLE, CHART), lock=".sweep.lock")
SEEDS = Integer("seeds", 3, "Runs of each setting.", 1, MOST_RUNS)

Vary = Mapping[str, Sequence[Any]]
# A setting's name is that of its folder, as in "ent_coef-0.1_width-64". It has no `=`, which `-a` reads as NAME=SPEC.
_SETTING = r"^(default|[a-z_]+-[\w.+-]+)\Z"
_NOT_EMPTY = msgspec.Meta(min_length=1, max_length=MOST_RUNS)


class Plan(msgspec.Struct, frozen=True):
    """Each setting is trained with each seed. A new format of `Config` makes a new format of this."""

    settings: Annotated[dict[Annotated[str, msgspec.Meta(pattern=_SETTING)], Config], _NOT_EMPTY]
    seeds: Annotated[list[Annotated[int, msgspec.Meta(ge=0)]], _NOT_EMPTY]
    # Each budget that the sweep has had. A run that is added later goes through them all, so its rates are the same.
    budgets: Annotated[list[Annotated[int, msgspec.Meta(ge=1)]], _NOT_EMPTY]
    format: int = FORMAT

    @property
    def first(self) -> Config:
        return next(iter(self.settings.values()))

    def runs(self, folder: Path, name: str) -> dict[Path, Config]:
        """Those of one setting, by their folders."""
        return {folder / name / f"seed-{seed}": replace(self.settings[name], seed=seed) for seed in self.seeds}


def is_sweep(folder: Path) -> bool:
    return (folder / layout_of(folder).header).is_file()


def layout_of(folder: Path) -> Layout:
    older = [] if (folder / HEADER).exists() else older_folders.checkpoints(folder, _SETTING)
    return LAYOUT._replace(header=older[0].relative_to(folder).as_posix()) if older else LAYOUT


def read_plan(folder: Path) -> Plan:
    """It needs no lock, and nothing that it names is run."""
    if layout_of(folder) is LAYOUT:
        return read_header(folder, LAYOUT, Plan, FORMAT)
    return Plan(*older_folders.plan_of(older_folders.checkpoints(folder, _SETTING)))


def new_plan(game: Game, given: Given, vary: Vary, seed: int | None, seeds: int | None) -> Plan:
    numbers = _seeds(1 if seed is None else seed, SEEDS.default if seeds is None else seeds)
    combinations = _combinations(_checked(vary, given), len(numbers))
    fixed = given.get("hyperparameters", {})
    first = new_config(game, {**given, "seed": numbers[0], "hyperparameters": fixed | combinations[0]})
    settings = {_name_of(values): with_settings(first, game, values) for values in combinations}
    return Plan(settings, numbers, [first.steps or 0])


def resumed_plan(
    stored: Plan, game: Game, given: Given, vary: Vary, seed: int | None, seeds: int | None, folder: RunFolder
) -> Plan:
    """The stored plan with any further seeds, values and steps. Whatever else is given must agree with it."""
    if seeds is None and not any((folder.path / name).exists() for name in (HEADER, TABLE)):
        seeds = SEEDS.default  # It is from 0.2.0 and was stopped on its way, so some seeds may not have begun.
    more = _seeds(stored.seeds[0] if seed is None else seed, len(stored.seeds) if seeds is None else seeds)
    numbers = stored.seeds if seed is None and seeds is None else sorted({*stored.seeds, *more})
    vary, varied = _checked(vary, given), dict.fromkeys(key for name in stored.settings for key in _varied_in(name))
    if new := [key for key in vary if key not in varied]:
        raise folder.refusal(f"it does not vary {new[0]}", "Leave that out, or choose another folder.")
    settings = {name: resumed_config(config, game, given, folder) for name, config in stored.settings.items()}
    first = next(iter(settings.values()))
    if (steps := first.steps or 0) < stored.budgets[-1]:
        raise folder.refusal(f"its runs have a budget of {stored.budgets[-1]:,} steps", "Give at least as many.")
    known = {key: [getattr(config.hyperparameters, key) for config in settings.values()] for key in varied}
    for values in _combinations({key: [*known[key], *vary.get(key, ())] for key in varied}, len(numbers)):
        if vary and _name_of(values) not in settings:
            settings[_name_of(values)] = with_settings(first, game, values)
    return Plan(settings, numbers, sorted({*stored.budgets, steps}))


def _name_of(values: Mapping[str, Any]) -> str:
    return "_".join(f"{key}-{value}" for key, value in values.items()) or "default"


def _varied_in(name: str) -> list[str]:
    return [key for key in re.findall(r"(?:^|_)([a-z_]+)-", name) if key in Hyperparameters.__struct_fields__]


def _seeds(first: int, count: int) -> list[int]:
    return [resolve_seed(resolve_seed(first) + step) for step in range(SEEDS.clean(count) or 1)]


def _checked(vary: Vary, given: Given) -> Vary:
    for name, values in vary.items():
        if name in given.get("hyperparameters", {}):
            raise ValueError(f"{name} is both set and varied. Keep one.")
        if isinstance(values, str) or not hasattr(values, "__len__") or not len(values):
            raise ValueError(f"Give a list of values to vary {name} over, not {values!r:.60}.")
    return {name: [checked_fields(Hyperparameters, {name: value})[name] for value in vary[name]] for name in vary}


def _combinations(vary: Vary, seeds: int) -> list[dict[str, Any]]:
    choices = [dict.fromkeys(values) for values in vary.values()]
    if (runs := seeds * math.prod(map(len, choices))) > MOST_RUNS:
        raise ValueError(f"That makes {runs:,} runs, and the limit is {MOST_RUNS:,}. Vary less, or take fewer seeds.")
    return [dict(zip(vary, values, strict=True)) for values in itertools.product(*choices)]
