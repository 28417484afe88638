"""What the learner is paid."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from cardzoo.agents.policies import choose, heuristic_of
from cardzoo.agents.ppo.hyperparameters import Hyperparameters
from cardzoo.agents.search.value import hand_is_over
from cardzoo.envs.core.engine import Engine
from cardzoo.envs.core.transitions import advance, copy_scores, reward_since
from cardzoo.envs.core.variant import Variant
from cardzoo.envs.kit import MAX_PLAYERS, Floats, Words, scratch, split
from cardzoo.envs.kit.intrinsics.primitives import spare_state, state_at
from cardzoo.envs.kit.jit import driver

# `driver` binds these for each game.
rules: Any = None
policy: Any = None
STATE: Any = None

_LEAST_STAKE = 0.15


def shaped_rewards(variant: Variant, settings: Hyperparameters, before: Words, after: Words, won: Floats) -> Floats:
    """Rows by sides, from the scores before and after, and the game's own reward for a win."""
    gains, sides = after - before, before.shape[1]
    lead = (sides * gains - gains @ np.ones((sides, 1))) / (sides - 1)
    if settings.hand_points and variant.options["target"]:
        rows, won = np.flatnonzero(gains[:, 0] | gains[:, 1]), won.copy()
        match = (variant.options["target"], settings.hand_points)
        won[rows] = _hand_values(before[rows], after[rows], *match)[:, None] * [1, -1]
    return (settings.win_weight * won + settings.points_weight * lead).astype(np.float32)


def _hand_values(before: Words, after: Words, target: int, hand: float) -> NDArray[np.float64]:
    """What a hand did to the first side's standing, over what a usual hand would have done.

    That scale leaves the best play of each hand as it is, and lets a match that is nearly decided teach too.
    """
    stake = (
        _standing(before + np.array([hand, 0]), target, hand) - _standing(before + np.array([0, hand]), target, hand)
    ) / 2
    return (_standing(after, target, hand) - _standing(before, target, hand)) / np.maximum(stake, _LEAST_STAKE)


def _standing(scores: NDArray[Any], target: int, hand: float) -> NDArray[np.float64]:
    """An estimate of the first side's reward for the match. Its final lead is about normal, as a sum over hands."""
    lead, to_go = scores[:, 0] - scores[:, 1], np.maximum(target - scores, 0)
    spread = np.sqrt(hand * (to_go.sum(axis=1) + hand))
    return np.where(to_go.all(axis=1), np.tanh(0.85 * lead / spread), np.sign(lead))


def play_hands_out(engine: Engine, rows: Words, sides: int) -> tuple[Words, Floats]:
    scores, won = np.empty((len(rows), sides), np.int64), np.empty((len(rows), sides), np.float32)
    _play_hands_out(engine.game, policy=heuristic_of(engine.game))(engine.states, rows, scores, won)
    return scores, won


@driver
def _play_hands_out(states: Words, rows: Words, scores: Words, won: Floats) -> None:
    before = scratch(MAX_PLAYERS)
    for index in range(len(rows)):
        s = spare_state(state_at(states, rows[index], STATE))
        copy_scores(s, before)
        s.max_steps = min(s.max_steps, s.steps + 200)
        while not hand_is_over(s, before):
            advance(rules, s, choose(rules, policy, s, split(s.seed, s.steps + 99)))
        for side in range(scores.shape[1]):
            scores[index, side], won[index, side] = s.scores[side], reward_since(s, side, before)
