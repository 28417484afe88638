"""Belote for networks. Sets of cards are in the order of the actions, so a card's features line up with its move."""

import numpy as np

from cardzoo.envs.games.belote.knowledge import best_card, may_hold, passed_in, threatened, unseen_by
from cardzoo.envs.games.belote.rules import TURNED_AT, bidding
from cardzoo.envs.games.belote.tricks import (
    BELOTE,
    HAND_POINTS,
    NOBODY,
    POINTS,
    outranked_by,
    rank_of,
    ranks_in,
    seat_on,
    suit_of,
    team_of,
)
from cardzoo.envs.games.bits import only_if
from cardzoo.envs.kit import Floats, Layout, State, bit, count, inline_kernel, kernel, lowest, write_bits

OBSERVATION = Layout()
HAND = OBSERVATION.add("hand", 32, "The viewer's cards.")
MASTERS = OBSERVATION.add("masters", 32, "In play, those of them that no unseen card of their suit outranks.")
BEATING = OBSERVATION.add("beating", 32, "Those that beat the best card of the trick; none before the lead.")
SAFE = OBSERVATION.add(
    "safe", 32, "Those that would win the trick and keep it, unless an opponent shows a void not yet known."
)
TRICK = OBSERVATION.add("trick", 32, "The cards in the trick.")
PLAYED = OBSERVATION.add("played", 3 * 32, "For each other seat, the cards it has played in this hand.")
MAY_HOLD = OBSERVATION.add("may_hold", 3 * 32, "For each other seat, the unseen cards that nothing rules out for it.")
OWN_TRUMPS = OBSERVATION.add(
    "own_trumps", 8, "The ranks of the viewer's trumps. In the bidding, those that taking the turned suit would give."
)
UNSEEN_TRUMPS = OBSERVATION.add("unseen_trumps", 8, "In play, the ranks of the trumps in the other hands.")
TURNED_RANK = OBSERVATION.add("turned_rank", 8, "The turned card's rank.")
TURNED_SUIT = OBSERVATION.add("turned_suit", 4, "The turned card's suit.")
TRUMP = OBSERVATION.add("trump", 4, "The trump suit, once taken.")
LED = OBSERVATION.add("led", 4, "The suit led.")
TO_MOVE = OBSERVATION.add("to_move", 4, "The seat to move.")
DEALER = OBSERVATION.add("dealer", 4, "The dealer.")
TAKER = OBSERVATION.add("taker", 4, "The taker; nobody during the bidding.")
PASSED = OBSERVATION.add("passed", 8, "The seats that passed in the first round, then in the second.")
CALLED = OBSERVATION.add("belote", 4, "The seat that has called Belote.")
WINNING = OBSERVATION.add("winning", 4, "The seat that is winning the trick.")
TRICK_SIZE = OBSERVATION.add("trick_size", 4, "In play, whether the trick has 0, 1, 2 or 3 cards.")
TRICK_WINNERS = OBSERVATION.add("trick_winners", 4, "The seats that have won a trick in this hand.")
FLAGS = OBSERVATION.add(
    "flags", 4, "The bidding is on; the trick's best card is safe; `rules` is French; `target` is 0."
)
LENGTHS = OBSERVATION.add("lengths", 4, "By suit, the viewer's cards / 8. In the bidding the turned card counts too.")
STRENGTHS = OBSERVATION.add("strengths", 4, "In the bidding, by suit, the points of those cards as trumps / 62.")
TRICK_POINTS = OBSERVATION.add("trick_points", 1, "The points in the trick / 45.")
TEAM_POINTS = OBSERVATION.add("points", 2, "This hand's points with a called Belote / 182: ours, then theirs.")
SCORES = OBSERVATION.add("scores", 2, "Our score and theirs / `target`, at most 1; 0 in a single hand.")
TO_GO = OBSERVATION.add("to_go", 2, "What we and they still need to reach `target` / 501, at most 1.")
HELD = OBSERVATION.add("held", 1, "The points held over / 324, at most 1.")

HIDDEN = Layout()
ALL_HANDS = HIDDEN.add("hands", 4 * 32, "Each seat's cards.")
STOCK_ORDER = HIDDEN.add("stock", 32, "In the bidding, for each card under the turned one, 1 - its depth / 11.")

RICHEST_TRICK = 45  # Before its fourth card: the jack, nine and ace of trump.
_TRUMP_POINTS = np.array([[ranks >> rank & 1 for rank in range(8)] for ranks in range(256)]) @ POINTS[0, :8]
_STRENGTH = (_TRUMP_POINTS / _TRUMP_POINTS.max()).astype(np.float32)


