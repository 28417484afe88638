"""Flat Monte Carlo search with sequential halving. The policy's own move is the favourite, and the others challenge it.

Every candidate is played out in the same worlds with the same noise, and is judged by its gains over the favourite, so
the luck of the deal cancels. Rounds halve the challengers down to one.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cardzoo.agents.policies import choose
from cardzoo.agents.search.value import UNFINISHED, hand_is_over, value_of
from cardzoo.envs.core.transitions import copy_scores, redraw
from cardzoo.envs.kit import MAX_PLAYERS, Words, highest, kernel, scratch, split
from cardzoo.envs.kit.intrinsics.primitives import copy_state, spare_state, state_at
from cardzoo.envs.kit.jit import driver

Tallies = NDArray[np.float64]

# `driver` binds these for each game.
rules: Any = None
policy: Any = None
sampler: Any = None
evaluator: Any = None
STATE: Any = None

# The rows of the tallies, which have a column for each action: its value in the latest world, the sum of its gains over
# the favourite, and the sum of their squares.
TALLY_ROWS = 3
LATEST, GAINS, SQUARES = range(TALLY_ROWS)
HORIZON = 1000  # Moves, after which a playout is given up.
LEAST_ROUNDS = 4  # Even two moves get several, so that a clear case ends early.
CLEAR = 3.0  # Standard errors at which a comparison is settled.


@driver
def flat_monte_carlo(
    worlds: Words, row: int, key: int, moves: Words, rollouts: int, margin: float, tallies: Tallies, table: Words
) -> int:
    """The best of the legal `moves`. `tallies` comes zeroed, and `table` is the evaluator's.

    This is one function because Numba optimises all the code under each level of calls anew, which takes seconds.
    """
    s = state_at(worlds, row, STATE)
    seed = split(key, s.steps)
    _put_first(moves, choose(rules, policy, s, seed))
    scores = scratch(MAX_PLAYERS)
    copy_scores(s, scores)
    world, trial = spare_state(s), spare_state(s)
    evaluations = 0 if evaluator is None else evaluator.affordable(s, rollouts, len(moves))
    trials, sampled = evaluations or rollouts, 0
    for rounds_left in range(max(highest(len(moves) - 1) + 1, LEAST_ROUNDS), 0, -1):
        if trials < len(moves):
            break
        for _ in range(max(trials // rounds_left // len(moves), 1)):
            world_seed = split(seed, sampled)
            sampled += 1
            trials -= len(moves)
            copy_state(world, s)
            if sampler is None:
                redraw(rules, world, s.player, world_seed)
            else:
                sampler.sample(world, world_seed)
            if evaluator is not None:
                evaluator.begin_world(table)
            for move in moves:
                copy_state(trial, world)
                # Not `advance`: search ignores the step limit, so that it never plays to run the clock down.
                rules.apply(trial, move)
                if evaluator is not None and evaluations:
                    evaluator.evaluate(trial, table)
                for ply in range(HORIZON):
                    if hand_is_over(trial, scores):
                        break
                    rules.apply(trial, choose(rules, policy, trial, split(~world_seed, ply)))
                tallies[LATEST, move] = value_of(trial, s.player, scores)
            _tally(moves, tallies)
        moves = moves[: _thin_out(moves, tallies, rounds_left)]
        if len(moves) == 1 or (len(moves) == 2 and _is_ahead(moves[1], max(CLEAR, margin), tallies)):
            break
    return moves[1] if len(moves) > 1 and _is_ahead(moves[1], margin, tallies) else moves[0]


@kernel
def _put_first(moves: Words, favourite: int) -> None:
    for place in range(len(moves)):
        if moves[place] == favourite:
            moves[place], moves[0] = moves[0], favourite


@kernel
def _tally(moves: Words, tallies: Tallies) -> None:
    """Count one world. A playout that never ends is worth no more than any that does, so stalling is no way out."""
    worst = 0.0
    for move in moves:
        worst = min(worst, tallies[LATEST, move])
    for move in moves:
        if tallies[LATEST, move] == UNFINISHED:
            tallies[LATEST, move] = worst
        gain = tallies[LATEST, move] - tallies[LATEST, moves[0]]
        tallies[GAINS, move] += gain
        tallies[SQUARES, move] += gain * gain


@kernel
def _is_ahead(move: int, errors: float, tallies: Tallies) -> bool:
    """Whether the move leads the favourite by more than that many standard errors."""
    return tallies[GAINS, move] > errors * math.sqrt(tallies[SQUARES, move])


@kernel
def _thin_out(moves: Words, tallies: Tallies, rounds_left: int) -> int:
    """Sort the challengers, best first, and return how many moves remain candidates."""
    for end in range(2, len(moves)):
        move, place = moves[end], end
        while place > 1 and tallies[GAINS, moves[place - 1]] < tallies[GAINS, move]:
            moves[place] = moves[place - 1]
            place -= 1
        moves[place] = move
    size = min(len(moves), 1 + (1 << max(rounds_left - 2, 0)))
    while size > 1 and tallies[GAINS, moves[size - 1]] < -CLEAR * math.sqrt(tallies[SQUARES, moves[size - 1]]):
        size -= 1
    return size
