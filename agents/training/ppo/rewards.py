"""What the learner is paid."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from cardzoo.agents.training.ppo.hyperparameters import Hyperparameters
from cardzoo.envs.core.variant import Variant
from cardzoo.envs.kit import Floats, Words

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
