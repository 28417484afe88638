"""Flat Monte Carlo search as a race: the policy's own move is the favourite, and the other moves challenge it.

Every move still in the race is played out in the same worlds with the same noise, and is judged by its gains over the
favourite, so the luck of the deal cancels. After each round the worse half of the challengers drops out.

`expert` is None, or a module with a game's own ways to sample and to solve: see `cardzoo.agents.search.belote`.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cardzoo.agents.policies import choose
from cardzoo.agents.search.worth import UNFINISHED, play_hand_out, worth
from cardzoo.envs.kit import MAX_PLAYERS, State, Words, highest, inline_kernel, kernel, scratch, split
from cardzoo.envs.kit.jit import driver
from cardzoo.envs.kit.primitives import copy_state, spare_state, state_at
from cardzoo.envs.kit.sets import count_moves, nth_move
from cardzoo.envs.kit.state import PLAYING
from cardzoo.envs.play import redraw

Tallies = NDArray[np.float64]

# `driver` binds these for each game.
rules: Any = None
policy: Any = None
expert: Any = None
STATE: Any = None
ACTION_COUNT = 0

# The rows of the tallies, which have a column for each action: its worth in the latest world, the sum of its gains over
# the favourite, and the sum of their squares.
LATEST, GAINS, SQUARES = range(3)
LEAST_ROUNDS = 4  # Even two moves get several, so that a clear case ends early.
CLEAR = 3.0  # Standard errors at which a comparison is settled.


@driver
def search_rows(
    worlds: Words, keys: Words, rollouts: int, margin: float, tallies: Tallies, table: Words, actions: Words
) -> None:
    """A move for each row. `tallies` and the expert's `table` are room to work in."""
    field = scratch(ACTION_COUNT)
    for row in range(len(worlds)):
        s = state_at(worlds, row, STATE)
        actions[row] = 0
        if s.status == PLAYING:
            seed = split(keys[row], s.steps)
            size = _line_up(rules.legal(s), choose(rules, policy, s, seed), field, tallies)
            actions[row] = _race(rules, policy, expert, s, seed, field[:size], rollouts, margin, tallies, table)


@inline_kernel
def _line_up(moves: tuple[int, ...], favourite: int, field: Words, tallies: Tallies) -> int:
    """List the moves, the favourite first, and return how many there are."""
    field[0], size = favourite, 1
    for index in range(count_moves(moves)):
        move = nth_move(moves, index)
        tallies[GAINS, move] = tallies[SQUARES, move] = 0
        if move != favourite:
            field[size] = move
            size += 1
    return size


@inline_kernel
def _race(
    rules: Any,
    policy: Any,
    expert: Any,
    s: State,
    seed: int,
    field: Words,
    rollouts: int,
    margin: float,
    tallies: Tallies,
    table: Words,
) -> int:
    if len(field) == 1:
        return field[0]
    scores = scratch(MAX_PLAYERS)
    for seat in range(MAX_PLAYERS):
        scores[seat] = s.scores[seat]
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
            if expert is None:
                copy_state(world, s)
                redraw(rules, world, s.player, world_seed)
            else:
                expert.sample(world, s, world_seed)
            for move in field:
                copy_state(trial, world)
                if expert is not None and solves:
                    expert.solve_hand(trial, move, table)
                else:
                    play_hand_out(rules, policy, trial, move, scores, split(world_seed, 2))
                tallies[LATEST, move] = worth(trial, s.player, scores)
            _tally(field, tallies)
        field = field[: _thin_out(field, tallies, rounds_left)]
        if len(field) == 1 or (len(field) == 2 and _is_ahead(field[1], CLEAR, tallies)):
            break
    return field[1] if len(field) > 1 and _is_ahead(field[1], margin, tallies) else field[0]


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
