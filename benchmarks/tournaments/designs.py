"""Balanced designs. Folders are read by working these out again, so what they return must never change."""

import functools
import itertools
import math

from cardzoo.envs.core.seeds import derive_key

MOST_TABLES_IN_FULL = 60

# By the number of seats, two permutations that generate the smallest 2-transitive group on them.
_GENERATORS = {
    2: ((1, 0), (0, 1)),
    3: ((1, 2, 0), (0, 2, 1)),
    4: ((1, 2, 0, 3), (0, 2, 3, 1)),
    5: ((1, 2, 3, 4, 0), (0, 2, 4, 1, 3)),
    6: ((1, 2, 3, 4, 0, 5), (5, 4, 2, 3, 1, 0)),
}


@functools.cache
def balanced_orders(seats: int) -> tuple[tuple[int, ...], ...]:
    """Seatings in which every two entrants hold every two seats equally often: 2, 6, 12, 20 or 60 of them."""
    orders = {tuple(range(seats))}
    while new := {tuple(order[seat] for seat in step) for order in orders for step in _GENERATORS[seats]} - orders:
        orders |= new
    return tuple(sorted(orders))


def drawn(count: int, seed: int) -> list[int]:
    """The numbers below `count`, shuffled by a hash, which unlike NumPy's generators is the same in every release."""
    return sorted(range(count), key=lambda number: derive_key("design", seed, number))


@functools.lru_cache(maxsize=16)
def balanced_tables(entrants: int, seats: int, seed: int) -> tuple[tuple[int, ...], ...]:
    """All tables if they are few. Otherwise a cyclic design: all sit equally often, and every two meet.

    The entrants stand in a circle. A base table is turned to each place of it, so two entrants meet as often as the
    base tables span the distance between them. Base tables are added until they span every distance.
    """
    if math.comb(entrants, seats) <= MOST_TABLES_IN_FULL:
        return tuple(itertools.combinations(range(entrants), seats))
    circle, spanned, tables = drawn(entrants, seed), [0] * entrants, set()
    while not all(spanned[1:]):
        base = [0]
        while len(base) < seats:
            free = (place for place in circle if place not in base)
            base.append(min(free, key=lambda place: _unevenness(_spanning(spanned, base, place))))
            spanned = _spanning(spanned, base[:-1], base[-1])
        tables |= {tuple(sorted(circle[(place + turn) % entrants] for place in base)) for turn in range(entrants)}
    return tuple(sorted(tables))


def _spanning(spanned: list[int], base: list[int], place: int) -> list[int]:
    """How often each distance is spanned once `place` joins the base table."""
    counts = list(spanned)
    for other in base:
        counts[place - other] += 1
        counts[other - place] += 1
    return counts


def _unevenness(spanned: list[int]) -> tuple[int, int]:
    return spanned.count(0), sum(count * count for count in spanned)
