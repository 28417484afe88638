"""The rules of Crazy Eights.

Play a card of the current suit or of the top card's rank, or any eight, after which you name the suit. A draw takes
one card and keeps the turn. Pass only when you can neither play nor draw. The first empty hand wins; once everybody
has passed in a row, the lowest penalty does. Each player scores minus the penalty left in hand.
"""

from typing import Any

import numpy as np

from cardzoo.envs.kit import (
    MAX_PLAYERS,
    Flag,
    Integer,
    Setup,
    State,
    bit,
    count,
    finish,
    inline_kernel,
    kernel,
    lowest,
    seat_after,
    shuffle_deck,
    state_record,
    without_lowest,
)
from cardzoo.envs.kit.intrinsics.rows import SLOTS, above, count_down, fill

SUITS = ("C", "D", "H", "S")
RANKS = ("A", "2", "3", "4", "5", "6", "7", "8", "9", "10", "J", "Q", "K")
CARDS = tuple(rank + suit for suit in SUITS for rank in RANKS)
ACTIONS = (*CARDS, "draw", "pass", *(f"suit {suit}" for suit in SUITS))
DRAW, PASS, NAME_SUIT = 52, 53, 54

EIGHT = RANKS.index("8")
DECK = (1 << 52) - 1
CLUBS = (1 << 13) - 1
ACES = sum(1 << 13 * suit for suit in range(4))
EIGHTS = ACES << EIGHT
PENALTIES = np.array([1, 2, 3, 4, 5, 6, 7, 50, 9, 10, 10, 10, 10] * 4)

# What a hand can be known to lack: the 13 ranks, then the 4 suits.
TRAITS, SUIT_TRAIT = 17, 13

OPTIONS = (
    Integer("hand_size", 5, "Cards dealt to each player.", 1, 7),
    Flag("voluntary_draw", True, "Whether a player who could play may draw."),
    Flag("reshuffle", False, "Whether the cards under the top one become a new stock when it runs out."),
)

STATE = state_record(
    deck=52,
    hands=(np.int64, MAX_PLAYERS),
    pile=np.int64,  # With its top card.
    top=np.int64,
    suit=np.int64,
    naming=np.int64,  # An eight is down, and its player has yet to name a suit.
    passes=np.int64,
    drawn=np.int64,  # The stock is deck[drawn:deck_size].
    hand_size=np.int8,
    voluntary_draw=np.int8,
    reshuffle=np.int8,
    # All that follows is public.
    drew_on=(np.int8, MAX_PLAYERS),  # The suits on which a seat has drawn since it last played them.
    exposed=np.int64,  # The seats that have shown what they lack.
    buried=np.int64,  # Eights that were turned up, went under the stock, and have not been played.
    reshuffled=np.int64,  # The cards of the latest reshuffle.
    lacks=(np.int8, (MAX_PLAYERS, SLOTS)),  # How many of a seat's oldest cards cannot have a trait.
    # Cards that entered the stock together form a lot, and lots leave it in order. Everybody can count how many cards
    # of each lot a hand holds. The deal is lot 0; a buried eight or a reshuffle adds one.
    lots=np.int64,
    lot=(np.int32, 52),
)


def setup(options: dict[str, Any]) -> Setup:
    fields = {option.name: options[option.name] for option in OPTIONS}
    return Setup(deck=range(52), piles={"hands": options["hand_size"]}, fields=fields)


@inline_kernel
def suit_of(card: int) -> int:
    return card * 79 >> 10  # card // 13, without the correction for a negative card.


@inline_kernel
def rank_of(card: int) -> int:
    return card - 13 * suit_of(card)


@inline_kernel
def cards_of_suit(suit: int) -> int:
    return CLUBS << 13 * suit


@inline_kernel
def cards_of_rank(rank: int) -> int:
    return ACES << rank


@inline_kernel
def playable(s: State, hand: int) -> int:
    return hand & (cards_of_suit(s.suit) | cards_of_rank(rank_of(s.top)) | EIGHTS)


@inline_kernel
def stock_size(s: State) -> int:
    return s.deck_size - s.drawn


@inline_kernel
def can_draw(s: State) -> bool:
    return (stock_size(s) > 0) | ((s.reshuffle != 0) & (count(s.pile) > 1))


@kernel
def penalty(hand: int) -> int:
    total = 0
    for rank in range(13):
        total += PENALTIES[rank] * count(hand & cards_of_rank(rank))
    return total


