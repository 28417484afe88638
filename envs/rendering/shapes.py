"""The few shapes of which every picture is made. raster.py paints them as pixels, and player/sprites.js as SVG."""

import unicodedata
from typing import Literal, NamedTuple

Point = tuple[float, float]

NIGHT, FELT, PANEL, RIM = "#10241c", "#20704c", "#185438", "#388864"
CHALK, MUTED, GOLD = "#f4f0e4", "#b0d4c0", "#f4c450"
PAPER, EDGE, INK, SKIN = "#fcfcf8", "#8c948c", "#1c2028", "#f8d4a8"
RED, ORANGE, GREEN, BLUE, NAVY, PURPLE = "#c82430", "#d86c10", "#248838", "#2064c0", "#24407c", "#7c3cac"
BACKGROUNDS = (PAPER, FELT, PANEL, NIGHT)
COLOURS = (*BACKGROUNDS, RIM, CHALK, MUTED, GOLD, EDGE, INK, SKIN, RED, ORANGE, GREEN, BLUE, NAVY, PURPLE)


class Box(NamedTuple):
    """A rectangle. The outline lies inside it, and a radius of half its size makes it a disc."""

    x: float
    y: float
    width: float
    height: float
    fill: str | None
    radius: float = 0
    outline: str | None = None
    thickness: float = 0


class Polygon(NamedTuple):
    points: tuple[Point, ...]
    fill: str


class Label(NamedTuple):
    """One line of text, centred on `y`. It is squeezed if it is wider than `room`."""

    text: str
    x: float
    y: float
    size: float
    fill: str
    room: float
    align: Literal["start", "middle", "end"] = "start"
    bold: bool = False
    upside_down: bool = False


class Stamp(NamedTuple):
    """A card, tile or token out of art.py. `name` is None for its back."""

    art: str
    name: str | None
    x: int
    y: int
    width: int
    height: int


Primitive = Box | Polygon | Label
Shape = Primitive | Stamp


class Area(NamedTuple):
    x: int
    y: int
    width: int
    height: int


def disc(x: float, y: float, radius: float, fill: str | None, outline: str | None = None, thickness: float = 0) -> Box:
    return Box(x - radius, y - radius, 2 * radius, 2 * radius, fill, radius, outline, thickness)


def text_width(text: str, size: float) -> int:
    """An estimate, since the font is the painter's."""
    wide = 0 if text.isascii() else sum(unicodedata.east_asian_width(char) in "WF" for char in text)
    return round(0.52 * size * (len(text) + wide))


def shortened(text: str, size: float, room: float) -> str:
    """The text, without its middle if squeezing would leave it unreadable. Names often differ only at their ends."""
    width = text_width(text, size)
    if width <= 1.3 * room:
        return text
    kept = max(int(len(text) * 1.3 * room / width) - 3, 2) // 2
    return f"{text[:kept]}...{text[-kept:]}"
