"""The 28 tiles, numbered 0-0, 1-0, 1-1, 2-0 ... 6-6, and sets of them."""

from collections.abc import Callable

import numpy as np

from cardzoo.envs.kit import count, inline_kernel

NUMBERS = tuple((high, low) for high in range(7) for low in range(high + 1))
TILES = tuple(f"{high}-{low}" for high, low in NUMBERS)


def _tiles_where(test: Callable[..., object], value: int = 0) -> int:
    return sum(1 << tile for tile, numbers in enumerate(NUMBERS) if test(numbers, value))


def _opening_rank(numbers: tuple[int, int]) -> tuple[bool, int, int]:
    high, low = numbers
    return high == low, high + low, high


DOUBLES = _tiles_where(lambda numbers, _: numbers[0] == numbers[1])
PIPS = np.array([high + low for high, low in NUMBERS])
LOW_NUMBER = np.array([low for _, low in NUMBERS])
WITH_NUMBER = np.array([_tiles_where(lambda numbers, number: number in numbers, number) for number in range(7)])
# For each tile, those that would open a round before it.
OUTRANKING = np.array(
    [
        _tiles_where(lambda numbers, tile: _opening_rank(numbers) > _opening_rank(NUMBERS[tile]), tile)
        for tile in range(28)
    ]
)
_ONES, _TWOS, _FOURS, _EIGHTS = (
    _tiles_where(lambda numbers, digit: sum(numbers) & digit, digit) for digit in (1, 2, 4, 8)
)


@inline_kernel
def pips(tiles: int) -> int:
    """The pips on a set of tiles, added up by binary digit."""
    return count(tiles & _ONES) + 2 * count(tiles & _TWOS) + 4 * count(tiles & _FOURS) + 8 * count(tiles & _EIGHTS)


@inline_kernel
def other_number(tile: int, number: int) -> int:
    return PIPS[tile] - number
