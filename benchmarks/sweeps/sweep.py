"""`benchmarks.sweep`: from its arguments to its runs, and from their logs to its result."""

import inspect
import itertools
import math
import os
import threading
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import msgspec

from cardzoo import agents
from cardzoo.agents.training.ppo import checkpoint as files
from cardzoo.agents.training.ppo.config import continue_config, make_config
from cardzoo.agents.training.ppo.hyperparameters import Hyperparameters, checked_fields
from cardzoo.benchmarks.sweeps.curves import Point, draw_chart, points_of, write_table
from cardzoo.benchmarks.sweeps.job import Job, checksums_of, run_job, run_job_elsewhere
from cardzoo.benchmarks.tournaments.dispatch import Compute
from cardzoo.envs.core.seeds import resolve_seed
from cardzoo.envs.kit import Game, Integer
from cardzoo.envs.registry import find_game, source_of
from cardzoo.envs.util.extras import import_extra
from cardzoo.envs.util.files import AnyPath, check_outputs, replacing, resolve
from cardzoo.envs.util.names import unknown

MOST_RUNS = 1000
TABLE, CHART = "sweep.csv", "sweep.png"
_SEEDS = Integer("seeds", 3, "Runs of each setting.", 1, MOST_RUNS)
_NOT_PASSED_ON = ("game", "out", "minutes", "seed", "resume", "workers", "progress")


@dataclass(frozen=True)
class Sweep:
    """`policies` has each setting's files in the order of the seeds, and `final` the last point of each curve."""

    game: str
    policies: dict[str, list[Path]]
    final: list[Point]
    table: Path
    chart: Path | None  # It takes matplotlib.

    def to_json(self) -> dict[str, Any]:
        """What `--json` prints."""
        return msgspec.to_builtins(asdict(self), enc_hook=os.fspath)


def sweep(
    game: str,
    out: AnyPath,
    *,
    seeds: int = _SEEDS.default,
    vary: Mapping[str, Sequence[Any]] | None = None,
    seed: int = 1,
    workers: int = 1,
    scheduler: str | None = None,
    resume: bool = False,
    progress: Callable[[int, int], None] | None = None,
    **training: Any,
) -> Sweep:
    """Train `seeds` runs, from `seed` up, for each combination of the hyperparameters' values in `vary`.

    The further keywords are those of `agents.train`, with agents and networks as text. The runs go side by side on
    `workers` cores or on Dask. `progress` is called with the number of runs that are done and the number in all.
    """
    spec, out, compute, training = find_game(game), resolve(out), Compute(workers, scheduler), _checked(training)
    numbers = range(first := resolve_seed(seed), first + (_SEEDS.clean(seeds) or 1))
    settings = _settings(vary or {}, training.get("hyperparameters", {}), len(numbers))
    check_outputs({"--out": out / TABLE})
    folders = {name: [out / name / f"seed-{number}" for number in numbers] for name in settings}
    jobs, source = {}, source_of(spec)
    checksums = checksums_of(source, training)
    for name, hyperparameters in settings.items():
        for number, folder in zip(numbers, folders[name], strict=True):
            keywords = training | {"seed": number, "hyperparameters": hyperparameters}
            _check_run(spec, folder, keywords, resume)
            jobs[folder] = Job(source, keywords, str(Path.cwd()), checksums)
    report = progress or (lambda done, total: None)
    report(0, len(jobs))
    with closing(_on_dask(jobs, compute.scheduler) if compute.scheduler else _here(jobs, compute.workers)) as finished:
        for done, _ in enumerate(finished, 1):
            report(done, len(jobs))
    points = [point for name in settings for point in points_of(name, [*map(files.read_log, folders[name])])]
    write_table(out / TABLE, points)
    return Sweep(
        spec.name,
        {name: [files.policy_files(folder)[0] for folder in folders[name]] for name in settings},
        list({(point.setting, point.measure): point for point in points}.values()),
        out / TABLE,
        draw_chart(out / CHART, f"{spec.title}: the mean over seeds, with 95% intervals", points),
    )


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


def _settings(vary: Mapping[str, Sequence[Any]], fixed: dict[str, Any], seeds: int) -> dict[str, dict[str, Any]]:
    """Each combination's hyperparameters, by its folder's name. That has no `=`, which `-a` reads as NAME=SPEC."""
    choices = []
    for name, values in vary.items():
        if name in fixed:
            raise ValueError(f"{name} is both set and varied. Keep one.")
        if isinstance(values, str) or not hasattr(values, "__len__") or not len(values):
            raise ValueError(f"Give a list of values to vary {name} over, not {values!r:.60}.")
        choices.append(dict.fromkeys(checked_fields(Hyperparameters, {name: value})[name] for value in values))
    if (runs := seeds * math.prod(map(len, choices))) > MOST_RUNS:
        raise ValueError(f"That makes {runs:,} runs, and the limit is {MOST_RUNS:,}. Vary less, or take fewer seeds.")
    combinations = [dict(zip(vary, values, strict=True)) for values in itertools.product(*choices)]
    return {"_".join(f"{k}-{v}" for k, v in each.items()) or "default": fixed | each for each in combinations}


def _check_run(game: Game, folder: Path, keywords: dict[str, Any], resume: bool) -> None:
    """Before any run starts."""
    if not files.is_run(folder):
        make_config(game, keywords)
    elif not resume:
        raise ValueError(f"{folder} already holds a run. Go on with the sweep by --resume, or choose another folder.")
    else:
        try:
            continue_config(files.read_run(folder)[0], game, keywords)
        except ValueError as error:
            raise ValueError(f"Cannot resume the run in {folder}: {str(error).rstrip('.')}.") from None


def _here(jobs: dict[Path, Job], workers: int) -> Generator[Path, None, None]:
    pool, stop = ThreadPoolExecutor(workers), threading.Event()
    try:
        for folder, _ in _finished({pool.submit(run_job, job, folder, stop): folder for folder, job in jobs.items()}):
            yield folder
    finally:
        stop.set()
        pool.shutdown(cancel_futures=True)


def _on_dask(jobs: dict[Path, Job], scheduler: str) -> Generator[Path, None, None]:
    import_extra("distributed", "dask")
    from cardzoo.benchmarks.tournaments.cluster import client_of

    with client_of(scheduler) as client:
        executor, futures = client.get_executor(pure=False), {}
        for folder, job in jobs.items():
            checkpoint = (folder / files.CHECKPOINT).read_bytes() if files.is_run(folder) else None
            futures[executor.submit(run_job_elsewhere, job, checkpoint)] = folder
        for folder, bundle in _finished(futures):
            for name in sorted(bundle.contents, key=lambda name: name != files.CHECKPOINT):  # It makes the rest again.
                with replacing(folder / name) as file:
                    file.write(bundle.contents[name])
            yield folder


def _finished(futures: dict[Any, Path]) -> Iterator[tuple[Path, Any]]:
    for future in as_completed(futures):
        try:
            yield futures[future], future.result()
        except ValueError as error:
            raise ValueError(f"The run in {futures[future]} failed. {error}") from None
