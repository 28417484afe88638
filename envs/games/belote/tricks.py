"""Belote's cards, trick play and scoring, as kernels over plain words. They need no state, so a solver can use them.

A suit is one byte of a set of cards, in the order of a plain suit. The order of trumps is looked up.
"""

import numpy as np

from cardzoo.envs.games.bits import either, only_if
from cardzoo.envs.kit import count, inline_kernel, kernel

SUITS = ("C", "D", "H", "S")
RANKS = ("7", "8", "9", "J", "Q", "K", "10", "A")
TRUMP_RANKS = ("7", "8", "Q", "K", "10", "A", "9", "J")
CARDS = tuple(rank + suit for suit in SUITS for rank in RANKS)

DECK = (1 << 32) - 1
CLUBS = (1 << 8) - 1
SEVENS = 0x01010101
KING_AND_QUEEN = 1 << RANKS.index("K") | 1 << RANKS.index("Q")

NOBODY = -1
TEAM_0, TEAM_1 = 0b0101, 0b1010  # As sets of seats.
HAND_POINTS, LAST_TRICK, BELOTE = 162, 10, 20
SWEEP, LONE_SWEEP = 252, 350

_PLAIN_POINTS = {"A": 11, "10": 10, "K": 4, "Q": 3, "J": 2}
_TRUMP_POINTS = {**_PLAIN_POINTS, "J": 20, "9": 14}


def _points(trump: int, card: int) -> int:
    return (_TRUMP_POINTS if card // 8 == trump else _PLAIN_POINTS).get(RANKS[card % 8], 0)


def _beats(trump: int, card: int, best: int) -> bool:
    if card // 8 != best // 8:
        return card // 8 == trump
    order = TRUMP_RANKS if card // 8 == trump else RANKS
    return order.index(RANKS[card % 8]) > order.index(RANKS[best % 8])


def _tabulate_outranked_trumps() -> list[int]:
    outranked = [0]
    for rank in range(8):
        below = sum(1 << lower for lower in range(8) if _beats(0, rank, lower))
        outranked += [ranks | below for ranks in outranked]
    return outranked


# Both by trump suit, then by card.
POINTS = np.array([[_points(trump, card) for card in range(32)] for trump in range(4)])
BEATERS = np.array(
    [[sum(_beats(trump, card, best) << card for card in range(32)) for best in range(32)] for trump in range(4)]
)
_OUTRANKED_TRUMPS = np.array(_tabulate_outranked_trumps())


@inline_kernel
def suit_of(card: int) -> int:
    return card >> 3


@inline_kernel
def rank_of(card: int) -> int:
    return card & 7


@inline_kernel
def team_of(seat: int) -> int:
    return seat & 1


@inline_kernel
def seat_on(seat: int, steps: int) -> int:
    """The seat that sits `steps` places on; back, if `steps` is negative."""
    return seat + steps & 3


@inline_kernel
def cards_of_suit(suit: int) -> int:
    return CLUBS << 8 * suit


@inline_kernel
def ranks_in(cards: int, suit: int) -> int:
    return cards >> 8 * suit & CLUBS


@inline_kernel
def belote_cards(trump: int) -> int:
    return KING_AND_QUEEN << 8 * trump


@inline_kernel
def points_of(card: int, trump: int) -> int:
    return POINTS[trump, card]


@inline_kernel
def beaters_of(card: int, trump: int) -> int:
    """The cards that take a trick from this one: the higher ones of its suit, and any trump if it is plain."""
    return BEATERS[trump, card]


@inline_kernel
def _with_lower_plain_ranks(cards: int) -> int:
    cards |= cards >> 1 & 0x7F7F7F7F
    cards |= cards >> 2 & 0x3F3F3F3F
    return cards | cards >> 4 & 0x0F0F0F0F


@inline_kernel
def whole_suits(cards: int) -> int:
    """All the cards of every suit that occurs among these."""
    return (_with_lower_plain_ranks(cards) & SEVENS) * CLUBS


@inline_kernel
def outranked_by(cards: int, trump: int) -> int:
    """The cards that are lower than one of these in their own suit."""
    plain = _with_lower_plain_ranks(cards & ~cards_of_suit(trump)) >> 1 & 0x7F7F7F7F
    return plain | _OUTRANKED_TRUMPS[ranks_in(cards, trump)] << 8 * trump


@inline_kernel
def duties(trump: int, led: int, beaters: int, opponents_winning: bool, french: bool) -> tuple[int, int]:
    """The cards with which a player must ruff if unable to follow, and those with which to overtrump if able.

    `led` is all the cards of the suit led, and `beaters` those that beat the trick's best card. For the leader, `led`
    is empty and the opponents are not winning.
    """
    trumps = cards_of_suit(trump)
    must_overtrump = opponents_winning | (french & (led == trumps))
    return only_if(opponents_winning, trumps), only_if(must_overtrump, trumps & beaters)


@inline_kernel
def if_able(cards: int, wanted: int) -> int:
    """The wanted ones among the cards or, if there are none, all of them."""
    return either(cards & wanted != 0, cards & wanted, cards)


@inline_kernel
def playable(hand: int, led: int, ruffs: int, overtrumps: int) -> int:
    """The legal cards, given the `duties`. Each duty narrows the choice only if the hand can still meet it."""
    return if_able(if_able(if_able(hand, led), ruffs), overtrumps)


@kernel
def score_hand(
    takers_points: int, trick_winners: int, taker: int, belote: int, french: bool, held: int
) -> tuple[int, int, int]:
    """What the takers and the defenders score for a played hand, and the points held over after it.

    `takers_points` is their part of the 162, `trick_winners` the set of seats that won a trick, and `belote` the seat
    that called it or NOBODY.
    """
    takers, defenders = with_sweep(takers_points, trick_winners, taker, french)
    return settle_contract(takers, defenders, taker, belote, french, held)


@inline_kernel
def with_sweep(takers_points: int, trick_winners: int, taker: int, french: bool) -> tuple[int, int]:
    """The takers' and the defenders' points, with any bonus for winning every trick."""
    takers, defenders = takers_points, HAND_POINTS - takers_points
    taking_seats = TEAM_0 << team_of(taker)
    sweep = SWEEP if french else HAND_POINTS + (LONE_SWEEP if count(trick_winners) == 1 else SWEEP)
    if not trick_winners & ~taking_seats:
        takers = sweep
    elif not trick_winners & taking_seats:
        defenders = sweep
    return takers, defenders


@inline_kernel
def settle_contract(
    takers: int, defenders: int, taker: int, belote: int, french: bool, held: int
) -> tuple[int, int, int]:
    """The result of `score_hand`, from each team's points without its Belote."""
    takers_belote = BELOTE if belote != NOBODY and team_of(belote) == team_of(taker) else 0
    defenders += BELOTE if belote != NOBODY and team_of(belote) != team_of(taker) else 0
    if takers + takers_belote > defenders:
        return takers + takers_belote + held, defenders, 0
    if takers + takers_belote < defenders:
        return takers_belote, defenders + takers + held, 0
    if french:
        return takers_belote, defenders, held + takers
    return takers + takers_belote, defenders, 0
