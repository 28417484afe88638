"""One run of a sweep. It has a process of its own, since torch's threads and generators belong to the process."""

import os
import subprocess
import sys
import tempfile
import threading
from pathlib import Path
from typing import Any

import msgspec

from cardzoo import agents, envs
from cardzoo.agents.loading import parse
from cardzoo.agents.loading.sources import digest, python_files
from cardzoo.agents.training.ppo.checkpoint import BOARD, CHECKPOINT
from cardzoo.agents.training.ppo.config import read_network_spec
from cardzoo.benchmarks.tournaments.bundles import FileBundle

_SECONDS_BETWEEN_LOOKS = 0.2


class Job(msgspec.Struct, frozen=True):
    source: str  # The game's.
    keywords: dict[str, Any]  # For `agents.train`.
    home: str  # The folder from which their paths count.
    checksums: list[str | None]


def checksums_of(source: str, keywords: dict[str, Any]) -> list[str | None]:
    """Of the files that a run names, which every machine must see alike."""
    sources = [source, *([read_network_spec(keywords["network"])["source"]] if keywords.get("network") else [])]
    specs = [*keywords.get("opponents", ()), *([keywords["init"]] if keywords.get("init") else [])]
    return [digest(python_files(each).values()) for each in sources] + [parse(each).checksum() for each in specs]


def run_job(job: Job, folder: Path, stop: threading.Event | None = None) -> None:
    command, stop = [sys.executable, "-P", "-m", __name__, str(folder)], stop or threading.Event()
    with tempfile.TemporaryFile() as said:
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=said, stderr=said) as process:
            assert process.stdin
            process.stdin.write(msgspec.json.encode(job) + b"\n")
            process.stdin.flush()
            while process.poll() is None and not stop.wait(_SECONDS_BETWEEN_LOOKS):
                pass
        if process.returncode and not stop.is_set():
            said.seek(0)
            last = said.read().decode(errors="replace").strip().rpartition("\n")[2]
            raise ValueError(last or f"Its process ended with status {process.returncode}, perhaps for lack of memory.")


def run_job_elsewhere(job: Job, checkpoint: bytes | None) -> FileBundle | None:
    """For a worker that may not share our disk. It returns the run's files."""
    with tempfile.TemporaryDirectory(prefix="cardzoo-") as name:
        folder = Path(name)
        if checkpoint:
            (folder / CHECKPOINT).write_bytes(checkpoint)
        run_job(job, folder)
        paths = [path for path in folder.rglob("[!.]*") if path.is_file() and path.parent.name != BOARD]
        return FileBundle.of({path.relative_to(folder).as_posix(): path for path in paths})


def _end_with_parent() -> None:
    os.read(0, 1)  # Returns when the parent closes its end, or dies. The last checkpoint is whole.
    os._exit(1)


def _main(folder: str) -> None:
    job = msgspec.json.decode(sys.stdin.buffer.readline(), type=Job)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    if Path(job.home).is_dir():
        os.chdir(job.home)
    try:
        if checksums_of(job.source, job.keywords) != job.checksums:
            raise ValueError("A file that it names has changed, or is not at the same path on the worker.")
        agents.train(envs.register(job.source).id, folder, resume=True, **job.keywords)
    except ValueError as error:
        sys.exit(" ".join(str(error).split()))


if __name__ == "__main__":
    _main(sys.argv[1])
