"""Crazy Eights in pictures and in words."""

from collections.abc import Sequence

from cardzoo.envs.core.history import Move
from cardzoo.envs.kit.scene import SUIT_NAMES, Hands, Seat, Table, View, hand, row, stack, suit


def scene(view: View, hands: Hands) -> Table:
    holdings = zip(view["laid_down"] or hands, view["hand_sizes"], view["buried_in_hands"], strict=True)
    seats = [Seat([hand(cards, size, "playing", known=known)]) for cards, size, known in holdings]
    centre = [
        stack("stock", view["stock"], "playing"),
        stack("pile", len(view["pile"]), "playing", top=view["top"]),
        row("suit", [], "suit") if view["naming"] else suit("suit", view["suit"]),
    ]
    notes = ["A suit is to be named."] if view["naming"] else []
    return Table(seats, centre, notes + [f"Passes in a row: {view['passes']}"] * (view["passes"] > 0))


def tell(move: Move, before: View, after: View, names: Sequence[str]) -> str:
    who = names[move.seat]
    if move.action == "draw":
        drew = f"{who} drew {move.shown[0] if move.shown else 'a card'}."
        return drew if before["stock"] else f"The pile was shuffled into a new stock. {drew}"
    if move.action == "pass":
        return f"{who} passed."
    if before["naming"]:
        return f"{who} named {SUIT_NAMES[after['suit']]}."
    return f"{who} played {move.action}."
