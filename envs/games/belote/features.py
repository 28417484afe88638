"""The features of Belote.

Sets of cards are *aligned*: the trump suit is the first byte, the plain suits follow in the order of the viewer's
holdings, and within a byte the cards rise in strength. So positions that differ only in the suits' names look alike.
"""

import numpy as np

from cardzoo.envs.games.belote.knowledge import may_hold, unseen_by
from cardzoo.envs.games.belote.rules import PASS, TAKE, bidding
from cardzoo.envs.games.belote.tricks import (
    NOBODY,
    POINTS,
    RANKS,
    SEVENS,
    TRUMP_RANKS,
    cards_of_suit,
    ranks_in,
    seat_on,
    suit_of,
    team_of,
)
from cardzoo.envs.games.bits import first
from cardzoo.envs.kit import (
    FeatureLayout,
    Floats,
    Layout,
    State,
    Words,
    bit,
    count,
    has,
    highest,
    kernel,
    lowest,
    put,
    put_steps,
    without_lowest,
    write_bits,
)
from cardzoo.envs.kit.features import MATCH_SIZE, put_match
from cardzoo.envs.kit.intrinsics.streaming import spare_floats

POSITION = Layout()
HAND = POSITION.add("hand", 32, "The viewer's cards.")
UNSEEN = POSITION.add("unseen", 32, "The cards that the viewer has not seen.")
HOLDINGS = POSITION.add(
    "holdings", 36, "By suit and other seat: its expected length, its chance of a void and of the top."
)
SUITS = POSITION.add("suits", 12, "By suit: the viewer's length and masters, and whether it was led.")
SEATS = POSITION.add(
    "seats", 20, "The dealer, the taker, the trick's winner so far, who called Belote, who won a trick."
)
PASSES = POSITION.add("passes", 7, "How many passes the bidding has had.")
TURNED = POSITION.add("turned", 8, "In the bidding, the turned card's strength as a trump.")
PROGRESS = POSITION.add("progress", 10, "The cards in the trick, and the tricks played.")
SCORE = POSITION.add("points", 9, "The trick's points; each team's, and how near half they are; the phase; the rules.")
MATCH = POSITION.add("match", MATCH_SIZE, "What each team needs to win the match.")

MOVE = Layout()
STRENGTH = MOVE.add("strength", 16, "The card's strength as a trump, or else as a plain card.")
KEPT = MOVE.add("kept", 8, "The cards of its suit that stay in hand. For a bid, the trumps that it gives.")
OUT = MOVE.add("out", 8, "The unseen cards of its suit.")
PLACE = MOVE.add("place", 10, "How many unseen cards of its suit are higher, and lower, and how many own cards are.")
KIND = MOVE.add("kind", 12, "Whether it leads, follows, trumps, wins so far, and what it leaves of its suit.")
OTHERS = MOVE.add("others", 15, "For each other seat, its chance to beat the trick, and how it stands in this suit.")
STAKE = MOVE.add("stake", 5, "The card's points, the chance that we win the trick, and the points so won and lost.")
BID = MOVE.add("bid", 22, "Pass or take. For a take, the trumps' number, and the side suits' aces, tens and lengths.")

HIDDEN = Layout()
HANDS = HIDDEN.add("hands", 96, "The other seats' cards.")
LENGTHS = HIDDEN.add("lengths", 24, "By other seat and suit: whether it is void, and whether it has the top card.")

FEATURES = FeatureLayout(POSITION, MOVE, HIDDEN)

_TRUMP_ORDER = np.array(
    [sum((ranks >> RANKS.index(rank) & 1) << place for place, rank in enumerate(TRUMP_RANKS)) for ranks in range(256)]
)
_POINTS = np.array([*(POINTS[0, RANKS.index(rank)] for rank in TRUMP_RANKS), *POINTS[0, 8:]])
# How much likelier than another seat the taker is to hold each card.
_TAKERS_ODDS = np.array([1.6, 1.6, 1.7, 1.7, 1.7, 1.8, 2.2, 5, *[1, 1, 1, 1, 1, 1, 1, 1.3] * 3], np.float32)
_TRUMPS, _BELOTE = 0xFF, 0b1100
_KINGS, _TENS, _ACES = (SEVENS << RANKS.index(rank) for rank in ("K", "10", "A"))


@kernel
def _suit_order(s: State) -> tuple[int, int, int, int]:
    hand, unseen = s.hands[s.player], unseen_by(s, s.player)
    low, high, total = 1 << 30, 0, 0
    for steps in range(1, 4):
        suit = s.trump + steps & 3
        key = count(ranks_in(hand, suit)) << 18 | ranks_in(hand, suit) << 10 | ranks_in(unseen, suit) << 2 | suit
        low, high, total = min(low, key), max(high, key), total + key
    return s.trump, high & 3, total - low - high & 3, low & 3


