"""What every kind of agent spec can do."""

import re
import threading
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Self

from cardzoo.agents.arena.answers import Contestant
from cardzoo.agents.arena.guarded import GuardedBot
from cardzoo.agents.loading.isolated import IsolatedBot
from cardzoo.agents.loading.sources import Files, digest
from cardzoo.agents.players.base import Bot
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
    def is_quick(self) -> bool:
        """Whether its moves are known to take microseconds."""
        return False

    def files(self) -> Files:
        """What a machine without our disk needs."""
        return {}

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

    def contestant(
        self,
        name: str,
        *,
        isolate: bool = False,
        move_timeout: float | None = None,
        stop: threading.Event | None = None,
    ) -> Contestant:
        """The bot, guarded so that its failures are forfeits. Only an isolated one can be held to a time limit."""
        if isolate and self.runs_code:
            return IsolatedBot(self.fresh().portable(), name, move_timeout, stop)
        return GuardedBot(self.fresh())


def read_keywords(text: str | None) -> Mapping[str, Any]:
    """The `depth=3,path=a.pt` at the end of a spec."""
    return read_settings(text.split(",") if text and text.strip() else [])
