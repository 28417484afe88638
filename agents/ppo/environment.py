"""The games that `cardzoo train` learns from, and those on which it measures its progress."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cardzoo.agents.arena import Arena
from cardzoo.agents.base import Bot
from cardzoo.agents.ppo.hyperparameters import Hyperparameters
from cardzoo.agents.single_seat.games import SELF, LearnerGames
from cardzoo.envs.core.engine import Engine
from cardzoo.envs.core.variant import Variant
from cardzoo.envs.kit import Floats, Words


class TrainingGames(LearnerGames):
    """Games with shaped rewards and no forced moves, in which the learner plays every seat of its side."""

    def __init__(self, variant: Variant, settings: Hyperparameters) -> None:
        game, options = variant.game, {**variant.options, "reward": "win"}
        if settings.single_hands and "target" in options:
            options["target"] = 0
        partner = SELF if len(set(variant.sides)) < variant.players else None
        super().__init__(game, settings.num_envs, partner=partner, skip_forced=True, on_illegal="raise", **options)
        self._settings, self._hand = settings, game.observation.get("hand", slice(0, 0))
        self.input_size = game.observation.size + (variant.players - 1) * (self._hand.stop - self._hand.start)

    def begin(self, opponents: Sequence[tuple[Bot, float]], seed: int) -> None:
        """Start a round against bots that are drawn by their weights."""
        self._opponents, weights = [bot for bot, _ in opponents], [weight for _, weight in opponents]
        self._thresholds = np.cumsum(weights)[:-1] / sum(weights)
        self._totals, self._finished = np.zeros((self.size, 2)), [np.zeros((0, 2))]
        self.reset(seed)

    def inputs(self, rows: Words | None = None) -> Floats:
        """The observation and then the other seats' hands, which steady the critic. The actor never reads those."""
        rows, players = self.engine.rows if rows is None else rows, self.variant.players
        others = [(self.seats[rows] + offset) % players for offset in range(1, players)] if self._hand.stop else []
        hands = [self.engine.observation(rows, seats)[:, self._hand] for seats in others]
        return np.concatenate([self.observation(rows), *hands], axis=1)

    def step(self, actions: Any) -> Floats:
        lead, settings = self._lead(), self._settings
        gains = settings.win_weight * super().step(actions) + settings.points_weight * (self._lead() - lead)
        self._totals += np.column_stack([gains - settings.step_cost, np.ones(self.size)])
        return (gains - settings.step_cost).astype(np.float32)

    def restart(self, rows: Words) -> None:
        self._finished.append(self._totals[rows])
        self._totals[rows] = 0
        self.deal(rows)

    def statistics(self) -> dict[str, float]:
        """The mean shaped return and length of the round's games."""
        games = np.concatenate(self._finished)
        return dict(zip(("mean_return", "mean_length"), games.mean(axis=0), strict=True)) if len(games) else {}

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
