"""Belote with all hands face up, solved exactly.

The *result* of a hand is the takers' part of the 162 points, one more if they sweep and two more if one of them does
it alone, and as much less for the defenders' sweeps. A higher result never scores the takers less, so one search serves
every match score and reward. It is found by alpha-beta searches with a null window, which close in on it.
"""

import numpy as np

from cardzoo.envs.games.belote.tricks import (
    DECK,
    HAND_POINTS,
    LAST_TRICK,
    SEVENS,
    TEAM_0,
    beaters_of,
    cards_of_suit,
    duties,
    outranked_by,
    playable,
    points_of,
    seat_on,
    suit_of,
    team_of,
)
from cardzoo.envs.games.bits import either, only_if
from cardzoo.envs.kit import State, Words, bit, count, has, inline_kernel, kernel, lowest, scratch, without_lowest

WORST, BEST = -2, HAND_POINTS + 2
EVERYBODY = 0b1111
_EIGHTS, _NINES = SEVENS << 1, SEVENS << 2

# A line of play is a stack of frames, because Numba cannot cache a function that calls itself. A frame holds a position
# (POINTS are the takers', AT_STAKE those not yet in a finished trick), and how far its search has come.
LIVE, SEAT, WINNER, LED, BEATERS, TRICK_POINTS, POINTS, AT_STAKE, TRICK_WINNERS, UNTRIED, CARD, BOUND = range(12)
FRAME = 12
_LINE = 33 * FRAME

# The table holds positions between tricks: a key, bounds on what the takers have yet to gain, and the best lead. Behind
# them are the latest result, as a guess at the next, and a count of the deals. That is part of each key, so that one
# deal's entries mean nothing to the next.
KEY, LOW, HIGH, LEAD = range(4)
_ENTRY, _SLOT_BITS = 4, 14
TABLE_WORDS = (_ENTRY << _SLOT_BITS) + 2
DEAL, GUESS = -1, -2
_DEALS = 1 << 24
_OPEN = BEST + 1  # Stands for a position that needs searching.


def new_table() -> Words:
    return np.zeros(TABLE_WORDS, np.int64)


@kernel
def begin_world(table: Words) -> None:
    """Call this before solving positions that do not come from the same four hands as the last."""
    table[DEAL] += 1
    if table[DEAL] == _DEALS:
        for word in range(len(table)):
            table[word] = 0


@kernel
def solve(s: State, table: Words) -> int:
    """The result with best play by all, from any point of the card play. The table saves time and changes nothing."""
    line = scratch(_LINE)
    line[LIVE] = s.hands[0] | s.hands[1] | s.hands[2] | s.hands[3]
    line[SEAT], line[WINNER], line[LED], line[BEATERS] = s.player, s.winner, s.led, s.beaters
    line[TRICK_POINTS], line[POINTS] = s.trick_points, s.points[team_of(s.taker)]
    line[AT_STAKE], line[TRICK_WINNERS] = HAND_POINTS - s.points[0] - s.points[1], s.trick_winners
    low, high, goal, stride = WORST, BEST, table[GUESS], 0
    while low < high:  # Stride away from the guess until the result is fenced in, and then bisect.
        goal = min(max(goal, low + 1), high)
        bound = _test(s, line, goal, table)
        if bound >= goal:
            low, goal = bound, min(bound + 1 + stride, (bound + high + 1) >> 1)
        else:
            high, goal = bound, max(bound - stride, (low + bound + 1) >> 1)
        stride = 2 * stride + 8
    table[GUESS] = low
    return low


@inline_kernel
def _test(s: State, line: Words, goal: int, table: Words) -> int:
    """A lower bound on the result if the takers can reach the goal, and else an upper bound."""
    at = 0
    while True:
        bound = _open(s, line, at, goal, table)
        while bound != _OPEN:  # Hand the bound back, for as long as that settles a position.
            if not at:
                return bound
            at -= FRAME
            bound = _note(s, line, at, goal, bound, table)
        _play(s, line, at)
        at += FRAME


@inline_kernel
def _is_taking(s: State, seat: int) -> bool:
    return team_of(seat) == team_of(s.taker)


@inline_kernel
def _sweep_bonus(s: State, trick_winners: int, team: int) -> int:
    """What the team adds to its side of the result, at most, by winning all the tricks that are left."""
    return only_if(trick_winners & ~(TEAM_0 << team) == 0, 1 + ((count(trick_winners) < 2) & (not s.french)))


@inline_kernel
def _key(line: Words, at: int, table: Words) -> int:
    winners = line[at + TRICK_WINNERS]
    winners = either((winners & TEAM_0 != 0) & (winners & ~TEAM_0 != 0), EVERYBODY, winners)  # No sweep is left.
    return line[at + LIVE] | line[at + SEAT] << 32 | winners << 34 | table[DEAL] << 38


@inline_kernel
def _entry(key: int) -> int:
    folded = (key ^ key >> 19) & 0x7FFFFFFF
    return _ENTRY * (folded * 0x9E3779B1 >> 32 - _SLOT_BITS & bit(_SLOT_BITS) - 1)


