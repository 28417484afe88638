"""What a bot is, and the simplest agents that ship."""

from abc import ABC, abstractmethod
from types import ModuleType
from typing import Any, Protocol

import numpy as np

from cardzoo.agents import policies
from cardzoo.envs import Turn, Turns
from cardzoo.envs.core.turns import decisions_of
from cardzoo.envs.kit import Game, Words


class Bot(Protocol):
    """Any object with `act`. One that also has `act_batch(turns)` is asked for many games at once."""

    def act(self, turn: Turn) -> Any:
        """The move, by number or by name."""


class BuiltInAgent(ABC):
    """An agent that always moves legally and keeps no state, so that threads can share it."""

    reads_history = False  # If not, its turns are made without one, which is quicker.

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
