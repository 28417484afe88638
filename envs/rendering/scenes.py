"""From a position to its scene: the one description from which text, pictures and pages are all made.

A seat's scene is built from that seat's views and its own history alone, so it cannot show a hidden card.
"""

import functools
import importlib
import importlib.util
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from cardzoo.envs.kit import Game
from cardzoo.envs.kit.scene import Table
from cardzoo.envs.kit.state import FORFEITED, PLAYING, TRUNCATED
from cardzoo.envs.rendering import generic
from cardzoo.envs.rendering.positions import Position
from cardzoo.envs.util.text import printable

ALL = "all"  # The viewer who sees every hand.


class Nameplate(NamedTuple):
    name: str
    score: int
    status: str  # "to move", "winner" or nothing.


class Scene(NamedTuple):
    title: str
    subtitle: str
    table: Table
    players: tuple[Nameplate, ...]
    nearest: int  # The seat at the bottom of the picture.
    last_move: str
    result: str


def scene_of(position: Position, seat: int | None, names: Sequence[str], nearest: int | None = None) -> Scene:
    """What a seat sees or, with None, the table with all hands open."""
    game, seats = position.variant.game, range(position.variant.players)
    view = position.view(seat or 0)
    hands = [position.view(other).get("hand", []) if seat in (None, other) else None for other in seats]
    names = [printable(name) for name in names]
    statuses = ["to move" if other == view["to_move"] else "winner" * (other in view["winners"]) for other in seats]
    eyes = "all hands open" if seat is None else f"seen by {names[seat]}"
    return Scene(
        title=game.title,
        subtitle=f"move {position.number}, {eyes}",
        table=_part(game, "scene")(view, hands),
        players=tuple(map(Nameplate, names, view["scores"], statuses)),
        nearest=(seat or 0) if nearest is None else nearest,
        last_move=last_move(position, seat, names),
        result=result(position, names),
    )


def last_move(position: Position, seat: int | None, names: Sequence[str]) -> str:
    """The latest move in words, with what it showed to the seat or, with None, to whoever made it."""
    if position.before is None:
        return ""
    seat = position.moves[0].seat if seat is None else seat
    move, before = position.moves[seat], position.variant.view(position.before[0], seat)
    return printable(_part(position.variant.game, "tell")(move, before, position.view(seat), names))


def result(position: Position, names: Sequence[str]) -> str:
    status = position.read("status")
    if status == PLAYING:
        return ""
    if status == TRUNCATED:
        return f"Stopped at max_steps={position.read('max_steps')}, with no winner."
    winners = [name for seat, name in enumerate(names) if position.read("winners") >> seat & 1]
    listed = " and ".join([", ".join(winners[:-1]), winners[-1]]) if len(winners) > 1 else "".join(winners)
    outcome = f"{listed} won." if 0 < len(winners) < len(names) else "The game is tied."
    return printable(f"{names[position.read('player')]} forfeited. {outcome}" if status == FORFEITED else outcome)


@functools.cache
def _part(game: Game, name: str) -> Callable[..., Any]:
    """`scene` or `tell`: from the scene.py of the game's package, from the game's own module, or a stand-in."""
    module = (game.parent or game).rules  # A small game looks like the one whose kernels it runs.
    if hasattr(module, "__path__") and importlib.util.find_spec(f"{module.__name__}.scene"):
        module = importlib.import_module(f"{module.__name__}.scene")
    stand_ins: dict[str, Callable[..., Any]] = {"scene": functools.partial(generic.scene, game), "tell": generic.tell}
    return getattr(module, name, stand_ins[name])
