"""Where compiled code is kept, and the hash that tells when it is out of date.

Numba itself notices a change only in the file of the function that it caches.
"""

import hashlib
import os
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from types import ModuleType
from typing import Any

import numba
import numpy as np


def _hash_file(path: str | Path) -> bytes:
    return hashlib.sha256(Path(path).read_bytes()).digest()


# Files are hashed as they are imported. One that is edited later must not lend its new hash to the old code.
_KIT_HASHES = sorted(_hash_file(path) for path in Path(__file__).parent.glob("*.py"))
_source_hashes: dict[str, bytes] = {}


def note_source(function: Callable[..., Any]) -> None:
    if not (path := function.__globals__.get("__file__")):
        raise ValueError(f"The kernel {function.__name__} must be in a .py file, so that its code can be cached.")
    _source_hashes[function.__module__] = _hash_file(path)


def digest(function: Callable[..., Any], modules: Sequence[ModuleType]) -> str:
    """Hash the sources and the constants of all that a driver can reach. `modules` are those that it is bound to."""
    # Numba's own test is the file's path and time. With those in the hash, a file of this name is always a hit.
    file = Path(function.__code__.co_filename)
    settings = file, file.stat().st_mtime, sys.version, numba.__version__, numba.config.BOUNDSCHECK
    parts = {repr((*settings, [module.__name__ for module in modules])).encode()}
    seen, pending = set(), [function]
    while pending:
        if (function := pending.pop()) in seen:
            continue
        seen.add(function)
        parts.add(_source_hashes[function.__module__])
        for name, value in _referenced_values(function, modules):
            if getattr(getattr(value, "py_func", None), "__module__", None) in _source_hashes:
                pending.append(value.py_func)
            elif (frozen := _frozen(value)) is not None:
                parts.add(f"{function.__module__} {name} {frozen}".encode())
    return hashlib.sha256(b"".join([*_KIT_HASHES, *sorted(parts)])).hexdigest()[:16]


def _referenced_values(function: Callable[..., Any], modules: Sequence[ModuleType]) -> Iterator[tuple[str, Any]]:
    """Whatever a name in the function may mean: a global, or a member of a module that it imports or is handed."""
    names, scope = function.__code__.co_names, function.__globals__
    yield from zip(
        function.__code__.co_freevars, (cell.cell_contents for cell in function.__closure__ or ()), strict=True
    )
    imported = [scope[name] for name in names if isinstance(scope.get(name), ModuleType)]
    for members in (scope, *map(vars, [*imported, *modules])):
        yield from ((name, members[name]) for name in names if name in members)


def _frozen(value: Any) -> str | None:
    """What compiled code keeps of a constant. None for anything else."""
    if isinstance(value, np.ndarray):
        return f"{value.dtype} {value.shape} {hashlib.sha256(value.tobytes()).hexdigest()}"
    if isinstance(value, tuple):
        return str([_frozen(member) for member in value])
    if hasattr(value, "py_func"):  # A function that Numba compiles, but that is no kernel.
        return _hash_file(value.py_func.__code__.co_filename).hex()
    return repr(value) if isinstance(value, int | float | np.generic | np.dtype) else None


def cache_folder(name: str) -> Path | None:
    """A writable folder for compiled code, or None. Never a shared temporary one: Numba unpickles what it finds."""
    try:
        root = os.environ.get("NUMBA_CACHE_DIR") or os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
        folder = Path(root, "cardzoo", name)
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except (OSError, RuntimeError):
        return None
    return folder