@inline_kernel
def _place_of(other: int, viewer: int) -> int:
    """A seat, which may be NOBODY, as a set of places on from the viewer."""
    return only_if(other != NOBODY, bit(seat_on(other, -viewer)))


@inline_kernel
def _rotated(seats: int, steps: int) -> int:
    """A set of seats, each moved that many places on."""
    return (seats << 4 | seats) << steps >> 4 & 0b1111


@inline_kernel
def observe(s: State, seat: int, out: Floats) -> None:
    hand, unseen = s.hands[seat], unseen_by(s, seat)
    write_bits(out, HAND, hand, 32)
    for steps in range(1, 4):
        write_bits(out, MAY_HOLD + 32 * (steps - 1), may_hold(s, seat_on(seat, steps), unseen), 32)
    if bidding(s):
        hand |= bit(s.turned)
        for suit in range(4):
            out[STRENGTHS + suit] = _STRENGTH[ranks_in(hand, suit)]
        out[FLAGS] = 1
    else:
        _observe_play(s, seat, unseen, out)
    write_bits(out, OWN_TRUMPS, ranks_in(hand, s.trump), 8)
    for suit in range(4):
        out[LENGTHS + suit] = count(ranks_in(hand, suit)) * (1 / 8)
    write_bits(out, TURNED_RANK, bit(rank_of(s.turned)), 8)
    write_bits(out, TURNED_SUIT, bit(suit_of(s.turned)), 4)
    write_bits(out, TO_MOVE, _place_of(s.player, seat), 4)
    write_bits(out, DEALER, _place_of(s.dealer, seat), 4)
    first_bidder = seat_on(s.dealer + 1, -seat)
    write_bits(out, PASSED, _rotated(passed_in(s, 0), first_bidder) | _rotated(passed_in(s, 1), first_bidder) << 4, 8)
    _observe_match(s, seat, out)


@inline_kernel
def _observe_play(s: State, seat: int, unseen: int, out: Floats) -> None:
    hand, begun = s.hands[seat], s.trick != 0
    safe = ~threatened(s, seat, unseen)
    write_bits(out, MASTERS, hand & ~outranked_by(unseen, s.trump), 32)
    write_bits(out, BEATING, only_if(begun, hand & s.beaters), 32)
    write_bits(out, SAFE, hand & s.beaters & safe, 32)
    write_bits(out, TRICK, s.trick, 32)
    for steps in range(1, 4):
        write_bits(out, PLAYED + 32 * (steps - 1), s.played[seat_on(seat, steps)], 32)
    write_bits(out, UNSEEN_TRUMPS, ranks_in(unseen, s.trump), 8)
    write_bits(out, TRUMP, bit(s.trump), 4)
    write_bits(out, LED, bit(suit_of(lowest(s.led))), 4)  # Before the lead, the bit falls outside the four.
    write_bits(out, TAKER, _place_of(s.taker, seat), 4)
    write_bits(out, CALLED, _place_of(s.belote, seat), 4)
    write_bits(out, WINNING, only_if(begun, _place_of(s.winner, seat)), 4)
    write_bits(out, TRICK_SIZE, bit(s.trick_size), 4)
    write_bits(out, TRICK_WINNERS, _rotated(s.trick_winners, seat_on(0, -seat)), 4)
    out[FLAGS + 1] = best_card(s) & safe != 0
    out[TRICK_POINTS] = s.trick_points * (1 / RICHEST_TRICK)
    for steps in range(2):
        team = team_of(seat + steps)
        called = (s.belote != NOBODY) & (team_of(s.belote) == team)
        out[TEAM_POINTS + steps] = (s.points[team] + BELOTE * called) * (1 / (HAND_POINTS + BELOTE))


@inline_kernel
def _observe_match(s: State, seat: int, out: Floats) -> None:
    out[FLAGS + 2] = s.french
    out[FLAGS + 3] = s.target == 0
    out[HELD] = min(s.held, 324) * (1 / 324)
    per_point = 1 / max(s.target, 1)
    for steps in range(2):
        score = min(s.scores[team_of(seat + steps)], s.target)
        out[SCORES + steps] = score * per_point
        out[TO_GO + steps] = min(s.target - score, 501) * (1 / 501)


@kernel
def reveal(s: State, out: Floats) -> None:
    for seat in range(4):
        write_bits(out, ALL_HANDS + 32 * seat, s.hands[seat], 32)
    if bidding(s):
        for depth in range(11):
            out[STOCK_ORDER + s.deck[TURNED_AT + 1 + depth]] = 1 - depth / 11
