"""3UP 3DOWN for networks."""

import numpy as np

from cardzoo.envs.games.bits import first
from cardzoo.envs.games.three_up_three_down.cards import (
    KINDS,
    MOST_COPIES,
    NUMBERS,
    ONE_OF_EACH,
    copies,
    highest_kind,
    lowest_kind,
    one,
    size,
)
from cardzoo.envs.games.three_up_three_down.knowledge import highest_possible, known_choices, unseen_by
from cardzoo.envs.games.three_up_three_down.rules import (
    FULL_HAND,
    ON_TABLE,
    choices,
    lowest_playable,
    next_down,
    stock_size,
)
from cardzoo.envs.games.three_up_three_down.tracking import ANY_CARD
from cardzoo.envs.kit import (
    MAX_PLAYERS,
    Floats,
    Layout,
    State,
    inline_kernel,
    kernel,
    seat_after,
    seats_from,
    write_bits,
)
from cardzoo.envs.kit.intrinsics.writing import write_nibbles

LONGEST_STOCK = 66
_THIRDS = np.linspace(0, 1, ON_TABLE + 1, dtype=np.float32)
_RULED_OUT = np.linspace(1, 0, KINDS, dtype=np.float32)  # By limit.

OBSERVATION = Layout()
HAND = OBSERVATION.add("hand", KINDS, "The viewer's cards: copies / 7 of each kind, from 1 to clear+2.")
SETS = OBSERVATION.add(
    "sets", 4 * KINDS, "For each kind, whether the viewer has 1, 2, 3 and 4 or more among the cards it plays from."
)
NEXT_SETS = OBSERVATION.add("next_sets", 4 * KINDS, "The same for the next seat, as far as its cards are known.")
NEXT_BEATS = OBSERVATION.add("next_beats", NUMBERS, "The numbers on which the next seat is known to have a play.")
NEXT_FAILS = OBSERVATION.add("next_fails", NUMBERS, "The numbers on which the next seat is known to have none.")
TOP = OBSERVATION.add("top", NUMBERS, "Whether the pile's top is at least 1, 2, ... 10.")
PAIR = OBSERVATION.add("pair", 1, "Two of a number are on top, so a third removes the pile.")
PILE = OBSERVATION.add("pile", KINDS, "The pile: copies / 7.")
PILE_SIZE = OBSERVATION.add("pile_size", 1, "Cards in the pile / 20, the most that it can hold.")
REMOVED = OBSERVATION.add("removed", KINDS, "The cards out of the game: copies / 7.")
UNSEEN = OBSERVATION.add("unseen", KINDS, "The cards that the viewer has never seen: copies / 7.")
STOCK = OBSERVATION.add("stock", 1, "Cards in the stock / 66.")
STOCK_STEPS = OBSERVATION.add("stock_steps", 8, "Whether the stock has at least 1, 2, ... 8 cards.")
PHASE = OBSERVATION.add("phase", 4, "Cards are being laid face up; a draw is allowed; one play is owed; two are.")
TO_MOVE = OBSERVATION.add("to_move", MAX_PLAYERS, "The seat to move.")
RULES = OBSERVATION.add("options", 2, "`players` / 6, and whether the deck has 84 cards.")
FACE_UP = OBSERVATION.add("up", MAX_PLAYERS * KINDS, "Each seat's face-up cards: copies / 3.")
KNOWN = OBSERVATION.add("known", MAX_PLAYERS * KINDS, "The picked-up cards in each seat's hand: copies / 7.")
LIMITS = OBSERVATION.add(
    "limits",
    MAX_PLAYERS * FULL_HAND,
    "For up to three other cards in each hand, the kinds that a pick-up ruled out / 12, most first.",
)
HAND_SIZES = OBSERVATION.add("hand_sizes", MAX_PLAYERS, "Each seat's cards in hand / 84.")
COUNTS = OBSERVATION.add(
    "counts",
    MAX_PLAYERS * 12,
    "For each seat, whether it has 1 to 6 or more cards in hand, 1 to 3 unknown ones among them, and 1 to 3 face down.",
)

