"""Scenes as an animated GIF. Frames are written one by one, so that memory does not grow with the game."""

import functools
from collections.abc import Iterable
from typing import IO, TYPE_CHECKING

import numpy as np

from cardzoo.envs.rendering.raster import paint
from cardzoo.envs.rendering.scenes import Scene
from cardzoo.envs.rendering.shapes import BACKGROUNDS, COLOURS
from cardzoo.envs.util.extras import import_extra

if TYPE_CHECKING:
    from PIL import GifImagePlugin, Image
else:
    GifImagePlugin, Image = (import_extra(f"PIL.{name}", "render") for name in ("GifImagePlugin", "Image"))

_UNCHANGED = 255  # The transparent colour, through which the frame before shows.
_PAUSE = 3.0


def write_gif(file: IO[bytes], scenes: Iterable[Scene], seconds: float) -> None:
    """Each scene shows for `seconds`, and the end of a hand or of the game for a while longer."""
    previous = None
    for scene in scenes:
        frame = paint(scene).quantize(palette=_palette(), dither=Image.Dither.NONE)
        pixels, corner = np.array(frame), (0, 0)
        if previous is None:
            frame.putpalette([*(frame.getpalette() or []), *[0] * 768][:768])
            file.writelines(GifImagePlugin.getheader(frame, info={"loop": 0, "optimize": False})[0])
        else:
            changed = pixels != previous
            box = Image.fromarray(changed).getbbox() or (0, 0, 1, 1)
            frame, corner = Image.fromarray(np.where(changed, pixels, np.uint8(_UNCHANGED))).crop(box), box[:2]
        duration = round(1000 * (seconds + _PAUSE * (bool(scene.result) or scene.ends_hand)))
        file.writelines(GifImagePlugin.getdata(frame, corner, duration=duration, transparency=_UNCHANGED, disposal=1))
        previous = pixels
    file.write(b";")


@functools.cache
def _palette() -> Image.Image:
    """The colours of the art, and the shades that their edges take on each background."""
    rgb = {colour: np.array(list(bytes.fromhex(colour[1:]))) for colour in COLOURS}
    shades = [rgb[colour] for colour in COLOURS]
    for background in BACKGROUNDS:
        others = COLOURS[COLOURS.index(background) + 1 :]
        shades += [(part * rgb[other] + (4 - part) * rgb[background]) // 4 for other in others for part in (1, 2, 3)]
    palette = Image.new("P", (1, 1))
    palette.putpalette(np.concatenate(shades).tolist())
    return palette
