"""What a seat knows in Dominoes, encoded for a network. Each end's surroundings are given as seen along its heading."""

import numpy as np

from cardzoo.envs.games.dominoes.outlook import chance_of_none, fits_after, prospect, suspects, unseen_by
from cardzoo.envs.games.dominoes.rules import STOCK_SIZE, drawable, hand_of, laying_moves, tile_and_end
from cardzoo.envs.games.dominoes.table import DIRECTIONS, HORIZON, in_frame, turned
from cardzoo.envs.games.dominoes.tiles import WITH_NUMBER, other_number, pips
from cardzoo.envs.kit import (
    Floats,
    Layout,
    State,
    bit,
    count,
    inline_kernel,
    kernel,
    lowest,
    without_lowest,
    write_bits,
)

FAR = 64  # In half squares.
MANY_PIPS, MANY_POINTS = 128, 200
PROSPECT_SIZE = 14

OBSERVATION = Layout()
HAND = OBSERVATION.add("hand", 28, "The viewer's tiles, with one that is waiting for its direction.")
PLAYED = OBSERVATION.add("played", 28, "The tiles of the chain, with one that is waiting for its direction.")
POSSIBLE = OBSERVATION.add("possible", 28, "For each unseen tile, the share of the other hand that could be it.")
PLAYABLE = OBSERVATION.add("playable", 56, "By action, the viewer's tiles that match an end and have room there.")
BLOCKS = OBSERVATION.add("blocks", 56, "For each of those moves, an estimate of the chance that it gets no answer.")
FOLLOW_UPS = OBSERVATION.add(
    "follow_ups", 56, "For each of those moves, the viewer's tiles that would match next / 14."
)
OWN_NUMBERS = OBSERVATION.add("own_numbers", 7, "For each number, the viewer's tiles that bear it / 7.")
UNSEEN_NUMBERS = OBSERVATION.add("unseen_numbers", 7, "For each number, the unseen tiles that bear it / 7.")
VOIDS = OBSERVATION.add("voids", 7, "For each number, an estimate of the chance that the other hand lacks it.")
END_NUMBERS = OBSERVATION.add("ends", 2 * 7, "The open number at end a, then at end b.")
ON_DOUBLE = OBSERVATION.add("on_double", 2, "Whether each end is a double.")
ROOM = OBSERVATION.add("room", 2 * 4, "At each end, whether there is room straight on, left, right, and for a double.")
FREE = OBSERVATION.add("free", 2 * 4, "At each end, the free distance in those four ways / 6 squares, at most 1.")
BEARINGS = OBSERVATION.add(
    "bearings",
    2 * 5,
    "From each end: the table's edge ahead, left and right / 32 squares, at most 1; then how far the other end is "
    "ahead and to the left, from 0 at -16 squares to 1 at 16.",
)
STEERING = OBSERVATION.add("steering", 2, "The end at which a tile is waiting for its direction.")
NEXT_NUMBER = OBSERVATION.add("next_number", 7, "The number that the waiting tile will leave open.")
PROSPECTS = OBSERVATION.add(
    "prospects",
    3 * PROSPECT_SIZE,
    "For straight, left and right, if the waiting tile can go there, what would follow: `room` at its end, `room` at "
    "the other, `free` at its end, the chance that the other hand has no fit, and the viewer's tiles that fit / 14.",
)
HAND_SIZES = OBSERVATION.add(
    "hand_sizes", 2 * 8, "Whether the viewer, then the other seat, has at least 1 ... 8 tiles."
)
COUNTS = OBSERVATION.add("counts", 4, "Each seat's tiles / 21, the drawable tiles / 14, and whether there are none.")
HAND_PIPS = OBSERVATION.add("pips", 2, "The viewer's pips and an estimate of the other hand's / 128, at most 1.")
TURN = OBSERVATION.add("turn", 2, "Whether the viewer is to move, and whether the last move was a pass.")
SCORES = OBSERVATION.add("scores", 4, "Each seat's score / `target`, then the points that each needs / 200; at most 1.")
RULES = OBSERVATION.add("options", 3, "Whether there is a table, `reserve` / 14, and whether `target` is 0.")


@inline_kernel
def _share(amount: float, most: int) -> float:
    return min(amount, most) * (1 / most)


