"""The rules of PEC!

PEC! is a game of attention. The cards show 1 to 6, and card n has the first n parts of a face. They are shared out into
one face-down stock for each player, which nobody may look at. Beside your stock lies your face-up pile, which is empty
at first. The first player with no cards left wins the hand.

On your turn you flip the top card of your stock, and look for a place for it. The centre pile is built 1, 2, 3, 4, 5, 6
and then from 1 again. Once it has begun, a card that the centre does not take can be given to an opponent whose pile
shows the number just under it. A 1 goes on a 6. After you have placed a card it is still your turn. If the flipped card
fits nowhere, you keep it: it goes on your own pile, and your turn ends.

While you have no flipped card, the top card of your own pile is in play. So look at it before you flip, since it may
fit by now. When your stock is empty, your pile is turned over to become the new stock.

A card that fits must be placed. If you keep it, or flip while the top of your pile fits, the others call PEC! and your
turn is over. A kept card stays kept, but no card is flipped. Each opponent puts a card under your stock: the top of
their own stock or, if they have none, the bottom of their pile. If several give their last card in this way, the first
of them after you wins.

The winner scores a face for every full run of 1 to 6 in the centre. With a target, the deal moves on one seat, and
hands are played until somebody has that many faces.
"""

from typing import Any

import numpy as np

from cardzoo.envs.games.bits import only_if
from cardzoo.envs.games.pec.cards import LINKS, MOST_CARDS, MOST_DECKS, ONE_DECK, RUN, append, unlink
from cardzoo.envs.games.pec.tracking import note_face_up, note_new_deal
from cardzoo.envs.kit import (
    MAX_PLAYERS,
    Flag,
    Integer,
    Setup,
    State,
    bit,
    finish,
    inline_kernel,
    kernel,
    seat_after,
    shuffle_deck,
    state_record,
)

ACTIONS = ("flip", "centre", *(f"give {steps}" for steps in range(1, MAX_PLAYERS)), "keep")
FLIP, CENTRE, KEEP = 0, 1, 7  # `give n` is CENTRE + n.

MOST_FOR_ONE_DECK = 3

OPTIONS = (
    Integer("decks", None, "Decks of 36 cards. If left empty: one for up to three players, else two.", 1, 4),
    Flag("mistakes", True, "Whether a player can miss a place for a card, and pay the penalty."),
    Integer("target", 0, "The faces that win the match; 0 plays one hand.", 0, 10_000),
)

# All but the deck is public.
STATE = state_record(
    deck=MOST_CARDS,
    centre=np.int64,  # How many cards it has.
    fits=np.int64,  # The `centre` and `give` moves that the card in play allows.
    flipped=np.int16,  # The flipped card, or -1.
    mistakes=np.int8,
    unseen=(np.int8, RUN),  # See `tracking`, for `number` too.
    stock=(np.uint8, MAX_PLAYERS),  # The heads of the linked lists.
    pile=(np.uint8, MAX_PLAYERS),
    stock_size=(np.int16, MAX_PLAYERS),
    pile_size=(np.int16, MAX_PLAYERS),
    after=(np.uint8, LINKS),
    before=(np.uint8, LINKS),
    number=(np.int8, LINKS),
)


