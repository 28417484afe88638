"""Games and entrants in a form that can be built elsewhere: in a thread, a process, or a machine without our disk."""

import hashlib
import importlib
import pickle
import sys
import tempfile
import threading
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cardzoo import envs
from cardzoo.agents.external.answers import Contestant
from cardzoo.agents.spec import AgentSpec
from cardzoo.agents.spec.python import ClassSpec
from cardzoo.agents.spec.sources import Files, digest, python_files
from cardzoo.benchmarks.tournaments.entrants import Entrant
from cardzoo.envs.core.variant import Variant
from cardzoo.envs.registry import make_variant, source_of

MAX_BUNDLE_BYTES = 2**28

_unpacking = threading.Lock()
_unpacked: dict[str, tempfile.TemporaryDirectory[str]] = {}


def checksums(entrants: Iterable[Entrant], variants: Iterable[Variant]) -> dict[str, dict[str, str]]:
    """A digest of each entrant's and each game's files, for those that have some."""
    agents = {name: spec.checksum() for name, spec in entrants}
    games = {each.game.id: digest(python_files(source_of(each.game)).values()) for each in variants}
    return {
        "agents": {name: checksum for name, checksum in agents.items() if checksum},
        "games": {name: checksum for name, checksum in games.items() if checksum},
    }


def modules_clash(entrants: Iterable[Entrant]) -> bool:
    """Whether two bots import different files by one name, as two versions of a bot do. One process cannot."""
    seen: dict[str, Path] = {}
    for _, spec in entrants:
        for name, path in list(spec.files().items())[1:] if isinstance(spec, ClassSpec) else []:
            loaded = getattr(sys.modules.get(name.removesuffix(".py").partition("/")[0]), "__file__", None)
            is_taken = loaded is not None and "/" not in name and Path(loaded).resolve() != path
            if seen.setdefault(name, path) != path or is_taken:
                return True
    return False


@dataclass(frozen=True)
class FileBundle:
    """Copies of files, by name. The main file comes first."""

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

    def unpack(self) -> Files:
        """The copies, in a folder that imports now look in first."""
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
            folder = Path(_unpacked[self.digest].name)
            self._forget_other_versions(folder)
            sys.path[:] = [str(folder), *(entry for entry in sys.path if entry != str(folder))]
            importlib.invalidate_caches()
        return {name: folder / name for name in self.contents}

    def _forget_other_versions(self, folder: Path) -> None:
        """A worker outlives a run, and may have imported an earlier file of the same name."""
        tops = {name.partition("/")[0].removesuffix(".py") for name in self.contents}
        others = tuple(each.name for each in _unpacked.values() if Path(each.name) != folder)
        for name, module in list(sys.modules.items()):
            if name.partition(".")[0] in tops and str(getattr(module, "__file__", "")).startswith(others):
                del sys.modules[name]


@dataclass(frozen=True)
class PackedGame:
    source: str
    options: dict[str, Any]
    bundle: FileBundle | None

    @classmethod
    def of(cls, variant: Variant, *, with_files: bool) -> "PackedGame":
        source = source_of(variant.game)
        return cls(source, variant.options, FileBundle.of(python_files(source)) if with_files else None)

    def build(self) -> Variant:
        copies = self.bundle.unpack() if self.bundle else {}
        source = next(iter(copies.values())) if copies and self.source.endswith(".py") else self.source
        return make_variant(envs.register(source), self.options)


@dataclass(frozen=True)
class PackedBot:
    name: str
    spec: AgentSpec
    isolate: bool
    move_timeout: float | None
    bundle: FileBundle | None

    def build(self, stop: threading.Event) -> Contestant:
        spec = self.spec.relocated(self.bundle.unpack()) if self.bundle else self.spec
        return spec.contestant(self.name, isolate=self.isolate, move_timeout=self.move_timeout, stop=stop)
