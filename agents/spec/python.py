"""Users' Python bots, by their class or as objects."""

import inspect
import pickle
import re
import sys
from collections.abc import Mapping
from dataclasses import dataclass, replace
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any, Self

import cloudpickle  # type: ignore[import-untyped]

from cardzoo.agents.base import Bot
from cardzoo.agents.external.guarded import is_trusted
from cardzoo.agents.spec.base import AgentSpec, absolute, read_keywords
from cardzoo.agents.spec.sources import Files, is_installed, python_files
from cardzoo.envs.util.modules import load_module
from cardzoo.envs.util.names import unknown


@dataclass(frozen=True)
class ClassSpec(AgentSpec):
    """`my_bot.py:MyBot`, `package.module:MyBot` or `my_bot.py:MyBot:depth=3`."""

    source: str  # A file's absolute path, or a module's name.
    class_name: str
    keywords: Mapping[str, Any]

    PATTERN = re.compile(r"((?P<path>.+?\.py)|[\w.]+(?<!\.npz)):(?P<name>\w+)(?::(?P<keywords>.*))?")

    @classmethod
    def from_match(cls, match: re.Match[str], bare_version: int | None) -> Self:
        source = str(absolute(match["path"])) if match["path"] else match[1]
        return cls(match[0], source, match["name"], read_keywords(match["keywords"]))

    def make(self, **keywords: Any) -> Bot:
        member = self._load()
        keywords = {**self._keywords_for(member), **keywords}
        try:
            bot = member(**keywords) if callable(member) else member
        except (Exception, SystemExit) as error:
            raise ValueError(f"Cannot create the bot {self.text}. {type(error).__name__}: {error}") from error
        return checked_bot(bot)

    def _load(self) -> Any:
        if not self.source.endswith(".py") and str(Path.cwd()) not in sys.path:
            sys.path.append(str(Path.cwd()))  # An installed command does not look there by itself.
        try:
            module = load_module(self.source)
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
        return python_files(self.source)

    def relocated(self, copies: Files) -> Self:
        return replace(self, source=str(next(iter(copies.values())))) if self.source.endswith(".py") else self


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

    def files(self) -> Files:
        module = sys.modules[type(self.bot).__module__]
        if module.__package__ or not getattr(module, "__file__", None):
            return python_files(module.__name__)
        return {} if is_installed(Path(str(module.__file__))) else python_files(str(module.__file__))

    def checksum(self) -> None:
        """An object is more than its files."""

    def portable(self) -> AgentSpec:
        """Its class goes along, if another process could not import that."""
        module = sys.modules[type(self.bot).__module__]
        top, file = module.__name__.partition(".")[0], getattr(module, "__file__", None)
        by_value = top != "cardzoo" and file and not is_installed(Path(file)) and not PathFinder.find_spec(top)
        if by_value:
            cloudpickle.register_pickle_by_value(module)
        try:
            return _PickledSpec(None, cloudpickle.dumps(self.bot), self.runs_code)
        except Exception as error:
            raise ValueError(
                f"The bot {self.label} cannot be sent to another process ({type(error).__name__}: {error}). "
                "Enter it by its spec, as in 'my_bot.py:MyBot', so that each process creates its own."
            ) from error
        finally:
            if by_value:
                cloudpickle.unregister_pickle_by_value(module)


@dataclass(frozen=True)
class _PickledSpec(AgentSpec):
    pickled: bytes
    is_users: bool

    def make(self, **keywords: Any) -> Bot:
        return pickle.loads(self.pickled)

    @property
    def runs_code(self) -> bool:
        return self.is_users


def checked_bot(bot: Any) -> Bot:
    if isinstance(bot, type):
        raise ValueError(f"Give a bot, not its class: {bot.__name__}().")
    if not callable(getattr(bot, "act", None)):
        raise ValueError(f"{bot!r:.60} is not a bot: it has no act(turn) method.")
    return bot
