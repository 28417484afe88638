"""The faces and backs of cards, tiles and tokens. A card is drawn 100 by 140, and can be read from its left third."""

import functools
import math
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from cardzoo.envs.rendering.shapes import (
    BLUE,
    EDGE,
    GOLD,
    GREEN,
    INK,
    NAVY,
    ORANGE,
    PAPER,
    PURPLE,
    RED,
    SKIN,
    Box,
    Label,
    Point,
    Polygon,
    Primitive,
    disc,
)
from cardzoo.envs.util.names import unknown

_BLANK = Box(0, 0, 100, 140, PAPER, 9, EDGE, 1.5)
_SUIT_COLOURS = {"C": INK, "D": RED, "H": RED, "S": INK}
_RAINBOW = (BLUE, GREEN, ORANGE, RED, PURPLE, NAVY)


def _polygon(points: Iterable[Point], fill: str, x: float = 0, y: float = 0, scale: float = 1) -> Polygon:
    """A negative scale turns it upside down."""
    return Polygon(tuple((round(x + across * scale, 1), round(y + down * scale, 1)) for across, down in points), fill)


def _arc(x: float, y: float, radius: float, start: int, end: int) -> list[Point]:
    """Angles are in degrees, clockwise from the right."""
    angles = (math.radians(start + (end - start) * step / 12) for step in range(13))
    return [(x + radius * math.cos(angle), y + radius * math.sin(angle)) for angle in angles]


def _symmetric(right_half: Sequence[Point]) -> list[Point]:
    return [*right_half, *((-x, y) for x, y in reversed(right_half))]


# The suits are one unit high, around their middles.
_HEART = _symmetric([*_arc(0.235, -0.22, 0.25, 200, 400), (0.19, 0.23), (0, 0.5)])
_DIAMOND = _symmetric([(0, -0.52), (0.19, -0.24), (0.41, 0), (0.19, 0.24), (0, 0.52)])
_SPADE = _symmetric([(0, -0.52), (0.16, -0.29), *_arc(0.23, 0.1, 0.22, -45, 150), (0, 0.15)])
_STEM = _symmetric([(0.05, -0.1), (0.04, 0.22), (0.08, 0.39), (0.18, 0.5)])


def _pip(suit: str, x: float, y: float, size: float) -> list[Primitive]:
    colour = _SUIT_COLOURS[suit]
    outlines = {
        "C": [_STEM, _symmetric([(0, -0.15), (0.12, 0.1)])],
        "D": [_DIAMOND],
        "H": [_HEART],
        "S": [_SPADE, _STEM],
    }[suit]
    leaves = [(0, -0.29), (-0.27, 0.1), (0.27, 0.1)] if suit == "C" else []
    return [
        *(_polygon(outline, colour, x, y, size) for outline in outlines),
        *(disc(x + across * size, y + down * size, 0.215 * abs(size), colour) for across, down in leaves),
    ]


def _corner(text: str, colour: str) -> Label:
    return Label(text, 17, 21, 31, colour, 27, "middle", bold=True)


# For each rank, the heights of the pips in the two outer columns, and in the middle one.
_PIP_ROWS = {
    "2": ((), (34, 106)),
    "3": ((), (34, 70, 106)),
    "4": ((34, 106), ()),
    "5": ((34, 106), (70,)),
    "6": ((34, 70, 106), ()),
    "7": ((30, 70, 110), (50,)),
    "8": ((30, 70, 110), (50, 90)),
    "9": ((22, 53, 87, 118), (70,)),
    "10": ((22, 55, 85, 118), (38, 102)),
}
_HATS: dict[str, list[Point]] = {
    "J": [(-13, -39), (-14, -47), (-4, -53), (12, -54), (16, -47), (12, -39)],
    "Q": _symmetric([(0, -55), (4, -46), (12, -50), (10, -39)]),
    "K": _symmetric([(0, -57), (4, -47), (8, -55), (10, -47), (15, -55), (12, -39)]),
}