@kernel
def _aligned(cards: int, order: tuple[int, int, int, int]) -> int:
    plain = ranks_in(cards, order[1]) << 8 | ranks_in(cards, order[2]) << 16 | ranks_in(cards, order[3]) << 24
    return _TRUMP_ORDER[ranks_in(cards, order[0])] | plain


@kernel
def _estimate_holdings(s: State, order: tuple[int, int, int, int], chances: Floats) -> None:
    """Each other seat's chance to hold each card, by iterative proportional fitting to the hands' sizes."""
    unseen = unseen_by(s, s.player)
    for other in range(3):
        seat = seat_on(s.player, other + 1)
        write_bits(chances, 32 * other, _aligned(may_hold(s, seat, unseen), order), 32)
        if seat == s.taker:
            for card in range(32):
                chances[32 * other + card] *= _TAKERS_ODDS[card]
    for _ in range(3):
        for other in range(3):
            total = np.float32(1e-6)
            for card in range(8):
                at = 32 * other + card
                total += (chances[at] + chances[at + 8]) + (chances[at + 16] + chances[at + 24])
            scale = np.float32(count(s.hands[seat_on(s.player, other + 1)])) / total
            for card in range(32):
                chances[32 * other + card] *= scale
        for card in range(32):
            scale = np.float32(1) / (chances[card] + chances[32 + card] + chances[64 + card] + np.float32(1e-6))
            for other in range(3):
                chances[32 * other + card] *= scale


@kernel
def _lacks(chances: Floats, other: int, cards: int) -> float:
    chance = 1.0
    while cards:
        chance *= 1 - chances[32 * other + lowest(cards)]
        cards = without_lowest(cards)
    return chance


@kernel
def _top(cards: int) -> int:
    return bit(highest(cards)) if cards else 0


@kernel
def _place_of(s: State, seat: int) -> int:
    return 0 if seat == NOBODY else bit(seat_on(seat, -s.player))


@kernel
def write_features(s: State, actions: Words, position: Floats, moves: Floats) -> None:
    order, chances = _suit_order(s), spare_floats(96)
    hand, unseen = _aligned(s.hands[s.player], order), _aligned(unseen_by(s, s.player), order)
    write_bits(position, HAND, hand | unseen << 32, 64)
    if bidding(s):
        write_bits(position, TURNED, _aligned(bit(s.turned), order), 8)
    else:
        _estimate_holdings(s, order, chances)
        _describe_holdings(unseen, chances, position)
    _describe_table(s, hand, unseen, _aligned(s.led, order), position)
    for row in range(len(moves)):
        if TAKE <= actions[row] <= PASS:
            _describe_bid(s, actions[row], moves[row])
        elif actions[row] < TAKE:  # A variant describes its own actions.
            card = lowest(_aligned(bit(actions[row]), order))
            _describe_card(s, card, hand, unseen, position, moves[row])
            _describe_trick(s, card, order, unseen, chances, moves[row])


@kernel
def _describe_holdings(unseen: int, chances: Floats, out: Floats) -> None:
    for suit in range(4):
        cards = unseen & cards_of_suit(suit)
        for other in range(3):
            length = 0.0
            for card in range(8 * suit, 8 * suit + 8):
                length += chances[32 * other + card]
            top = 1 - _lacks(chances, other, _top(cards))
            put(out, HOLDINGS + 9 * suit + 3 * other, (length / 3, _lacks(chances, other, cards), top))


@kernel
def _describe_table(s: State, hand: int, unseen: int, led: int, out: Floats) -> None:
    for suit in range(4):
        own = ranks_in(hand, suit)
        masters = count(own >> highest(ranks_in(unseen, suit)) + 1)
        put(out, SUITS + 3 * suit, (count(own) / 3, masters / 2, 1.0 * has(led, 8 * suit)))
    winners = (s.trick_winners << 4 | s.trick_winners) >> s.player & 0b1111
    seats = _place_of(s, s.dealer) | _place_of(s, s.taker) << 4 | _place_of(s, s.winner if s.trick else NOBODY) << 8
    write_bits(out, SEATS, seats | _place_of(s, s.belote) << 12 | winners << 16, 20)
    put_steps(out, PASSES, s.passes, 7)
    put_steps(out, PROGRESS, s.trick_size, 3)
    put_steps(out, PROGRESS + 3, 0 if bidding(s) else 8 - count(hand), 7)
    for side in range(2):
        team = team_of(s.player + side)
        points = s.points[team] + (0 if s.belote == NOBODY else 10 if team_of(s.belote) == team else -10)
        put(out, SCORE + 3 * side, (points / 81, min(max(points - 51, 0), 31) / 31, 1.0 * (points > 81)))
    put(out, SCORE + 6, (s.trick_points / 20, 1.0 * bidding(s), 1.0 * s.french))
    put_match(out, MATCH, s, 140)


