"""What play reveals in Crazy Eights, to everybody.

A hand's cards have an *age*: 0 for the one held longest. Failing to play says something of the cards then held, and
nothing of those drawn later. Cards that entered the stock together form a *lot*, and lots leave it in order, so
everybody can count how many cards of each lot a hand holds. The deal is lot 0; a buried eight or a reshuffle adds one.
"""

from typing import Any

import numpy as np

from cardzoo.envs.games.crazy_eights.cards import EIGHT, rank_of, suit_of
from cardzoo.envs.kit import MAX_PLAYERS, State, bit, count, inline_kernel, kernel, lowest, without_lowest
from cardzoo.envs.kit.intrinsics.rows import SLOTS, above, count_down, fill

# What a hand can be known to lack: the 13 ranks, then the 4 suits.
TRAITS, SUIT_TRAIT = 17, 13

TRACKED_FIELDS: dict[str, Any] = {
    "drew_on": (np.int8, MAX_PLAYERS),  # The suits on which a seat has drawn since it last played them.
    "exposed": np.int64,  # The seats that have shown what they lack.
    "buried": np.int64,  # Eights that were turned up, went under the stock, and have not been played.
    "reshuffled": np.int64,  # The cards of the latest reshuffle.
    "lacks": (np.int8, (MAX_PLAYERS, SLOTS)),  # How many of a seat's oldest cards cannot have a trait.
    "lots": np.int64,
    "lot": (np.int32, 52),
}


@kernel
def cards_of_lot(s: State, lot: int) -> int:
    cards = 0
    for card in range(52):
        if s.lot[card] == lot:
            cards |= bit(card)
    return cards


@inline_kernel
def note_buried(s: State, card: int) -> None:
    s.buried |= bit(card)
    s.lots += 1
    s.lot[card] = s.lots


@inline_kernel
def note_reshuffled(s: State, cards: int) -> None:
    s.reshuffled = cards
    s.lots += 1
    while cards:
        s.lot[lowest(cards)] = s.lots
        cards = without_lowest(cards)


@inline_kernel
def note_draw(s: State) -> None:
    s.drew_on[s.player] |= bit(s.suit)


@inline_kernel
def note_nothing_playable(s: State) -> None:
    seat = s.player
    s.exposed |= bit(seat)
    fill(s.lacks[seat], bit(EIGHT) | bit(rank_of(s.top)) | bit(SUIT_TRAIT + s.suit), count(s.hands[seat]))


@inline_kernel
def note_played(s: State, seat: int, card: int) -> None:
    """Take the card, still in hand, for the oldest that it could be. That rules out no hand that is still possible."""
    age = max(s.lacks[seat, rank_of(card)], s.lacks[seat, SUIT_TRAIT + suit_of(card)])
    if s.buried & bit(card) | s.reshuffled:  # Otherwise it is of lot 0, and no card is older.
        older, hand = 0, s.hands[seat]
        while hand:
            older += s.lot[lowest(hand)] < s.lot[card]
            hand = without_lowest(hand)
        age = max(age, older)
    count_down(s.lacks[seat], above(s.lacks[seat], age))
    s.buried &= ~bit(card)
    s.drew_on[seat] &= ~bit(suit_of(card))