@kernel
def reset(s: State) -> None:
    for seat in range(s.players):
        for _ in range(s.hand_size):
            s.hands[seat] |= bit(s.deck[s.drawn])
            s.drawn += 1
    while rank_of(s.deck[s.drawn]) == EIGHT:
        _bury_top_of_stock(s)
    s.top = s.deck[s.drawn]
    s.drawn += 1
    s.suit = suit_of(s.top)
    s.pile = bit(s.top)
    s.player = seat_after(s, s.dealer, 1)


@kernel
def _bury_top_of_stock(s: State) -> None:
    card = s.deck[s.drawn]
    for place in range(s.drawn, 51):
        s.deck[place] = s.deck[place + 1]
    s.deck[51] = card
    s.buried |= bit(card)
    s.lots += 1
    s.lot[card] = s.lots


@inline_kernel
def legal(s: State) -> tuple[int]:
    moves = playable(s, s.hands[s.player])
    moves |= bit(DRAW) * (can_draw(s) & ((s.voluntary_draw != 0) | (moves == 0)))
    moves |= bit(PASS) * (moves == 0)
    return (0b1111 << NAME_SUIT if s.naming else moves,)


@inline_kernel
def apply(s: State, action: int) -> None:
    if action < DRAW:
        _play(s, action)
    elif action == DRAW:
        _draw(s)
    elif action == PASS:
        _pass(s)
    else:
        s.suit = action - NAME_SUIT
        s.naming = False
        s.player = seat_after(s, s.player, 1)


@inline_kernel
def _play(s: State, card: int) -> None:
    seat = s.player
    _forget_place_of(s, seat, card)
    s.hands[seat] &= ~bit(card)
    s.pile |= bit(card)
    s.buried &= ~bit(card)
    s.top, s.suit, s.passes = card, suit_of(card), 0
    s.drew_on[seat] &= ~bit(s.suit)
    if s.hands[seat]:
        s.naming = rank_of(card) == EIGHT
        s.player = seat_after(s, seat, 1 - s.naming)
    else:
        _end(s)


@inline_kernel
def _draw(s: State) -> None:
    if not s.voluntary_draw:
        _note_nothing_playable(s)
    if not stock_size(s):
        _reshuffle(s)
    s.drew_on[s.player] |= bit(s.suit)
    s.hands[s.player] |= bit(s.deck[s.drawn])
    s.drawn += 1


@inline_kernel
def _pass(s: State) -> None:
    _note_nothing_playable(s)
    s.passes += 1
    if s.passes == s.players:
        _end(s)
    else:
        s.player = seat_after(s, s.player, 1)


@kernel
def _reshuffle(s: State) -> None:
    cards = s.reshuffled = s.pile & ~bit(s.top)
    s.pile, s.drawn, s.deck_size = bit(s.top), 0, count(cards)
    s.lots += 1
    for place in range(s.deck_size):
        s.deck[place] = lowest(cards)
        s.lot[lowest(cards)] = s.lots
        cards = without_lowest(cards)
    shuffle_deck(s)


@kernel
def _end(s: State) -> None:
    """The lowest penalty wins. An empty hand is the only one with none."""
    best, winners = -1000, 0
    for seat in range(s.players):
        score = s.scores[seat] = -penalty(s.hands[seat])
        if score > best:
            best, winners = score, 0
        if score == best:
            winners |= bit(seat)
    finish(s, winners)


@inline_kernel
def _note_nothing_playable(s: State) -> None:
    seat = s.player
    s.exposed |= bit(seat)
    fill(s.lacks[seat], bit(EIGHT) | bit(rank_of(s.top)) | bit(SUIT_TRAIT + s.suit), count(s.hands[seat]))


@inline_kernel
def _forget_place_of(s: State, seat: int, card: int) -> None:
    """Take the played card for the oldest one that it could be. That rules out no hand that is still possible."""
    place = max(s.lacks[seat, rank_of(card)], s.lacks[seat, SUIT_TRAIT + suit_of(card)])
    if s.buried & bit(card) | s.reshuffled:  # Otherwise it is of lot 0, and no card is older.
        older, hand = 0, s.hands[seat]
        while hand:
            older += s.lot[lowest(hand)] < s.lot[card]
            hand = without_lowest(hand)
        place = max(place, older)
    count_down(s.lacks[seat], above(s.lacks[seat], place))
