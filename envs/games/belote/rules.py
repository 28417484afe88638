"""The rules of Belote.

Four players form two teams, and partners sit opposite each other. The deck has 32 cards, from 7 to ace in each suit.
A team scores by winning tricks. In a trick each player in turn plays one card, and the best card wins all four. In each
hand one suit is the trump suit: any of its cards, called trumps, beats every card of the other suits.

Everybody gets five cards, and one more is turned up. Starting after the dealer, you may take its suit as trump, or
pass. If all four pass, a second round offers the other three suits. If all pass again, the cards are dealt anew. The
player who takes picks up the turned card, and all hands are filled to eight. That player's team, the takers, must now
win at least as many points as the other team, the defenders.

The dealer leads the first trick, which means to play its first card. The winner of a trick leads the next. You must
follow suit: play a card of the suit that was led, if you have one. While an opponent is winning the trick, you must
play a trump if you cannot follow suit, and any trump that you play must beat the best trump so far, if you have such a
card. The best trump wins the trick. If it holds no trump, the best card of the suit that was led wins.

    Rank     Trump    Points    Other suits    Points
    best     J        20        A              11
    2nd      9        14        10             10
    3rd      A        11        K              4
    4th      10       10        Q              3
    5th      K        4         J              2
    6th      Q        3         9              0
    7th      8        0         8              0
    worst    7        0         7              0

A team scores the points of the cards in its tricks, and 10 more for the last trick. Winning every trick adds 252, or
350 if one player does it alone. The king and queen of trump in one hand are a Belote, worth 20, which is called for you
when you play the first of them. If the takers end with fewer points than the defenders, they keep only their Belote,
and the defenders get the rest. Hands are played until a team has reached the target and is ahead. It wins the match.

Under the French rules the player after the dealer leads first, and when a trump is led you must beat it even if your
partner is winning. All eight tricks are worth 252 in total. When the teams finish a hand level, the takers' card points
are held over for the winners of the next hand.
"""

from typing import Any

import numpy as np

from cardzoo.envs.games.belote.tracking import note_holding, note_no_call, note_unmet_duties
from cardzoo.envs.games.belote.tricks import (
    CARDS,
    DECK,
    LAST_TRICK,
    NOBODY,
    SUITS,
    TEAM_0,
    TEAM_1,
    beaters_of,
    belote_cards,
    cards_of_suit,
    duties,
    playable,
    points_of,
    score_hand,
    seat_on,
    suit_of,
    team_of,
)
from cardzoo.envs.games.bits import either, only_if, set_of
from cardzoo.envs.kit import (
    Choice,
    Integer,
    Setup,
    State,
    bit,
    finish,
    has,
    inline_kernel,
    kernel,
    lowest,
    shuffle_deck,
    state_record,
)

ACTIONS = (*CARDS, *(f"take {suit}" for suit in SUITS), "pass")
TAKE, PASS = 32, 36

FIRST_CARDS = 5
TURNED_AT = 4 * FIRST_CARDS  # The turned card's place in the deck. The stock lies behind it.

OPTIONS = (
    Integer("target", 501, "The score that ends the match; 0 plays one hand.", 0, 100_000),
    Choice("rules", "classic", "The published rules, or those usual at French tables.", ("classic", "french")),
)

STATE = state_record(
    deck=32,
    hands=(np.int64, 4),
    # All that follows is public.
    played=(np.int64, 4),  # By seat, the current trick included.
    lacks=(np.int64, 4),  # See `tracking`.
    trick=np.int64,  # As a set.
    trick_size=np.int64,
    trick_points=np.int64,
    led=np.int64,  # All the cards of the suit led; none before the lead.
    beaters=np.int64,  # The cards that would now win the trick; all before the lead.
    winner=np.int64,  # The seat that is winning the trick; before the lead, the leader.
    trump=np.int64,  # During the bidding, the turned card's suit.
    taker=np.int64,  # NOBODY during the bidding.
    belote=np.int64,  # The seat that has called it, or NOBODY.
    turned=np.int64,
    passes=np.int64,
    held=np.int64,  # Points held over from level hands.
    trick_winners=np.int64,  # The seats that have won a trick in this hand.
    points=(np.int32, 2),  # By team, from this hand's finished tricks.
    tricks=(np.int8, 4),  # By seat.
    french=np.bool_,
    # These outlast their hand, so that a view can show how it ended although the next is dealt at once.
    last_trick=(np.int8, 4),  # By seat.
    last_leader=np.int8,
    last_winner=np.int8,  # NOBODY before the match's first trick.
    last_gains=(np.int32, 2),  # By team, from the last played hand.
)


def setup(options: dict[str, Any]) -> Setup:
    fields = {"target": options["target"], "french": options["rules"] == "french", "last_winner": NOBODY}
    return Setup(deck=range(32), piles={"hands": FIRST_CARDS}, fields=fields)


@inline_kernel
def bidding(s: State) -> bool:
    return s.taker == NOBODY


@inline_kernel
def opponents_winning(s: State, seat: int) -> bool:
    return team_of(s.winner) != team_of(seat)


