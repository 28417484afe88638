"""What comes back when a bot that may misbehave is asked for moves."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from enum import StrEnum
from typing import Any, NamedTuple, Protocol

from cardzoo.envs import Turn, Turns
from cardzoo.envs.core.actions import NO_ACTION, action_number, refusal
from cardzoo.envs.core.turns import decisions_of
from cardzoo.envs.core.variant import Variant

LONGEST_DETAIL = 4000


class StopRun(ValueError):
    """A bot raises this for a failure that is not its own, such as a server's. The run stops, and can be resumed."""


class Cause(StrEnum):
    CRASH = "crash"
    ILLEGAL = "illegal"
    NONSENSE = "nonsense"
    LONG_LINE = "long_line"
    TIMEOUT = "timeout"


class Fault(NamedTuple):
    """Why a bot forfeits a game. `detail` is the bot's own text in part."""

    cause: Cause
    detail: str
    move: str | None = None  # What it tried, if that was illegal.


# An action's number, which may yet be illegal; a fault; or None for a game that has to start again, because the bot's
# memory of it was lost or is in doubt. A game that is played on its own never gets None.
Answer = int | Fault | None


class Contestant(ABC):
    """A bot whose failures are forfeits. It raises only a ValueError: when it cannot start, or to stop the run."""

    is_trusted = False  # One of ours, whose moves need no checking.
    reads_history = True
    loaded: Mapping[str, str]  # A checksum for each file that it has been made from.

    @abstractmethod
    def prepare(self, variant: Variant) -> None:
        """Do the slow work that must not count as thinking time."""

    @abstractmethod
    def answer(self, turns: Turns) -> Sequence[Answer]: ...

    def close(self) -> None:  # noqa: B027 (most have no process)
        """End the bot's process. Asking for another move starts a new one."""


class BotSource(Protocol):
    """The part of an agent's spec that a contestant needs."""

    def make(self) -> Any: ...

    def loaded(self) -> Mapping[str, str]: ...


def pin(known: dict[str, str], loaded: Mapping[str, str], name: str) -> None:
    """Add to the checksums of a bot's files. One name must never stand for two versions of a bot."""
    for file, checksum in dict(loaded).items():
        if known.setdefault(file, checksum) != checksum:
            raise StopRun(
                f"The bot {name} has changed since the run began: {file} differs. Put the old one back, or start anew."
            )


def as_answer(turns: Turns, index: int, offered: Any) -> Answer:
    """The number of what a bot offered as its move, or the fault if that is no action at all."""
    number = action_number(decisions_of(turns).variant.game, offered)
    return illegal_move(turns[index], offered) if number == NO_ACTION else number


def illegal_move(turn: Turn, offered: Any) -> Fault:
    game = decisions_of(turn).variant.game
    number = action_number(game, offered)
    tried = f"{offered!r:.60}" if number == NO_ACTION else game.actions[number]
    return Fault(Cause.ILLEGAL, str(refusal(game, f"player_{turn.seat}", offered, turn.legal_actions)), tried)


def blame_batch(fault: Fault, size: int) -> list[Answer]:
    """A failure of many games at once names no culprit, so they are played again one at a time."""
    return [fault] if size == 1 else [None] * size
