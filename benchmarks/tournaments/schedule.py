"""Who meets whom, in which seats, and in which chunks the deals are handed out. Seat k plays for side k % sides.

A folder is read by working its matchups out again, so what a line-up yields must never change.
"""

import functools
import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from cardzoo.envs.core.deals import Deal
from cardzoo.envs.core.seeds import derive_key

# In `mixed`, all tables are played if there are this few.
MOST_TABLES_IN_FULL = 60
# In `partners`, every partnership meets all the entrants if there are this few, and otherwise a few drawn ones.
LARGEST_WHOLE_FIELD, DRAWN_FIELD = 6, 4
# The fewest and the most deals in a chunk, for agents known to be quick and for all others.
QUICK_SIZES, SLOW_SIZES = (500, 1000), (8, 128)
# With more seatings than this, a chunk has fewer deals, so that its records still take little memory.
_SEATINGS_IN_FULL_CHUNK = 6
# By the number of seats, two permutations that generate the smallest 2-transitive group on them.
_GENERATORS = {
    2: ((1, 0), (0, 1)),
    3: ((1, 2, 0), (0, 2, 1)),
    4: ((1, 2, 0, 3), (0, 2, 3, 1)),
    5: ((1, 2, 3, 4, 0), (0, 2, 4, 1, 3)),
    6: ((1, 2, 3, 4, 0, 5), (5, 4, 2, 3, 1, 0)),
}

Seating = tuple[int, ...]  # For each seat, an index into the entrants that meet.
Meetings = Iterator[tuple[tuple[str, ...], tuple[Seating, ...]]]


class Field(NamedTuple):
    """What a line-up has to seat."""

    names: Sequence[str]
    players: int
    sides: int
    seed: int = 0
    gauntlet: str | None = None


class Matchup(NamedTuple):
    """Entrants who meet in one game, given by its id. They play every deal once in each seating."""

    game: str
    entrants: tuple[str, ...]
    seatings: tuple[Seating, ...]

    def seats(self, seating: int) -> list[str]:
        return [self.entrants[index] for index in self.seatings[seating]]


class Chunk(NamedTuple):
    """The unit of work: some consecutive deals of one matchup."""

    matchup: Matchup
    deals: range
    seed: int
    keep_records: bool
    stacked: list[Deal]  # One for each of the deals, or none.
    cards: range  # Like `deals`, but a stacked deal that comes round again has the same number.
    is_rated: bool = True  # If not, one copy of each bot plays all its seats and seatings.


def deal_ranges(first: int, end: int, *, quick: bool, seatings: int = 2) -> Iterator[range]:
    """Chunks start small, so that a short run still spreads over workers, and grow, so that batches pay."""
    shrinkage = max(seatings // _SEATINGS_IN_FULL_CHUNK, 1)
    least, most = (max(size // shrinkage, min(size, SLOW_SIZES[0])) for size in (QUICK_SIZES if quick else SLOW_SIZES))
    start = 0
    while max(start, first) < end:
        stop = start + min(max(start // 8, least), most)
        if stop > first:
            yield range(max(start, first), min(stop, end))
        start = stop


def _two_by_two(field: Field) -> list[tuple[str, str]]:
    if field.gauntlet is None:
        return list(itertools.combinations(field.names, 2))
    return [(field.gauntlet, name) for name in field.names if name != field.gauntlet]


def _pairs(field: Field) -> Meetings:
    """a and b in alternate seats."""
    seatings = tuple(tuple((seat + turn) % 2 for seat in range(field.players)) for turn in range(2))
    return ((pair, seatings) for pair in _two_by_two(field))


def _solo(field: Field) -> Meetings:
    """a on each side in turn, with b on all the others. With two sides, b's turn would be the same games."""
    seats, sides = range(field.players), range(field.sides)
    seatings = tuple(tuple(int(seat % field.sides != side) for seat in seats) for side in sides)
    for a, b in _two_by_two(field):
        yield (a, b), seatings
        if field.sides > 2:
            yield (b, a), seatings


def _mixed(field: Field) -> Meetings:
    for table in balanced_tables(len(field.names), field.players, field.seed):
        yield tuple(field.names[index] for index in table), balanced_orders(field.players)


def _partners(field: Field) -> Meetings:
    """a beside b, against two of c. All partnerships meet the same opponents, so that their scores can be compared."""
    names, seatings = field.names, ((0, 2, 1, 2), (2, 0, 2, 1), (1, 2, 0, 2), (2, 1, 2, 0))
    opponents = drawn(len(names), field.seed)[: DRAWN_FIELD if len(names) > LARGEST_WHOLE_FIELD else None]
    for a, b in itertools.combinations_with_replacement(names, 2):
        for index in sorted(opponents):
            yield (a, b, names[index]), seatings[: 2 if a == b else 4]


LINEUPS: dict[str, Callable[[Field], Meetings]] = {
    "pairs": _pairs,
    "solo": _solo,
    "mixed": _mixed,
    "partners": _partners,
}
# In these a matchup has two entrants and depends on no other, so a gauntlet can pick some, and a folder can gain more.
HEAD_TO_HEAD = ("pairs", "solo")


def obstacle(lineup: str, field: Field) -> str | None:
    """Why the line-up cannot seat the field, if it cannot."""
    if lineup == "mixed" and len(field.names) < field.players:
        return f"its {field.players} seats need as many entrants, and there are {len(field.names)}"
    if lineup == "partners" and (field.players, field.sides) != (4, 2):
        return "it is not played by two teams of two"
    return None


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
