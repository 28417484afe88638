"""The kinds of option that a game can take."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Option(ABC):
    name: str
    default: Any
    meaning: str

    @property
    @abstractmethod
    def values(self) -> str:
        """The valid values, in words."""

    @abstractmethod
    def clean(self, value: Any) -> Any:
        """The value in its one stored form. Raises `self.refusal(value)` for an invalid one."""

    def refusal(self, value: Any) -> ValueError:
        return ValueError(f"{self.name} must be {self.values}, not {value!r:.60}.")


def is_integer(value: Any) -> bool:
    return isinstance(value, int | np.integer) and not isinstance(value, bool)


@dataclass(frozen=True)
class Integer(Option):
    """A whole number in a range. With a default of None, None is valid too and leaves the choice to the game."""

    low: int
    high: int

    @property
    def values(self) -> str:
        return str(self.low) if self.low == self.high else f"a whole number from {self.low} to {self.high}"

    def clean(self, value: Any) -> int | None:
        if value is None and self.default is None:
            return None
        if is_integer(value) and self.low <= value <= self.high:
            return int(value)
        raise self.refusal(value)


@dataclass(frozen=True)
class Flag(Option):
    @property
    def values(self) -> str:
        return "True or False"

    def clean(self, value: Any) -> bool:
        if isinstance(value, bool | np.bool_):
            return bool(value)
        raise self.refusal(value)


@dataclass(frozen=True)
class Choice(Option):
    choices: tuple[str | int, ...]

    @property
    def values(self) -> str:
        return " or ".join(map(repr, self.choices))

    def clean(self, value: Any) -> str | int:
        wanted = value.strip().lower() if isinstance(value, str) else int(value) if is_integer(value) else None
        if wanted is None or wanted not in self.choices:
            raise self.refusal(value)
        return wanted
