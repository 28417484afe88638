"""Flat Monte Carlo search as a race: the policy's own move is the favourite, and the other moves challenge it.

Every move still in the race is played out in the same worlds with the same noise, and is judged by its gains over the
favourite, so the luck of the deal cancels. Rounds halve the field of challengers down to one.

`expert` is None, or a module with a game's own ways to sample and to solve: see `cardzoo.agents.search.belote`.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cardzoo.agents.policies import choose
from cardzoo.agents.search.value import UNFINISHED, hand_is_over, worth
from cardzoo.envs.core.transitions import copy_scores, redraw
from cardzoo.envs.kit import MAX_PLAYERS, Words, highest, kernel, scratch, split
from cardzoo.envs.kit.intrinsics.primitives import copy_state, spare_state, state_at
from cardzoo.envs.kit.jit import driver

Tallies = NDArray[np.float64]

# `driver` binds these for each game.
rules: Any = None
policy: Any = None
expert: Any = None
STATE: Any = None

# The rows of the tallies, which have a column for each action: its worth in the latest world, the sum of its gains over
# the favourite, and the sum of their squares.
TALLY_ROWS = 3
LATEST, GAINS, SQUARES = range(TALLY_ROWS)
HORIZON = 1000  # Moves, after which a playout is given up.
LEAST_ROUNDS = 4  # Even two moves get several, so that a clear case ends early.
CLEAR = 3.0  # Standard errors at which a comparison is settled.


@driver
def race(
    worlds: Words, row: int, key: int, field: Words, rollouts: int, margin: float, tallies: Tallies, table: Words
) -> int:
    """The best of the legal moves in `field`. `tallies` comes zeroed, and `table` is the expert's.

    This is one function because Numba optimises all the code under each level of calls anew, which takes seconds.
    """
    s = state_at(worlds, row, STATE)
    seed = split(key, s.steps)
    _put_first(field, choose(rules, policy, s, seed))
    scores = scratch(MAX_PLAYERS)
    copy_scores(s, scores)
    world, trial = spare_state(s), spare_state(s)
    solves = 0 if expert is None else expert.solves_within(s, rollouts, len(field))
    trials, sampled = solves or rollouts, 0
    for rounds_left in range(max(highest(len(field) - 1) + 1, LEAST_ROUNDS), 0, -1):
        if trials < len(field):
            break
        for _ in range(max(trials // rounds_left // len(field), 1)):
            world_seed = split(seed, sampled)
            sampled += 1
            trials -= len(field)
            copy_state(world, s)
            if expert is None:
                redraw(rules, world, s.player, world_seed)
            else:
                expert.sample(world, world_seed, table)
            for move in field:
                copy_state(trial, world)
                # Not `advance`: search ignores the step limit, so that it never plays to run the clock down.
                rules.apply(trial, move)
                if expert is not None and solves:
                    expert.solve_hand(trial, table)
                for ply in range(HORIZON):
                    if hand_is_over(trial, scores):
                        break
                    rules.apply(trial, choose(rules, policy, trial, split(~world_seed, ply)))
                tallies[LATEST, move] = worth(trial, s.player, scores)
            _tally(field, tallies)
        field = field[: _thin_out(field, tallies, rounds_left)]
        if len(field) == 1 or (len(field) == 2 and _is_ahead(field[1], max(CLEAR, margin), tallies)):
            break
    return field[1] if len(field) > 1 and _is_ahead(field[1], margin, tallies) else field[0]


@kernel
def _put_first(field: Words, favourite: int) -> None:
    for place in range(len(field)):
        if field[place] == favourite:
            field[place], field[0] = field[0], favourite


@kernel
def _tally(field: Words, tallies: Tallies) -> None:
    """Count one world. A playout that never ends is worth no more than any that does, so stalling is no way out."""
    worst = 0.0
    for move in field:
        worst = min(worst, tallies[LATEST, move])
    for move in field:
        if tallies[LATEST, move] == UNFINISHED:
            tallies[LATEST, move] = worst
        gain = tallies[LATEST, move] - tallies[LATEST, field[0]]
        tallies[GAINS, move] += gain
        tallies[SQUARES, move] += gain * gain


@kernel
def _is_ahead(move: int, errors: float, tallies: Tallies) -> bool:
    """Whether the move leads the favourite by more than that many standard errors."""
    return tallies[GAINS, move] > errors * math.sqrt(tallies[SQUARES, move])


@kernel
def _thin_out(field: Words, tallies: Tallies, rounds_left: int) -> int:
    """Sort the challengers, best first, and return how many moves stay in the race."""
    for end in range(2, len(field)):
        move, place = field[end], end
        while place > 1 and tallies[GAINS, field[place - 1]] < tallies[GAINS, move]:
            field[place] = field[place - 1]
            place -= 1
        field[place] = move
    size = min(len(field), 1 + (1 << max(rounds_left - 2, 0)))
    while size > 1 and tallies[GAINS, field[size - 1]] < -CLEAR * math.sqrt(tallies[SQUARES, field[size - 1]]):
        size -= 1
    return size
