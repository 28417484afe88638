"""Self-contained pages that replay games. They load nothing, and users' text reaches them only as text."""

import base64
import hashlib
import html
import json
from collections.abc import Iterable, Sequence
from importlib import resources
from typing import Any

from cardzoo.envs.rendering.art import art_named, drawing
from cardzoo.envs.rendering.layout import BACKDROP, HEIGHT, WIDTH, Block, lay_out
from cardzoo.envs.rendering.positions import Position
from cardzoo.envs.rendering.scenes import scene_of
from cardzoo.envs.rendering.shapes import Shape, Stamp
from cardzoo.envs.util.text import printable


class Replays:
    """The games of one page, laid out for every viewer. Each shape, block and sentence is stored once."""

    def __init__(self) -> None:
        self._shapes: dict[Shape, int] = {}
        self._blocks: dict[Block, int] = {}
        self._sentences: dict[str, int] = {}
        self._games: list[dict[str, Any]] = []

    def add(self, title: str, positions: Iterable[Position], names: Sequence[str], seat: int | None = None) -> None:
        """`seat` is whose eyes the game opens with."""
        seats = [None, *range(len(names))]
        viewers: list[dict[str, Any]] = [
            {"name": "all hands open" if each is None else printable(names[each]), "frames": [], "moves": []}
            for each in seats
        ]
        numbers = []
        for position in positions:
            numbers.append(position.number)
            for each, viewer in zip(seats, viewers, strict=True):
                scene = scene_of(position, each, names)
                words = f"{scene.last_move or 'The cards are dealt.'} {scene.result}".strip()
                viewer["frames"].append([self._blocks.setdefault(block, len(self._blocks)) for block in lay_out(scene)])
                viewer["moves"].append(self._sentences.setdefault(words, len(self._sentences)))
        self._games.append(
            {"title": printable(title), "first": numbers[0], "viewers": viewers, "viewer": seats.index(seat)}
        )

    def to_html(self) -> str:
        """The player, for the body of a `page`."""
        backdrop, blocks = self._numbers(BACKDROP), [self._numbers(block) for block in self._blocks]
        stamps = dict.fromkeys((shape.art, shape.name) for shape in self._shapes if isinstance(shape, Stamp))
        sprites = [[*stamp, art_named(stamp[0]).height, self._numbers(drawing(*stamp))] for stamp in stamps]
        data = {
            "size": [WIDTH, HEIGHT],
            "shapes": [[type(shape).__name__, *shape] for shape in self._shapes],
            "sprites": sprites,
            "backdrop": backdrop,
            "blocks": blocks,
            "sentences": list(self._sentences),
            "games": self._games,
        }
        # Without a "<", nothing in the data can end its element.
        text = json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")
        return f'{_asset("player.html")}<script type="application/json" id="replays">{text}</script>'

    def _numbers(self, shapes: Iterable[Shape]) -> list[int]:
        return [self._shapes.setdefault(shape, len(self._shapes)) for shape in shapes]


def escape(text: object) -> str:
    return html.escape(printable(str(text)))


def page(title: str, body: str, style: str = "") -> bytes:
    """A whole page around some HTML. Its policy lets the browser run the player's script, and fetch nothing."""
    script = _asset("player.js")
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    policy = f"default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'sha256-{digest}'"
    return f"""<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>{escape(title)}</title>
<style>{_asset("page.css")}{style}</style>
</head>
<body>
<h1>{escape(title)}</h1>
{body}
<script>{script}</script>
</body>
</html>
""".encode()


def _asset(name: str) -> str:
    return resources.files("cardzoo.envs.rendering").joinpath(name).read_text(encoding="utf-8")
