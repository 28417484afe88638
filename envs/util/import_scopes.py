"""Keeping users' code apart: each bot and each game has its own `sys.path` and its own modules.

Python knows one module by each name. So a scope's modules stand in `sys.modules` only while its code runs, and are
taken out again afterwards. Installed packages are shared by all, and so is a module that the caller has imported from
the same file. Nothing here reads `import` lines: it goes by what is really loaded.
"""

import hashlib
import importlib
import inspect
import os
import sys
import threading
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import partialmethod
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any, Self

from cardzoo.envs.util.module_files import NEVER_SHADOWED, checksum_of, folder_of, is_users, top_of, was_edited

# Those whose modules the caller may import too, because it holds their bots or games.
open_scopes: dict[str, "ImportScope"] = {}
_gate = threading.Condition()
_entries: list[tuple["ImportScope", int]] = []  # With the thread of each. The last one's scope is in place.


class ImportScope:
    """Inside `with`, imports look in `folder` first, as a script's do. Threads may share a scope, or take turns."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.modules: dict[str, ModuleType] = {}
        self.checksums: dict[str, str] = {}  # Of the source files that it has run, by their paths from `folder`.
        self._outer = current_scope()
        self._inherited = Counter(sys.path)
        self._path = _WatchedList([str(folder), *sys.path], self._on_new_path)
        self._callers: set[str] = set()  # The names of all the modules that are not its own.
        self._hidden: set[str] = set()  # Those of them that mean other files in here.
        self._agreed: set[str] = set()  # And those that mean the same, or did when it first looked.
        self._displaced: dict[str, ModuleType] = {}
        importlib.invalidate_caches()
        with _gate:
            if _OwnFinder not in sys.meta_path:
                sys.meta_path.insert(sys.meta_path.index(PathFinder), _OwnFinder)
                sys.meta_path.append(_LastResort)

    def __enter__(self) -> Self:
        thread = threading.get_ident()
        with _gate:
            # A bot may make another, and call it from a thread of its own.
            while current_scope() not in (None, self, self._outer) and all(thread != each for _, each in _entries):
                _gate.wait()
            _switch(current_scope(), self)
            _entries.append((self, thread))
        return self

    def __exit__(self, *error: object) -> None:
        with _gate:
            before = current_scope()
            del _entries[-1 - _entries[::-1].index((self, threading.get_ident()))]
            _gate.notify_all()
            _switch(before, current_scope())

    def own_path(self) -> list[str]:
        """Its folder, and what its code has added to `sys.path`."""
        return [os.fspath(entry) or "." for entry in Counter(self._path) - self._inherited]

    def add(self, module: ModuleType) -> ModuleType:
        """Make a module its own, from inside."""
        self._displace([module.__name__])
        sys.modules[module.__name__] = self.modules[module.__name__] = module
        self._size = -1
        return module

    def has_changed(self) -> bool:
        return any(checksum_of(self.folder / name) != old for name, old in self.checksums.items())

    def put_in_place(self) -> None:
        self._callers_path, sys.path = sys.path, self._path
        if len(sys.modules) != len(self._callers):
            self._callers = set(sys.modules)
            self._hidden |= self._namesakes()
        self._displace(self._hidden | self.modules.keys())
        sys.modules.update(self.modules)
        self._size = len(sys.modules)

    def take_out(self) -> None:
        self._adopt()
        self.modules = {name: sys.modules.pop(name) for name in self.modules if name in sys.modules}
        sys.modules.update(self._displaced)
        self._displaced = {}
        path, sys.path = sys.path, self._callers_path
        if path is not self._path:  # As after `sys.path = [lib, *sys.path]`, which gives no chance to step in.
            self._path[:] = path
            if missed := self._namesakes() - self._hidden:
                self._hidden |= missed
                raise ImportError(f"Another {min(missed)} is imported already. Use sys.path.insert, not `sys.path =`.")

    def _adopt(self) -> None:
        if len(sys.modules) != self._size:
            for name, module in sys.modules.copy().items():
                if name in self._hidden or (name not in self._callers and is_users(name, module)):
                    self.modules[name] = module

    def _displace(self, names: Iterable[str]) -> None:
        self._displaced |= {name: sys.modules.pop(name) for name in names if name in sys.modules}

    def _on_new_path(self) -> None:
        if sys.path is self._path:
            self._adopt()
            namesakes = self._namesakes() - self.modules.keys()
            self._hidden |= namesakes
            self._displace(namesakes)
            self._size = -1

    def _namesakes(self) -> set[str]:
        """The caller's modules whose names mean other files in here, or files that have been edited since."""
        own = [path for entry in self.own_path() if (path := Path(entry).resolve()).is_dir()]
        offered = {top_of(each.name) for path in own for each in path.iterdir()} - NEVER_SHADOWED - self._agreed
        theirs = {name: module for name, module in sys.modules.copy().items() if top_of(name) in offered}
        folders = {top: folder_of(PathFinder.find_spec(top, list(self._path))) for top in offered & theirs.keys()}
        found = {top for top, folder in folders.items() if folder in own}
        same = {top for top in found if folder_of(getattr(theirs[top], "__spec__", None)) == folders[top]}
        if [name for name, module in theirs.items() if top_of(name) in same and was_edited(module)]:
            same = set()  # The others may hold on to the old one.
        self._agreed |= same
        return {name for name in theirs if top_of(name) in found - same}

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickled_scope, (self.folder,)


