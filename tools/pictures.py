"""Remakes the pictures of the README and of the games' pages: `make pictures`."""

import sys
from pathlib import Path
from typing import Any, NamedTuple

from PIL import Image

from cardzoo import agents, envs
from cardzoo.envs.rendering.layout import HEIGHT, WIDTH
from cardzoo.envs.rendering.raster import paint
from cardzoo.envs.rendering.scenes import scene_of
from cardzoo.envs.rendering.shapes import NIGHT
from cardzoo.envs.replays import Replay

SHEET_WIDTH = 1680
MOST_MOVES = 20  # In an animation. It keeps all the pictures together under 3 MB.


class Showing(NamedTuple):
    game: str
    options: dict[str, Any]
    seed: int
    seat: int | None  # Whose eyes, or None for all hands open.
    still: float = 0  # How far into the game the README's picture is taken.


ROWS = [
    [Showing("belote", {"target": 0}, 1, 0, 0.25), Showing("dominoes", {"target": 0}, 20, 0, 0.9)],
    [
        Showing("crazy_eights", {}, 12, None, 0.3),
        Showing("pec", {}, 12, None, 0.9),
        Showing("three_up_three_down", {"players": 3}, 1, 0, 0.4),
    ],
]
NOT_ON_THE_SHEET = [
    Showing("tiny_dominoes", {}, 1, 0),
    Showing("small_dominoes", {}, 1, 0),
    Showing("tiny_eights", {}, 1, 0),
    Showing("action_eights", {}, 12, None),
    Showing("belote_melds", {"target": 0}, 3, 0),
    Showing("partnership_dominoes", {"target": 0}, 1, 0),
]


def played(showing: Showing) -> Replay:
    env, bot = envs.make(showing.game, **showing.options), agents.make("heuristic")
    env.reset(seed=showing.seed)
    for _ in env.agent_iter():
        _, _, terminated, truncated, _ = env.last()
        env.step(None if terminated or truncated else bot.act(env.turn()))
    return Replay(env.record())


def animate(showing: Showing, folder: Path) -> Replay:
    replay = played(showing)
    first = max(replay.length - MOST_MOVES, 0)
    replay.save(folder / f"{showing.game}.gif", showing.seat, first, replay.length, seconds=0.9)
    return replay


def make_pictures(folder: Path) -> None:
    for showing in NOT_ON_THE_SHEET:
        animate(showing, folder)
    sizes = [(SHEET_WIDTH // len(row), SHEET_WIDTH // len(row) * HEIGHT // WIDTH) for row in ROWS]
    sheet, top = Image.new("RGB", (SHEET_WIDTH, sum(height for _, height in sizes)), NIGHT), 0
    for row, (width, height) in zip(ROWS, sizes, strict=True):
        for column, showing in enumerate(row):
            replay = animate(showing, folder)
            position = next(replay.positions(round(showing.still * replay.length)))
            still = paint(scene_of(position, showing.seat, replay.names))
            sheet.paste(still.resize((width, height), Image.Resampling.HAMMING), (column * width, top))
        top += height
    sheet.save(folder / "games.png", optimize=True)


if __name__ == "__main__":
    make_pictures(Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent.parent / "docs/pictures")
