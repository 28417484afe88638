"""What a seat can work out about the other hand, and about its own moves, for the observation and the heuristic."""

import math

import numpy as np

from cardzoo.envs.games.dominoes.rules import tile_and_end, tiles_that_fit
from cardzoo.envs.games.dominoes.table import room_after
from cardzoo.envs.games.dominoes.tiles import ALL_TILES, WITH_NUMBER, other_number
from cardzoo.envs.kit import State, bit, count, inline_kernel
from cardzoo.envs.kit.intrinsics.rows import above

_CHOOSE = np.array([[math.comb(tiles, held) for tiles in range(29)] for held in range(22)], np.float32)


@inline_kernel
def unseen_by(s: State, seat: int) -> int:
    return ALL_TILES & ~s.played & ~s.hands[seat]


@inline_kernel
def suspects(s: State, seat: int) -> int:
    """The tiles that the seat's opponent may hold."""
    return unseen_by(s, seat) & ~above(s.lacks[1 - seat], count(s.hands[1 - seat]) - 1)


@inline_kernel
def chance_of_none(wanted: int, pool: int, held: int) -> float:
    """The chance that `held` tiles, picked evenly from the pool, include none of those wanted."""
    return _CHOOSE[held, count(pool & ~wanted)] / _CHOOSE[held, count(pool)]


@inline_kernel
def fits_after(s: State, move: int) -> int:
    """The tiles that could follow a move, if it leaves room at its end and takes none from the other."""
    tile, end = tile_and_end(move)
    return (WITH_NUMBER[other_number(tile, s.number[end])] | s.fits[1 - end]) & ~bit(tile)


@inline_kernel
def prospect(s: State, direction: int) -> tuple[int, int, int]:
    """What the waiting tile would leave: the room at its end and at the other, and the tiles that could follow."""
    tile, end = tile_and_end(s.chain[s.laid])
    here, there = room_after(s, end, direction)
    fits = tiles_that_fit(other_number(tile, s.number[end]), here) | tiles_that_fit(s.number[1 - end], there)
    return here, there, fits
