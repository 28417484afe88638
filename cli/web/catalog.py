"""What the served folder holds. The browser knows each entry only by an id, so it can never name a file."""

import hashlib
import itertools
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from cardzoo.agents.training.ppo.checkpoint import is_run
from cardzoo.benchmarks.sweeps.plan import is_sweep
from cardzoo.benchmarks.tournaments.folder import HEADER
from cardzoo.cli.web.routes import RefusalError
from cardzoo.envs.util.text import printable

MOST_ENTRIES, MOST_FOLDERS, DEEPEST = 500, 5000, 4

Kind = Literal["tournament", "training", "sweep", "records"]


class Entry(NamedTuple):
    id: str
    kind: Kind
    name: str
    path: Path


class Catalog:
    def __init__(self, root: Path | None) -> None:
        self.root = root
        self._entries: dict[str, Entry] = {}

    def scan(self) -> list[Entry]:
        self._entries = {entry.id: entry for entry in itertools.islice(self._walk(), MOST_ENTRIES)}
        return list(self._entries.values())

    def find(self, entry_id: str) -> Entry:
        if entry_id not in self._entries:
            self.scan()
        entry = self._entries.get(entry_id)
        if entry is None or not entry.path.exists():
            raise RefusalError(404, "That is not in the served folder. Start the server on the folder that holds it.")
        if not self.is_safe(entry):
            raise RefusalError(403, f"{entry.name} is not opened: it holds a link out of the served folder, or a pipe.")
        return entry

    def is_safe(self, entry: Entry) -> bool:
        return all(map(self.holds, [entry.path, *(entry.path.glob("*") if entry.path.is_dir() else ())]))

    def holds(self, path: Path) -> bool:
        """Whether a file or a folder is inside, wherever links lead."""
        real = Path(os.path.realpath(path))
        is_special = real.exists() and not real.is_file() and not real.is_dir()  # Reading a pipe would hang.
        return self.root is not None and real.is_relative_to(self.root) and not is_special

    def _walk(self) -> Iterator[Entry]:
        if (root := self.root) is None:
            return

        def entry(kind: Kind, path: Path) -> Entry:
            name = root.name if path == root else path.relative_to(root).as_posix()
            return Entry(hashlib.sha256(os.fsencode(path)).hexdigest()[:12], kind, printable(name), path)

        for top, folders, files in itertools.islice(os.walk(root), MOST_FOLDERS):
            path = Path(top)
            is_deepest = len(path.relative_to(root).parts) >= DEEPEST
            folders[:] = [] if is_deepest else sorted(name for name in folders if not name.startswith("."))
            if HEADER in files:
                yield entry("tournament", path)
            elif is_run(path):
                yield entry("training", path)
            elif is_sweep(path):
                yield entry("sweep", path)
            else:
                names = sorted(name for name in files if name.lower().endswith((".jsonl", ".jsonl.gz")))
                yield from (entry("records", path / name) for name in names if self.holds(path / name))


def stamp(*paths: Path) -> tuple[tuple[int, int, int] | None, ...]:
    """Changes whenever one of the files does."""
    stats = (path.stat() if path.exists() else None for path in paths)
    return tuple(stat and (stat.st_ino, stat.st_mtime_ns, stat.st_size) for stat in stats)
