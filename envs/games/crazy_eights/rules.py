"""The rules of Crazy Eights.

Everybody gets a few cards, and tries to be the first to get rid of them. The other cards lie face down as the stock,
and one is turned up to begin the pile.

On your turn, play one card onto the pile. It must have the current suit, or the same rank as the top card: on the 5 of
hearts you may play any heart or any 5. An eight may always be played, and you then name the suit that the next player
needs. You may also draw one card from the stock, after which it is still your turn. You pass only when you can neither
play nor draw.

The first player with no cards left wins. Everybody else loses a penalty for each card that is still in their hand. If
all players pass in a row, the game ends, and the lowest penalty wins.

    Card                   Penalty
    eight                  50
    king, queen or jack    10
    ace                    1
    any other              its number
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from cardzoo.envs.games.bits import append_cards, only_if, set_of
from cardzoo.envs.games.crazy_eights.cards import (
    CARDS,
    EIGHT,
    EIGHTS,
    SUITS,
    cards_of_rank,
    cards_of_suit,
    penalty,
    rank_of,
    suit_of,
)
from cardzoo.envs.games.crazy_eights.tracking import (
    TRACKED_FIELDS,
    note_buried,
    note_draw,
    note_nothing_playable,
    note_played,
    note_reshuffled,
)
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
    seat_after,
    shuffle_deck,
    state_record,
)

ACTIONS = (*CARDS, "draw", "pass", *(f"suit {suit}" for suit in SUITS))
DRAW, PASS, NAME_SUIT = 52, 53, 54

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
    suits=np.int8,  # Those of the deck, as a set.
    **TRACKED_FIELDS,
    cards=np.int64,  # Those of the deck, as a set.
)


def setup(options: dict[str, Any], deck: Sequence[int] = range(52)) -> Setup:
    fields = {option.name: options[option.name] for option in OPTIONS}
    fields |= {"cards": sum(map(bit, deck)), "suits": sum({bit(suit_of(card)) for card in deck})}
    return Setup(deck=deck, piles={"hands": options["hand_size"]}, fields=fields)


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
def reset(s: State) -> None:
    for seat in range(s.players):
        s.hands[seat] = set_of(s.deck, s.drawn, s.hand_size)
        s.drawn += s.hand_size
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
    for place in range(s.drawn, s.deck_size - 1):
        s.deck[place] = s.deck[place + 1]
    s.deck[s.deck_size - 1] = card
    note_buried(s, card)


@inline_kernel
def legal(s: State) -> tuple[int]:
    moves = playable(s, s.hands[s.player])
    moves |= only_if(can_draw(s) & ((s.voluntary_draw != 0) | (moves == 0)), bit(DRAW))
    moves |= only_if(moves == 0, bit(PASS))
    return (s.suits << NAME_SUIT if s.naming else moves,)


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
    note_played(s, seat, card)
    s.hands[seat] &= ~bit(card)
    s.pile |= bit(card)
    s.top, s.suit, s.passes = card, suit_of(card), 0
    if s.hands[seat]:
        s.naming = rank_of(card) == EIGHT
        s.player = seat_after(s, seat, 1 - s.naming)
    else:
        _end(s)


@inline_kernel
def _draw(s: State) -> None:
    if not s.voluntary_draw:
        note_nothing_playable(s)
    note_draw(s)
    take_from_stock(s)


@inline_kernel
def take_from_stock(s: State) -> None:
    if not stock_size(s):
        _reshuffle(s)
    s.hands[s.player] |= bit(s.deck[s.drawn])
    s.drawn += 1


@inline_kernel
def _pass(s: State) -> None:
    note_nothing_playable(s)
    s.passes += 1
    if s.passes == s.players:
        _end(s)
    else:
        s.player = seat_after(s, s.player, 1)


@kernel
def _reshuffle(s: State) -> None:
    cards = s.pile & ~bit(s.top)
    note_reshuffled(s, cards)
    s.pile, s.drawn, s.deck_size = bit(s.top), 0, append_cards(s.deck, 0, cards)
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
