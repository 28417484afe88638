"""Self-contained pages that replay games. They load nothing, and users' text reaches them only as text."""

import base64
import hashlib
import html
import json
from collections.abc import Callable, Iterable
from importlib import resources
from typing import Any

from cardzoo.envs.rendering.packing import ScenePack
from cardzoo.envs.rendering.positions import Position
from cardzoo.envs.rendering.scenes import Scene
from cardzoo.envs.util.text import printable

_PLAYER = resources.files("cardzoo.envs.rendering") / "player"
_STYLES = ("theme", "table", "player")


class Replays:
    """The games of one page, through every viewer's eyes."""

    def __init__(self) -> None:
        self._pack = ScenePack()
        self._games: list[dict[str, Any]] = []

    def add(
        self,
        title: str,
        positions: Iterable[Position],
        scenes_at: Callable[[Position, int | None], list[Scene]],
        players: int,
        seat: int | None,
    ) -> None:
        """`seat` is whose eyes the game opens with."""
        viewers = {"all": None} | {str(each): each for each in range(players)}
        scenes: dict[str, list[int]] = {eyes: [] for eyes in viewers}
        for position in positions:
            for eyes, viewer in viewers.items():
                scenes[eyes] += map(self._pack.add, scenes_at(position, viewer))
        self._games.append({"title": printable(title), "eyes": "all" if seat is None else str(seat), "scenes": scenes})

    def to_html(self) -> str:
        """The player, for the body of a `page`."""
        data = {"pack": self._pack.to_json(), "games": self._games}
        # Without a "<", nothing in the data can end its element.
        text = json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")
        return (
            '<div id="player"><noscript>The replay needs JavaScript.</noscript></div>'
            f'<script type="application/json" id="replays">{text}</script>'
        )


def link_to(game: int, move: int) -> str:
    """The address, within its page, of a position in the game that was added as that number."""
    return f"#?game={game}&eyes=all&move={move}"


def escape(text: object) -> str:
    return html.escape(printable(str(text)))


def page(title: str, body: str, style: str = "") -> bytes:
    """A whole page around some HTML. Its policy lets the browser run the player's script, and fetch nothing."""
    # A page that is opened from disk cannot fetch modules, so its import map holds them.
    modules = {
        f"player/{file.name}": f"data:text/javascript;base64,{base64.b64encode(file.read_bytes()).decode()}"
        for file in sorted(_PLAYER.iterdir(), key=str)
        if file.name.endswith(".js")
    }
    styles = "".join((_PLAYER / f"{name}.css").read_text(encoding="utf-8") for name in _STYLES)
    nonce = hashlib.sha256(f"{escape(title)}{body}".encode()).hexdigest()  # No text in the page can hold its own hash.
    policy = f"default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'nonce-{nonce}'"
    return f"""<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>{escape(title)}</title>
<style>{styles}{style}</style>
<script type="importmap" nonce="{nonce}">{json.dumps({"imports": modules})}</script>
</head>
<body>
<main>
<h1>{escape(title)}</h1>
{body}
</main>
<script type="module" nonce="{nonce}">import "player/saved.js";</script>
</body>
</html>
""".encode()
