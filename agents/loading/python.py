"""Users' Python bots, by their class or as objects."""

import copy
import functools
import importlib
import inspect
import os
import pickle
import re
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from importlib.machinery import PathFinder
from pathlib import Path
from types import ModuleType
from typing import Any, Self

import cloudpickle  # type: ignore[import-untyped]

from cardzoo.agents.arena.answers import StopRun
from cardzoo.agents.arena.bots import Bot, is_trusted
from cardzoo.agents.loading.own_globals import OwnGlobals
from cardzoo.agents.loading.sources import Files, files_around, python_files, source_checksum
from cardzoo.agents.loading.spec import AgentSpec, read_keywords
from cardzoo.envs.util.files import resolve
from cardzoo.envs.util.import_scopes import ImportScope
from cardzoo.envs.util.module_files import is_installed, top_of
from cardzoo.envs.util.modules import home_of, lasting_scope, load_in
from cardzoo.envs.util.names import unknown

_NAMED = ".keywords"  # The folder for copies of the files that keywords name.


@dataclass(frozen=True)
class ClassSpec(AgentSpec):
    """`my_bot.py:MyBot`, `package.module:MyBot` or `my_bot.py:MyBot:depth=3`."""

    source: str  # A file's absolute path, or a module's name.
    folder: Path  # Where its imports look first.
    class_name: str
    keywords: Mapping[str, Any]
    is_copy: bool = False  # On a machine without our disk.
    scope: ImportScope | None = None  # Without one, it shares the code that `make` has loaded before.

    PATTERN = re.compile(r"((?P<path>.+?\.py)|[\w.]+(?<!\.npz)(?<!\.onnx)):(?P<name>\w+)(?::(?P<keywords>.*))?")

    @classmethod
    def from_match(cls, match: re.Match[str], bare_version: int | None) -> Self:
        source = str(resolve(match["path"]).resolve()) if match["path"] else match[1]
        return cls(match[0], source, home_of(source), match["name"], read_keywords(match["keywords"]))

    def make(self, **keywords: Any) -> Bot:
        scope = self.scope or lasting_scope(self.source, self.folder)
        member = self._load(scope)
        keywords = {**self._keywords_for(member), **keywords}
        try:
            with scope:
                bot = member(**keywords) if callable(member) else copy.deepcopy(member) if self.scope else member
        except (Exception, SystemExit) as error:
            raise ValueError(f"Cannot create the bot {self.text}. {type(error).__name__}: {error}") from error
        if type(checked_bot(bot)).__module__ in scope.modules:
            _bind(type(bot), scope, self.is_copy)
        return bot

    def load(self) -> object:
        return self._load(self.scope or lasting_scope(self.source, self.folder))

    def own_globals(self) -> AbstractContextManager[object]:
        return OwnGlobals(self.scope.modules.values() if self.scope else ())

    @property
    def has_memory(self) -> bool:
        return True

    def _load(self, scope: ImportScope) -> Any:
        try:
            module = load_in(scope, self.source)
        except (Exception, SystemExit) as error:
            raise ValueError(f"Cannot load the bot {self.text}. {type(error).__name__}: {error}") from error
        if hasattr(module, self.class_name):
            return getattr(module, self.class_name)
        if bots := [name for name, member in vars(module).items() if hasattr(member, "act")]:
            raise unknown(f"class in {self.source}:", self.class_name, bots)
        raise ValueError(f"{self.source} defines no bot.")

    def _keywords_for(self, member: Any) -> dict[str, Any]:
        """The typed keywords, which were read in small letters, as the constructor spells them."""
        parameters = inspect.signature(member).parameters.values() if self.keywords and callable(member) else []
        names = [each.name for each in parameters if each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY)]
        keywords = {}
        for key, value in self.keywords.items():
            meant = [name for name in names if name.lower() == key]
            if len(meant) > 1:
                raise ValueError(f"{key} could be {' or '.join(meant)} of {self.class_name}. Rename one of them.")
            if not meant and not any(each.kind is each.VAR_KEYWORD for each in parameters):
                no_keywords = ValueError(f"{self.class_name} takes no keywords, so leave out {key}.")
                raise unknown(f"{self.class_name} keyword", key, names) if names else no_keywords
            keywords[meant[0] if meant else key] = value
        return keywords

    def files(self) -> Files:
        return self.named_files() | (files_around(self.folder) if python_files(self.source) else {})

    def named_files(self) -> Files:
        return python_files(self.source) | {
            f"{_NAMED}/{key}/{Path(value).name}": Path(value) for key, value in self.keywords.items() if _is_file(value)
        }

    @property
    def main_file(self) -> Path | None:
        return next(iter(python_files(self.source).values()), None)

    def checksum(self) -> str | None:
        return source_checksum(self.source)

    def loaded(self) -> Mapping[str, str]:
        return self.scope.checksums if self.scope else {}

    def relocated(self, folder: Path, names: Sequence[str]) -> Self:
        source = str(folder / Path(self.source).name) if self.source.endswith(".py") else self.source
        named = {name.split("/")[1]: str(folder / name) for name in names if name.startswith(f"{_NAMED}/")}
        return replace(self, source=source, folder=folder, keywords={**self.keywords, **named}, is_copy=True)

    def fresh(self) -> Self:
        return replace(self, scope=ImportScope(self.folder))


