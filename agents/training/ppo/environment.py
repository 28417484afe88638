"""The games that `cardzoo train` learns from, and those on which it measures its progress."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from cardzoo.agents.arena.loop import OUTSIDE, Arena
from cardzoo.agents.players.base import Bot
from cardzoo.agents.players.network.features import features_of, reveal
from cardzoo.agents.training.ppo.hyperparameters import Hyperparameters
from cardzoo.agents.training.ppo.positions import Positions
from cardzoo.agents.training.ppo.rewards import shaped_rewards
from cardzoo.agents.training.single_seat.games import SELF, LearnerGames
from cardzoo.envs.core.drivers import Flags
from cardzoo.envs.core.engine import Engine
from cardzoo.envs.core.variant import Variant
from cardzoo.envs.kit import Floats, Words


class TrainingGames(LearnerGames):
    """Games with shaped rewards and no forced moves. The learner plays every seat of its side, or of the table."""

    def __init__(self, variant: Variant, settings: Hyperparameters) -> None:
        game, options, sides = variant.game, {**variant.options, "reward": "win"}, len(set(variant.sides))
        if settings.single_hands and not settings.hand_points and "target" in options:
            options["target"] = 0
        partner = SELF if sides < variant.players else None
        super().__init__(game, settings.num_envs, partner=partner, skip_forced=True, on_illegal="raise", **options)
        self._settings, self._all_sides = settings, sides
        # Those whose rewards are followed: all, or the learner's alone.
        self.sides = sides if settings.all_seats or settings.features else 1
        # One side's value follows from another's position only if the critic sees all that both see.
        self._hand = game.observation.get("hand", slice(0, game.observation.size if self.sides > 1 else 0))
        self.hidden_size = (
            features_of(game).HIDDEN.size
            if settings.features
            else (variant.players - 1) * (self._hand.stop - self._hand.start)
        )

    def begin(self, opponents: Sequence[tuple[Bot, float]], seed: int) -> None:
        """Start a round against bots that are drawn by their weights, in the games that have any."""
        self._opponents, weights = [bot for bot, _ in opponents], [weight for _, weight in opponents]
        self._thresholds = np.cumsum(weights) / sum(weights) * (1 - self._settings.all_seats)
        self._totals, self._finished = np.zeros((self.size, self._all_sides)), [np.zeros((0, 2))]
        self.reset(seed)

    def _seat_bots(self, rows: Words) -> None:
        super()._seat_bots(rows)
        lineup = self.arena.lineup[rows]
        self.arena.lineup[rows] = np.where(lineup == len(self._opponents), OUTSIDE, lineup)

    def positions(self, rows: Words | None = None) -> Positions:
        engine, chosen = self.engine, self.engine.rows if rows is None else rows
        seats = (self.seats if self.sides == 1 else engine.field("player"))[chosen]
        return Positions(engine.game, engine.states, chosen, seats, lambda length: engine.tokens(chosen, seats, length))

    def movers(self) -> Words:
        """Which of the followed sides is to move in each row."""
        return self.engine.field("player") % self.sides

    def hidden(self, positions: Positions) -> Floats:
        """The other seats' hands, which steady the critic. The actor never reads those."""
        rows, seats, players, settings = positions.rows, positions.seats, self.variant.players, self._settings
        parts = [np.zeros((len(rows), 0), np.float32)]
        if settings.features:
            parts += [reveal(positions.game, positions.states, rows)]
        elif self._hand.stop:
            parts += [positions.observation((seats + steps) % players)[:, self._hand] for steps in range(1, players)]
        return np.concatenate(parts, axis=1, dtype=np.float32)

    def play(self, actions: Any) -> tuple[Floats, Flags, Flags]:
        """Make the learner's moves. Gives each followed side's reward, the episodes that ended, and those cut off."""
        rows, before, movers = self.engine.rows, self._scores(), self.seats % self._all_sides
        won = self.advance(actions)[:, : self._all_sides]
        after, (terminated, truncated) = self._scores(), self.endings()
        gains = shaped_rewards(self.variant, self._settings, before, after, won)
        gains[rows, movers] -= self._settings.step_cost
        self._totals += gains
        if self._settings.hand_points:
            terminated |= (after != before).any(axis=1)
        return gains if self.sides > 1 else gains[rows, movers, None], terminated | truncated, truncated & ~terminated

    def restart(self) -> None:
        """Deal anew where a game is over."""
        rows = np.flatnonzero(np.logical_or(*self.endings()))
        sides = (self.arena.lineup[rows] == OUTSIDE).argmax(axis=1) % self._all_sides
        self._finished.append(np.column_stack([self._totals[rows, sides], self.steps[rows]]))
        self._totals[rows] = 0
        self.deal(rows)

    def statistics(self) -> dict[str, float]:
        """The mean shaped return and length of the round's games."""
        games = np.concatenate(self._finished)
        return dict(zip(("mean_return", "mean_length"), games.mean(axis=0), strict=True)) if len(games) else {}

    def _scores(self) -> Words:
        return self.engine.field("scores")[:, : self._all_sides].astype(np.int64)


def score_against(variant: Variant, bot: Bot, rival: Bot, deals: int, seed: int) -> float:
    """The bot's share of the wins, seated as in a tournament: alternately round the table, and then swapped."""
    engine = Engine(variant, 2 * deals, seed)
    engine.deal(engine.rows, engine.rows // 2)
    lineup = (engine.rows[:, None] + np.arange(variant.players)) % 2
    return float(Arena(engine, [bot, rival], lineup, inline=True).play().outcomes().share(lineup == 0).mean())
