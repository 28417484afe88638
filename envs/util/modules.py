"""Loading users' own modules."""

import hashlib
import importlib
import importlib.util
import re
import sys
import threading
from contextlib import suppress
from importlib.machinery import PathFinder
from pathlib import Path
from types import ModuleType

from cardzoo.envs.util.files import resolve
from cardzoo.envs.util.import_scopes import ImportScope, ScopeLoader, open_scopes
from cardzoo.envs.util.module_files import checksum_of, folder_of, is_users, top_of

_NO_FOLDER = Path(sys.prefix, "(installed)")

_file_locks: dict[str, threading.RLock] = {}


def home_of(source: str) -> Path:
    """The folder of a file, or of a user's package. An installed package has no neighbours, and so no folder."""
    if source.endswith(".py"):
        return Path(source).parent
    top, spec = top_of(source), None
    with suppress(ValueError):  # As for `__main__`.
        spec = PathFinder.find_spec(top, [*sys.path, str(Path.cwd())]) or importlib.util.find_spec(top)
    is_notebook = top == "__main__" and "" in sys.path
    return (is_users(top, spec) and folder_of(spec)) or (Path.cwd() if is_notebook else _NO_FOLDER)


def lasting_scope(source: str, folder: Path) -> ImportScope:
    """The scope that a module was last loaded in, unless a file of it has been edited since."""
    scope = open_scopes.get(source)
    if scope is None or scope.folder != folder or scope.has_changed():
        if hasattr(getattr(sys.modules.get(_unique_name(source)), "GAME", None), "rules"):
            raise ValueError(f"{source} has changed since its game was loaded. Restart Python to play the new one.")
        scope = open_scopes[source] = ImportScope(folder)
    return scope


def load_in(scope: ImportScope, source: str) -> ModuleType:
    """Import `package.module`, or the file `/path/name.py` under a name that clashes with nothing."""
    if not source.endswith(".py"):
        with scope:
            return importlib.import_module(source)
    name = _unique_name(source)
    with scope, _file_locks.setdefault(source, threading.RLock()):  # Another thread may be half way through the file.
        if name not in scope.modules:
            if not Path(source).is_file():
                raise ValueError(f"There is no file {source}.")
            spec = importlib.util.spec_from_file_location(name, source, loader=ScopeLoader(name, source, scope))
            assert spec is not None and spec.loader is not None
            module = scope.add(importlib.util.module_from_spec(spec))
            try:
                spec.loader.exec_module(module)
            except BaseException:
                del sys.modules[name], scope.modules[name]
                raise
        module = sys.modules[name]
    if open_scopes.get(source) is scope:
        sys.modules[name] = module  # For pickle and for Numba, which look it up by its name.
    return module


def load_module(source: str) -> ModuleType:
    """A game's module. A file runs once, with its neighbours apart from all other code."""
    if not source.endswith(".py"):
        return importlib.import_module(source)
    path = resolve(source).resolve()
    with _file_locks.setdefault(f"scope of {path}", threading.RLock()):
        return load_in(lasting_scope(str(path), path.parent), str(path))


def is_same_code(one: ModuleType, other: ModuleType) -> bool:
    """Whether two modules have the same text and, if both were loaded by their paths, the same neighbours."""
    if isinstance(one.__loader__, ScopeLoader) and isinstance(other.__loader__, ScopeLoader):
        return {*one.__loader__.scope.checksums.values()} == {*other.__loader__.scope.checksums.values()}
    return checksum_of(Path(str(one.__file__))) == checksum_of(Path(str(other.__file__)))


def _unique_name(source: str) -> str:
    return re.sub(r"\W", "_", f"{Path(source).stem}_{hashlib.sha256(bytes(Path(source))).hexdigest()[:8]}")