@dataclass(frozen=True)
class ObjectSpec(AgentSpec):
    """A bot that the caller has made."""

    bot: Bot

    def make(self, **keywords: Any) -> Bot:
        return self.bot

    @property
    def label(self) -> str:
        return type(self.bot).__name__

    @property
    def runs_code(self) -> bool:
        return not is_trusted(self.bot)

    @property
    def _module(self) -> ModuleType:
        name = type(self.bot).__module__
        return sys.modules.get(name) or importlib.import_module(name)  # Its scope may hold it.

    @property
    def _source(self) -> str | None:
        """The file or the package of its class, if that is the user's own."""
        module = self._module
        file = getattr(module, "__file__", None)
        if file is None or is_installed(Path(file)) or top_of(module.__name__) == "cardzoo":
            return None
        return module.__name__ if module.__package__ and module.__name__ != "__main__" else str(Path(file).resolve())

    def files(self) -> Files:
        return python_files(source) | files_around(home_of(source)) if (source := self._source) else {}

    def checksum(self) -> None:
        """An object is more than its files."""

    def portable(self) -> AgentSpec:
        """Its class goes along, if another process could not import that."""
        source, module = self._source, self._module
        scope = getattr(getattr(module, "__loader__", None), "scope", None)
        by_value = source and module.__name__ != "__main__" and not PathFinder.find_spec(top_of(module.__name__))
        if by_value:
            cloudpickle.register_pickle_by_value(module)
        try:
            with scope or nullcontext():  # So that its neighbours are pickled by their names.
                pickled = cloudpickle.dumps(self.bot)
        except Exception as error:
            raise ValueError(
                f"The bot {self.label} cannot be sent to another process ({type(error).__name__}: {error}). "
                "Enter it by its spec, as in 'my_bot.py:MyBot', so that each process creates its own."
            ) from error
        finally:
            if by_value:
                cloudpickle.unregister_pickle_by_value(module)
        added = [entry for entry in scope.own_path() if entry != str(scope.folder)] if scope else []
        return _PickledSpec(None, pickled, self.runs_code, home_of(source or "__main__"), added)


@dataclass(frozen=True)
class _PickledSpec(AgentSpec):
    pickled: bytes
    is_users: bool
    folder: Path
    added_path: list[str]  # What its code has added to `sys.path`.
    is_copy: bool = False

    def make(self, **keywords: Any) -> Bot:
        if not self.is_users:
            return pickle.loads(self.pickled)
        with ImportScope(self.folder) as scope:
            sys.path[:0] = self.added_path
            bot = pickle.loads(self.pickled)
        if not hasattr(sys.modules.get(type(bot).__module__), type(bot).__name__):  # Nobody else has its class.
            _bind(type(bot), scope, self.is_copy)
        return bot

    @property
    def runs_code(self) -> bool:
        return self.is_users

    def relocated(self, folder: Path, names: Sequence[str]) -> Self:
        added = [str(folder / os.path.relpath(entry, self.folder)) for entry in self.added_path]
        return replace(self, folder=folder, added_path=added, is_copy=True)


def checked_bot(bot: Any) -> Bot:
    if isinstance(bot, type):
        raise ValueError(f"Give a bot, not its class: {bot.__name__}().")
    if not callable(getattr(bot, "act", None)):
        raise ValueError(f"{bot!r:.60} is not a bot: it has no act(turn) method.")
    return bot


def _bind(kind: type, scope: ImportScope, is_copy: bool) -> None:
    """Make a class move inside its scope, since it may import when it is first asked."""
    for name in ("act", "act_batch", "probabilities", "values"):
        method = inspect.getattr_static(kind, name, None)
        if inspect.isfunction(method):
            setattr(kind, name, _scoped(getattr(method, "unscoped", method), scope, is_copy))


def _scoped(method: Callable[..., Any], scope: ImportScope, is_copy: bool) -> Callable[..., Any]:
    @functools.wraps(method)
    def in_scope(*arguments: Any, **keywords: Any) -> Any:
        with scope:
            try:
                return method(*arguments, **keywords)
            except ModuleNotFoundError as error:
                if not is_copy:
                    raise
                raise StopRun(f"{error} on a worker. Install it there, or put it in the bot's folder.") from error

    in_scope.unscoped = method  # type: ignore[attr-defined]
    return in_scope


def _is_file(value: Any) -> bool:
    return isinstance(value, str) and os.path.isfile(value)  # noqa: PTH113 (`Path.is_file` raises for a long name)
