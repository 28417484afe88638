"""What a seat knows in 3UP 3DOWN: as an encoding, as plain data, and as a limit on sampled worlds."""

from typing import Any

import numpy as np

from cardzoo.envs.games.three_up_three_down.cards import (
    CARDS,
    KINDS,
    NUMBERS,
    at_least,
    below,
    copies,
    highest_kind,
    lowest_kind,
    names,
    one,
    size,
    write_sets,
    write_shares,
)
from cardzoo.envs.games.three_up_three_down.rules import (
    ANY_CARD,
    FLIP,
    FULL_HAND,
    ON_TABLE,
    choices,
    lowest_playable,
    next_down,
    stock_size,
)
from cardzoo.envs.kit import (
    MAX_PLAYERS,
    Floats,
    Layout,
    State,
    Words,
    bit,
    inline_kernel,
    kernel,
    roll,
    scratch,
    seat_after,
    seats_from,
    shuffle,
    split,
    write_bits,
)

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
def unseen_by(s: State, seat: int) -> int:
    return s.unseen - (s.hands[seat] - s.known[seat])


@inline_kernel
def known_choices(s: State, seat: int) -> int:
    """The cards that the seat plays from, as far as the table knows them."""
    return s.known[seat] + s.up[seat] * (s.known[seat] | s.limits[seat] | stock_size(s) == 0)


@inline_kernel
def highest_possible(s: State, seat: int) -> int:
    """The highest kind that the seat might be able to play, for all that the table knows."""
    cards = known_choices(s, seat) | s.limits[seat]
    return highest_kind(cards) if cards else ANY_CARD


@inline_kernel
def _steps(number: int, most: int) -> int:
    """A thermometer: the set of the first `number` of `most` members."""
    return bit(min(number, most)) - 1


@inline_kernel
def observe(s: State, seat: int, out: Floats) -> None:
    following = seat_after(s, seat, 1)
    answers, best_answer = known_choices(s, following), highest_possible(s, following)
    write_shares(out, HAND, s.hands[seat])
    write_sets(out, SETS, choices(s, seat))
    write_sets(out, NEXT_SETS, answers)
    write_bits(out, NEXT_BEATS, bit(highest_kind(answers) + 1) - 1, NUMBERS)
    write_bits(out, NEXT_FAILS, -bit(best_answer + 1), NUMBERS)
    write_bits(out, TOP, bit(highest_kind(s.pile) + 1) - 1, NUMBERS)
    out[PAIR] = copies(s.pile, lowest_playable(s)) == 2
    write_shares(out, PILE, s.pile)
    out[PILE_SIZE] = size(s.pile) * (1 / 20)
    write_shares(out, REMOVED, s.removed)
    write_shares(out, UNSEEN, unseen_by(s, seat))
    out[STOCK] = stock_size(s) * (1 / LONGEST_STOCK)
    write_bits(out, STOCK_STEPS, _steps(stock_size(s), 8), 8)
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
    write_shares(out, KNOWN + KINDS * offset, s.known[seat])
    unknown = size(s.limits[seat])
    held = size(s.known[seat]) + unknown
    out[HAND_SIZES + offset] = held * (1 / 84)
    write_bits(out, COUNTS + 12 * offset, _steps(held, 6) | _steps(unknown, 3) << 6 | _steps(s.down[seat], 3) << 9, 12)


@kernel
def reveal(s: State, out: Floats) -> None:
    for seat in range(s.players):
        write_shares(out, ALL_HANDS + KINDS * seat, s.hands[seat])
        for place in range(s.down[seat]):
            out[FACE_DOWN + KINDS * (ON_TABLE * seat + place) + s.deck[next_down(s, seat) + place]] = 1
    for depth in range(stock_size(s)):
        out[STOCK_ORDER + depth] = (s.deck[s.drawn + depth] + 1) / KINDS


@kernel
def shown(before: State, action: int, after: State, seat: int, cards: Words) -> int:
    if action == FLIP:
        cards[0] = before.deck[next_down(before, before.player)]
        return 1
    drawn = after.drawn - before.drawn if seat == before.player else 0
    for place in range(drawn):
        cards[place] = before.deck[before.drawn + place]
    return drawn


def view(s: State, seat: int) -> dict[str, Any]:
    known = [names(bag) for bag in s.known.tolist()[: s.players]]
    limits = [names(bag) for bag in s.limits.tolist()[: s.players]]
    pile = names(s.pile)
    return {
        "hand": names(int(s.hands[seat])),
        "hand_sizes": [len(seen) + len(other) for seen, other in zip(known, limits, strict=True)],
        "up": [names(bag) for bag in s.up.tolist()[: s.players]],
        "down": s.down.tolist()[: s.players],
        "known": known,
        "at_most": [[limit for limit in hand if limit != CARDS[ANY_CARD]] for hand in limits],
        "pile": pile,
        "top": pile[-1] if pile else None,
        "removed": names(s.removed),
        "stock": stock_size(s),
        "laying": s.to_lay > 0,
        "owed": s.owed,
        "may_draw": bool(s.may_draw),
    }


@kernel
def resample(s: State, seat: int, seed: int) -> None:
    unseen, cards, total = unseen_by(s, seat), scratch(84), 0
    for kind in range(KINDS):
        for _ in range(copies(unseen, kind)):
            cards[total] = kind
            total += 1
    dealt = _deal_hands(s, seat, unseen, cards, split(seed, 0))
    shuffle(cards[dealt:], total - dealt, split(seed, 1))
    for place in range(s.drawn):  # The cards already dealt are wiped: they would tell who holds what.
        s.deck[place] = 0
    for other in range(s.players):
        for place in range(s.down[other]):
            s.deck[next_down(s, other) + place] = cards[dealt]
            dealt += 1
    for depth in range(stock_size(s)):
        s.deck[s.drawn + depth] = cards[dealt + depth]


@kernel
def _deal_hands(s: State, seat: int, unseen: int, cards: Words, seed: int) -> int:
    """Fill the other hands from the sorted `cards`, move those to the front, and return how many they are.

    The lowest limits go first. Each limit allows all that the lower ones do, so no choice changes how many choices
    follow, and every deal is equally likely.
    """
    limits = dealt = 0
    for other in range(s.players):
        if other != seat:
            s.hands[other] = s.known[other]
            limits |= s.limits[other]
    while limits:
        limit = lowest_kind(limits)
        allowed = size(below(unseen, limit + 1))
        for other in range(s.players):
            for _ in range(copies(s.limits[other], limit) if other != seat else 0):
                pick = dealt + roll(seed, dealt, allowed - dealt)
                cards[dealt], cards[pick] = cards[pick], cards[dealt]
                s.hands[other] += one(cards[dealt])
                dealt += 1
        limits = at_least(limits, limit + 1)
    return dealt
