"""What comes back when a bot that may misbehave is asked for moves."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from enum import StrEnum
from typing import Any, NamedTuple

from cardzoo.envs import Turn, Turns
from cardzoo.envs.core.actions import NO_ACTION, action_number, refusal
from cardzoo.envs.core.turns import decisions_of
from cardzoo.envs.core.variant import Variant

LONGEST_DETAIL = 4000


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
    """A bot whose failures are forfeits. It only ever raises when it cannot start, and then a ValueError."""

    is_trusted = False  # One of ours, whose moves need no checking.
    reads_history = True

    @abstractmethod
    def prepare(self, variant: Variant) -> None:
        """Do the slow work that must not count as thinking time."""

    @abstractmethod
    def answer(self, turns: Turns) -> Sequence[Answer]: ...

    def close(self) -> None:  # noqa: B027 (most have no process)
        """End the bot's process. Asking for another move starts a new one."""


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