@inline_kernel
def observe(s: State, seat: int, out: Floats) -> None:
    hand, unseen, pool, held = s.hands[seat], unseen_by(s, seat), suspects(s, seat), count(s.hands[1 - seat])
    write_bits(out, HAND, hand_of(s, seat), 28)
    write_bits(out, PLAYED, s.played, 28)
    write_bits(out, POSSIBLE, unseen, 28)
    each = np.float32(max(held, 1))
    for tile in range(28):
        out[POSSIBLE + tile] *= np.float32(np.int32(held - s.lacks[1 - seat, tile])) / each
    for number in range(7):
        out[OWN_NUMBERS + number] = count(hand & WITH_NUMBER[number]) * (1 / 7)
        out[UNSEEN_NUMBERS + number] = count(unseen & WITH_NUMBER[number]) * (1 / 7)
        out[VOIDS + number] = chance_of_none(WITH_NUMBER[number], pool, held)
    out[HAND_PIPS] = _share(pips(hand), MANY_PIPS)
    out[HAND_PIPS + 1] = _share(pips(pool) * held / max(count(pool), 1), MANY_PIPS)
    _observe_ends(s, out)
    _observe_match(s, seat, out)
    if s.steering:
        _observe_prospects(s, hand, pool, held, out)
        return
    moves = laying_moves(s, hand)
    write_bits(out, PLAYABLE, moves, 56)
    while moves:
        fits = fits_after(s, lowest(moves))
        out[BLOCKS + lowest(moves)] = chance_of_none(fits, pool, held)
        out[FOLLOW_UPS + lowest(moves)] = count(hand & fits) * (1 / 14)
        moves = without_lowest(moves)


@inline_kernel
def _observe_ends(s: State, out: Floats) -> None:
    write_bits(out, END_NUMBERS, bit(s.number[0]) | bit(7 + s.number[1]), 14)
    write_bits(out, ROOM, s.room[0] | s.room[1] << 4, 8)
    for end in range(2):
        out[ON_DOUBLE + end] = s.on_double[end]
        for way in range(4):
            out[FREE + 4 * end + way] = np.float32(s.free[end, way]) * np.float32(1 / HORIZON)
        if s.table[0]:
            heading, start = s.heading[end], BEARINGS + 5 * end
            ahead, left = in_frame(s.end_x[end], s.end_y[end], heading)
            other_ahead, other_left = in_frame(s.end_x[1 - end], s.end_y[1 - end], heading)
            depth, width = s.table[heading & 1], s.table[turned(heading, 1) & 1]
            out[start] = _share(depth - ahead - 1, FAR)
            out[start + 1] = _share(width - left - 1, FAR)
            out[start + 2] = _share(width + left - 1, FAR)
            out[start + 3] = _share(max(other_ahead - ahead + FAR // 2, 0), FAR)
            out[start + 4] = _share(max(other_left - left + FAR // 2, 0), FAR)


@inline_kernel
def _observe_match(s: State, seat: int, out: Floats) -> None:
    for offset in range(2):
        size, score = count(hand_of(s, seat ^ offset)), s.scores[seat ^ offset]
        write_bits(out, HAND_SIZES + 8 * offset, bit(size) - 1, 8)
        out[COUNTS + offset] = size * (1 / 21)
        out[SCORES + offset] = min(score, s.target) / max(s.target, 1)
        out[SCORES + 2 + offset] = _share(max(s.target - score, 0), MANY_POINTS)
    out[COUNTS + 2] = drawable(s) * (1 / STOCK_SIZE)
    out[COUNTS + 3] = drawable(s) == 0
    out[TURN] = s.player == seat
    out[TURN + 1] = (s.passes > 0) & (s.steering == 0)
    out[RULES] = s.table[0] != 0
    out[RULES + 1] = s.reserve * (1 / STOCK_SIZE)
    out[RULES + 2] = s.target == 0


@kernel
def _observe_prospects(s: State, hand: int, pool: int, held: int, out: Floats) -> None:
    tile, end = tile_and_end(s.chain[s.laid])
    out[STEERING + end] = 1
    out[NEXT_NUMBER + other_number(tile, s.number[end])] = 1
    directions = s.room[end] & DIRECTIONS
    while directions:
        start = PROSPECTS + PROSPECT_SIZE * lowest(directions)
        free, here, there, fits = prospect(s, lowest(directions))
        write_bits(out, start, here | there << 4, 8)
        for way in range(4):
            out[start + 8 + way] = free[way] * (1 / HORIZON)
        out[start + 12] = chance_of_none(fits, pool, held)
        out[start + 13] = count(hand & fits) * (1 / 14)
        directions = without_lowest(directions)
