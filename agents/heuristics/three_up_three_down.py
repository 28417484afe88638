"""3UP 3DOWN by rule of thumb: good cards face up, low numbers first, Clears last, and stop a player about to go out."""

from cardzoo.envs.games.three_up_three_down.cards import (
    CLEAR,
    CLEAR_1,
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
    play_action,
    playable,
    stock_size,
)
from cardzoo.envs.kit import State, kernel, seat_after


@kernel
def heuristic(s: State, noise: int) -> int:
    hand = s.hands[s.player]
    if s.to_lay:
        return UP + highest_kind(hand)
    if s.may_draw:
        return DRAW
    choices = playable(s)
    if not choices:
        return PICK_UP if hand | s.up[s.player] else FLIP
    numbers = below(choices, CLEAR)
    if not numbers:
        return play_action(CLEAR_1 if copies(choices, CLEAR_1) else highest_kind(choices), 1)
    if s.owed < 2 and not stock_size(s):
        block = _blocking_play(s, numbers)
        if block:
            return block
    kind = lowest_kind(numbers)
    return play_action(kind, copies(numbers, kind))


@kernel
def _blocking_play(s: State, numbers: int) -> int:
    """The cheapest play that makes the next seat pick up, or 0. It must not complete a set, which removes the pile."""
    stoppers = at_least(numbers, highest_possible(s, seat_after(s, s.player, 1)) + 1)
    while stoppers:
        kind = lowest_kind(stoppers)
        room = CLEARING_SET - 1 - copies(s.pile, kind)
        if room:
            return play_action(kind, min(room, copies(numbers, kind)))
        stoppers = at_least(stoppers, kind + 1)
    return 0
