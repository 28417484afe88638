"""What Action Eights adds to the picture's captions and controls."""

from collections.abc import Sequence

from cardzoo.envs.core.history import Move
from cardzoo.envs.games.crazy_eights import scene as plain
from cardzoo.envs.kit.scene import Control, Spot, View


def tell(move: Move, before: View, after: View, names: Sequence[str]) -> str:
    if move.action == "draw" and before["debt"]:
        drawn = after["hand_sizes"][move.seat] - before["hand_sizes"][move.seat]
        return f"{names[move.seat]} owed {before['debt']} cards, and drew {' '.join(move.shown) or drawn or 'none'}."
    words = plain.tell(move, before, after, names)
    if after["to_move"] is None:
        return words
    if move.action[:-1] == "Q":
        return f"{words} {names[(move.seat + (-1 if after['backwards'] else 1)) % len(names)]} is skipped."
    if after["debt"]:
        return f"{words} {names[after['to_move']]} owes {after['debt']} cards."
    return words + " The order of play turns round." * (after["backwards"] != before["backwards"])


def move_control(action: str, view: View, names: Sequence[str]) -> Control:
    control = plain.move_control(action, view, names)
    return (
        control._replace(label=f"Draw the {view['debt']} cards owed") if action == "draw" and view["debt"] else control
    )


def why_not(spot: Spot, view: View, legal: Sequence[str]) -> str | None:
    if view["debt"]:
        return f"You owe {view['debt']} cards. Draw them, or pass the debt on with a two."
    return plain.why_not(spot, view, legal)
