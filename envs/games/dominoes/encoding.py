"""Dominoes for networks. Each end's surroundings are given as seen along its heading."""

import numpy as np

from cardzoo.envs.games.bits import as_index, first, only_if
from cardzoo.envs.games.dominoes.knowledge import chance_of_none, fits_after, may_hold, prospect
from cardzoo.envs.games.dominoes.rules import STOCK_SIZE, drawable, hand_of, laying_moves, stock_size, tile_and_end
from cardzoo.envs.games.dominoes.table import HORIZON, LEFT, RIGHT, STRAIGHT
from cardzoo.envs.games.dominoes.tiles import WITH_NUMBER, other_number, pips
from cardzoo.envs.kit import (
    Floats,
    Layout,
    State,
    bit,
    count,
    has,
    inline_kernel,
    kernel,
    lowest,
    without_lowest,
    write_bits,
    write_scaled,
)
from cardzoo.envs.kit.intrinsics.rows import write_rest
from cardzoo.envs.kit.intrinsics.writing import write_fractions

LONGEST_REACH = 112  # In half squares. No chain gets further from the centre.
MANY_PIPS, MANY_POINTS = 128, 200
PROSPECT_SIZE = 11

OBSERVATION = Layout()
POSSIBLE = OBSERVATION.add("possible", 28, "For each unseen tile, the share of the other hand that could be it.")
HAND = OBSERVATION.add("hand", 28, "The viewer's tiles, with one that is waiting for its direction.")
PLAYED = OBSERVATION.add("played", 28, "The tiles of the chain, with one that is waiting for its direction.")
PLAYABLE = OBSERVATION.add("playable", 56, "By action, the viewer's tiles that match an end and have room there.")
BLOCKS = OBSERVATION.add("blocks", 56, "For each of those moves, an estimate of the chance that it gets no answer.")
FOLLOW_UPS = OBSERVATION.add(
    "follow_ups", 56, "For each of those moves, the viewer's tiles that would match next / 14."
)
VOIDS = OBSERVATION.add("voids", 7, "For each number, an estimate of the chance that the other hand lacks it.")
END_NUMBERS = OBSERVATION.add("ends", 2 * 7, "The open number at end a, then at end b.")
ON_DOUBLE = OBSERVATION.add("on_double", 2, "Whether each end is a double.")
ROOM = OBSERVATION.add("room", 2 * 4, "At each end, whether there is room straight on, left, right, and for a double.")
FREE = OBSERVATION.add("free", 2 * 4, "At each end, the free distance in those four ways / 6 squares, at most 1.")
HEADINGS = OBSERVATION.add("headings", 2 * 4, "Whether each end heads east, north, west or south.")
PLACES = OBSERVATION.add("places", 2 * 2, "Each end's x and y, from 0 to 1 over the table, or its middle 112 squares.")
STEERING = OBSERVATION.add("steering", 2, "The end at which a tile is waiting for its direction.")
NEXT_NUMBER = OBSERVATION.add("next_number", 7, "The number that the waiting tile will leave open.")
PROSPECTS = OBSERVATION.add(
    "prospects",
    3 * PROSPECT_SIZE,
    "For straight, left and right: whether the waiting tile can go so, and then `room` afterwards at its end and at "
    "the other, the chance that the other hand then has no fit, and the viewer's tiles that fit / 14.",
)
HAND_SIZES = OBSERVATION.add(
    "hand_sizes", 2 * 8, "Whether the viewer, then the other seat, has at least 1 ... 8 tiles."
)
COUNTS = OBSERVATION.add("counts", 4, "Each seat's tiles / 21, the drawable tiles / 14, and whether there are none.")
HAND_PIPS = OBSERVATION.add("pips", 2, "The viewer's pips and an estimate of the other hand's / 128, at most 1.")
TURN = OBSERVATION.add("turn", 2, "Whether the viewer is to move, and whether the last move was a pass.")
SCORES = OBSERVATION.add("scores", 4, "Each seat's score / `target`, then the points that each needs / 200; at most 1.")
RULES = OBSERVATION.add("options", 4, "The table's sides / 112, at most 1, `reserve` / 14, and whether `target` is 0.")

HIDDEN = Layout()
BOTH_HANDS = HIDDEN.add("hands", 2 * 28, "Each seat's tiles.")
STOCK_ORDER = HIDDEN.add("stock", 28, "For each tile in the stock, 1 - its depth / 14.")
CHAIN = HIDDEN.add(
    "chain",
    28 * 4,
    "For each laid tile, how far it reaches east, north, west and south of the centre: 0.5 + squares / 128.",
)


@inline_kernel
def _share(amount: int, most: int) -> np.float32:
    return np.float32(min(amount, most)) * np.float32(1 / most)


