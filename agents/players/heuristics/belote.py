"""Belote by rule of thumb: bid on strength, draw trumps, cash masters, and feed points to a partner who is winning.

Each legal card is worth the points that it stakes on the trick, times the odds of winning it, less what the card is
worth in hand. The weights were fitted in simulated play.
"""

from math import comb

import numpy as np

from cardzoo.envs.games.belote.knowledge import may_hold, unseen_by
from cardzoo.envs.games.belote.rules import PASS, TAKE, bidding, legal, opponents_winning
from cardzoo.envs.games.belote.tricks import (
    RANKS,
    SEVENS,
    beaters_of,
    belote_cards,
    cards_of_suit,
    outranked_by,
    points_of,
    seat_on,
    suit_of,
    team_of,
)
from cardzoo.envs.games.bits import only_if
from cardzoo.envs.kit import State, bit, count, has, inline_kernel, kernel, lowest, without_lowest

NINES, JACKS, TENS, ACES = (SEVENS << RANKS.index(rank) for rank in ("9", "J", "10", "A"))

# The strength of a bidder's cards.
ENOUGH_TO_TAKE = 98
PER_TRUMP = 17
TRUMP_JACK = 33
TRUMP_NINE = 12
TRUMP_PAIR = 14
PLAIN_ACE = 12
PER_TURNED_POINT = 0.8
SECOND_ROUND = 6
PER_PASS = 3  # Whoever passed is weak.

# What winning a trick is worth beyond its points so far, and how far a partner is trusted to save it.
TRICK = 36
PER_CARD_TO_COME = 3
LEADER_TRICK = 12
PARTNER_TRUST = 0.7
TAKING_OVER = 19

# What a card is worth in hand.
TRUMP_IN_HAND = 58
SPARE_TRUMP = 37
PER_SECURE_TRUMP_POINT = 2.9
PER_LOOSE_TRUMP_POINT = 0.7
TRUMP_GUARD = 5
MASTER_IN_HAND = 13
PER_PLAIN_POINT = 0.25

# What makes a good lead.
TRUMP_LEAD = -48
DRAWING_AS_TAKERS = 47
DRAWING_WITH_MASTER = 78
DRAWING_PER_TRUMP = 21
DRAWING_PER_PLAIN_MASTER = 20
DRAWING_NOTHING = -33
UNDER_A_MASTER = -28
FROM_A_TEN = -30
PER_OWN_CARD = 8
PER_UNSEEN_CARD = -9

# The chance that a hand of some size, drawn from a pool, misses all of some wanted cards: [pool, size, wanted].
_MISSES = np.array(
    [
        [[comb(max(pool - wanted, 0), size) / max(comb(pool, size), 1) for wanted in range(9)] for size in range(9)]
        for pool in range(25)
    ]
)


@kernel
def heuristic(s: State, noise: int) -> int:
    moves = legal(s)[0]
    if bidding(s):
        return _bid(s, moves)
    return _best_card(s, moves) if without_lowest(moves) else lowest(moves)


@kernel
def _bid(s: State, moves: int) -> int:
    """Take with long or high trumps and side aces, the more readily the more players have passed."""
    best, best_strength = PASS, float(ENOUGH_TO_TAKE - PER_PASS * s.passes)
    # In the first round a pass may hand the turned card to an opponent, as a trump.
    urgency = PER_TURNED_POINT * points_of(s.turned, s.trump) if s.passes < 4 else SECOND_ROUND
    for suit in range(4):
        if has(moves, TAKE + suit):
            strength = _strength(s.hands[s.player] | bit(s.turned), suit) + urgency
            if strength > best_strength:
                best, best_strength = TAKE + suit, strength
    return best


@inline_kernel
def _strength(cards: int, trump: int) -> float:
    trumps = cards & cards_of_suit(trump)
    return (
        PER_TRUMP * count(trumps)
        + TRUMP_JACK * count(trumps & JACKS)
        + TRUMP_NINE * count(trumps & NINES)
        + TRUMP_PAIR * (count(trumps & belote_cards(trump)) == 2)
        + PLAIN_ACE * count(cards & ~trumps & ACES)
    )


