"""The line-ups: which entrants meet, and in which seats. Seat k plays for side k % sides."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from cardzoo.benchmarks.tournaments.designs import balanced_orders, balanced_tables, drawn

Seating = tuple[int, ...]  # For each seat, an index into the entrants that meet.
Meetings = Iterator[tuple[tuple[str, ...], tuple[Seating, ...]]]

# In `partners`, every partnership meets all the entrants if there are this few, and otherwise a few drawn ones.
LARGEST_WHOLE_FIELD, DRAWN_FIELD = 6, 4


class Field(NamedTuple):
    """What a line-up has to seat."""

    names: Sequence[str]
    players: int
    sides: int
    seed: int = 0
    gauntlet: str | None = None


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
