"""The kinds of option that a game can take."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Annotated, Any, Literal

import msgspec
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
    """A whole number in a range. With a default of None, None is valid too and leaves the choice to the game."""

    low: int
    high: int

    @property
    def values(self) -> str:
        return str(self.low) if self.low == self.high else f"a whole number from {self.low} to {self.high}"

    def clean(self, value: Any) -> int | None:
        if value is None and self.default is None:
            return None
        return self._convert(value, Annotated[int, msgspec.Meta(ge=self.low, le=self.high)])


@dataclass(frozen=True)
class Flag(Option):
    @property
    def values(self) -> str:
        return "True or False"

    def clean(self, value: Any) -> bool:
        return self._convert(value, bool)


@dataclass(frozen=True)
class Choice(Option):
    choices: tuple[str | int, ...]

    @property
    def values(self) -> str:
        return " or ".join(map(repr, self.choices))

    def clean(self, value: Any) -> str | int:
        return self._convert(value, Literal[self.choices])
