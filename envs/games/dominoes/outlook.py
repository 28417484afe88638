"""What a seat can work out about the other hand, and about its own moves. The observation and the heuristic share it."""

import math

import numpy as np

from cardzoo.envs.games.dominoes.rules import tile_and_end, tiles_that_fit
from cardzoo.envs.games.dominoes.table import Distances, end_after, room_beside, room_in, survey
from cardzoo.envs.games.dominoes.tiles import ALL_TILES, SLOTS, WITH_NUMBER, other_number
from cardzoo.envs.kit import State, bit, count, inline_kernel

_CHOOSE = np.array([[math.comb(tiles, held) for tiles in range(29)] for held in range(22)], np.float32)


@inline_kernel
def unseen_by(s: State, seat: int) -> int:
    return ALL_TILES & ~s.played & ~s.hands[seat]


@inline_kernel
def suspects(s: State, seat: int) -> int:
    """The tiles that the seat's opponent may hold."""
    held, tiles = np.int8(count(s.hands[1 - seat])), 0
    for slot in range(SLOTS):
        tiles |= bit(slot) if s.lacks[1 - seat, slot] < held else 0
    return tiles & unseen_by(s, seat)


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
def prospect(s: State, direction: int) -> tuple[Distances, int, int, int]:
    """Where a direction leads the waiting tile.

    Returns the free distances and the room at its end, the room at the other end, and the tiles that could follow.
    """
    tile, end = tile_and_end(s.chain[s.laid])
    x, y, heading = end_after(s, end, direction)
    free = survey(s, x, y, heading, False)
    here, there = room_in(free), room_beside(s, 1 - end, x, y, heading)
    fits = tiles_that_fit(other_number(tile, s.number[end]), here) | tiles_that_fit(s.number[1 - end], there)
    return free, here, there, fits
