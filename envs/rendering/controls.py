"""How a person makes each legal move by clicks, and what to tell them about any other click. It rests on their view."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from cardzoo.envs.kit import Game
from cardzoo.envs.kit.scene import Control, Spot, Table, View
from cardzoo.envs.rendering.scenes import game_part


def controls(game: Game, view: View, table: Table, legal: Sequence[str], names: Sequence[str]) -> dict[str, Any]:
    """JSON-ready. A move that could not be clicked on this table is left with its button alone."""
    spots = list(_spots(table, view["seat"]))
    moves: dict[str, Control] = {}
    for action in legal:
        control = game_part(game, "move_control")(action, view, names)
        is_there = all(click in spots for click in control.clicks if isinstance(click, Spot))
        moves[action] = control if is_there else Control(control.label)
    usable = {control.clicks[0] for control in moves.values() if control.clicks}
    otherwise = f"That is not a move now. You can: {', '.join(control.label for control in moves.values())}."
    return {
        "moves": [
            {"action": action, "label": control.label, "clicks": [click._asdict() for click in control.clicks]}
            for action, control in moves.items()
        ],
        "refusals": [
            {"spot": spot._asdict(), "reason": game_part(game, "why_not")(spot, view, legal) or otherwise}
            for spot in dict.fromkeys(spots)
            if spot not in usable
        ],
    }


def _spots(table: Table, seat: int) -> Iterator[Spot]:
    """Each face in the seat's own rows, and every other group as a whole."""
    for owner, groups in [*enumerate(each.groups for each in table.seats), (None, table.centre)]:
        for group in groups:
            name = re.sub(r" \(\d+\)$", "", group.label)
            if owner == seat and group.form == "row":
                yield from (Spot(owner, name, card) for card in group.cards if card is not None)
            else:
                yield Spot(owner, name)