@kernel
def _best_card(s: State, moves: int) -> int:
    seat = s.player
    hand, unseen = s.hands[seat], unseen_by(s, seat)
    theirs = may_hold(s, seat_on(seat, 1), unseen) | may_hold(s, seat_on(seat, 3), unseen)
    their_trumps = theirs & cards_of_suit(s.trump)
    masters = hand & ~outranked_by(unseen, s.trump)
    seconds = hand & ~masters & ~outranked_by(unseen & outranked_by(unseen, s.trump), s.trump)
    at_stake = s.trick_points + TRICK + PER_CARD_TO_COME * (3 - s.trick_size) if s.trick else LEADER_TRICK
    best, best_value = 0, -np.inf
    while moves:
        card = lowest(moves)
        value = (2 * _chance_to_win(s, card, unseen) - 1) * (at_stake + points_of(card, s.trump))
        if suit_of(card) == s.trump:
            value -= _trump_in_hand(s, card, masters, seconds, their_trumps)
            if not s.trick:
                value += _trump_lead(s, card, masters) if their_trumps else DRAWING_NOTHING
        else:
            value -= _plain_card_in_hand(s, card, masters, unseen, their_trumps)
            value += TAKING_OVER * has(s.beaters, card) if s.trick else _plain_lead(s, card, masters, unseen)
        if value > best_value:
            best, best_value = card, value
        moves = without_lowest(moves)
    return best


@inline_kernel
def _chance_to_win(s: State, card: int, unseen: int) -> float:
    seat, ahead = s.player, has(s.beaters, card)
    led = s.led if s.trick else cards_of_suit(suit_of(card))
    beaters = beaters_of(card, s.trump) if ahead else s.beaters
    holds = 0.0
    if ahead or not opponents_winning(s, seat):
        holds = 1 - _chance_to_beat(s, 1, unseen, led, beaters)
        holds *= 1 - _chance_to_beat(s, 3, unseen, led, beaters)
    return holds + (1 - holds) * PARTNER_TRUST * _chance_to_beat(s, 2, unseen, led, beaters)


@inline_kernel
def _chance_to_beat(s: State, steps: int, unseen: int, led: int, beaters: int) -> float:
    """The chance that the seat `steps` places on is still to play, and can follow with a beater or ruff with one."""
    if s.trick_size + steps > 3:
        return 0.0
    other = seat_on(s.player, steps)
    pool = may_hold(s, other, unseen)
    known, size = count(pool), count(s.hands[other])
    cannot_top = _MISSES[known, size, count(pool & beaters & led)]
    cannot_ruff = _MISSES[known, size, count(pool & beaters & ~led)]
    return 1 - cannot_top + _MISSES[known, size, count(pool & led)] * (1 - cannot_ruff)


@inline_kernel
def _trump_in_hand(s: State, card: int, masters: int, seconds: int, their_trumps: int) -> float:
    """Hold on to trumps while the opponents have any, and keep a guard for the second best."""
    trumps = s.hands[s.player] & cards_of_suit(s.trump)
    secure = has(masters | only_if(count(trumps) > 1, seconds), card)
    is_last_guard = (count(trumps) == 2) & (trumps & seconds & ~bit(card) != 0)
    return (
        (TRUMP_IN_HAND if their_trumps else SPARE_TRUMP)
        + (PER_SECURE_TRUMP_POINT if secure else PER_LOOSE_TRUMP_POINT) * points_of(card, s.trump)
        + TRUMP_GUARD * is_last_guard
    )


@inline_kernel
def _plain_card_in_hand(s: State, card: int, masters: int, unseen: int, their_trumps: int) -> float:
    """Keep a master that will not be ruffed."""
    suit = cards_of_suit(suit_of(card))
    will_cash = has(masters, card) & ((their_trumps == 0) | (count(unseen & suit) >= 2 * count(masters & suit)))
    return MASTER_IN_HAND * will_cash + PER_PLAIN_POINT * points_of(card, s.trump)


@inline_kernel
def _trump_lead(s: State, card: int, masters: int) -> float:
    """Draw trumps as the takers, with the master, with length, or to protect side masters."""
    trumps = cards_of_suit(s.trump)
    return (
        TRUMP_LEAD
        + DRAWING_AS_TAKERS * (team_of(s.player) == team_of(s.taker))
        + DRAWING_WITH_MASTER * has(masters, card)
        + DRAWING_PER_TRUMP * count(s.hands[s.player] & trumps)
        + DRAWING_PER_PLAIN_MASTER * count(masters & ~trumps)
    )


@inline_kernel
def _plain_lead(s: State, card: int, masters: int, unseen: int) -> float:
    """Lead a long suit, but not from under a master or away from a ten."""
    suit = cards_of_suit(suit_of(card))
    own = s.hands[s.player] & suit
    return (
        UNDER_A_MASTER * ((masters & suit != 0) & (not has(masters, card)))
        + FROM_A_TEN * (own & TENS & ~masters != 0)
        + PER_OWN_CARD * count(own)
        + PER_UNSEEN_CARD * count(unseen & suit)
    )
