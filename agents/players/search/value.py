"""The value of a playout to a seat. It ends with the hand, and counts for where that leaves the match."""

import math
from typing import Any

import numpy as np

from cardzoo.envs.core.drivers import Doubles
from cardzoo.envs.core.transitions import reward_since
from cardzoo.envs.core.variant import Variant
from cardzoo.envs.kit import MAX_PLAYERS, State, Words, inline_kernel
from cardzoo.envs.kit.intrinsics.primitives import state_at
from cardzoo.envs.kit.jit import driver
from cardzoo.envs.kit.state import PLAYING

STATE: Any = None  # `driver` binds it for each game.

UNFINISHED = math.inf  # Stands for the value of a playout that was given up.
# A hand moves the lead by about this part of the target. That sets how safe a lead is.
SWING = 0.2


@inline_kernel
def hand_is_over(s: State, scores_before: Words) -> bool:
    changed = 0
    for seat in range(MAX_PLAYERS):
        changed |= s.scores[seat] ^ scores_before[seat]
    return (s.status != PLAYING) | ((s.target > 0) & (changed != 0))


@inline_kernel
def chance_to_win(s: State, seat: int) -> float:
    """An estimate between hands: a lead counts for more as fewer points are left to play for."""
    swing = SWING * s.target
    best, to_go = s.scores[0], 0.0
    for side in range(s.sides):
        best = max(best, s.scores[side])
        to_go += max(s.target - s.scores[side], 0)
    # The lead at the end is about normal, and the logistic curve with a slope of 1.7 is close to that.
    slope = 1.7 / math.sqrt(swing * (2 * to_go / s.sides + swing))
    odds = 0.0
    for side in range(s.sides):
        odds += math.exp(slope * (s.scores[side] - best))
    return math.exp(slope * (s.scores[seat] - best)) / odds


@inline_kernel
def value_of(s: State, seat: int, scores_before: Words) -> float:
    """The reward that the seat can expect after a playout, or UNFINISHED."""
    if not hand_is_over(s, scores_before):
        return UNFINISHED
    if s.status != PLAYING or s.pays_points:
        return reward_since(s, seat, scores_before)
    return (s.sides * chance_to_win(s, seat) - 1) / (s.sides - 1)


def hand_values(variant: Variant, states: Words, rows: Words, scores_before: Words) -> Doubles:
    """`value_of` some of the states, rows by seats. `scores_before` has a row for each state."""
    values = np.empty((len(rows), variant.players))
    _value_rows(variant.game)(states, rows, scores_before, values)
    return values


@driver
def _value_rows(states: Words, rows: Words, scores_before: Words, values: Doubles) -> None:
    for index in range(len(rows)):
        s = state_at(states, rows[index], STATE)
        for seat in range(s.players):
            values[index, seat] = value_of(s, seat, scores_before[rows[index]])
