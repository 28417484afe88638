"""Flat Monte Carlo search with sequential halving. The policy's own move is the favourite, and the others challenge it.

Every candidate is played out in the same worlds with the same noise, and is judged by its gains over the favourite, so
the luck of the deal cancels. Rounds halve the challengers down to one.
"""

import math
from typing import Any

from cardzoo.agents.policies import MOVE, POSITION, Doubles, choose, noted
from cardzoo.agents.search.value import UNFINISHED, hand_is_over, value_of
from cardzoo.envs.core.faults import check_move
from cardzoo.envs.core.transitions import checked_apply, copy_scores, redraw
from cardzoo.envs.kit import MAX_PLAYERS, Words, kernel, scratch, split
from cardzoo.envs.kit.intrinsics.primitives import copy_state, is_built_in, spare_state, state_at
from cardzoo.envs.kit.jit import driver

# `driver` binds these for each game.
rules: Any = None
policy: Any = None
sampler: Any = None
evaluator: Any = None
STATE: Any = None

# The rows of the tallies, which have a column for each legal move: the sum of its gains over the favourite, and the sum
# of their squares.
TALLY_ROWS = 2
GAINS, SQUARES = range(TALLY_ROWS)
MOST_ACTIONS = 256
HORIZON = 1000  # Moves, after which a playout is given up.
LEAST_ROUNDS = 4  # Even two moves get several, so that a clear case ends early.
CLEAR = 3.0  # Standard errors at which a comparison is settled.


def halving_rounds(moves: int) -> int:
    return max((moves - 1).bit_length(), LEAST_ROUNDS)


@driver
def flat_monte_carlo(
    worlds: Words,
    row: int,
    key: int,
    moves: Words,
    rollouts: int,
    rounds: int,
    margin: float,
    values: Doubles,
    tallies: Doubles,
    table: Words,
    trace: Words,
) -> tuple[int, int]:
    """The best of the legal `moves`, and how many worlds were sampled. In a single round every move meets every world.

    `values` keeps each move's value in as many of the latest worlds as it has rows. `tallies` comes zeroed, `table` is
    the evaluator's, and `trace` is from `traced`. This is one function because Numba optimises all the code under each
    level of calls anew, which takes seconds.
    """
    s = state_at(worlds, row, STATE)
    seed = split(key, s.steps)
    candidates = scratch(MOST_ACTIONS)[: len(moves)]  # Places in `moves`, the favourite's first.
    scores = scratch(MAX_PLAYERS)
    copy_scores(s, scores)
    world = spare_state(s)
    trial = spare_state(s) if is_built_in(rules) else state_at(trace, POSITION, STATE)
    copy_state(trial, s)
    favourite = noted(rules, choose(rules, policy, s, seed), trace[MOVE])
    check_move(rules, s, favourite)
    _line_up(candidates, moves, favourite)
    evaluations = 0 if evaluator is None else evaluator.affordable(s, rollouts, len(moves))
    trials, sampled = evaluations or rollouts, 0
    for rounds_left in range(rounds, 0, -1):
        if trials < len(candidates):
            break
        for _ in range(max(trials // rounds_left // len(candidates), 1)):
            world_seed, latest = split(seed, sampled), values[sampled % len(values)]
            sampled += 1
            trials -= len(candidates)
            copy_state(world, s)
            if sampler is None:
                redraw(rules, world, s.player, world_seed)
            else:
                sampler.sample(world, world_seed)
            if evaluator is not None:
                evaluator.begin_world(table)
            for candidate in candidates:
                copy_state(trial, world)
                # Not `advance`: search ignores the step limit, so that it never plays to run the clock down.
                checked_apply(rules, trial, noted(rules, moves[candidate], trace[MOVE]))
                if evaluator is not None and evaluations and not hand_is_over(trial, scores):
                    evaluator.evaluate(trial, table)
                for ply in range(HORIZON):
                    if hand_is_over(trial, scores):
                        break
                    move = choose(rules, policy, trial, split(~world_seed, ply))
                    checked_apply(rules, trial, noted(rules, move, trace[MOVE]))
                latest[candidate] = value_of(trial, s.player, scores)
            _tally(candidates, latest, tallies)
        candidates = candidates[: _thin_out(candidates, tallies, rounds_left)]
        if len(candidates) == 1 or (len(candidates) == 2 and _is_ahead(candidates[1], max(CLEAR, margin), tallies)):
            break
    is_beaten = len(candidates) > 1 and _is_ahead(candidates[1], margin, tallies)
    return moves[candidates[1 if is_beaten else 0]], sampled


@kernel
def _line_up(candidates: Words, moves: Words, favourite: int) -> None:
    for place in range(len(moves)):
        candidates[place] = place
        if moves[place] == favourite:
            candidates[place], candidates[0] = 0, place


@kernel
def _tally(candidates: Words, values: Doubles, tallies: Doubles) -> None:
    """Count one world. A playout that never ends is worth no more than any that does, so stalling is no way out."""
    worst = 0.0
    for candidate in candidates:
        worst = min(worst, values[candidate])
    for candidate in candidates:
        if values[candidate] == UNFINISHED:
            values[candidate] = worst
        gain = values[candidate] - values[candidates[0]]
        tallies[GAINS, candidate] += gain
        tallies[SQUARES, candidate] += gain * gain


@kernel
def _is_ahead(candidate: int, errors: float, tallies: Doubles) -> bool:
    """Whether the candidate leads the favourite by more than that many standard errors."""
    return tallies[GAINS, candidate] > errors * math.sqrt(tallies[SQUARES, candidate])


@kernel
def _thin_out(candidates: Words, tallies: Doubles, rounds_left: int) -> int:
    """Sort the challengers, best first, and return how many candidates remain."""
    gains, squares = tallies[GAINS], tallies[SQUARES]
    for end in range(2, len(candidates)):
        candidate, place = candidates[end], end
        while place > 1 and gains[candidates[place - 1]] < gains[candidate]:
            candidates[place] = candidates[place - 1]
            place -= 1
        candidates[place] = candidate
    size = min(len(candidates), 1 + (1 << max(rounds_left - 2, 0)))
    while size > 1 and gains[candidates[size - 1]] < -CLEAR * math.sqrt(squares[candidates[size - 1]]):
        size -= 1
    return size
