"""3UP 3DOWN by rule of thumb: best cards face up, low numbers first, Clears last, and make the next player pick up."""

import numpy as np
from numpy.typing import NDArray

from cardzoo.envs.games.three_up_three_down.cards import (
    CARDS,
    CLEAR,
    at_least,
    below,
    copies,
    highest_kind,
    lowest_kind,
    size,
)
from cardzoo.envs.games.three_up_three_down.knowledge import highest_possible
from cardzoo.envs.games.three_up_three_down.rules import (
    CLEARING_SET,
    DRAW,
    FLIP,
    PICK_UP,
    UP,
    cards_left,
    legal,
    play_action,
    playable,
    stock_size,
)
from cardzoo.envs.kit import State, inline_kernel, kernel, roll, seat_after
from cardzoo.envs.kit.chance import random_move
from cardzoo.envs.kit.sets import count_moves, nth_move

HIGH = CARDS.index("7")
WORTH_FORCING = 2  # The smallest pile that is worth a high card to push into another hand.
LONG_GAME, RANDOM_MOVE_ODDS = 400, 8


@kernel
def heuristic(s: State, noise: int) -> int:
    if _varies(s) and roll(noise, 0, RANDOM_MOVE_ODDS) == 0:
        return random_move(legal(s), noise)
    return _usual_move(s)


@kernel
def heuristic_probabilities(s: State, out: NDArray[np.float64]) -> None:
    moves, at_random = legal(s), _varies(s) / RANDOM_MOVE_ODDS
    for index in range(count_moves(moves)):
        out[nth_move(moves, index)] = at_random / count_moves(moves)
    out[_usual_move(s)] += 1 - at_random


@inline_kernel
def _varies(s: State) -> bool:
    """Players who never vary can pass the same cards to and fro for ever."""
    return s.steps > LONG_GAME


@inline_kernel
def _usual_move(s: State) -> int:
    hand = s.hands[s.player]
    if s.to_lay:
        return UP + highest_kind(hand)
    choices = playable(s)
    if not choices:
        return DRAW if s.may_draw else PICK_UP if hand | s.up[s.player] else FLIP
    numbers = below(choices, CLEAR)
    if not numbers:
        return play_action(lowest_kind(choices), 1)
    following = seat_after(s, s.player, 1)
    if s.owed < 2 and (size(s.pile) >= WORTH_FORCING or cards_left(s, following) == 1):
        unbeatable = _lowest_that_stays(s, at_least(numbers, highest_possible(s, following) + 1))
        if unbeatable < CLEAR:
            return play_action(unbeatable, min(_room_for(s, unbeatable), copies(numbers, unbeatable)))
    return _shed_lowest(s, numbers)


@kernel
def _room_for(s: State, kind: int) -> int:
    """How many of a number the pile takes without being removed."""
    return CLEARING_SET - 1 - copies(s.pile, kind)


@inline_kernel
def _lowest_that_stays(s: State, numbers: int) -> int:
    """To make the next player pick up, do not complete a set, which removes the pile. No number, if each would."""
    while numbers and not _room_for(s, lowest_kind(numbers)):
        numbers = at_least(numbers, lowest_kind(numbers) + 1)
    return lowest_kind(numbers)


@kernel
def _shed_lowest(s: State, numbers: int) -> int:
    """Play the whole set, unless some of it is worth saving for the piles still to be beaten."""
    kind = lowest_kind(numbers)
    cards = copies(numbers, kind)
    if stock_size(s) and kind >= HIGH:
        cards = 1
    elif s.pile and (stock_size(s) or below(s.hands[s.player], kind)):
        cards = max(1, min(cards, _room_for(s, kind)))
    return play_action(kind, cards)
