"""What every kind of agent spec can do."""

import re
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Self

from cardzoo.agents.arena.answers import Contestant
from cardzoo.agents.arena.bots import Bot
from cardzoo.agents.arena.guarded import GuardedBot
from cardzoo.agents.loading.isolated import IsolatedBot
from cardzoo.agents.loading.remote import Supervision
from cardzoo.agents.loading.sandbox import readable_files
from cardzoo.agents.loading.sources import Files, digest
from cardzoo.envs.util.key_value import read_settings


@dataclass(frozen=True)
class AgentSpec(ABC):
    """A new kind of agent is a subclass with a `PATTERN`, listed in `parsing`. Parsing runs none of a user's code."""

    text: str | None  # As typed. None for a bot that was given as an object.

    # A group called `path` is a file, whose name may hold "=".
    PATTERN: ClassVar[re.Pattern[str]]

    @classmethod
    def from_match(cls, match: re.Match[str], bare_version: int | None) -> Self:
        raise NotImplementedError

    @abstractmethod
    def make(self, **keywords: Any) -> Bot: ...

    def load(self) -> object:
        """Do the part of `make` that all copies of the bot can share."""
        return None

    def own_globals(self) -> AbstractContextManager[object]:
        """What a new copy of the bot in this process is called in."""
        return nullcontext()

    @property
    def label(self) -> str:
        """Its name, where it is given no other."""
        return str(self.text)

    @property
    def version(self) -> str | None:
        """Which built-in agent it is, such as "ppo-v0"."""
        return None

    @property
    def runs_code(self) -> bool:
        """Whether it is more than our code and data. If not, threads can share it, and a stored file may name it."""
        return True

    @property
    def has_memory(self) -> bool:
        """Whether it could remember a deal, and we can make copies of it. In rated games, no copy sees a deal twice."""
        return False

    @property
    def can_be_replayed(self) -> bool:
        """Whether a resume may ask it for the moves of a stored game, to see that it has not changed."""
        return True

    @property
    def is_quick(self) -> bool:
        """Whether its moves are known to take microseconds."""
        return False

    def files(self) -> Files:
        """What a machine without our disk needs."""
        return {}

    def named_files(self) -> Files:
        """Those of its `files` that it is known to need."""
        return self.files()

    @property
    def main_file(self) -> Path | None:
        return next(iter(self.named_files().values()), None)

    def checksum(self) -> str | None:
        return digest(self.files().values())

    def loaded(self) -> Mapping[str, str]:
        """A checksum for each file that the bot just made has been made from."""
        return {"its file": checksum} if (checksum := self.checksum()) else {}

    def relocated(self, folder: Path, names: Sequence[str]) -> Self:
        """The same agent, made from copies of its `files` in a folder."""
        return self

    def fresh(self) -> Self:
        """The same agent, with none of its code loaded yet. Each run starts from one."""
        return self

    def portable(self) -> "AgentSpec":
        """The same agent, in a form that `pickle` can take to another process."""
        return self

    def contestant(self, name: str, **supervision: Any) -> Contestant:
        """The bot, guarded so that its failures are forfeits. The keywords are the fields of `Supervision`."""
        rules = Supervision(**supervision)
        if not self.runs_code or not (rules.isolate or rules.sandbox):
            return GuardedBot(self.fresh(), name)
        if rules.sandbox and self.text is None:
            raise ValueError(f"The bot {name} is an object of this process. For a sandbox, give its spec: bot.py:Bot.")
        return IsolatedBot(self.fresh().portable(), name, rules, self._readable(rules))

    def _readable(self, rules: Supervision) -> list[Path]:
        if rules.folder or not rules.sandbox:
            return [rules.folder] if rules.folder else []
        return readable_files(self.main_file, map(Path.absolute, self.named_files().values()), rules.private)


def read_keywords(text: str | None) -> Mapping[str, Any]:
    """The `depth=3,path=a.pt` at the end of a spec."""
    return read_settings(text.split(",") if text and text.strip() else [])
