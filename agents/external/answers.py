"""What comes back when a bot that may misbehave is asked for moves."""

from enum import StrEnum
from typing import Any, NamedTuple, Protocol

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


# An action's number, which may yet be illegal; a fault; or None for a game that has to start again, because the bot's
# memory of it was lost or is in doubt. A game that is played on its own never gets None.
Answer = int | Fault | None


class Contestant(Protocol):
    """A bot as a tournament sees it. It only ever raises when it cannot start, and then a ValueError."""

    def start(self) -> None: ...

    def prepare(self, variant: Variant) -> None:
        """Do the slow work that must not count as thinking time."""

    def answer(self, turns: Turns) -> list[Answer]: ...

    def close(self) -> None: ...


def as_answer(turns: Turns, index: int, offered: Any) -> Answer:
    """The number of what a bot offered as its move, or the fault if that is no action at all."""
    number = action_number(decisions_of(turns).variant.game, offered)
    return illegal_move(turns[index], offered) if number == NO_ACTION else number


def illegal_move(turn: Turn, offered: Any) -> Fault:
    return Fault(Cause.ILLEGAL, str(refusal(turn._variant.game, f"player_{turn.seat}", offered, turn.legal_actions)))


def blame_batch(fault: Fault, size: int) -> list[Answer]:
    """A failure of many games at once names no culprit, so they are played again one at a time."""
    return [fault] if size == 1 else [None] * size
