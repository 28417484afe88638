"""`benchmarks.sweep`: from its arguments to its runs, and from their logs to its result."""

import inspect
import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import msgspec

from cardzoo import agents
from cardzoo.agents.training.ppo import checkpoint as files
from cardzoo.agents.training.ppo.config import BUDGET, check_files
from cardzoo.benchmarks.sweeps.curves import Point, draw_chart, read_curves, write_table
from cardzoo.benchmarks.sweeps.job import Job, run_here, run_on_dask
from cardzoo.benchmarks.sweeps.plan import CHART, HEADER, TABLE, Plan, layout_of, new_plan, read_plan, resumed_plan
from cardzoo.benchmarks.tournaments.workers import Compute
from cardzoo.envs.kit import Game
from cardzoo.envs.registry import find_game, source_of
from cardzoo.envs.util.files import AnyPath, check_outputs, resolve
from cardzoo.envs.util.names import unknown
from cardzoo.envs.util.run_folder import RunFolder, open_run

_NOT_PASSED_ON = ("game", "out", "minutes", "seed", "resume", "workers", "progress")


@dataclass(frozen=True)
class Sweep:
    """The result of a sweep."""

    game: str
    """The game's name, with its version."""
    policies: dict[str, list[Path]]
    """The policy files of each setting, in the order of the seeds."""
    final: list[Point]
    """The last point of each mean curve."""
    table: Path
    """The CSV file with every point of the curves."""
    chart: Path | None
    """The picture of the curves, if matplotlib is installed."""

    def to_json(self) -> dict[str, Any]:
        """What `--json` prints."""
        return msgspec.to_builtins(asdict(self), enc_hook=os.fspath)


def sweep(
    game: str,
    out: AnyPath,
    *,
    seeds: int | None = None,
    vary: Mapping[str, Sequence[Any]] | None = None,
    seed: int | None = None,
    workers: int = 1,
    scheduler: str | None = None,
    resume: bool = False,
    progress: Callable[[int, int], None] | None = None,
    **training: Any,
) -> Sweep:
    """Train several runs for each combination of the hyperparameters' values in `vary`.

    Each combination gets `seeds` runs, 3 by default, whose seeds count up from `seed`, 1 by default. The further
    keywords are those of `agents.train`, with agents and networks as text. The runs go side by side on `workers` cores,
    or on the Dask cluster at `scheduler`. `progress` is called with the number of runs that are done and the number in
    all. With `resume`, whatever is left out comes from the folder, and further seeds, values and steps are added.
    """
    out, compute, given = resolve(out), Compute(workers, scheduler), _checked(training)
    check_outputs({"--out": out / TABLE})
    with open_run(out, layout_of(out), resume) as folder:
        if folder.is_resumed:
            stored = read_plan(out)
            spec = find_game(game, [stored.first.game])
            plan = resumed_plan(stored, spec, given, vary or {}, seed, seeds, folder)
        else:
            plan = new_plan(spec := find_game(game), given, vary or {}, seed, seeds)
        jobs = _unfinished(plan, spec, folder, given.get("device", "cpu"))
        folder.write_json(HEADER, plan)
        try:
            _run(jobs, compute, len(plan.settings) * len(plan.seeds), progress or (lambda done, total: None))
        finally:
            if not folder.is_resumed and not any(map(files.is_run, jobs)):  # So that a mended command may start anew.
                (out / HEADER).unlink()
        points = read_curves(out)
        write_table(out / TABLE, points)
        return Sweep(
            spec.id,
            {name: [files.policy_files(path)[0] for path in plan.runs(out, name)] for name in plan.settings},
            list({(point.setting, point.measure): point for point in points}.values()),
            out / TABLE,
            draw_chart(out / CHART, f"{spec.title}: the mean over seeds, with 95% intervals", points),
        )


def _run(jobs: dict[Path, Job], compute: Compute, total: int, progress: Callable[[int, int], None]) -> None:
    progress(total - len(jobs), total)
    running = run_on_dask(jobs, compute.scheduler) if compute.scheduler else run_here(jobs, compute.workers)
    with closing(running):
        for done, _ in enumerate(running, total - len(jobs) + 1):
            progress(done, total)


def _checked(training: Mapping[str, Any]) -> dict[str, Any]:
    """As plain data, without what was left empty."""
    allowed = [name for name in inspect.signature(agents.train).parameters if name not in _NOT_PASSED_ON]
    if strange := [name for name in training if name not in allowed]:
        raise unknown("keyword of a sweep", strange[0], allowed)
    try:
        plain = msgspec.to_builtins(training, enc_hook=os.fspath, str_keys=True)
    except TypeError:
        raise ValueError("Each run has its own process, so name agents and networks as text: my_bot.py:Bot.") from None
    if isinstance(plain.get("opponents"), str):
        plain["opponents"] = [plain["opponents"]]
    return {name: value for name, value in plain.items() if value not in (None, [], (), {})}


def _unfinished(plan: Plan, game: Game, folder: RunFolder, device: str) -> dict[Path, Job]:
    """The jobs that are left. Before any starts, every run that has begun is checked against the plan."""
    jobs = {}
    check_files(plan.first, game)
    for path, config in (each for name in plan.settings for each in plan.runs(folder.path, name).items()):
        steps = 0
        if files.is_run(path):
            begun, log = files.read_run(path)
            RunFolder(path, True).check_same(msgspec.to_builtins(begun), msgspec.to_builtins(config), BUDGET)
            steps = log[-1]["steps"]
        if steps < plan.budgets[-1] or not files.policy_files(path):
            budgets = [budget for budget in plan.budgets if budget > steps] or plan.budgets[-1:]
            jobs[path] = Job(source_of(game), config, budgets, device, Path.cwd())
    return jobs
