"""The runs of a sweep, in processes of their own, since torch's threads and generators belong to the process."""

import os
import tempfile
from collections.abc import Generator, Iterator
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import replace

from cardzoo import envs
from cardzoo.agents.training.ppo import checkpoint as files
from cardzoo.agents.training.ppo.config import Config
from cardzoo.agents.training.ppo.training import run
from cardzoo.envs.util.extras import import_extra
from cardzoo.envs.util.files import replacing
from cardzoo.envs.util.processes import Pool, ProcessError, Worker, first_done
from cardzoo.envs.util.run_folder import open_run


class Job(NamedTuple):
    """One run. Whatever in it is code was named by the user, and never by a folder alone."""

    source: str  # The game's.
    config: Config
    budgets: list[int]
    device: str
    home: Path  # The folder from which the config's paths count.


def run_here(jobs: dict[Path, Job], workers: int) -> Generator[Path, None, None]:
    """Yields each run's folder when it is done."""
    with Pool(workers, on_errors=len) as pool:
        for folder, _ in _finished({pool.submit(train, job, folder): folder for folder, job in jobs.items()}):
            yield folder


def run_on_dask(jobs: dict[Path, Job], scheduler: str) -> Generator[Path, None, None]:
    import_extra("distributed", "dask")
    from cardzoo.benchmarks.tournaments.cluster import client_of

    with client_of(scheduler) as client:
        executor, futures = client.get_executor(pure=False), {}
        for folder, job in jobs.items():
            checkpoint = (folder / files.CHECKPOINT).read_bytes() if files.is_run(folder) else None
            futures[executor.submit(_train_elsewhere, job, checkpoint)] = folder
        for folder, contents in _finished(futures):
            # A new run's checkpoint marks the folder as a run's. An older one must never be ahead of the policy.
            is_new = not files.is_run(folder)
            for name in sorted(contents, key=lambda name: (name == files.CHECKPOINT) != is_new):
                with replacing(folder / name) as file:
                    file.write(contents[name])
            yield folder


def _finished(futures: dict[Any, Path]) -> Iterator[tuple[Path, Any]]:
    while futures:
        folder = futures.pop(future := first_done(futures))
        try:
            yield folder, future.result()
        except (ValueError, ProcessError) as error:
            raise ValueError(f"The run in {folder} failed. {error}") from None


def _train_elsewhere(job: Job, checkpoint: bytes | None) -> dict[str, bytes]:
    """For a worker that may not share our disk. It returns the run's files."""
    with tempfile.TemporaryDirectory(prefix="cardzoo-") as name, closing(Worker(on_errors=len)) as worker:
        folder = Path(name)
        if checkpoint:
            (folder / files.CHECKPOINT).write_bytes(checkpoint)
        worker.call(train, job, folder)
        paths = [path for path in folder.rglob("[!.]*") if path.is_file() and path.parent.name != files.BOARD]
        return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def train(job: Job, path: Path) -> None:
    if job.home.is_dir():
        os.chdir(job.home)
    envs.register(job.source)
    for steps in job.budgets:
        with open_run(path, files.LAYOUT, resume=True) as folder:
            run(replace(job.config, steps=steps), folder, job.config.opponents, job.config.network, job.device)
