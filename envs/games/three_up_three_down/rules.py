"""The rules of 3UP 3DOWN.

The cards are the numbers 1 to 10 and three kinds of Clear. The first player with no cards left wins, and everybody else
loses a point for each card that they still have. You get three cards face down, which nobody may see, and six in your
hand. The other cards lie face down as the stock.

First you lay three of your six cards face up. You can play them only near the end, when you can no longer draw. If none
of them is high enough then, you must pick up the pile. So it is usually best to lay down high cards and Clears.

On your turn, play one or more cards of one number onto the pile. They may not be lower than its top card. You may play
a single Clear instead. If you have no card to play, you take the whole pile into your hand, and your turn is over.
Three or more equal numbers on top remove the pile from the game. So does every Clear, which goes with it. When your
turn ends, your hand is filled up to three cards from the stock.

After a Clear +1 you must play once more, and after a Clear +2 twice. If you use a Clear for such a play, you owe what
it asks or what you still owed, whichever is more. Straight after a Clear +1 or +2 you may fill your hand up to three
cards, and with an empty hand you must. If your hand runs out at any other point while there is a stock, your turn ends.

Once the stock and your hand are gone, you play your face-up cards. After those you flip the face-down ones, one at a
time. A flipped card that is too low goes into your hand with the pile. Cards in your hand always go first.
"""

from typing import Any

import numpy as np

from cardzoo.envs.games.bits import only_if
from cardzoo.envs.games.three_up_three_down.cards import (
    CARDS,
    CLEAR,
    CLEAR_1,
    CLEAR_2,
    KINDS,
    MOST_COPIES,
    NUMBERS,
    at_least,
    copies,
    highest_kind,
    one,
    size,
)
from cardzoo.envs.games.three_up_three_down.tracking import (
    note_drawn,
    note_flipped,
    note_nothing_playable,
    note_picked_up,
    note_played,
)
from cardzoo.envs.kit import (
    MAX_PLAYERS,
    Choice,
    Setup,
    State,
    bit,
    finish,
    inline_kernel,
    kernel,
    seat_after,
    state_record,
)

ACTIONS = (
    *(f"up {card}" for card in CARDS),
    *(f"play {card}" + (f"x{n}" if n > 1 else "") for card in CARDS[:NUMBERS] for n in range(1, MOST_COPIES + 1)),
    *(f"play {card}" for card in CARDS[NUMBERS:]),
    "flip",
    "pick up",
    "draw",
)
UP, PLAY, PLAY_CLEAR, FLIP, PICK_UP, DRAW = 0, 13, 83, 86, 87, 88

DEALT, FULL_HAND, ON_TABLE = 6, 3, 3
CLEARING_SET = 3

# For each byte of a bag, the plays of its two numbers.
_PLAYS = np.array([2 ** (byte & 7) - 1 | 2 ** (byte >> 4 & 7) - 1 << MOST_COPIES for byte in range(256)])

OPTIONS = (Choice("cards", 84, "The size of the deck: seven or six of each number, and 14 Clears.", (84, 74)),)

# `hands`, `up`, `pile`, `removed`, `unseen`, `known` and `limits` are bags. All but `hands` and the deck is public.
STATE = state_record(
    deck=84,
    pile=np.int64,  # It never falls in value, so a bag keeps its order too.
    removed=np.int64,
    unseen=np.int64,  # See `tracking`, for `known` and `limits` too.
    drawn=np.int64,  # The stock is deck[drawn:deck_size].
    to_lay=np.int8,  # The `up` moves that all seats together have still to make.
    owed=np.int8,  # The extra plays that the player has still to make.
    may_draw=np.int8,
    down=(np.int8, MAX_PLAYERS),  # How many are left. The cards themselves stay in the deck.
    hands=(np.int64, MAX_PLAYERS),
    up=(np.int64, MAX_PLAYERS),
    known=(np.int64, MAX_PLAYERS),
    limits=(np.int64, MAX_PLAYERS),
)


def setup(options: dict[str, Any]) -> Setup:
    each_number = (options["cards"] - 14) // NUMBERS
    deck = [*range(NUMBERS)] * each_number + [CLEAR, CLEAR_1] * 6 + [CLEAR_2] * 2
    return Setup(deck=deck, piles={"hands": DEALT, "down": ON_TABLE}, fields={"unseen": sum(map(one, deck))})


@inline_kernel
def stock_size(s: State) -> int:
    return s.deck_size - s.drawn


@inline_kernel
def next_down(s: State, seat: int) -> int:
    """Where in the deck the seat's face-down cards start."""
    return DEALT * s.players + ON_TABLE * (seat + 1) - s.down[seat]


@inline_kernel
def lowest_playable(s: State) -> int:
    return highest_kind(s.pile | one(0))


@inline_kernel
def choices(s: State, seat: int) -> int:
    """The cards that a seat plays from: its hand or, when that and the stock are gone, its face-up cards."""
    return s.hands[seat] + only_if(s.hands[seat] | stock_size(s) == 0, s.up[seat])


@inline_kernel
def playable(s: State) -> int:
    return at_least(choices(s, s.player), lowest_playable(s))


@inline_kernel
def play_action(kind: int, cards: int) -> int:
    return PLAY + MOST_COPIES * kind + cards - 1 if kind < CLEAR else PLAY_CLEAR + kind - CLEAR