def _court(rank: str, suit: str) -> list[Primitive]:
    robe = RED if _SUIT_COLOURS[suit] == RED else NAVY
    shapes: list[Primitive] = [Box(31, 9, 38, 122, None, 3, robe, 1.2)]
    for way in (1, -1):
        hair = _symmetric([(10, -41), (15, -16)] if rank == "Q" else [(11, -41), (13, -27)])
        shapes += [
            _polygon(hair, ORANGE if rank == "Q" else INK, 50, 70, way),
            _polygon(_symmetric([(6, -22), (18, -14), (18, 0.5)]), robe, 50, 70, way),
            _polygon(_symmetric([(9, -21), (0, -4)]), GOLD, 50, 70, way),
            disc(50, 70 - 32 * way, 10.5, SKIN),
            _polygon(_HATS[rank], robe if rank == "J" else GOLD, 50, 70, way),
            *(disc(x, 70 - 33 * way, 1.4, INK) for x in (46, 54)),
        ]
        if rank == "K":
            shapes.append(_polygon(_symmetric([(0, -28), (9, -28), (6, -19), (0, -14)]), EDGE, 50, 70, way))
    return shapes


def _playing_card(name: str) -> list[Primitive]:
    rank, suit = name[:-1], name[-1]
    corner = _corner(rank, _SUIT_COLOURS[suit])
    shapes: list[Primitive] = [_BLANK, corner, corner._replace(x=83, y=119, upside_down=True)]
    shapes += [*_pip(suit, 17, 49, 22), *_pip(suit, 83, 91, -22)]
    if rank == "A":
        return shapes + _pip(suit, 52, 71, 42)
    if rank in _HATS:
        return shapes + _court(rank, suit)
    outer, middle = _PIP_ROWS[rank]
    for x, y in [*((x, y) for x in (40, 60) for y in outer), *((50, y) for y in middle)]:
        shapes += _pip(suit, x, y, (16 if outer else 25) * (-1 if y > 70 else 1))
    return shapes


def _card_back() -> list[Primitive]:
    lattice = [(x, y) for x in range(23, 78, 18) for y in range(25, 116, 18)]
    return [
        _BLANK,
        Box(6, 6, 88, 128, NAVY, 5),
        *(_polygon([(0, -8), (8, 0), (0, 8), (-8, 0)], BLUE, x, y) for x, y in lattice),
        disc(50, 70, 19, NAVY, GOLD, 2.5),
        _polygon(_DIAMOND, GOLD, 50, 70, 20),
    ]


def _plain_card(name: str) -> list[Primitive]:
    corners = [_corner(name, INK)] if len(name) <= 2 else []
    return [_BLANK, *corners, Label(name, 50, 70, 46 if corners else 28, NAVY, 38 if corners else 88, "middle", True)]


