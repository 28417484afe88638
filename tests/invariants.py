"""What must hold in every state, compiled so that the soak can afford to check each one."""

from functools import cache

import numba
import numpy as np

from cardzoo.envs.kit import count, has
from cardzoo.envs.kit.family import lineage


@numba.njit
def each_card_once(groups, loose_cards, cards):
    """The sets and the loose cards together hold each of the cards exactly once, and no other."""
    seen, total = 0, len(loose_cards)
    for group in groups:
        seen, total = seen | group, total + count(group)
    for card in loose_cards:
        seen |= 1 << card
    return seen == cards and total == count(cards)


@numba.njit
def belote(s):
    hands, played = s.hands, s.played
    groups = (hands[0], hands[1], hands[2], hands[3], played[0], played[1], played[2], played[3])
    knowledge_is_true = True
    for seat in range(4):
        knowledge_is_true &= not s.hands[seat] & s.lacks[seat]
    return knowledge_is_true and each_card_once(groups, s.deck[32 if 0 <= s.taker < 4 else 20 : 32], 2**32 - 1)


@numba.njit
def crazy_eights(s):
    hands = s.hands
    groups = (s.pile, hands[0], hands[1], hands[2], hands[3], hands[4], hands[5])
    return has(s.pile, s.top) and each_card_once(groups, s.deck[s.drawn : s.deck_size], s.cards)


@numba.njit
def dominoes(s):
    stock, tiles = s.deck[s.drawn : s.deck_size], (1 << s.deck_size) - 1
    return each_card_once((s.hands[0], s.hands[1], s.played), stock, tiles) and last_tile_has_room(s)


@numba.njit
def partnership_dominoes(s):
    hands, played = s.hands, s.played
    groups = (hands[0], hands[1], hands[2], hands[3], played[0], played[1], played[2], played[3])
    return not (s.hands & s.lacks).any() and each_card_once(groups, s.deck[:0], 2**28 - 1)


@numba.njit
def last_tile_has_room(s):
    if not s.table[0]:
        return True
    east, north, west, south, last = s.reach[0], s.reach[1], s.reach[2], s.reach[3], s.laid - 1
    for tile in range(last):
        apart_in_x = east[tile] + west[last] <= 0 or east[last] + west[tile] <= 0
        apart_in_y = north[tile] + south[last] <= 0 or north[last] + south[tile] <= 0
        if not (apart_in_x or apart_in_y):
            return False
    is_a_tile = (east[last] + west[last]) * (north[last] + south[last]) == 8  # In half squares.
    return is_a_tile and max(east[last], west[last]) <= s.table[0] and max(north[last], south[last]) <= s.table[1]


@numba.njit
def pec(s):
    dealt = s.deck_size // s.players * s.players
    total, places = s.centre + (s.flipped >= 0), 0  # A byte for each number.
    for card in range(s.centre):
        places += 1 << 8 * (card % 6)
    if s.flipped >= 0:
        places += 1 << 8 * s.deck[s.flipped]
    for seat in range(s.players):
        for head, size in ((s.stock[seat], s.stock_size[seat]), (s.pile[seat], s.pile_size[seat])):
            card = s.after[head]
            for _ in range(size):
                places += 1 << 8 * s.deck[card]
                card = s.after[card]
            if card != head:
                return False
            total += size
    for card in range(dealt, s.deck_size):
        places += 1 << 8 * s.deck[card]
    return total == dealt and places == 0x010101010101 * (s.deck_size // 6)


@numba.njit
def three_up_three_down(s):
    bag = s.pile + s.removed  # Four bits for each kind.
    for seat in range(s.players):
        bag += s.hands[seat] + s.up[seat]
        last = 6 * s.players + 3 * (seat + 1)
        for card in s.deck[last - s.down[seat] : last]:
            bag += 1 << 4 * card
    for card in s.deck[s.drawn : s.deck_size]:
        bag += 1 << 4 * card
    return bag == (0x2667777777777 if s.deck_size == 84 else 0x2666666666666)


@cache
def _first_broken(game):
    holds = globals()[game]

    @numba.njit
    def loop(states):
        for row in range(len(states)):
            if not holds(states[row]):
                return row
        return -1

    return loop


def assert_sound(engine):
    """In every row the cards are conserved, and no tile overlaps another or the table's edge."""
    row = _first_broken(lineage(engine.game)[-1].name)(np.ravel(engine.states.view(engine.game.state)))
    assert row < 0, f"cards or tiles are wrong in {engine.variant.view(engine.states[row], 0)}"