@inline_kernel
def cards_left(s: State, seat: int) -> int:
    return size(s.hands[seat] + s.up[seat]) + s.down[seat]


@kernel
def reset(s: State) -> None:
    for seat in range(s.players):
        for place in range(DEALT * seat, DEALT * (seat + 1)):
            s.hands[seat] += one(s.deck[place])
        note_drawn(s, seat, DEALT)
        s.down[seat] = ON_TABLE
    s.drawn = (DEALT + ON_TABLE) * s.players
    s.to_lay = ON_TABLE * s.players
    s.player = seat_after(s, s.dealer, 1)


@inline_kernel
def legal(s: State) -> tuple[int, int]:
    hand = s.hands[s.player]
    if s.to_lay:
        return _kinds_in(hand) << UP, 0
    cards = playable(s)
    low, high = _plays_of(cards)
    must_flip = hand | s.up[s.player] == 0
    must_pick_up = (cards == 0) & (s.may_draw == 0) & (not must_flip)
    return low, high | must_flip << FLIP - 64 | must_pick_up << PICK_UP - 64 | s.may_draw << DRAW - 64


@kernel
def _kinds_in(bag: int) -> int:
    kinds = 0
    for kind in range(KINDS):
        kinds |= (copies(bag, kind) > 0) << kind
    return kinds


@inline_kernel
def _plays_of(bag: int) -> tuple[int, int]:
    """Every way to play from a bag, as two words of moves. The plays of 7 and 8 straddle the words."""
    up_to_six = _PLAYS[bag & 255] | _PLAYS[bag >> 8 & 255] << 14 | _PLAYS[bag >> 16 & 255] << 28
    from_seven = _PLAYS[bag >> 24 & 255] | _PLAYS[bag >> 32 & 255] << 14
    clears = (copies(bag, CLEAR) > 0) | (copies(bag, CLEAR_1) > 0) << 1 | (copies(bag, CLEAR_2) > 0) << 2
    seven = PLAY + 6 * MOST_COPIES
    return up_to_six << PLAY | from_seven << seven, from_seven >> 64 - seven | clears << PLAY_CLEAR - 64


@inline_kernel
def apply(s: State, action: int) -> None:
    s.may_draw = False
    if action < PLAY:
        _lay_face_up(s, action - UP)
    elif action < FLIP:
        is_number = action < PLAY_CLEAR
        kind = (action - PLAY) // MOST_COPIES if is_number else CLEAR + action - PLAY_CLEAR
        cards = action - play_action(kind, 1) + 1
        if s.hands[s.player]:
            _take_from_hand(s, kind, cards)
        else:
            s.up[s.player] -= cards * one(kind)
        _play(s, kind, cards)
    elif action == PICK_UP:
        note_nothing_playable(s, lowest_playable(s))
        _pick_up(s)
    elif action == FLIP:
        _flip(s)
    else:
        _refill(s)


@inline_kernel
def _take_from_hand(s: State, kind: int, cards: int) -> None:
    seat = s.player
    s.hands[seat] -= cards * one(kind)
    note_played(s, seat, kind, cards)


@kernel
def _lay_face_up(s: State, kind: int) -> None:
    _take_from_hand(s, kind, 1)
    s.up[s.player] += one(kind)
    s.to_lay -= 1
    if s.to_lay % ON_TABLE == 0:
        s.player = seat_after(s, s.player, 1)


@inline_kernel
def _play(s: State, kind: int, cards: int) -> None:
    seat = s.player
    pile = s.pile + cards * one(kind)
    gone = only_if((kind >= CLEAR) | (copies(pile, kind) >= CLEARING_SET), pile)
    s.pile = pile - gone
    s.removed += gone
    s.owed = max(s.owed - 1, kind - CLEAR, 0)
    if not s.hands[seat] | s.up[seat] | s.down[seat]:
        _end(s)
    elif kind > CLEAR:
        s.may_draw = (size(s.hands[seat]) < FULL_HAND) & (stock_size(s) > 0)
    elif not s.owed or (not s.hands[seat] and stock_size(s)):
        end_turn(s)


@kernel
def _flip(s: State) -> None:
    kind = s.deck[next_down(s, s.player)]
    s.down[s.player] -= 1
    note_flipped(s, kind)
    if kind >= lowest_playable(s):
        _play(s, kind, 1)
    else:
        s.pile += one(kind)
        _pick_up(s)


@inline_kernel
def _pick_up(s: State) -> None:
    s.hands[s.player] += s.pile
    note_picked_up(s)
    s.pile = 0
    end_turn(s)


@inline_kernel
def end_turn(s: State) -> None:
    _refill(s)
    s.owed = 0
    s.player = seat_after(s, s.player, 1)


@inline_kernel
def _refill(s: State) -> None:
    for _ in range(min(FULL_HAND - size(s.hands[s.player]), stock_size(s))):
        s.hands[s.player] += one(s.deck[s.drawn])
        note_drawn(s, s.player, 1)
        s.drawn += 1


@kernel
def _end(s: State) -> None:
    s.owed = 0
    for seat in range(s.players):
        s.scores[seat] = -cards_left(s, seat)
    finish(s, bit(s.player))
