"""What Action Eights changes in the rules of Crazy Eights."""

import numpy as np

from cardzoo.envs.games import crazy_eights
from cardzoo.envs.games.bits import either
from cardzoo.envs.games.crazy_eights.cards import ACES, RANKS
from cardzoo.envs.games.crazy_eights.rules import DRAW, can_draw, take_from_stock
from cardzoo.envs.kit import State, bit, has, inline_kernel, kernel, seat_after, seats_from
from cardzoo.envs.kit.intrinsics.primitives import copy_state
from cardzoo.envs.kit.intrinsics.rows import SLOTS
from cardzoo.envs.kit.state import PLAYING

TWOS, QUEENS = (ACES << RANKS.index(rank) for rank in ("2", "Q"))
MOST_DEBT = 8

# Both are public. `backwards` is 1 while play passes from seat k to seat k - 1.
FIELDS = {"backwards": np.int8, "debt": np.int8}


@inline_kernel
def seat_in_turn(s: State, seat: int, steps: int) -> int:
    """The seat that plays one or two turns later, in the current direction."""
    return seat_after(s, seat, either(s.backwards != 0, s.players - steps, steps))


@inline_kernel
def reverses(s: State, action: int) -> bool:
    return has(ACES, action) & (s.players > 2)


@inline_kernel
def legal(s: State) -> tuple[int]:
    return (either(s.debt != 0, s.hands[s.player] & TWOS | bit(DRAW), crazy_eights.legal(s)[0]),)


@inline_kernel
def apply(s: State, action: int) -> None:
    seat = s.player
    if (s.debt != 0) & (action == DRAW):
        _pay_debt(s)
        return
    crazy_eights.apply(s, action)
    if s.status != PLAYING:
        s.debt = 0
        return
    s.debt += 2 * has(TWOS, action)
    s.backwards ^= reverses(s, action)
    s.player = either(s.player == seat, seat, seat_in_turn(s, seat, 1 + has(QUEENS, action)))


@kernel
def _pay_debt(s: State) -> None:
    """A player may pay while holding a two, so this reveals nothing of the hand."""
    while s.debt and can_draw(s):
        take_from_stock(s)
        s.debt -= 1
    s.debt, s.player = 0, seat_in_turn(s, s.player, 1)


@inline_kernel
def seat_in_order_of_play(table: State, s: State) -> None:
    """Copy `s` to `table` with the other seats in the order in which they play, as Crazy Eights expects them."""
    copy_state(table, s)
    for seat in range(s.players if s.backwards else 0):
        mirrored = seat_after(s, s.player, seats_from(s, seat, s.player))
        table.hands[seat], table.drew_on[seat] = s.hands[mirrored], s.drew_on[mirrored]
        for trait in range(SLOTS):
            table.lacks[seat, trait] = s.lacks[mirrored, trait]
    table.backwards = 0
