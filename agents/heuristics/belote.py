"""Belote by rule of thumb: bid on strength, draw trumps, cash masters, and feed points to a partner who is winning."""

import numpy as np

from cardzoo.envs.games.belote.knowledge import best_card, may_hold, threatened, unseen_by
from cardzoo.envs.games.belote.rules import PASS, TAKE, bidding, legal, opponents_winning
from cardzoo.envs.games.belote.tricks import (
    RANKS,
    SEVENS,
    belote_cards,
    cards_of_suit,
    outranked_by,
    points_of,
    rank_of,
    seat_on,
    suit_of,
    team_of,
    whole_suits,
)
from cardzoo.envs.kit import State, bit, count, has, kernel, lowest, without_lowest

ACES, TENS = SEVENS << RANKS.index("A"), SEVENS << RANKS.index("10")

TRUMP_STRENGTH = np.array([{"J": 22, "9": 14, "A": 10, "10": 9}.get(rank, 7) for rank in RANKS])
ENOUGH_TO_TAKE = 42


@kernel
def heuristic(s: State, noise: int) -> int:
    moves = legal(s)[0]
    if bidding(s):
        return _bid(s, moves)
    if not without_lowest(moves):
        return lowest(moves)
    return _follow(s, moves) if s.trick else _lead(s)


@kernel
def _bid(s: State, moves: int) -> int:
    best, best_strength = PASS, ENOUGH_TO_TAKE - 1
    for suit in range(4):
        if has(moves, TAKE + suit):
            strength = _strength(s.hands[s.player] | bit(s.turned), suit)
            if strength > best_strength:
                best, best_strength = TAKE + suit, strength
    return best


@kernel
def _strength(cards: int, trump: int) -> int:
    trumps, plain = cards & cards_of_suit(trump), cards & ~cards_of_suit(trump)
    strength = 8 * count(plain & ACES) + 2 * count(plain & TENS) + 3 * count(plain & TENS & whole_suits(plain & ACES))
    if trumps & belote_cards(trump) == belote_cards(trump):
        strength += 8
    while trumps:
        strength += TRUMP_STRENGTH[rank_of(lowest(trumps))]
        trumps = without_lowest(trumps)
    return strength


@kernel
def _lead(s: State) -> int:
    seat = s.player
    hand, unseen, trumps = s.hands[seat], unseen_by(s, seat), cards_of_suit(s.trump)
    safe = hand & ~threatened(s, seat, unseen)
    their_trumps = (may_hold(s, seat_on(seat, 1), unseen) | may_hold(s, seat_on(seat, 3), unseen)) & trumps
    if their_trumps and team_of(seat) == team_of(s.taker) and hand & trumps:
        if safe & trumps:
            return _pick(s, safe & trumps, 10, 0, 0)
        if seat != s.taker or count(hand & trumps) >= 3:
            return _pick(s, hand & trumps, 0, 0, 0)
    if safe & ~trumps:
        return _pick(s, safe & ~trumps, 10, 0, 0)
    if hand & ~trumps:
        return _pick(s, hand & ~trumps, 2, 0, 0)
    return _pick(s, hand, 0, safe, 0)


@kernel
def _follow(s: State, moves: int) -> int:
    seat = s.player
    unseen = unseen_by(s, seat)
    safe = ~threatened(s, seat, unseen)
    if not opponents_winning(s, seat):
        chance = 9 if best_card(s) & safe else 3
    elif s.trick_size == 1 and may_hold(s, seat_on(seat, 2), unseen) & s.beaters & s.led:
        chance = 4
    else:
        chance = 0
    return _pick(s, moves, chance, s.beaters & safe, s.beaters)


@kernel
def _pick(s: State, cards: int, chance: int, winners: int, beaters: int) -> int:
    """The card that gains the most now, less what it would be worth later.

    `chance` is in tenths: that our side takes the trick without this card's help. `winners` should take it outright,
    and `beaters` are at least ahead for now.
    """
    hand = s.hands[s.player]
    masters = hand & ~outranked_by(unseen_by(s, s.player), s.trump)
    best, best_worth = 0, -10_000
    while cards:
        card = lowest(cards)
        points = points_of(card, s.trump)
        odds = 10 if has(winners, card) else max(chance, 3) if has(beaters, card) else chance
        worth = (2 * odds - 10) * (points + s.trick_points + 4)
        if suit_of(card) == s.trump:
            worth -= 10 * points + 200 if has(masters, card) else 3 * points + 100
        elif has(masters, card):
            worth -= 5 * points + 40
        else:
            suit = hand & cards_of_suit(suit_of(card))
            bares_a_ten = suit & ~bit(card) & ~masters & TENS and count(suit) == 2
            worth -= 3 * count(suit) + rank_of(card) + (40 if bares_a_ten else 0)
        if worth > best_worth:
            best, best_worth = card, worth
        cards = without_lowest(cards)
    return best
