"""The games that `cardzoo train` learns from, and those on which it measures its progress."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from cardzoo.agents.arena import Arena
from cardzoo.agents.base import Bot
from cardzoo.agents.single_seat.games import SELF, LearnerGames
from cardzoo.envs.core.engine import Engine
from cardzoo.envs.core.variant import Variant
from cardzoo.envs.kit import Floats, Words


class PracticeTables(LearnerGames):
    """Tables with shaped rewards, no forced moves, and the other seats' hands after each observation.

    Those hands are for the critic alone, whose estimates they steady. The learner plays every seat of its side.
    """

    def __init__(self, variant: Variant, settings: Mapping[str, Any]) -> None:
        game, options = variant.game, {**variant.options, "reward": "win"}
        if settings["single_hands"] and "target" in options:
            options["target"] = 0
        partner = SELF if len(set(variant.sides)) < variant.players else None
        super().__init__(game, settings["num_envs"], partner=partner, skip_forced=True, on_illegal="raise", **options)
        self._win_weight, self._points_weight = settings["win_weight"], settings["points_weight"]
        self._step_cost = settings["step_cost"]
        self._hand = game.observation.get("hand", slice(0, 0))
        size = game.observation.size + (variant.players - 1) * (self._hand.stop - self._hand.start)
        self.observation_space = spaces.Box(0, 1, (size,), np.float32)

    def observation(self, rows: Words | None = None) -> Floats:
        rows, players = self.engine.rows if rows is None else rows, self.variant.players
        others = [(self.seats[rows] + offset) % players for offset in range(1, players)] if self._hand.stop else []
        hands = [self.engine.observation(rows, seats)[:, self._hand] for seats in others]
        return np.concatenate([super().observation(rows), *hands], axis=1)

    def step(self, actions: Any) -> Floats:
        lead = self._lead()
        wins = super().step(actions)
        gains = self._win_weight * wins + self._points_weight * (self._lead() - lead)
        return (gains - self._step_cost).astype(np.float32)

    def _lead(self) -> NDArray[np.float64]:
        """The learner's score less the mean of the other sides'."""
        sides = len(set(self.variant.sides))
        return (sides * self.scores() - self.engine.field("scores")[:, :sides].sum(axis=1)) / (sides - 1)


def score_against(variant: Variant, bot: Bot, rival: Bot, deals: int, seed: int) -> float:
    """The bot's share of the wins, seated as in a tournament: alternately round the table, and then swapped."""
    engine = Engine(variant, 2 * deals, seed)
    engine.deal(engine.rows, engine.rows // 2)
    lineup = (engine.rows[:, None] + np.arange(variant.players)) % 2
    return float(Arena(engine, [bot, rival], lineup, inline=True).play().outcomes().share(lineup == 0).mean())