@inline_kernel
def _open(s: State, line: Words, at: int, goal: int, table: Words) -> int:
    """Return a bound that settles the position at once, or get ready to search it and return _OPEN."""
    seat, live, led, points = line[at + SEAT], line[at + LIVE], line[at + LED], line[at + POINTS]
    first = -1
    if not led:
        takers = team_of(s.taker)
        low = points - _sweep_bonus(s, line[at + TRICK_WINNERS], 1 - takers)
        high = points + line[at + AT_STAKE] + _sweep_bonus(s, line[at + TRICK_WINNERS], takers)
        if not live:
            return low + high - points
        key = _key(line, at, table)
        entry = _entry(key)
        if table[entry + KEY] == key:
            low, high = max(low, points + table[entry + LOW]), min(high, points + table[entry + HIGH])
            first = table[entry + LEAD]
        if low >= goal:
            return low
        if high < goal:
            return high
    behind = team_of(line[at + WINNER]) != team_of(seat)
    ruffs, overtrumps = duties(s.trump, led, line[at + BEATERS], behind, s.french)
    cards = _distinct(playable(s.hands[seat] & live, led, ruffs, overtrumps), live, led, s.trump)
    card = first if first >= 0 else _likeliest(s, line, at, cards)
    line[at + CARD], line[at + UNTRIED] = card, cards & ~bit(card)
    line[at + BOUND] = either(_is_taking(s, seat), WORST, BEST)
    return _OPEN


@inline_kernel
def _note(s: State, line: Words, at: int, goal: int, bound: int, table: Words) -> int:
    """Take in the bound for the card just tried. Return the position's own, or pick the next card and return _OPEN."""
    taking = _is_taking(s, line[at + SEAT])
    bound = line[at + BOUND] = either(taking, max(bound, line[at + BOUND]), min(bound, line[at + BOUND]))
    succeeded = (bound >= goal) == taking
    if line[at + UNTRIED] and not succeeded:
        card = line[at + CARD] = _likeliest(s, line, at, line[at + UNTRIED])
        line[at + UNTRIED] &= ~bit(card)
        return _OPEN
    if not line[at + LED]:
        key = _key(line, at, table)
        entry = _entry(key)
        if table[entry + KEY] != key:
            table[entry + KEY], table[entry + LOW], table[entry + HIGH], table[entry + LEAD] = key, WORST, BEST, -1
        table[entry + (LOW if bound >= goal else HIGH)] = bound - line[at + POINTS]
        if succeeded:
            table[entry + LEAD] = line[at + CARD]
    return bound


@inline_kernel
def _distinct(cards: int, live: int, led: int, trump: int) -> int:
    """Keep one of any cards that are equivalent. Only the 7, the 8 and a plain 9 are worth the same, nothing."""
    between = (live | led) & _EIGHTS  # The eight of the suit led may be lying in the trick.
    above_a_twin = (cards & (SEVENS | _EIGHTS)) << 1 | (cards & SEVENS) << 2 & ~(between << 1)
    return cards & ~(above_a_twin & ~(_NINES & cards_of_suit(trump)))


@inline_kernel
def _likeliest(s: State, line: Words, at: int, cards: int) -> int:
    """The card to try next: the dearest that should leave the trick with its side, or else the cheapest."""
    if not without_lowest(cards):
        return lowest(cards)
    seat, live, led = line[at + SEAT], line[at + LIVE], line[at + LED]
    trumps = cards_of_suit(s.trump)
    threats = 0
    for steps in range(1, 4 - (-count(live) & 3), 2):  # The opponents who have yet to play to the trick.
        hand = s.hands[seat_on(seat, steps)] & live
        threats |= hand if not led else hand & led if hand & led else hand & trumps
    safe = ~outranked_by(threats, s.trump) & either((led != 0) & (threats & trumps != 0), trumps, DECK)
    partner_is_safe = (led != 0) & (line[at + WINNER] == seat_on(seat, 2)) & (threats & line[at + BEATERS] == 0)
    good = either(partner_is_safe, DECK, safe & line[at + BEATERS])
    best, best_priority = 0, -100
    while cards:
        card = lowest(cards)
        priority = either(has(good, card), points_of(card, s.trump) + 1, -points_of(card, s.trump))
        best, best_priority = either(priority > best_priority, card, best), max(priority, best_priority)
        cards = without_lowest(cards)
    return best


@inline_kernel
def _play(s: State, line: Words, at: int) -> None:
    """Fill the next frame with the position after this frame's card."""
    card, seat, to = line[at + CARD], line[at + SEAT], at + FRAME
    live = line[to + LIVE] = line[at + LIVE] & ~bit(card)
    wins = has(line[at + BEATERS], card)
    winner = line[to + WINNER] = either(wins, seat, line[at + WINNER])
    trick_points = line[at + TRICK_POINTS] + points_of(card, s.trump)
    for word in range(POINTS, TRICK_WINNERS + 1):
        line[to + word] = line[at + word]
    if count(live) & 3:
        line[to + SEAT], line[to + TRICK_POINTS] = seat_on(seat, 1), trick_points
        line[to + LED] = line[at + LED] or cards_of_suit(suit_of(card))
        line[to + BEATERS] = either(wins, beaters_of(card, s.trump), line[at + BEATERS])
    else:
        trick_points += only_if(live == 0, LAST_TRICK)
        line[to + SEAT], line[to + LED], line[to + BEATERS], line[to + TRICK_POINTS] = winner, 0, DECK, 0
        line[to + POINTS] += only_if(_is_taking(s, winner), trick_points)
        line[to + AT_STAKE] -= trick_points
        line[to + TRICK_WINNERS] |= bit(winner)
