"""Painting a scene with Pillow. Each shape is drawn large and scaled down once, and pasted from then on."""

import functools
import importlib.util
import math
from pathlib import Path
from typing import TYPE_CHECKING

from cardzoo.envs.rendering.art import art_named, drawing
from cardzoo.envs.rendering.layout import BACKDROP, HEIGHT, WIDTH, lay_out
from cardzoo.envs.rendering.scenes import Scene
from cardzoo.envs.rendering.shapes import Box, Label, Polygon, Primitive, Shape, Stamp
from cardzoo.envs.util.extras import import_extra

if TYPE_CHECKING:
    from PIL import Image, ImageDraw, ImageFont
else:
    Image, ImageDraw, ImageFont = (
        import_extra(f"PIL.{name}", "render") for name in ("Image", "ImageDraw", "ImageFont")
    )

_OVERSAMPLING = 3
_EVENLY_SPACED = 24  # Smaller letters are moved to whole pixels by enough to show.
_CAPITAL_HEIGHT = 0.7  # As a share of a font's size.


def paint(scene: Scene) -> Image.Image:
    picture = _backdrop().copy()
    for block in lay_out(scene):
        for shape in block:
            _paste(picture, shape)
    return picture


@functools.cache
def _backdrop() -> Image.Image:
    picture = Image.new("RGB", (WIDTH, HEIGHT))
    for shape in BACKDROP:
        _paste(picture, shape)
    return picture


def _paste(picture: Image.Image, shape: Shape) -> None:
    if isinstance(shape, Stamp):
        sprite = _stamp(shape.art, shape.name, shape.width, shape.height)
        picture.paste(sprite, (shape.x, shape.y), sprite)
    elif isinstance(shape, Box):
        _paste_box(picture, shape)
    else:
        _draw(picture, shape, 1)


def _paste_box(picture: Image.Image, box: Box) -> None:
    x, y, width, height = map(round, box[:4])
    if box.fill and not box.radius and not box.outline:
        picture.paste(box.fill, (x, y, x + width, y + height))
    else:
        sprite = _sprite((box._replace(x=0, y=0, width=width, height=height),), width, height, 1)
        picture.paste(sprite, (x, y), sprite)


@functools.lru_cache(maxsize=2048)
def _stamp(art: str, name: str | None, width: int, height: int) -> Image.Image:
    return _sprite(drawing(art, name), width, height, height / art_named(art).height)


@functools.lru_cache(maxsize=128)
def _sprite(shapes: tuple[Primitive, ...], width: int, height: int, scale: float) -> Image.Image:
    large = Image.new("RGBA", (width * _OVERSAMPLING, height * _OVERSAMPLING))
    for part in shapes:
        _draw(large, part, scale * _OVERSAMPLING)
    return large.reduce(_OVERSAMPLING)


def _draw(picture: Image.Image, part: Primitive, scale: float) -> None:
    if isinstance(part, Polygon):
        ImageDraw.Draw(picture).polygon([(x * scale - 0.5, y * scale - 0.5) for x, y in part.points], part.fill)
    elif isinstance(part, Box):
        left, top = round(part.x * scale), round(part.y * scale)
        corners = left, top, left + max(round(part.width * scale) - 1, 0), top + max(round(part.height * scale) - 1, 0)
        radius, thickness = round(part.radius * scale), round(part.thickness * scale)
        ImageDraw.Draw(picture).rounded_rectangle(corners, radius, part.fill, part.outline, thickness)
    elif part.text:
        _write(picture, part, scale)


def _write(picture: Image.Image, label: Label, scale: float) -> None:
    mask = _lettering(label.text, round(label.size * scale), label.bold, round(label.room * scale))
    left = label.x * scale - mask.width * {"start": 0, "middle": 0.5, "end": 1}[label.align]
    mask = mask.rotate(180) if label.upside_down else mask
    picture.paste(label.fill, (round(left), round(label.y * scale - mask.height / 2)), mask)


@functools.lru_cache(maxsize=1024)
def _lettering(text: str, size: int, bold: bool, room: int) -> Image.Image:
    """The text as a mask, with its capitals centred from top to bottom."""
    zoom = _OVERSAMPLING if size < _EVENLY_SPACED else 1
    font, height = _font(zoom * size, bold or not text.isascii()), 2 * math.ceil(0.75 * size)
    large = Image.new("L", (math.ceil(font.getlength(text)) + zoom, zoom * height))
    ImageDraw.Draw(large).text((0, zoom * round((height + _CAPITAL_HEIGHT * size) / 2)), text, 255, font, "ls")
    mask = large.reduce(zoom)
    return mask.resize((max(room, 1), height), Image.Resampling.LANCZOS) if mask.width > room else mask


@functools.cache
def _font(size: int, heavy: bool) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    """Pillow's own font has ASCII only. The bold one that comes with pygame has accents, Greek and Cyrillic too."""
    pygame = importlib.util.find_spec("pygame") if heavy else None
    if pygame and pygame.origin and (file := Path(pygame.origin).with_name("freesansbold.ttf")).is_file():
        return ImageFont.truetype(file, size)
    return ImageFont.load_default(size)
