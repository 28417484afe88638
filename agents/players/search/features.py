"""What search's networks read, in any game. Seats count from the one to move.

A seat's *hand* is the segment "hand" of its observation or, in a game without one, the whole observation.
"""

from functools import cache
from typing import Any

import numpy as np

from cardzoo.envs import Turns
from cardzoo.envs.core.faults import located
from cardzoo.envs.core.tokens import Tokens
from cardzoo.envs.core.transitions import checked_observe
from cardzoo.envs.core.turns import decisions_of
from cardzoo.envs.core.variant import Variant
from cardzoo.envs.kit import Floats, Game, Words, seat_after
from cardzoo.envs.kit.intrinsics.primitives import is_built_in, state_at
from cardzoo.envs.kit.jit import driver

# `driver` binds these for each game.
rules: Any = None
STATE: Any = None
TOKENS: Any = None

WINDOW = 96  # Tokens.
FADING = 0.8  # With each later move.


@cache
def _hand(game: Game) -> slice:
    return game.observation.get("hand", slice(0, game.observation.size))


def hands_size(variant: Variant) -> int:
    hand = _hand(variant.game)
    return (variant.players - 1) * (hand.stop - hand.start)


def belief_size(variant: Variant) -> int:
    return variant.game.observation.size + 2 * variant.players * len(variant.game.actions)


def value_size(variant: Variant) -> int:
    return variant.game.observation.size + hands_size(variant)


def belief_inputs(turns: Turns) -> Floats:
    """The observation, then whether each seat has made each move in this hand, and then how lately."""
    due = decisions_of(turns)
    game, inputs = due.variant.game, np.zeros((len(turns), belief_size(due.variant)), np.float32)
    inputs[:, : game.observation.size] = turns.observation
    dealt = sum(due.variant.setup.piles.values())
    _describe_moves(game)(due.worlds, turns.tokens(WINDOW), dealt, game.observation.size, inputs)
    return inputs


def value_inputs(variant: Variant, states: Words) -> Floats:
    """The mover's observation, and then the other hands."""
    return _described(variant, states, value_size(variant))


def other_hands(variant: Variant, states: Words) -> Floats:
    return _described(variant, states, hands_size(variant))


def _described(variant: Variant, states: Words, width: int) -> Floats:
    hand, observation = _hand(variant.game), np.zeros(variant.game.observation.size, np.float32)
    inputs = np.empty((len(states), width), np.float32)
    with located(variant, states):
        _describe_seats(variant.game)(states, hand.start, hand.stop, observation, inputs)
    return inputs


@driver
def _describe_seats(states: Words, start: int, stop: int, observation: Floats, inputs: Floats) -> None:
    """The other hands, after the mover's observation if `inputs` is wide enough for that."""
    for row in range(len(states)):
        s, written = state_at(states, row, STATE), 0
        for steps in range(inputs.shape[1] == (s.players - 1) * (stop - start), s.players):
            wanted, out = observation[start:stop] if steps else observation, inputs[row, written:]
            stale = wanted if is_built_in(rules) else observation  # A user's game has every entry checked.
            for index in range(len(stale)):
                stale[index] = 0
            checked_observe(rules, s, seat_after(s, s.player, steps), observation)
            for index in range(len(wanted)):
                out[index] = wanted[index]
            written += len(wanted)


@driver
def _describe_moves(states: Words, tokens: Tokens, dealt: int, start: int, inputs: Floats) -> None:
    """Read back to the latest deal. In the log, that is a run of at least as many cards as a seat is `dealt`."""
    for row in range(len(states)):
        s, cards, recency = state_at(states, row, STATE), 0, 1.0
        kinds = s.players * TOKENS.actions
        for index in range(tokens.shape[1] - 1, -1, -1):
            token, move = tokens[row, index], tokens[row, index] - TOKENS.moves
            cards = cards + 1 if TOKENS.cards <= token < TOKENS.moves else 0
            if cards >= max(dealt, 1) and s.shuffles > 1:
                break
            if 0 <= move < kinds:
                inputs[row, start + move] = 1
                inputs[row, start + kinds + move] += recency
                recency *= FADING
