"""What a bot is, the agents that ship, and asking either kind for moves."""

from abc import ABC, abstractmethod
from types import ModuleType
from typing import Any, Protocol

import numpy as np

from cardzoo.agents import policies
from cardzoo.envs import Turn, Turns
from cardzoo.envs.core.actions import action_numbers
from cardzoo.envs.core.engine import Engine
from cardzoo.envs.core.turns import decisions_of
from cardzoo.envs.kit import Game, Words


class Bot(Protocol):
    """Any object with `act`. One that also has `act_batch(turns)` is asked for many games at once."""

    def act(self, turn: Turn) -> Any:
        """The move, by number or by name."""


class BuiltInAgent(ABC):
    """An agent that always moves legally, reads no history and keeps no state, so that threads can share it."""

    @abstractmethod
    def act_batch(self, turns: Turns) -> Words:
        """A move for each turn, whatever else is in the batch; 0 where the game is over."""

    def act(self, turn: Turn) -> int:
        return int(self.act_batch(Turns(decisions_of(turn)))[0])

    def check_game(self, game: Game) -> None:  # noqa: B027 (most agents play any game)
        """Raise a ValueError if the agent cannot play the game."""


class RandomAgent(BuiltInAgent):
    """Plays each legal move with the same chance."""

    def policy_for(self, game: Game) -> ModuleType | None:
        return None

    def act_batch(self, turns: Turns) -> Words:
        game, actions = decisions_of(turns).variant.game, np.empty(len(turns), np.int64)
        policies.choose_rows(game, policy=self.policy_for(game))(
            decisions_of(turns).worlds, decisions_of(turns).keys, actions
        )
        return actions


class HeuristicAgent(RandomAgent):
    """Plays by the rules of thumb of a good club player."""

    def policy_for(self, game: Game) -> ModuleType | None:
        return policies.heuristic_of(game)


def ask(bot: Bot, engine: Engine, rows: Words) -> Words:
    """The bot's moves in some rows. Its errors pass through, and an illegal move raises `IllegalActionError`."""
    if isinstance(bot, BuiltInAgent):
        return bot.act_batch(engine.turns(rows, with_history=False))
    turns = engine.turns(rows)
    answers = bot.act_batch(turns) if hasattr(bot, "act_batch") else [bot.act(turn) for turn in turns]
    actions = action_numbers(engine.game, answers, len(rows))
    if (index := engine.find_illegal(rows, actions)) >= 0:
        raise engine.refusal(rows[index], answers[index], f"{type(bot).__name__} as ")
    return actions
