"""What a bot is, and how it is called."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, Literal, Protocol, TypeGuard, TypeVar

from cardzoo.envs import Turn, Turns
from cardzoo.envs.core.turns import decisions_of
from cardzoo.envs.kit import Game, Words

T = TypeVar("T")


class Bot(Protocol):
    """Any object with a method `act`. One that also has `act_batch(turns)` is asked for many games at once."""

    def act(self, turn: Turn) -> Any:
        """Return the move, by number or by name."""


class BuiltInAgent(ABC):
    """An agent that always moves legally and keeps no state, so that threads can share it.

    Each has `probabilities(turns)` too: games by actions, with zeros where the game is over. One that has
    `choose(game, states, rows, keys)` is given the true states of a learner's games, so that no card need be redrawn.
    """

    reads_history = False  # If not, its turns are made without one, which is quicker.
    compiled: Literal["random", "heuristic"] | None = None  # The arena's compiled loop can make such moves itself.

    @abstractmethod
    def act_batch(self, turns: Turns) -> Words:
        """A move for each turn, whatever else is in the batch; 0 where the game is over."""

    def act(self, turn: Turn) -> int:
        return int(self.act_batch(Turns(decisions_of(turn)))[0])

    def check_game(self, game: Game) -> None:  # noqa: B027 (most agents play any game)
        """Raise a ValueError if the agent cannot play the game."""

    def made_for(self, game: Game) -> str:
        """The id of the game that the agent was written or trained for, which may be a relative of this one."""
        return game.id

    def estimated_over(self, game: Game) -> int | None:
        """How many seeds `probabilities` counts frequencies over, or None where they are exact."""
        return None


def is_trusted(bot: Any) -> TypeGuard[BuiltInAgent]:
    """Whether the bot is one of ours, whose moves need no checking. A user's subclass is not."""
    return isinstance(bot, BuiltInAgent) and type(bot).__module__.startswith("cardzoo.")


def reads_history(bot: Any) -> bool:
    return not is_trusted(bot) or bot.reads_history


def offers_of(bot: Any, turns: Turns) -> Any:
    """Whatever the bot answers, unchecked."""
    if hasattr(bot, "act_batch"):
        return without_forks(bot.act_batch, turns)
    return [without_forks(bot.act, turn) for turn in turns]


def without_forks(function: Callable[..., T], *arguments: Any) -> T:
    """Call a bot's code. A process that it forks ends on leaving that code, or it would play the run a second time."""
    caller, status = os.getpid(), 0
    try:
        return function(*arguments)
    except BaseException as error:
        code = error.code if isinstance(error, SystemExit) else 1
        status = code & 0xFF if isinstance(code, int) else int(code is not None)
        raise
    finally:
        if os.getpid() != caller:
            os._exit(status)
