"""What comes back when a bot that may misbehave is asked for moves."""

import functools
import operator
import re
import traceback
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any, NamedTuple, Self, TypeVar, cast

import msgspec

from cardzoo.envs import Turn, Turns
from cardzoo.envs.core.actions import NO_ACTION, action_number, refusal
from cardzoo.envs.core.turns import decisions_of
from cardzoo.envs.core.variant import Variant

Method = TypeVar("Method", bound=Callable[..., Any])

LONGEST_DETAIL = 20_000

_FRAME = re.compile(r'^  File ".*", line \d+.*\n(?:    .*\n)*', re.MULTILINE)


class StopRun(ValueError):
    """A bot raises this for a failure that is not its own, such as a server's. The run stops, and can be resumed."""


class Cause(StrEnum):
    CRASH = "crash"
    ILLEGAL = "illegal"
    NONSENSE = "nonsense"
    LONG_LINE = "long_line"
    TIMEOUT = "timeout"
    CUT_OFF = "cut_off"  # A language model ran out of tokens.
    FILTERED = "filtered"  # A language model's server held its reply back.


class Fault(NamedTuple):
    """Why a bot forfeits a game. Other seats may see the `cause` alone, since all else can name the bot's cards."""

    cause: Cause
    detail: str  # All that is known, with any traceback. It is the bot's own text in part.
    move: str | None = None  # What it tried, if that was illegal.

    @classmethod
    def of_exception(cls, error: BaseException) -> "Fault":
        frames = error.__traceback__
        while frames is not None and frames.tb_frame.f_globals.get("__name__", "").startswith("cardzoo.agents"):
            frames = frames.tb_next
        text, half = "".join(traceback.format_exception(type(error), error, frames)).rstrip(), LONGEST_DETAIL // 2
        return cls(Cause.CRASH, text if len(text) <= LONGEST_DETAIL else f"{text[:half]}\n...\n{text[-half:]}")

    @property
    def error(self) -> str:
        """What went wrong. For an exception, that is its type and all the lines of its message."""
        said = _FRAME.split(self.detail)[-1].strip() or self.cause.value
        return said.partition(" The legal moves")[0] if self.cause is Cause.ILLEGAL else said

    def notes(self) -> dict[str, Any]:
        """As the notes of a record hold it."""
        notes = {"cause": self.cause.value, "error": self.error, "tried": self.move}
        return notes | {"traceback": self.detail} if _FRAME.search(self.detail) else notes


@dataclass(frozen=True)
class Noted:
    """What a bot can return in place of a move, to say more about it.

    `move` is the move. `note` has texts by their headings, which a tournament stores with the game. `counts` has whole
    numbers by their names, such as positions searched, which a tournament adds up for each entrant.
    """

    move: Any  # Our own bots may also put a `Fault` here, and so forfeit that one game.
    note: dict[str, str] = field(default_factory=dict)
    counts: dict[str, int] = field(default_factory=dict)

    def __post_init__(self) -> None:
        msgspec.convert((self.note, self.counts), tuple[dict[str, str], dict[str, int]])

    def __index__(self) -> int:
        return operator.index(self.move)


# An action's number, which may yet be illegal; a fault; either of them with notes; or None for a game that has to start
# again, because the bot's memory of it was lost or is in doubt. A game that is played on its own never gets None.
Answer = int | Fault | Noted | None


class Contestant(ABC):
    """A bot whose failures are forfeits. It raises only a ValueError: when it cannot start, or to stop the run.

    That error has the `name` as its attribute `entrant`. A contestant and its copies belong to one thread at a time.
    """

    name: str
    is_trusted = False  # One of ours, whose moves need no checking.
    reads_history = True
    loaded: Mapping[str, str]  # A checksum for each file that it, or a copy of it, has been made from.

    @abstractmethod
    def prepare(self, variant: Variant) -> None:
        """Do the slow work that must not count as thinking time."""

    @abstractmethod
    def answer(self, turns: Turns) -> Sequence[Answer]: ...

    @abstractmethod
    def copy(self) -> Self:
        """Another contestant, with a new copy of the bot that has seen no game. Its user closes it."""

    @abstractmethod
    def renew(self) -> None:
        """Go on with a new copy of the bot, if it is one that can remember and that we can make."""

    @abstractmethod
    def close(self) -> None:
        """Let go of the bot and its process. Asking for another move or copy makes a new one."""


def naming(method: Method) -> Method:
    """For the methods of a contestant that can raise."""

    @functools.wraps(method)
    def named(contestant: Contestant, *arguments: Any) -> Any:
        try:
            return method(contestant, *arguments)
        except ValueError as error:
            vars(error).setdefault("entrant", contestant.name)
            raise

    return cast(Method, named)


def as_answer(turns: Turns, index: int, offered: Any) -> Answer:
    """The number of what a bot offered as its move, or the fault if that is no action at all."""
    if isinstance(offered, Noted):
        move = offered.move
        return offered if isinstance(move, Fault) else replace(offered, move=_number_or_fault(turns, index, move))
    return _number_or_fault(turns, index, offered)


def _number_or_fault(turns: Turns, index: int, offered: Any) -> int | Fault:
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