@inline_kernel
def played_cards(s: State) -> int:
    return s.played[0] | s.played[1] | s.played[2] | s.played[3]


@inline_kernel
def _duties(s: State) -> tuple[int, int]:
    return duties(s.trump, s.led, s.beaters, opponents_winning(s, s.player), s.french)


@kernel
def reset(s: State) -> None:
    for seat in range(4):
        s.hands[seat] = set_of(s.deck, FIRST_CARDS * seat, FIRST_CARDS)
        s.played[seat] = s.lacks[seat] = s.tricks[seat] = 0
    s.turned = s.deck[TURNED_AT]
    s.trump = suit_of(s.turned)
    s.taker = s.belote = NOBODY
    s.passes = s.trick_winners = s.points[0] = s.points[1] = 0
    s.player = seat_on(s.dealer, 1)


@kernel
def _deal_again(s: State, dealer: int) -> None:
    s.dealer = dealer
    for card in range(32):
        s.deck[card] = card
    shuffle_deck(s)
    reset(s)


@inline_kernel
def legal(s: State) -> tuple[int]:
    if bidding(s):
        suits = bit(s.trump) if s.passes < 4 else 0b1111 & ~bit(s.trump)
        return (suits << TAKE | bit(PASS),)
    ruffs, overtrumps = _duties(s)
    return (playable(s.hands[s.player], s.led, ruffs, overtrumps),)


@inline_kernel
def apply(s: State, action: int) -> None:
    if action >= TAKE:
        bid(s, action)
    elif play_card(s, action):
        _score_hand(s)


@inline_kernel
def bid(s: State, action: int) -> None:
    if action < PASS:
        _take(s, action - TAKE)
    else:
        s.passes += 1
        s.player = seat_on(s.player, 1)
        if s.passes == 8:
            _deal_again(s, seat_on(s.dealer, 1 if s.french else -1))


@kernel
def _take(s: State, trump: int) -> None:
    s.taker, s.trump = s.player, trump
    s.hands[s.taker] |= bit(s.turned)
    note_holding(s, s.taker, bit(s.turned))
    top = TURNED_AT + 1
    for steps in range(1, 5):
        seat = seat_on(s.dealer, steps)
        cards = 2 if seat == s.taker else 3
        s.hands[seat] |= set_of(s.deck, top, cards)
        top += cards
    _open_trick(s, seat_on(s.dealer, 1) if s.french else s.dealer)


@inline_kernel
def _open_trick(s: State, leader: int) -> None:
    s.player = s.winner = leader
    s.trick = s.trick_size = s.trick_points = s.led = 0
    s.beaters = DECK


@inline_kernel
def play_card(s: State, card: int) -> bool:
    """Returns whether it was the last card of the hand, which is then still to be scored."""
    seat, trump = s.player, s.trump
    ruffs, overtrumps = _duties(s)
    note_unmet_duties(s, card, ruffs, overtrumps)
    pair = belote_cards(trump)
    if only_if(has(pair, card), s.hands[seat] & pair) == pair:  # The first of the pair, which calls Belote.
        s.belote = seat
        note_holding(s, seat, pair)
    else:
        note_no_call(s, card, pair)
    s.hands[seat] &= ~bit(card)
    s.played[seat] |= bit(card)
    s.trick |= bit(card)
    s.trick_points += points_of(card, trump)
    s.led |= only_if(s.trick_size == 0, cards_of_suit(suit_of(card)))
    wins = has(s.beaters, card)
    s.winner = either(wins, seat, s.winner)
    s.beaters = either(wins, beaters_of(card, trump), s.beaters)
    s.trick_size += 1
    s.player = seat_on(seat, 1)
    return _collect_trick(s) if s.trick_size == 4 else False


@inline_kernel
def _collect_trick(s: State) -> bool:
    winner = s.winner
    s.points[team_of(winner)] += s.trick_points
    s.tricks[winner] += 1
    s.trick_winners |= bit(winner)
    s.last_leader, s.last_winner = s.player, winner
    for seat in range(4):
        s.last_trick[seat] = lowest(s.trick & s.played[seat])
    _open_trick(s, winner)
    if s.hands[winner]:
        return False
    s.points[team_of(winner)] += LAST_TRICK
    return True


@kernel
def _score_hand(s: State) -> None:
    end_hand(s, score_hand(s.points[team_of(s.taker)], s.trick_winners, s.taker, s.belote, s.french, s.held))


@inline_kernel
def end_hand(s: State, result: tuple[int, int, int]) -> None:
    """Add what `score_hand` gave to the scores, and end the match or deal again."""
    takers = team_of(s.taker)
    s.last_gains[takers], s.last_gains[1 - takers], s.held = result
    for seat in range(4):
        s.scores[seat] += s.last_gains[team_of(seat)]
    ours, theirs = s.scores[0], s.scores[1]
    if s.target == 0 or (max(ours, theirs) >= s.target and ours != theirs):
        s.held = 0
        finish(s, only_if(ours >= theirs, TEAM_0) | only_if(theirs >= ours, TEAM_1))
    else:
        _deal_again(s, seat_on(s.dealer, 1))
