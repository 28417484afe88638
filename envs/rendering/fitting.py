"""Fitting groups of cards into an area: as large as they can be, with a corner of every face showing."""

import math
from collections.abc import Iterator, Sequence
from itertools import accumulate, product
from typing import NamedTuple

from cardzoo.envs.kit.scene import Group
from cardzoo.envs.rendering.art import art_named
from cardzoo.envs.rendering.shapes import GOLD, MUTED, RIM, Area, Box, Label, Shape, Stamp, text_width

_CARD_HEIGHTS = (112, 98, 84, 70, 63, 56, 49, 42, 35, 28)  # Few, so that painted cards are used again.
_GAP, _WIDEST_GAP, _LABEL_SIZE, _LABEL_HEIGHT = 14, 44, 14, 20
_STACK_STEP = 2
# How much of a card shows beside the next, as shares of its width, and how much above the next row, of its height.
_CORNER, _BACK_EDGE, _BACK_SPREAD, _WHOLE, _ROW_STEP = 0.33, 0.08, 0.3, 1.06, 0.52
_SHORT_ROW = 6  # Never wrapped.
_MOST_ROWS = 5
_TRICK_REACH = (1.15, 0.56)  # From a trick's middle to its cards', in card widths and heights.


class _Spread(NamedTuple):
    """A group laid out from its own top left corner."""

    group: Group
    card_size: tuple[int, int]
    places: list[tuple[int, int]]
    width: int
    height: int


def fit(groups: Sequence[Group], area: Area, tallest: int, bearings: Sequence[float] = ()) -> list[Shape]:
    """The groups with their labels, centred in the area. `bearings` says in which direction each seat is."""
    if not groups:
        return []
    # On one line or on two, of which the first has a hand to itself or else half of the groups.
    split = 1 if groups[0].form == "row" else math.ceil(len(groups) / 2)
    arrangements = [[groups], [groups[:split], groups[split:]]] if len(groups) > 1 else [[groups]]
    heights = [height for height in _CARD_HEIGHTS if height <= min(tallest, area.height - _LABEL_HEIGHT)]

    def lay(lines: Sequence[Sequence[Group]], height: int, rows: int, ease: float) -> list[list[_Spread]]:
        return [[_spread(group, height, rows, ease, bearings) for group in line] for line in lines]

    def fits(lines: list[list[_Spread]]) -> bool:
        return max(map(_line_width, lines)) <= area.width and _height(lines) <= area.height

    options = list(product(heights or _CARD_HEIGHTS[-1:], range(1, _MOST_ROWS + 1), arrangements))
    height, rows, lines = next((each for each in options if fits(lay(each[2], each[0], each[1], 0))), options[-1])
    eased = (lay(lines, height, rows, ease) for ease in (1, 0.7, 0.5, 0.35, 0.2, 0.1))
    return list(_place(next((each for each in eased if fits(each)), []) or lay(lines, height, rows, 0), area))


def _line_width(line: list[_Spread]) -> int:
    return sum(spread.width for spread in line) + _GAP * (len(line) - 1)


def _height(lines: list[list[_Spread]]) -> int:
    return sum(max(spread.height for spread in line) + _LABEL_HEIGHT for line in lines) + _GAP * (len(lines) - 1)


def _spread(group: Group, height: int, rows: int, ease: float, bearings: Sequence[float]) -> _Spread:
    """`ease` runs from 0, where cards overlap all that they may, to 1, where faces lie apart."""
    art = art_named(group.art)
    width = round(height * art.width / art.height)
    if group.form == "trick":
        across, down = _TRICK_REACH[0] * width, _TRICK_REACH[1] * height
        turns = [bearings[seat] if bearings else seat for seat in group.seats]
        places = [(round(across * (1 + math.sin(turn))), round(down * (1 + math.cos(turn)))) for turn in turns]
        right, bottom = round(2 * across), round(2 * down)
    elif group.form == "stack":
        right, bottom = 2 * _STACK_STEP, 0
        places = [(_STACK_STEP * depth, 0) for depth in range(len(group.cards))]
    else:
        overlaps = art.overlaps and (group.art != "plain" or all(len(card or "") <= 2 for card in group.cards))
        least = _CORNER if overlaps else _WHOLE
        face_step = math.ceil(width * (least + ease * (_WHOLE - least)))
        back_step = math.ceil(width * (_BACK_EDGE + ease * ((_BACK_SPREAD if overlaps else _WHOLE) - _BACK_EDGE)))
        steps = [back_step if card is None else face_step for card in group.cards]
        per_row = max(math.ceil(len(steps) / rows), _SHORT_ROW)
        row_step = round(height * (_ROW_STEP if overlaps else _WHOLE))
        places = [
            (x, start // per_row * row_step)
            for start in range(0, len(steps), per_row)
            for x in accumulate(steps[start : start + per_row][:-1], initial=0)
        ]
        right, bottom = map(max, zip((0, 0), *places, strict=True)) if places else (0, 0)
    full_width = max(right + width, text_width(group.label, _LABEL_SIZE))
    indent = (full_width - right - width) // 2
    return _Spread(group, (width, height), [(x + indent, y) for x, y in places], full_width, bottom + height)


def _place(lines: list[list[_Spread]], area: Area) -> Iterator[Shape]:
    top = area.y + (area.height - _height(lines)) // 2
    for line in lines:
        spare, tallest = area.width - _line_width(line), max(spread.height for spread in line)
        extra = min(max(spare, 0) // len(line), _WIDEST_GAP - _GAP)
        left = area.x + (spare - extra * (len(line) - 1)) // 2
        for spread in line:
            yield from _shapes(spread, left, top + (tallest - spread.height) // 2)
            left += spread.width + _GAP + extra
        top += tallest + _LABEL_HEIGHT + _GAP


def _shapes(spread: _Spread, left: int, top: int) -> Iterator[Shape]:
    group, (width, height) = spread.group, spread.card_size
    if not group.cards:
        x, y = left + (spread.width - width) // 2, top + (spread.height - height) // 2
        yield Box(x, y, width, height, None, height // 14, RIM, 2)
    for index, (card, (x, y)) in enumerate(zip(group.cards, spread.places, strict=True)):
        if index == group.marked:
            yield Box(left + x - 3, top + y - 3, width + 6, height + 6, GOLD, height // 14 + 3)
        yield Stamp(group.art, card, left + x, top + y, width, height)
    middle, below = left + spread.width // 2, top + spread.height + 13
    yield Label(group.label, middle, below, _LABEL_SIZE, MUTED, spread.width + _GAP - 4, "middle")