HIDDEN = Layout()
ALL_HANDS = HIDDEN.add("hands", MAX_PLAYERS * KINDS, "Each seat's hand: copies / 7.")
FACE_DOWN = HIDDEN.add("down", MAX_PLAYERS * ON_TABLE * KINDS, "Each seat's face-down cards, one-hot, the next first.")
STOCK_ORDER = HIDDEN.add("stock", LONGEST_STOCK, "The stock from the top: 1 / 13 for a 1, up to 1 for a clear+2.")


@inline_kernel
def _write_shares(out: Floats, start: int, bag: int) -> None:
    """Write each kind's copies / 7."""
    write_nibbles(out, start, bag, KINDS, 1 / MOST_COPIES)


@inline_kernel
def _write_sets(out: Floats, start: int, bag: int) -> None:
    """Write for each kind whether there are at least 1, 2, 3 and 4 copies."""
    ones, twos, fours = bag & ONE_OF_EACH, bag >> 1 & ONE_OF_EACH, bag >> 2 & ONE_OF_EACH
    write_bits(out, start, ones | twos | fours | (twos | fours) << 1 | (ones & twos | fours) << 2 | fours << 3, 52)


@inline_kernel
def observe(s: State, seat: int, out: Floats) -> None:
    following = seat_after(s, seat, 1)
    answers, best_answer = known_choices(s, following), highest_possible(s, following)
    _write_shares(out, HAND, s.hands[seat])
    _write_sets(out, SETS, choices(s, seat))
    _write_sets(out, NEXT_SETS, answers)
    write_bits(out, NEXT_BEATS, first(highest_kind(answers) + 1), NUMBERS)
    write_bits(out, NEXT_FAILS, ~first(best_answer + 1), NUMBERS)
    write_bits(out, TOP, first(highest_kind(s.pile) + 1), NUMBERS)
    out[PAIR] = copies(s.pile, lowest_playable(s)) == 2
    _write_shares(out, PILE, s.pile)
    out[PILE_SIZE] = size(s.pile) * (1 / 20)
    _write_shares(out, REMOVED, s.removed)
    _write_shares(out, UNSEEN, unseen_by(s, seat))
    out[STOCK] = stock_size(s) * (1 / LONGEST_STOCK)
    write_bits(out, STOCK_STEPS, first(min(stock_size(s), 8)), 8)
    write_bits(out, PHASE, (s.to_lay > 0) | s.may_draw << 1 | s.owed << 2, 4)
    out[TO_MOVE + seats_from(s, seat, s.player)] = 1
    out[RULES] = s.players * (1 / MAX_PLAYERS)
    out[RULES + 1] = s.deck_size == 84
    for offset in range(s.players):
        _observe_seat(s, seat_after(s, seat, offset), offset, out)


@inline_kernel
def _observe_seat(s: State, seat: int, offset: int, out: Floats) -> None:
    # Three spare cards of the highest kind add nothing to the encoding, and spare the loop a branch.
    up, spare = s.up[seat], 3 * one(ANY_CARD)
    cards, limits = up + spare, s.limits[seat] + spare
    for place in range(3):
        kind, limit = lowest_kind(cards), lowest_kind(limits)
        out[FACE_UP + KINDS * offset + kind] = _THIRDS[copies(up, kind)]
        out[LIMITS + FULL_HAND * offset + place] = _RULED_OUT[limit]
        cards -= one(kind)
        limits -= one(limit)
    _write_shares(out, KNOWN + KINDS * offset, s.known[seat])
    unknown = size(s.limits[seat])
    held = size(s.known[seat]) + unknown
    out[HAND_SIZES + offset] = held * (1 / 84)
    counts = first(min(held, 6)) | first(min(unknown, 3)) << 6 | first(min(s.down[seat], 3)) << 9
    write_bits(out, COUNTS + 12 * offset, counts, 12)


@kernel
def reveal(s: State, out: Floats) -> None:
    for seat in range(s.players):
        _write_shares(out, ALL_HANDS + KINDS * seat, s.hands[seat])
        for place in range(s.down[seat]):
            out[FACE_DOWN + KINDS * (ON_TABLE * seat + place) + s.deck[next_down(s, seat) + place]] = 1
    for depth in range(stock_size(s)):
        out[STOCK_ORDER + depth] = (s.deck[s.drawn + depth] + 1) / KINDS
