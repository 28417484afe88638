"""The table: where tiles lie, and where there is room for another.

Lengths are in half squares, from the table's centre, x to the east and y to the north. So a half of a tile reaches 1
each way from its middle, and a table that is w squares wide reaches w. An end of the chain is the middle of its open
half, or of its double, with a heading.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from cardzoo.envs.games.bits import as_index
from cardzoo.envs.kit import Option, State, bit, inline_kernel
from cardzoo.envs.kit.intrinsics.rows import EVERY_SLOT, SLOTS, above, fill, greatest
from cardzoo.envs.kit.options import is_integer

HEADINGS = ("east", "north", "west", "south")
EAST, NORTH, WEST, SOUTH = range(4)
STEP_X, STEP_Y = np.array([1, 0, -1, 0]), np.array([0, 1, 0, -1])

# The ways to lay a tile at an end: a plain one in three directions, or a double across. *Room* is a set of them.
WAYS = ("straight", "left", "right", "double")
STRAIGHT, LEFT, RIGHT, ACROSS = range(4)
DIRECTIONS = 0b111
TURNS = np.array([0, 1, 3, 0])  # Quarter turns to the left, by way.

LENGTH, BREADTH = 4, 2
HORIZON = 3 * LENGTH  # Free distances are measured no further.
SHORTEST_SIDE, LONGEST_SIDE = 2, 1000

# The longest chain reaches 110 from the centre, so a byte holds any place whatever the table's size.
TABLE_FIELDS: dict[str, Any] = {
    "table": (np.int16, 2),  # Its width and height, or zeros without one.
    "end_x": (np.int8, 2),
    "end_y": (np.int8, 2),
    "heading": (np.uint8, 2),
    "on_double": (np.int8, 2),
    "room": (np.int8, 2),
    "free": (np.int8, (2, 4)),  # The free distance at each end, by way.
    # How far each laid tile reaches in each heading. An unused slot is a point inside the opening tile, so harmless.
    "reach": (np.int8, (4, SLOTS)),
}


def _distances_to_tile(crosswise: int, ahead: int, left: int) -> list[int]:
    """The free distances that one tile leaves an end, given its centre as seen from there and how it lies."""
    depth, width = 2 - crosswise, 1 + crosswise

    def distance(along: int, aside: int, reach_along: int, clearance: int) -> int:
        in_lane = abs(aside) < clearance and along + reach_along > 1
        return max(0, min(along - reach_along - 1, HORIZON)) if in_lane else HORIZON

    return [
        distance(ahead, left, depth, width + 1),
        distance(left, ahead, width, depth + 1),
        distance(-left, ahead, width, depth + 1),
        distance(ahead, left, depth, width + 2),
    ]


# What a new tile does to the other end is looked up, which is far quicker than measuring that end again.
_NEAR = HORIZON + 3  # From this far off, it does nothing.
_AROUND = range(-_NEAR, _NEAR + 1)
_FREE_LEFT = np.array([_distances_to_tile(lie, x, y) for lie in (0, 1) for x in _AROUND for y in _AROUND], np.int8)
_ROOM_LEFT = ((_FREE_LEFT >= (LENGTH, LENGTH, LENGTH, BREADTH)) @ (1 << np.arange(4))).astype(np.int8)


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
    return as_index(int(heading) + quarters, 4)


@inline_kernel
def in_frame(x: int, y: int, heading: int) -> tuple[int, int]:
    """A place as how far it is along a heading, and how far to the left of it."""
    return x * STEP_X[heading] + y * STEP_Y[heading], y * STEP_X[heading] - x * STEP_Y[heading]


@inline_kernel
def _seen_from_other_end(s: State, end: int, way: int) -> int:
    """The entry of `_FREE_LEFT` and `_ROOM_LEFT` for what one more tile at an end does to the other."""
    other, is_double = as_index(1 - end, 2), way == ACROSS
    facing = as_index(s.heading[other], 4)
    ahead, left = in_frame(s.end_x[end] - s.end_x[other], s.end_y[end] - s.end_y[other], facing)
    bearing, to_centre = turned(s.heading[end], TURNS[way] - facing), LENGTH - 1 - is_double
    row = min(max(ahead + to_centre * STEP_X[bearing] + _NEAR, 0), 2 * _NEAR)
    column = min(max(left + to_centre * STEP_Y[bearing] + _NEAR, 0), 2 * _NEAR)
    return (((bearing + is_double) & 1) * (2 * _NEAR + 1) + row) * (2 * _NEAR + 1) + column


@inline_kernel
def extend(s: State, end: int, way: int, slot: int) -> None:
    """Put a tile down at an end, which moves on, and note the room at both ends."""
    other, entry = as_index(1 - end, 2), _seen_from_other_end(s, end, way)
    heading, is_double = turned(s.heading[end], TURNS[way]), way == ACROSS
    advance = BREADTH if is_double else LENGTH
    x, y = s.end_x[end] + advance * STEP_X[heading], s.end_y[end] + advance * STEP_Y[heading]
    ahead, left = in_frame(x, y, heading)
    # By whole rows: reading a row straight after one of its bytes was written would stall the processor.
    fill(s.reach[heading], bit(slot), ahead + 1)
    fill(s.reach[turned(heading, 1)], bit(slot), left + 1 + is_double)
    fill(s.reach[turned(heading, 2)], bit(slot), -ahead + 3 - 2 * is_double)
    fill(s.reach[turned(heading, 3)], bit(slot), -left + 1 + is_double)
    s.end_x[end], s.end_y[end], s.heading[end], s.on_double[end] = x, y, heading, is_double
    _measure_room(s, end, ahead, left, heading, not is_double)
    for each_way in range(4):
        s.free[other, each_way] = min(s.free[other, each_way], _FREE_LEFT[entry, each_way])
    s.room[other] &= _ROOM_LEFT[entry]


@inline_kernel
def clear_table(s: State, for_double: bool) -> None:
    """Take up all tiles, measure end a, and place end b so that the opening tile, laid there, will be centred."""
    for heading in range(4):
        fill(s.reach[heading], EVERY_SLOT, 0)
    s.end_x[0], s.end_x[1] = (0, -2) if for_double else (-1, -3)
    s.end_y[0] = s.end_y[1] = 0
    s.heading[0], s.heading[1] = WEST, EAST
    s.on_double[0] = for_double
    _measure_room(s, 0, 0 if for_double else 1, 0, WEST, not for_double)


@inline_kernel
def _lanes(s: State, ahead: int, left: int, heading: int) -> tuple[int, int, int, int]:
    """For each way on from the square at (ahead, left), the set of laid tiles that are in line with it, however far."""
    to_front, to_back = s.reach[heading], s.reach[turned(heading, 2)]
    to_left, to_right = s.reach[turned(heading, 1)], s.reach[turned(heading, 3)]
    in_front = above(to_front, ahead + 1)
    level = above(to_front, ahead - 1) & above(to_back, -ahead - 1)
    return (
        in_front & above(to_left, left - 1) & above(to_right, -left - 1),
        level & above(to_left, left + 1),
        level & above(to_right, -left + 1),
        in_front & above(to_left, left - 2) & above(to_right, -left - 2),
    )


@inline_kernel
def _double_stays_on(s: State, left: int, heading: int) -> bool:
    return abs(left) + LENGTH // 2 <= s.table[turned(heading, 1) & 1]


@inline_kernel
def _free_distance(s: State, middle: int, heading: int, lane: int) -> int:
    """How far it is along a heading from a square's side to the table's edge, or to the nearest tile in the lane."""
    nearest = -greatest(s.reach[turned(heading, 2)], lane)
    return max(0, min(min(nearest, s.table[heading & 1]) - (middle + 1), HORIZON))


@inline_kernel
def _is_clear(s: State, middle: int, heading: int, lane: int, distance: int) -> bool:
    """Whether the free distance is at least this, which is quicker to tell than what it is."""
    limit = middle + 1 + distance
    return (limit <= s.table[heading & 1]) & (lane & above(s.reach[turned(heading, 2)], -limit) == 0)


@inline_kernel
def _measure_room(s: State, end: int, ahead: int, left: int, heading: int, may_turn: bool) -> None:
    """Note the free distances and the room at an end. A way that the rules forbid there has neither."""
    if s.table[0]:
        lanes = _lanes(s, ahead, left, heading)
        straight = _free_distance(s, ahead, heading, lanes[STRAIGHT])
        to_left = _free_distance(s, left, turned(heading, 1), lanes[LEFT]) * may_turn
        to_right = _free_distance(s, -left, turned(heading, 3), lanes[RIGHT]) * may_turn
        across = _free_distance(s, ahead, heading, lanes[ACROSS]) * (may_turn & _double_stays_on(s, left, heading))
    else:  # The chain runs in a line.
        straight, to_left, to_right, across = HORIZON, 0, 0, HORIZON * may_turn
    s.free[end, STRAIGHT], s.free[end, LEFT], s.free[end, RIGHT] = straight, to_left, to_right
    s.free[end, ACROSS] = across
    s.room[end] = (
        (straight >= LENGTH) << STRAIGHT
        | (to_left >= LENGTH) << LEFT
        | (to_right >= LENGTH) << RIGHT
        | (across >= BREADTH) << ACROSS
    )


@inline_kernel
def room_after(s: State, end: int, direction: int) -> tuple[int, int]:
    """The room that a plain tile would leave at its end, and at the other."""
    # Turning in a second step leaves the first one the same for all three directions.
    ahead, left = in_frame(s.end_x[end], s.end_y[end], turned(s.heading[end], 0))
    ahead, left = in_frame(ahead, left, TURNS[direction])
    ahead, heading = ahead + LENGTH, turned(s.heading[end], TURNS[direction])
    lanes = _lanes(s, ahead, left, heading)
    here = (
        _is_clear(s, ahead, heading, lanes[STRAIGHT], LENGTH) << STRAIGHT
        | _is_clear(s, left, turned(heading, 1), lanes[LEFT], LENGTH) << LEFT
        | _is_clear(s, -left, turned(heading, 3), lanes[RIGHT], LENGTH) << RIGHT
        | (_is_clear(s, ahead, heading, lanes[ACROSS], BREADTH) & _double_stays_on(s, left, heading)) << ACROSS
    )
    return here, s.room[as_index(1 - end, 2)] & _ROOM_LEFT[_seen_from_other_end(s, end, direction)]
