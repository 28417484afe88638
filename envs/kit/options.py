"""The kinds of option that a game can take."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Annotated, Any, Literal

import msgspec
import numpy as np


@dataclass(frozen=True)
class Option(ABC):
    """An option of a game: its `name`, its `default`, and its `meaning` in a sentence. Subclass it for a new kind."""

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
        """The error for an invalid value."""
        return ValueError(f"{self.name} must be {self.values}, not {value!r:.60}.")

    def _convert(self, value: Any, kind: Any) -> Any:
        plain = value.item() if isinstance(value, np.generic) else value
        try:
            return msgspec.convert(plain.strip().lower() if isinstance(plain, str) else plain, kind)
        except msgspec.ValidationError:
            raise self.refusal(value) from None


def is_integer(value: Any) -> bool:
    return isinstance(value, int | np.integer) and not isinstance(value, bool)


@dataclass(frozen=True)
class Integer(Option):
    """An option, with its `name`, `default` and `meaning`, that is a whole number from `low` to `high`.

    If the default is None, None is valid too, and the game then chooses.
    """

    low: int
    high: int

    @property
    def values(self) -> str:
        """The valid values, in words."""
        return str(self.low) if self.low == self.high else f"a whole number from {self.low} to {self.high}"

    def clean(self, value: Any) -> int | None:
        """The value as an int, or None."""
        if value is None and self.default is None:
            return None
        return self._convert(value, Annotated[int, msgspec.Meta(ge=self.low, le=self.high)])


@dataclass(frozen=True)
class Flag(Option):
    """An option, with its `name`, `default` and `meaning`, that is True or False."""

    @property
    def values(self) -> str:
        """The valid values, in words."""
        return "True or False"

    def clean(self, value: Any) -> bool:
        """The value as a bool."""
        return self._convert(value, bool)


@dataclass(frozen=True)
class Choice(Option):
    """An option, with its `name`, `default` and `meaning`, whose value is one of `choices`."""

    choices: tuple[str | int, ...]

    @property
    def values(self) -> str:
        """The valid values, in words."""
        return " or ".join(map(repr, self.choices))

    def clean(self, value: Any) -> str | int:
        """The choice that the value names, whatever its letter case."""
        return self._convert(value, Literal[self.choices])