@kernel
def _describe_bid(s: State, action: int, out: Floats) -> None:
    put(out, BID, (action == PASS, action != PASS, (action != PASS) & (s.passes > 3)))
    if action == PASS:
        return
    cards = s.hands[s.player] | bit(s.turned)
    trumps, plain = _TRUMP_ORDER[ranks_in(cards, action - TAKE)], cards & ~cards_of_suit(action - TAKE)
    aces, tens, suits, longest, guarded = plain & _ACES, plain & _TENS, 0, 0, 0
    for suit in range(4):
        length = count(ranks_in(plain, suit))
        suits, longest = suits + (length > 0), max(longest, length)
        guarded += (length > 1) & (ranks_in(tens, suit) != 0)
    write_bits(out, KEPT, trumps, 8)
    put_steps(out, BID + 3, count(trumps), 5)
    put_steps(out, BID + 8, count(aces), 3)
    put(
        out, BID + 11, (trumps & _BELOTE == _BELOTE, has(trumps, 7), has(trumps, 6), trumps >> 6 == 3, trumps >> 5 == 7)
    )
    put(out, BID + 16, (count(tens) / 2, guarded / 2, 1.0 * count(aces & tens << 1), count(plain & _KINGS) / 2))
    put(out, BID + 20, (suits / 3, longest / 3))


@kernel
def _describe_card(s: State, card: int, hand: int, unseen: int, position: Floats, out: Floats) -> None:
    suit, strength = suit_of(card), card & 7
    kept, others = ranks_in(hand & ~bit(card), suit), ranks_in(unseen, suit)
    out[STRENGTH + 8 * (suit > 0) + strength] = 1
    write_bits(out, KEPT, kept | others << 8, 16)
    put_steps(out, PLACE, count(others >> strength), 3)
    put_steps(out, PLACE + 3, count(others & first(strength)), 3)
    put_steps(out, PLACE + 6, count(kept >> strength), 2)
    put_steps(out, PLACE + 8, count(kept & first(strength)), 2)
    is_led = position[SUITS + 3 * suit + 2] > 0
    second = (kept != 0) & (count(others >> highest(kept) + 1) == 1)
    touches = (kept >> strength != 0) & (lowest(kept >> strength) < lowest(others >> strength))
    put(out, KIND, (s.trick == 0, is_led, (s.trick != 0) & (not is_led), suit == 0))
    put(out, KIND + 4, (kept == 0, kept > others, second, second & (count(kept) == 1), touches))
    out[KIND + 9] = (suit == 0) & (hand & _BELOTE == _BELOTE) & has(_BELOTE, card)
    for other in range(3):
        void, top = position[HOLDINGS + 9 * suit + 3 * other + 1], position[HOLDINGS + 9 * suit + 3 * other + 2]
        ruffs = void * (1 - position[HOLDINGS + 3 * other + 1])
        put(out, OTHERS + 5 * other + 1, (void, top, position[HOLDINGS + 9 * suit + 3 * other]))
        out[OTHERS + 5 * other + 4] = ruffs


@kernel
def _describe_trick(
    s: State, card: int, order: tuple[int, int, int, int], unseen: int, chances: Floats, out: Floats
) -> None:
    led, beaters = _aligned(s.led, order) if s.trick else cards_of_suit(suit_of(card)), _aligned(s.beaters, order)
    wins = has(beaters, card)
    is_ours = wins | (team_of(s.winner) == team_of(s.player))
    if wins:
        beaters = cards_of_suit(suit_of(card)) & ~first(card + 1) | (_TRUMPS if card > 7 else 0)
    put(out, KIND + 10, (wins, is_ours))
    beaters &= unseen
    for other in range(3 - s.trick_size):
        ruffs = _lacks(chances, other, unseen & led) * (1 - _lacks(chances, other, beaters & ~led))
        out[OTHERS + 5 * other] = 1 - _lacks(chances, other, beaters & led) + ruffs
    holds = is_ours * (1.0 - out[OTHERS]) * (1.0 - out[OTHERS + 10])
    ours = holds + (1 - holds) * 0.7 * out[OTHERS + 5]
    own, points = _POINTS[card] / 11, (_POINTS[card] + s.trick_points) / 20
    put(out, STAKE, (own, ours, ours * points, (1 - ours) * points, (2 * ours - 1) * own))


@kernel
def write_hidden_features(s: State, out: Floats) -> None:
    order = _suit_order(s)
    in_hands = _aligned(s.hands[0] | s.hands[1] | s.hands[2] | s.hands[3], order)
    for other in range(3):
        hand = _aligned(s.hands[seat_on(s.player, other + 1)], order)
        write_bits(out, HANDS + 32 * other, hand, 32)
        for suit in range(4):
            cards = cards_of_suit(suit)
            put(out, LENGTHS + 8 * other + 2 * suit, (hand & cards == 0, hand & _top(in_hands & cards) != 0))