def _number_card(name: str) -> list[Primitive]:
    """`7`, `clear` or `clear+1`, or several of a kind as `7x3`."""
    kind, _, copies = name.partition("x")
    if kind.isdecimal():
        colour = _RAINBOW[(int(kind) - 1) // 2 % len(_RAINBOW)]
        shapes: list[Primitive] = [_BLANK, _corner(kind, colour), disc(60, 84, 29, colour)]
        shapes.append(Label(kind, 60, 84, 40, PAPER, 44, "middle", bold=True))
    else:
        colour, extra = GOLD, kind.removeprefix("clear")
        rays = [(math.radians(step * 22.5), 15 if step % 2 else 27) for step in range(16)]
        star = _polygon([(far * math.sin(angle), far * math.cos(angle)) for angle, far in rays], GOLD, 62, 62)
        shapes = [_BLANK._replace(fill=INK), _corner(extra or "C", GOLD), star]
        shapes.append(Label("CLEAR", 50, 113, 23, PAPER, 80, "middle", bold=True))
    if copies:
        shapes += [Box(3, 42, 28, 28, GOLD, 6), Label(f"x{copies}", 17, 56, 25, INK, 25, "middle", bold=True)]
    return shapes


def _face(parts: int, x: float, y: float, size: float, colour: str) -> list[Primitive]:
    """The first parts of a face, in six steps: the head, each eye, the nose, the mouth and the hair."""
    hair = [(-0.98, -0.3), (-1.0, -0.95), (-0.55, -0.85), (-0.4, -1.35), (0, -1.0), (0.4, -1.35), (0.55, -0.85)]
    steps: list[Primitive] = [
        disc(x, y, size, SKIN, colour, size / 11),
        disc(x - 0.36 * size, y - 0.17 * size, 0.13 * size, INK),
        disc(x + 0.36 * size, y - 0.17 * size, 0.13 * size, INK),
        _polygon([(0, -0.1), (0.15, 0.24), (-0.15, 0.24)], ORANGE, x, y, size),
        _polygon([*_arc(0, 0.2, 0.55, 20, 160), *_arc(0, -0.25, 0.78, 128, 52)], RED, x, y, size),
        _polygon([*hair, (1.0, -0.95), (0.98, -0.3), (0.5, -0.58), (-0.5, -0.58)], colour, x, y, size),
    ]
    return steps[:parts]


def _face_card(name: str) -> list[Primitive]:
    colour = _RAINBOW[int(name) - 1]
    return [_BLANK, _corner(name, colour), *_face(int(name), 52, 86, 36, colour)]


def _faces(name: str) -> list[Primitive]:
    """As many whole faces as the name says."""
    faces = int(name)
    columns = max(math.ceil(math.sqrt(faces)), 2)
    cell = 140 / columns
    top = (140 - cell * math.ceil(faces / columns)) / 2
    left = (140 - cell * min(faces, columns)) / 2
    places = [divmod(index, columns) for index in range(faces)]
    return [
        part for y, x in places for part in _face(6, left + cell * (x + 0.5), top + cell * (y + 0.57), cell * 0.4, GOLD)
    ]


def _suit_token(name: str) -> list[Primitive]:
    return [disc(50, 70, 44, PAPER, GOLD, 5), *_pip(name[0].upper(), 50, 70, 50)]


_CORNER_DOTS = [(-1, 1), (1, -1), (-1, -1), (1, 1), (-1, 0), (1, 0)]


def _tile(name: str) -> list[Primitive]:
    """Upright, with the first number on top."""
    shapes: list[Primitive] = [Box(1, 1, 68, 138, PAPER, 9, EDGE, 2), Box(9, 68.5, 52, 3, EDGE)]
    for number, middle in zip(map(int, name.split("-")), (35, 105), strict=True):
        dots = _CORNER_DOTS[: number // 2 * 2] + [(0, 0)] * (number % 2)
        shapes += [disc(35 + 17 * x, middle + 18 * y, 7, _RAINBOW[(number - 1) % len(_RAINBOW)]) for x, y in dots]
    return shapes


def _lying_tile(name: str) -> list[Primitive]:
    boxes = [part for part in _tile(name) if isinstance(part, Box)]
    return [Box(box.y, box.x, box.height, box.width, *box[4:]) for box in boxes]


def _tile_back() -> list[Primitive]:
    return [Box(1, 1, 68, 138, NAVY, 9, PAPER, 3), disc(35, 70, 15, NAVY, GOLD, 2.5), disc(35, 70, 5, GOLD)]


class Art(NamedTuple):
    face: Callable[[str], list[Primitive]]
    back: Callable[[], list[Primitive]] = _card_back
    width: int = 100
    height: int = 140
    overlaps: bool = True  # Whether a face can still be read with the next one lying on it.


_ARTS = {
    "plain": Art(_plain_card),
    "playing": Art(_playing_card),
    "number": Art(_number_card),
    "face": Art(_face_card),
    "faces": Art(_faces, width=140),
    "suit": Art(_suit_token),
    "tile": Art(_tile, _tile_back, 70, 140, overlaps=False),
    "lying tile": Art(_lying_tile, width=140, height=70),
}


def art_named(name: str) -> Art:
    if name not in _ARTS:
        raise unknown("art", name, _ARTS)
    return _ARTS[name]


@functools.lru_cache(maxsize=1024)
def drawing(art: str, name: str | None) -> tuple[Primitive, ...]:
    style = art_named(art)
    try:
        return tuple(style.back() if name is None else style.face(name))
    except (KeyError, IndexError, ValueError):
        raise ValueError(f"The art {art!r} has no card {name!r}. The art 'plain' draws any name.") from None