def setup(options: dict[str, Any]) -> Setup:
    players = options["players"]
    least = 1 if players <= MOST_FOR_ONE_DECK else 2
    decks = options["decks"] or least
    if decks < least:
        raise ValueError(f"decks must be from {least} to {MOST_DECKS} for {players} players, not {decks}.")
    return Setup(
        deck=[place % RUN for place in range(ONE_DECK * decks)],
        piles={"hands": ONE_DECK * decks // players},
        stock=False,
        fields={"mistakes": options["mistakes"], "target": options["target"]},
    )


@inline_kernel
def top_discard(s: State, seat: int) -> int:
    """The number that a seat's pile shows."""
    return s.number[s.before[s.pile[seat]]]


@inline_kernel
def in_play(s: State) -> int:
    """The number of the card in play."""
    return s.number[s.flipped if s.flipped >= 0 else s.before[s.pile[s.player]]]


@inline_kernel
def centre_needs(s: State) -> int:
    return s.centre % RUN + 1


@inline_kernel
def cards_left(s: State, seat: int) -> int:
    """Without a flipped card."""
    return s.stock_size[seat] + s.pile_size[seat]


@kernel
def reset(s: State) -> None:
    s.centre, s.fits, s.flipped = 0, 0, -1
    note_new_deal(s)
    share = s.deck_size // s.players
    for seat in range(s.players):
        stock, pile = MOST_CARDS + 2 * seat, MOST_CARDS + 2 * seat + 1
        s.stock[seat] = s.after[stock] = s.before[stock] = stock
        s.pile[seat] = s.after[pile] = s.before[pile] = pile
        s.stock_size[seat], s.pile_size[seat] = share, 0
        for card in range(share * seat, share * (seat + 1)):
            append(s, stock, card)
    s.player = seat_after(s, s.dealer, 1)


@inline_kernel
def legal(s: State) -> tuple[int]:
    other = bit(KEEP if s.flipped >= 0 else FLIP)
    return (s.fits | only_if((s.mistakes != 0) | (s.fits == 0), other),)


@inline_kernel
def apply(s: State, action: int) -> None:
    if FLIP < action < KEEP:
        _place(s, action - CENTRE)
    elif action == KEEP:
        _discard(s, s.player, s.flipped)
        s.flipped = -1
        _end_turn(s)
    elif s.fits:
        _end_turn(s)
    else:
        _flip(s)
    s.fits = 0 if s.winners else _places_that_fit(s)


@inline_kernel
def _places_that_fit(s: State) -> int:
    number = in_play(s)
    under = RUN if number == 1 else number - 1  # No pile shows what is under NO_NUMBER.
    gives = 0
    for steps in range(1, s.players):
        gives |= (top_discard(s, seat_after(s, s.player, steps)) == under) << CENTRE + steps
    return bit(CENTRE) if number == centre_needs(s) else only_if(s.centre > 0, gives)


@inline_kernel
def _flip(s: State) -> None:
    seat = s.player
    if not s.stock_size[seat]:
        _turn_pile_over(s, seat)
    card = s.flipped = unlink(s, s.after[s.stock[seat]])
    s.stock_size[seat] -= 1
    note_face_up(s, card)


@inline_kernel
def _turn_pile_over(s: State, seat: int) -> None:
    s.stock[seat], s.pile[seat] = s.pile[seat], s.stock[seat]
    s.stock_size[seat], s.pile_size[seat] = s.pile_size[seat], 0


@inline_kernel
def _place(s: State, steps: int) -> None:
    """Put the card in play on the pile that many seats on or, for 0, in the centre."""
    seat, card = s.player, s.flipped
    s.flipped = -1
    if card < 0:
        card = unlink(s, s.before[s.pile[seat]])
        s.pile_size[seat] -= 1
    if steps:
        _discard(s, seat_after(s, seat, steps), card)
    else:
        s.centre += 1
    if not cards_left(s, seat):
        _end_hand(s, seat)


@inline_kernel
def _discard(s: State, seat: int, card: int) -> None:
    append(s, s.pile[seat], card)
    s.pile_size[seat] += 1


@inline_kernel
def _end_turn(s: State) -> None:
    """To end a turn while the card in play fits is a miss."""
    winner = _pay_penalty(s) if s.fits else -1
    if winner >= 0:
        _end_hand(s, winner)
    else:
        s.player = seat_after(s, s.player, 1)


@kernel
def _pay_penalty(s: State) -> int:
    """Each opponent hands the player a card. Returns the first who is left with none, or -1."""
    winner = -1
    for steps in range(1, s.players):
        giver = seat_after(s, s.player, steps)
        if s.stock_size[giver]:
            card = s.after[s.stock[giver]]
            s.stock_size[giver] -= 1
        else:
            card = s.after[s.pile[giver]]
            s.pile_size[giver] -= 1
        append(s, s.stock[s.player], unlink(s, card))
        s.stock_size[s.player] += 1
        if winner < 0 and not cards_left(s, giver):
            winner = giver
    return winner


@kernel
def _end_hand(s: State, winner: int) -> None:
    s.scores[winner] += s.centre // RUN
    if s.scores[winner] >= s.target:  # One seat scores in a hand, so the first at the target leads alone.
        finish(s, bit(winner))
        return
    for place in range(s.deck_size):
        s.deck[place] = place % RUN
    shuffle_deck(s)
    s.dealer = seat_after(s, s.dealer, 1)
    reset(s)
