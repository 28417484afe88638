"""Crazy Eights for networks."""

import numpy as np

from cardzoo.envs.games.crazy_eights.cards import rank_of, suit_of
from cardzoo.envs.games.crazy_eights.knowledge import held_elsewhere
from cardzoo.envs.games.crazy_eights.rules import stock_size
from cardzoo.envs.games.crazy_eights.tracking import TRAITS
from cardzoo.envs.kit import (
    MAX_PLAYERS,
    Floats,
    Layout,
    State,
    bit,
    count,
    has,
    inline_kernel,
    kernel,
    lowest,
    seat_after,
    seats_from,
    without_lowest,
    write_bits,
    write_scaled,
)

OTHERS = MAX_PLAYERS - 1
DREW_ON_SIZE = OTHERS * 4
# By a number of cards.
_SHARE = np.arange(53, dtype=np.float32) / 52
_INVERSE = np.array([0, *(1 / np.arange(1, 53))], np.float32)

OBSERVATION = Layout()
HAND = OBSERVATION.add("hand", 52, "The viewer's cards.")
PILE = OBSERVATION.add("pile", 52, "The cards in the pile, its top included.")
TOP_RANK = OBSERVATION.add("top_rank", 13, "The top card's rank, ace first.")
TOP_SUIT = OBSERVATION.add("top_suit", 4, "The top card's own suit.")
SUIT = OBSERVATION.add("suit", 4, "The current suit.")
NAMING = OBSERVATION.add("naming", 1, "An eight is down and its suit is still to be named.")
TO_MOVE = OBSERVATION.add("to_move", MAX_PLAYERS, "The seat to move.")
HAND_SIZES = OBSERVATION.add("hand_sizes", MAX_PLAYERS, "Each seat's cards / 52; 0 for an absent seat.")
SHORTNESS = OBSERVATION.add("shortness", MAX_PLAYERS, "1 / each seat's cards, which tells short hands apart.")
STOCK = OBSERVATION.add("stock", 2, "Cards in the stock / 52, and whether it is empty.")
PASSES = OBSERVATION.add("passes", 1, "Passes in a row / 6.")
RULES = OBSERVATION.add("options", 3, "`players` / 6, `voluntary_draw` and `reshuffle`.")
DREW_ON = OBSERVATION.add(
    "drew_on", DREW_ON_SIZE, "For each other seat, the suits it drew on and has not played since."
)
LACKS = OBSERVATION.add(
    "lacks", OTHERS * TRAITS, "For each other seat, the share of its hand that cannot be each rank, then each suit."
)
BURIED = OBSERVATION.add(
    "buried", MAX_PLAYERS * 4, "By suit, the turned-up eights that are under the stock, then with each other seat."
)
HELD = OBSERVATION.add("held", 52, "After a reshuffle, the unseen cards that missed it and so are in other hands.")
REDRAWN = OBSERVATION.add("redrawn", OTHERS, "For each other seat, its cards from the latest reshuffle / 52.")

HIDDEN = Layout()
ALL_HANDS = HIDDEN.add("hands", MAX_PLAYERS * 52, "Each seat's cards.")
STOCK_ORDER = HIDDEN.add("stock", 52, "For each card in the stock, 1 - its depth / 52.")


@inline_kernel
def observe(s: State, seat: int, out: Floats) -> None:
    # The segments from `hand` to `to_move` are all flags, and are written as one long set.
    flags = bit(rank_of(s.top)) | bit(TOP_SUIT - TOP_RANK + suit_of(s.top)) | bit(SUIT - TOP_RANK + s.suit)
    flags |= s.naming << NAMING - TOP_RANK | bit(TO_MOVE - TOP_RANK + seats_from(s, seat, s.player))
    words = s.hands[seat] | s.pile << PILE, s.pile >> 64 - PILE | flags << TOP_RANK - 64, flags >> 128 - TOP_RANK
    write_bits(out, HAND, words, 144)
    out[STOCK] = _SHARE[stock_size(s)]
    out[STOCK + 1] = stock_size(s) == 0
    out[PASSES] = s.passes * (1 / MAX_PLAYERS)
    out[RULES] = s.players * (1 / MAX_PLAYERS)
    out[RULES + 1] = s.voluntary_draw
    out[RULES + 2] = s.reshuffle
    held = count(s.hands[seat])
    out[HAND_SIZES], out[SHORTNESS] = _SHARE[held], _INVERSE[held]
    drew_on = 0
    for index in range(OTHERS):
        if index + 1 < s.players:
            other = seat_after(s, seat, index + 1)
            held = count(s.hands[other])
            out[HAND_SIZES + 1 + index], out[SHORTNESS + 1 + index] = _SHARE[held], _INVERSE[held]
            write_scaled(out, LACKS + TRAITS * index, s.lacks[other], TRAITS, _INVERSE[held])
            drew_on |= s.drew_on[other] << 4 * index
    write_bits(out, DREW_ON, drew_on, DREW_ON_SIZE)
    if s.buried:
        _observe_buried(s, seat, out)
    if s.reshuffled:
        write_bits(out, HELD, held_elsewhere(s, seat), 52)
        for index in range(s.players - 1):
            out[REDRAWN + index] = _SHARE[count(s.hands[seat_after(s, seat, index + 1)] & s.reshuffled)]


@inline_kernel
def _observe_buried(s: State, seat: int, out: Floats) -> None:
    eights = s.buried & ~s.hands[seat]
    while eights:
        place = 0  # The stock.
        for offset in range(1, s.players):
            place += offset * has(s.hands[seat_after(s, seat, offset)], lowest(eights))
        out[BURIED + 4 * place + suit_of(lowest(eights))] = 1
        eights = without_lowest(eights)


@kernel
def reveal(s: State, out: Floats) -> None:
    for seat in range(s.players):
        write_bits(out, ALL_HANDS + 52 * seat, s.hands[seat], 52)
    for depth in range(stock_size(s)):
        out[STOCK_ORDER + s.deck[s.drawn + depth]] = 1 - depth / 52
