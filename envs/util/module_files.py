"""Where a module comes from, and whether that is a user's own code."""

import hashlib
import sys
import sysconfig
from contextlib import suppress
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType
from typing import Any

NEVER_SHADOWED = {*sys.stdlib_module_names, "cardzoo", "__main__"}

_first_seen: dict[Path, tuple[ModuleSpec, str | None]] = {}


def top_of(name: str) -> str:
    return name.partition(".")[0]


def is_installed(path: Path) -> bool:
    return bool({"site-packages", "dist-packages"} & {*path.parts}) or path.is_relative_to(sysconfig.get_path("stdlib"))


def folder_of(spec: ModuleSpec | None) -> Path | None:
    """The folder that holds a module or a package."""
    if not isinstance(spec, ModuleSpec):
        return None
    place = next(iter(spec.submodule_search_locations or ()), spec.origin if spec.has_location else None)
    return None if place is None else Path(place).parent.resolve()


def is_users(name: str, module: Any) -> bool:
    """Whether a module, or its spec, is neither Python's, nor ours, nor installed."""
    if top_of(name) in NEVER_SHADOWED:
        return False
    folder = folder_of(module if isinstance(module, ModuleSpec) else getattr(module, "__spec__", None))
    return folder is not None and not is_installed(folder)


def checksum_of(path: Path) -> str | None:
    with suppress(OSError), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
    return None


def was_edited(module: ModuleType) -> bool:
    """Since it was imported. At first sight, only bytecode that is older than its source can tell."""
    spec = getattr(module, "__spec__", None)
    if spec is None or not str(spec.origin).endswith(".py"):
        return False
    source, bytecode = Path(spec.origin), Path(spec.cached or spec.origin)
    if source not in _first_seen or _first_seen[source][0] is not spec:  # A reload makes a new spec.
        is_stale = source.exists() and bytecode.exists() and source.stat().st_mtime > bytecode.stat().st_mtime
        _first_seen[source] = spec, None if is_stale else checksum_of(source)
    return _first_seen[source][1] != checksum_of(source)
