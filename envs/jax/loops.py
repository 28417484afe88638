"""The compiled loops behind the functions for JAX. Each array has a row for each game, and outputs come unfilled.

JAX cannot raise an error for a value, and libraries pad their batches with made-up states. So these loops check every
row themselves: one that holds no game counts as a game that is over.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from cardzoo.envs.core.drivers import Flags, Mask
from cardzoo.envs.core.faults import check_position
from cardzoo.envs.core.features import describe
from cardzoo.envs.core.transitions import (
    advance,
    checked_observe,
    copy_scores,
    forfeit,
    redraw,
    reward_since,
    shuffle_for_deal,
)
from cardzoo.envs.kit import MAX_PLAYERS, Floats, State, Words, inline_kernel, kernel, scratch, split, write_bits
from cardzoo.envs.kit.intrinsics.primitives import copy_state, state_at
from cardzoo.envs.kit.jit import driver
from cardzoo.envs.kit.sets import is_among
from cardzoo.envs.kit.state import FORFEITED, PLAYING, TRUNCATED

# `driver` binds these for each game.
rules: Any = None
featuring: Any = None
STATE: Any = None
ACTION_COUNT = OBSERVATION_SIZE = 0

Numbers = NDArray[np.int32]
Keys = NDArray[np.uint32]

_MOST_ACTIONS = 256
_as_word: Any = np.int64  # Kernels are compiled for 64-bit arguments.


@inline_kernel
def _is_game(s: State, players: int) -> bool:
    return s.players == players and 0 <= s.player < players and 2 <= s.sides <= players and 0 <= s.status <= FORFEITED


@kernel
def _seed_of(key: Keys) -> int:
    seed = 0
    for word in key:
        seed = split(seed, _as_word(word))
    return seed


@driver
def deal(blank: Words, keys: Keys, states: Words) -> None:
    for row in range(len(states)):
        s = state_at(states, row, STATE)
        copy_state(s, state_at(blank, 0, STATE))
        shuffle_for_deal(s, _seed_of(keys[row]), 0)
        rules.reset(s)
        check_position(rules, s)


@driver
def step(players: int, actions: Numbers, is_over: Flags, states: Words, rewards: Floats) -> None:
    """`rewards` comes zeroed."""
    before = scratch(MAX_PLAYERS)
    for row in range(len(states)):
        s, action = state_at(states, row, STATE), _as_word(actions[row])
        if is_over[row] or s.status != PLAYING or not _is_game(s, players):
            continue
        copy_scores(s, before)
        if is_among(rules.legal(s), action):
            advance(rules, s, action)
        else:
            forfeit(s)
        if s.status != PLAYING or s.pays_points:
            for seat in range(players):
                rewards[row, seat] = reward_since(s, seat, before)


@driver
def redraw_for(players: int, seats: Numbers, keys: Keys, states: Words) -> None:
    """A seat that does not exist gets no game, and so learns nothing."""
    for row in range(len(states)):
        s = state_at(states, row, STATE)
        if _is_game(s, players) and 0 <= seats[row] < players:
            redraw(rules, s, _as_word(seats[row]), _seed_of(keys[row]))
        else:
            states[row] = 0


@driver
def read(
    players: int, states: Words, seats: Numbers, steps: Numbers, terminated: Flags, truncated: Flags, mask: Mask
) -> None:
    """As in Pgx, a game that is over allows every action, so that a softmax over them stays finite."""
    for row in range(len(states)):
        s = state_at(states, row, STATE)
        is_game = _is_game(s, players)
        seats[row], steps[row] = s.player * is_game, s.steps * is_game
        truncated[row] = is_game and s.status == TRUNCATED
        if is_game and s.status == PLAYING:
            terminated[row] = False
            write_bits(mask[row], 0, rules.legal(s), ACTION_COUNT)
        else:
            terminated[row] = not truncated[row]
            mask[row] = 1


@driver
def observe(players: int, states: Words, seats: Numbers, observation: Floats) -> None:
    for row in range(len(states)):
        s = state_at(states, row, STATE)
        write_bits(observation[row], 0, 0, OBSERVATION_SIZE)
        if _is_game(s, players) and 0 <= seats[row] < players:
            checked_observe(rules, s, _as_word(seats[row]), observation[row])


@driver
def write_features(players: int, states: Words, position: Floats, moves: Floats) -> None:
    """Each move's features go to the row of its action. Those of an illegal action are zeros."""
    actions = scratch(_MOST_ACTIONS)
    position[:], moves[:] = 0, 0
    for row in range(len(states)):
        s, out = state_at(states, row, STATE), moves[row]
        if not _is_game(s, players):
            continue
        for move in range(describe(rules, featuring, s, actions, position[row], out) - 1, -1, -1):
            if actions[move] != move:  # An action's number is never below its move's, so none is overwritten.
                for index in range(out.shape[1]):
                    out[actions[move], index], out[move, index] = out[move, index], 0
