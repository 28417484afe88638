"""The table: where tiles lie, and where there is room for another.

Lengths are in half squares, from the table's centre, x to the east and y to the north. So a half of a tile reaches 1
each way from its middle, and a table that is w squares wide reaches w. An end of the chain is the middle of its open
half, or of its double, with a heading.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from cardzoo.envs.games.dominoes.tiles import SLOTS
from cardzoo.envs.kit import Option, State, inline_kernel, kernel
from cardzoo.envs.kit.options import is_integer

HEADINGS = ("east", "north", "west", "south")
EAST, NORTH, WEST, SOUTH = range(4)
STEP_X, STEP_Y = np.array([1, 0, -1, 0]), np.array([0, 1, 0, -1])

# The ways to lay a tile at an end: a plain one in three directions, or a double across. An end's *room* is a set of them.
WAYS = ("straight", "left", "right", "double")
STRAIGHT, LEFT, RIGHT, ACROSS = range(4)
DIRECTIONS = 0b111
TURNS = np.array([0, 1, 3, 0])  # Quarter turns to the left, by way.

LENGTH, BREADTH = 4, 2
HORIZON = 3 * LENGTH  # Free distances are measured no further.
SHORTEST_SIDE, LONGEST_SIDE = 2, 1000

Distances = tuple[int, int, int, int]  # By way.

# The longest chain reaches 110 from the centre, so a byte holds any place whatever the table's size.
TABLE_FIELDS: dict[str, Any] = {
    "table": (np.int16, 2),  # Its width and height, or zeros without one.
    "end_x": (np.int8, 2),
    "end_y": (np.int8, 2),
    "heading": (np.int8, 2),
    "on_double": (np.int8, 2),
    "room": (np.int8, 2),
    "free": (np.int8, (2, 4)),  # The free distance at each end, by way.
    # How far each laid tile reaches in each heading. An unused slot is a point inside the opening tile: in nobody's way.
    "reach": (np.int8, (4, SLOTS)),
}


@dataclass(frozen=True)
class TableSize(Option):
    @property
    def values(self) -> str:
        return f"None or (width, height), each a whole number from {SHORTEST_SIDE} to {LONGEST_SIDE}"

    def clean(self, value: Any) -> tuple[int, int] | None:
        if value is None:
            return None
        is_pair = isinstance(value, tuple | list) and len(value) == 2
        if is_pair and all(is_integer(side) and SHORTEST_SIDE <= side <= LONGEST_SIDE for side in value):
            return int(value[0]), int(value[1])
        raise self.refusal(value)


@inline_kernel
def turned(heading: int, quarters: int) -> int:
    return (heading + quarters) & 3


@inline_kernel
def in_frame(x: int, y: int, heading: int) -> tuple[int, int]:
    """A place as how far it is along a heading, and how far to the left of it."""
    return x * STEP_X[heading] + y * STEP_Y[heading], y * STEP_X[heading] - x * STEP_Y[heading]


@inline_kernel
def end_after(s: State, end: int, way: int) -> tuple[int, int, int]:
    """The place and the heading that an end would have after one more tile."""
    heading = turned(s.heading[end], TURNS[way])
    advance = BREADTH if way == ACROSS else LENGTH
    return s.end_x[end] + advance * STEP_X[heading], s.end_y[end] + advance * STEP_Y[heading], heading


@inline_kernel
def extend(s: State, end: int, way: int, slot: int) -> None:
    """Put a tile down at an end, which moves on."""
    x, y, heading = end_after(s, end, way)
    is_double = way == ACROSS
    ahead, left = in_frame(x, y, heading)
    s.reach[heading, slot] = ahead + 1
    s.reach[turned(heading, 1), slot] = left + 1 + is_double
    s.reach[turned(heading, 2), slot] = -ahead + 3 - 2 * is_double
    s.reach[turned(heading, 3), slot] = -left + 1 + is_double
    s.end_x[end], s.end_y[end], s.heading[end], s.on_double[end] = x, y, heading, is_double


@inline_kernel
def clear_table(s: State, for_double: bool) -> None:
    """Take up all tiles, and place end b so that the opening tile, laid there, will be centred."""
    for heading in range(4):
        for slot in range(SLOTS):
            s.reach[heading, slot] = 0
    s.end_x[0], s.end_x[1] = (0, -2) if for_double else (-1, -3)
    s.end_y[0] = s.end_y[1] = 0
    s.heading[0], s.heading[1] = WEST, EAST
    s.on_double[0] = for_double


@inline_kernel
def _free_distance(s: State, ahead: int, left: int, heading: int, half_width: int) -> int:
    """How far a lane is clear that starts at the edge of the half whose middle is at (ahead, left)."""
    # All in bytes and without branches, so that every tile is tested at once.
    start, right_side, left_side = np.int8(ahead + 1), np.int8(left - half_width), np.int8(-left - half_width)
    leftward, back, rightward = turned(heading, 1), turned(heading, 2), turned(heading, 3)
    nothing = nearest = np.int8(-128)
    for slot in range(SLOTS):
        in_lane = (s.reach[leftward, slot] > right_side) & (s.reach[rightward, slot] > left_side)
        facing = s.reach[back, slot]
        nearest = max(nearest, facing if in_lane & (s.reach[heading, slot] > start) else nothing)
    distance = min(-np.int64(nearest), s.table[heading & 1]) - (ahead + 1)
    return max(0, min(int(distance), HORIZON))


@kernel
def survey(s: State, x: int, y: int, heading: int, on_double: bool) -> Distances:
    """The free distance for each way at an end. A way that the rules forbid there has none."""
    if not s.table[0]:
        return HORIZON, 0, 0, HORIZON * (not on_double)
    ahead, left = in_frame(x, y, heading)
    may_turn = not on_double
    double_stays_on = abs(left) + LENGTH // 2 <= s.table[turned(heading, 1) & 1]
    return (
        _free_distance(s, ahead, left, heading, BREADTH // 2),
        _free_distance(s, left, -ahead, turned(heading, 1), BREADTH // 2) * may_turn,
        _free_distance(s, -left, ahead, turned(heading, 3), BREADTH // 2) * may_turn,
        _free_distance(s, ahead, left, heading, LENGTH // 2) * (may_turn & double_stays_on),
    )


@inline_kernel
def room_in(free: Distances) -> int:
    return (
        (free[STRAIGHT] >= LENGTH) << STRAIGHT
        | (free[LEFT] >= LENGTH) << LEFT
        | (free[RIGHT] >= LENGTH) << RIGHT
        | (free[ACROSS] >= BREADTH) << ACROSS
    )


@inline_kernel
def note_room(s: State, end: int) -> None:
    free = survey(s, np.int64(s.end_x[end]), np.int64(s.end_y[end]), np.int64(s.heading[end]), s.on_double[end] != 0)
    for way in range(4):
        s.free[end, way] = free[way]
    s.room[end] = room_in(free)


@inline_kernel
def room_beside(s: State, end: int, x: int, y: int, heading: int) -> int:
    """The room that would be left at an end if a plain tile brought the other end to (x, y) with this heading."""
    # The tile's centre and half its extent, as seen from this end. It is set against each tile that could go here.
    ahead, left = in_frame(x - STEP_X[heading] - s.end_x[end], y - STEP_Y[heading] - s.end_y[end], s.heading[end])
    wide = 1 + ((heading ^ s.heading[end]) & 1)
    deep = 3 - wide
    level = abs(ahead) < deep + 1
    taken = (
        ((abs(ahead - 3) < deep + 2) & (abs(left) < wide + 1)) << STRAIGHT
        | (level & (abs(left - 3) < wide + 2)) << LEFT
        | (level & (abs(left + 3) < wide + 2)) << RIGHT
        | ((abs(ahead - 2) < deep + 1) & (abs(left) < wide + 2)) << ACROSS
    )
    return s.room[end] & ~taken