@inline_kernel
def observe(s: State, seat: int, out: Floats) -> None:
    seat = as_index(seat, 2)
    hand, pool, held = s.hands[seat], may_hold(s, seat), count(s.hands[1 - seat])
    write_rest(out, s.lacks[1 - seat], pool, max(held, 1))  # First, as it spills four zeros into the next segment.
    write_bits(out, HAND, hand_of(s, seat) | s.played << 28, 2 * 28)
    for number in range(7):
        out[VOIDS + number] = chance_of_none(WITH_NUMBER[number], pool, held)
    write_fractions(out, HAND_PIPS, (pips(hand), pips(pool) * held), (MANY_PIPS, MANY_PIPS * count(pool)))
    _observe_match(s, seat, out)
    if s.waiting:
        _observe_prospects(s, hand, pool, held, out)
    else:
        _observe_moves(s, hand, pool, held, out)
    _observe_ends(s, out)  # Last, because it reads whole what the move has only just written byte by byte.


@inline_kernel
def _observe_moves(s: State, hand: int, pool: int, held: int, out: Floats) -> None:
    moves = laying_moves(s, hand)
    write_bits(out, PLAYABLE, moves, 56)
    while moves:
        fits = fits_after(s, lowest(moves))
        out[BLOCKS + lowest(moves)] = chance_of_none(fits, pool, held)
        out[FOLLOW_UPS + lowest(moves)] = _share(count(hand & fits), 14)
        moves = without_lowest(moves)


@inline_kernel
def _observe_ends(s: State, out: Floats) -> None:
    doubles = (s.on_double[0] | s.on_double[1] << 1) << ON_DOUBLE - END_NUMBERS
    write_bits(out, END_NUMBERS, bit(s.number[0]) | bit(7 + s.number[1]) | doubles, 2 * 7 + 2)
    write_bits(out, ROOM, int(s.room[0]) | int(s.room[1]) << 4, 8)
    write_bits(out, HEADINGS, bit(s.heading[0]) | bit(4 + s.heading[1]), 8)
    for end in range(2):
        write_scaled(out, FREE + 4 * end, s.free[end], 4, 1 / HORIZON)
    width, height = min(int(s.table[0]), LONGEST_REACH), min(int(s.table[1]), LONGEST_REACH)
    if width:
        places = width + s.end_x[0], height + s.end_y[0], width + s.end_x[1], height + s.end_y[1]
        write_fractions(out, PLACES, places, (2 * width, 2 * height, 2 * width, 2 * height))


@inline_kernel
def _observe_match(s: State, seat: int, out: Floats) -> None:
    held, other_held = count(hand_of(s, seat)), count(hand_of(s, seat ^ 1))
    write_bits(out, HAND_SIZES, first(held) & first(8) | first(other_held) << 8, 2 * 8)
    write_fractions(out, COUNTS, (held, other_held, drawable(s), drawable(s) == 0), (21, 21, STOCK_SIZE, 1))
    out[TURN] = s.player == seat
    out[TURN + 1] = (s.passes > 0) & (s.waiting == 0)
    score, other_score = s.scores[seat], s.scores[seat ^ 1]
    points = score, other_score, max(s.target - score, 0), max(s.target - other_score, 0)
    write_fractions(out, SCORES, points, (s.target, s.target, MANY_POINTS, MANY_POINTS))
    options = s.table[0], s.table[1], s.reserve, s.target == 0
    write_fractions(out, RULES, options, (LONGEST_REACH, LONGEST_REACH, STOCK_SIZE, 1))


@inline_kernel
def _observe_prospects(s: State, hand: int, pool: int, held: int, out: Floats) -> None:
    tile, end = tile_and_end(s.chain[s.laid])
    out[STEERING + end] = out[NEXT_NUMBER + other_number(tile, s.number[end])] = 1
    # All three before any is written, so that the compiler can share their work.
    prospects = prospect(s, STRAIGHT), prospect(s, LEFT), prospect(s, RIGHT)
    for direction in range(3):
        start, is_open = PROSPECTS + PROSPECT_SIZE * direction, has(s.directions, direction)
        here, there, fits = prospects[direction]
        write_bits(out, start, only_if(is_open, 1 | here << 1 | int(there) << 5), 9)
        out[start + 9] = chance_of_none(fits, pool, held) * np.float32(is_open)
        out[start + 10] = _share(count(hand & fits) * is_open, 14)


@kernel
def reveal(s: State, out: Floats) -> None:
    for seat in range(2):
        write_bits(out, BOTH_HANDS + 28 * seat, hand_of(s, seat), 28)
    for depth in range(stock_size(s)):
        out[STOCK_ORDER + s.deck[s.drawn + depth]] = 1 - depth / STOCK_SIZE
    for slot in range(s.laid):
        tile, _ = tile_and_end(s.chain[slot])
        for heading in range(4):
            out[CHAIN + 4 * tile + heading] = 0.5 + s.reach[heading, slot] / 256
