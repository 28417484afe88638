"""The games that the trainer learns from: who sits where, what the networks read, and what the learner is paid."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cardzoo.agents.arena.bots import Bot
from cardzoo.agents.arena.loop import OUTSIDE
from cardzoo.agents.players.network.onnx_policy import MOVES, POSITION
from cardzoo.agents.training.ppo.recipes import Hyperparameters
from cardzoo.agents.training.single_seat.games import SELF, LearnerGames
from cardzoo.envs.core import drivers
from cardzoo.envs.core.drivers import Doubles, Flags
from cardzoo.envs.core.features import features_at, hidden_features_at
from cardzoo.envs.core.variant import Variant
from cardzoo.envs.kit import Floats, Game, Words
from cardzoo.envs.kit.state import PLAYING

# Among the networks' inputs. MOVES has a row for each legal move, and the others one for each decision.
MASKS, COUNTS, HIDDEN, MAGNET = "masks", "counts", "hidden", "magnet"
_LEAST_STAKE = 0.15


@dataclass(frozen=True)
class Positions:
    """Some rows of states, and the seat that looks at each."""

    game: Game
    states: Words
    rows: Words
    seats: Words
    tokens: Callable[[int], NDArray[Any]]

    def observation(self, seats: Words | None = None) -> Floats:
        observation = np.empty((len(self.rows), self.game.observation.size), np.float32)
        drivers.observe_rows(self.game)(self.states, self.rows, self.seats if seats is None else seats, observation)
        return observation

    def masks(self) -> Flags:
        masks = np.zeros((len(self.rows), len(self.game.actions)), np.int8)
        drivers.mask_rows(self.game)(self.states, self.rows, self.seats, masks)
        return masks.view(np.bool_)

    def features(self) -> dict[str, NDArray[Any]]:
        """Those of the seat to move, with its legal moves as masks, and how many they are."""
        found = features_at(self.game, self.states, self.rows)
        masks = np.zeros((len(self.rows), len(self.game.actions)), np.bool_)
        masks[found.row, found.action] = True
        counts = np.bincount(found.row, minlength=len(self.rows))
        return {POSITION: found.position, MOVES: found.moves, MASKS: masks, COUNTS: counts}


class TrainingGames(LearnerGames):
    """Games with shaped rewards and no forced moves. The learner plays every seat of its side, or of the table."""

    def __init__(self, variant: Variant, settings: Hyperparameters, reads_features: bool) -> None:
        game, options, sides = variant.game, {**variant.options, "reward": "win"}, len(set(variant.sides))
        if settings.single_hands and not settings.hand_points and "target" in options:
            options["target"] = 0
        seating: dict[str, Any] = {"opponent": "random", "partner": SELF if sides < variant.players else None}
        super().__init__(game, settings.num_envs, **seating, skip_forced=True, on_illegal="raise", **options)
        self._settings, self._all_sides = settings, sides
        # The sides whose rewards are followed: all, or the learner's alone.
        self.sides = sides if settings.all_seats or reads_features else 1
        # One side's value follows from another's position only if the critic sees all that both see.
        self._hand = game.observation.get("hand", slice(0, game.observation.size if self.sides > 1 else 0))
        self._hidden_features = game.features.hidden.size if reads_features else 0
        self.hidden_size = self._hidden_features or (variant.players - 1) * (self._hand.stop - self._hand.start)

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

    def positions(self, cut_off: Words | None = None) -> Positions:
        """The decision in every row, or the one that would have come next in rows whose games were cut off."""
        engine, rows, states = self.engine, self.engine.rows, self.engine.states
        if cut_off is not None:
            rows, states = cut_off, states.copy()
            self.variant.field(states, "status")[rows] = PLAYING
        seats = (self.seats if self.sides == 1 else engine.field("player"))[rows]
        return Positions(engine.game, states, rows, seats, lambda length: engine.tokens(rows, seats, length))

    def hidden(self, positions: Positions) -> Floats:
        """What the critic sees and the actor does not: the game's hidden features, or else the other hands."""
        if self._hidden_features or not self.hidden_size:
            return hidden_features_at(positions.game, positions.states, positions.rows)[:, : self.hidden_size]
        others = [(positions.seats + steps) % self.variant.players for steps in range(1, self.variant.players)]
        return np.concatenate([positions.observation(seats)[:, self._hand] for seats in others], axis=1)

    def play(self, actions: Any) -> tuple[Floats, Flags, Flags]:
        """Make the learner's moves. Gives each followed side's reward, the episodes that ended, and those cut off."""
        rows, before, movers = self.engine.rows, self._scores(), self.seats % self._all_sides
        won = self.advance(actions)[:, : self._all_sides]
        after, (terminated, truncated) = self._scores(), self.endings()
        gains = self._rewards(before, after, won)
        gains[rows, movers] -= self._settings.step_cost
        self._totals += gains
        if self._settings.hand_points:
            terminated |= (after[:, 0] != before[:, 0]) | (after[:, 1] != before[:, 1])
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

    def _rewards(self, before: Words, after: Words, won: Floats) -> Floats:
        """Rows by sides, from the scores before and after a step, and the game's own reward for a win."""
        settings, gains, sides = self._settings, after - before, self._all_sides
        rewards = settings.win_weight * won
        if settings.hand_points and (target := self.variant.options.get("target")):
            rows = np.flatnonzero(gains[:, 0] | gains[:, 1])
            values = _hand_values(before[rows], after[rows], target, settings.hand_points)
            rewards[rows] = values[:, None] * [settings.win_weight, -settings.win_weight]
        if settings.points_weight:
            rewards += settings.points_weight * (sides * gains - gains @ np.ones((sides, 1))) / (sides - 1)
        return rewards


def _hand_values(before: Words, after: Words, target: int, usual_hand: float) -> Doubles:
    """What a hand did to the first side's standing in the match, over what a usual hand would have done.

    That scale leaves the best play of each hand as it is, and lets a match that is nearly decided teach too.
    """
    usual = usual_hand * np.eye(2)
    scores = np.stack([before, after, before + usual[0], before + usual[1]])
    # An estimate of the first side's reward for the match. Its final lead is about normal, as a sum over hands.
    lead, to_go = scores[..., 0] - scores[..., 1], np.maximum(target - scores, 0)
    spread = np.sqrt(usual_hand * (to_go[..., 0] + to_go[..., 1] + usual_hand))
    was, now, if_won, if_lost = np.where(to_go[..., 0] * to_go[..., 1], np.tanh(0.85 * lead / spread), np.sign(lead))
    return (now - was) / np.maximum((if_won - if_lost) / 2, _LEAST_STAKE)