def current_scope() -> ImportScope | None:
    return _entries[-1][0] if _entries else None


def _unpickled_scope(folder: Path) -> ImportScope:
    return current_scope() or ImportScope(folder)


def _switch(old: ImportScope | None, new: ImportScope | None) -> None:
    if old is not new:
        try:
            if old is not None:
                old.take_out()
        finally:
            if new is not None:
                new.put_in_place()


class _WatchedList(list[str]):
    """A `sys.path` that tells when it grows, since the import that follows may never get past `sys.modules`."""

    def __init__(self, entries: Iterable[str], on_change: Callable[[], None]) -> None:
        super().__init__(entries)
        self._on_change = on_change

    def change(self, method: str, *arguments: Any) -> Any:
        result = getattr(super(), method)(*arguments)
        self._on_change()
        return result

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (list(self),)


for _method in ("insert", "append", "extend", "__setitem__", "__iadd__"):
    setattr(_WatchedList, _method, partialmethod(_WatchedList.change, _method))


class ScopeLoader(SourceFileLoader):
    """Notes what it runs. It uses no .pyc, which can miss a quick edit."""

    def __init__(self, name: str, path: str, scope: ImportScope) -> None:
        super().__init__(name, path)
        self.scope = scope

    def get_code(self, fullname: str) -> CodeType:
        text, name = self.get_data(self.path), Path(os.path.relpath(Path(self.path).resolve(), self.scope.folder))
        self.scope.checksums[name.as_posix()] = hashlib.sha256(text).hexdigest()
        return self.source_to_code(text, self.path)


class _OwnFinder:
    """Stands just before Python's own search of the path."""

    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None = None, target: Any = None) -> ModuleSpec | None:
        if (scope := current_scope()) is None:
            return None
        if top_of(name) in NEVER_SHADOWED:
            return (
                None if path else PathFinder.find_spec(name, [each for each in sys.path if each != str(scope.folder)])
            )
        spec = PathFinder.find_spec(name, path)
        if spec is not None and type(spec.loader) is SourceFileLoader and is_users(name, spec):
            spec.loader = ScopeLoader(name, str(spec.origin), scope)
        return spec


class _LastResort:
    """Outside all scopes, finds what nothing else does: for `pickle`, and for a bot's threads and other methods."""

    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None = None, target: Any = None) -> ModuleSpec | None:
        if _entries or top_of(name) in NEVER_SHADOWED:
            return None
        frame = inspect.currentframe()
        while frame and not isinstance(frame.f_globals.get("__loader__"), ScopeLoader):
            frame = frame.f_back
        for scope in [frame.f_globals["__loader__"].scope] if frame else [*open_scopes.values()][::-1]:
            if name in scope.modules:
                return ModuleSpec(name, _Loaded(scope.modules[name]))  # type: ignore[arg-type]
            if path is None and (spec := PathFinder.find_spec(name, scope.own_path())):
                return spec
        return None


class _Loaded:
    """A loader that hands over a module which has been run already."""

    def __init__(self, module: ModuleType) -> None:
        self._module = module

    def create_module(self, spec: ModuleSpec) -> None:
        """The blank one that Python makes is dropped."""

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = self._module
