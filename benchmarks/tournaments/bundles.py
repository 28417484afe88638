"""Games and entrants in a form that can be built elsewhere: in a thread, a process, or a machine without our disk."""

import hashlib
import pickle
import sys
import tempfile
import threading
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cardzoo import envs
from cardzoo.agents.loading import AgentSpec
from cardzoo.agents.loading.sources import Files, digest, files_around, python_files
from cardzoo.benchmarks.tournaments.entrants import Entrant
from cardzoo.envs.core.variant import Variant
from cardzoo.envs.registry import make_variant, source_of

MAX_BUNDLE_BYTES = 2**28

_unpacking = threading.Lock()
_unpacked: dict[str, tempfile.TemporaryDirectory[str]] = {}
_imported: dict[str, str] = {}


def checksums(entrants: Iterable[Entrant], variants: Iterable[Variant]) -> dict[str, dict[str, str]]:
    """A digest of each entrant's and each game's files, for those that have some."""
    agents = {name: spec.checksum() for name, spec in entrants}
    games = {each.game.id: digest(python_files(source_of(each.game)).values()) for each in variants}
    return {
        "agents": {name: checksum for name, checksum in agents.items() if checksum},
        "games": {name: checksum for name, checksum in games.items() if checksum},
    }


@dataclass(frozen=True)
class FileBundle:
    """Copies of files, by name."""

    contents: dict[str, bytes]
    digest: str

    @classmethod
    def of(cls, files: Files) -> "FileBundle | None":
        if sum(path.stat().st_size for path in files.values()) > MAX_BUNDLE_BYTES:
            raise ValueError(
                f"{next(iter(files.values()))} and its files come to over {MAX_BUNDLE_BYTES >> 20} MB, which is too "
                "much to send. Put the large ones on the workers, and let the bot open them there."
            )
        contents = {name: path.read_bytes() for name, path in files.items()}
        return cls(contents, hashlib.sha256(pickle.dumps(contents)).hexdigest()) if files else None

    def unpack(self) -> Path:
        """The folder with the copies, on a worker of Dask's."""
        from distributed import get_worker

        with _unpacking:
            if self.digest not in _unpacked:
                # Dask clears its own folder away even if the worker is killed.
                unpacked = tempfile.TemporaryDirectory(prefix="cardzoo-", dir=get_worker().local_directory)
                for name, content in self.contents.items():
                    path = Path(unpacked.name, name)
                    path.parent.mkdir(parents=True, exist_ok=True)
                    path.write_bytes(content)
                    path.chmod(0o700)
                _unpacked[self.digest] = unpacked
            return Path(_unpacked[self.digest].name).resolve()


@dataclass(frozen=True)
class PackedGame:
    source: str
    options: dict[str, Any]
    bundle: FileBundle | None

    @classmethod
    def of(cls, variant: Variant, *, with_files: bool) -> "PackedGame":
        source = source_of(variant.game)
        files = python_files(source) if with_files else {}
        around = files_around(Path(source).parent) if files and source.endswith(".py") else {}
        return cls(source, variant.options, FileBundle.of(files | around))

    def build(self) -> Variant:
        source = self.source
        if self.bundle and source.endswith(".py"):
            source = str(self.bundle.unpack() / Path(source).name)
        elif self.bundle:
            # A worker outlives a run, and a game that it has imported by name stays.
            if _imported.setdefault(source, self.bundle.digest) != self.bundle.digest:
                raise ValueError(f"{source} has changed since a worker loaded it. Restart the workers.")
            if (folder := str(self.bundle.unpack())) not in sys.path:
                sys.path.insert(0, folder)
        return make_variant(envs.register(source), self.options)


@dataclass(frozen=True)
class PackedBot:
    spec: AgentSpec
    bundle: FileBundle | None

    def unpack(self) -> AgentSpec:
        return self.spec.relocated(self.bundle.unpack(), list(self.bundle.contents)) if self.bundle else self.spec


@dataclass(frozen=True)
class Cargo:
    """All that a run's workers need besides their chunks. Each is sent it once."""

    games: dict[str, PackedGame]
    bots: dict[str, PackedBot]
    isolate: bool
    move_timeout: float | None
