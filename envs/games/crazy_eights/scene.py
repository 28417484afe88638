"""Crazy Eights in pictures and in words."""

from collections.abc import Sequence

from cardzoo.envs.core.history import Move
from cardzoo.envs.games.crazy_eights.cards import CARDS, PENALTIES
from cardzoo.envs.kit.scene import (
    SUIT_NAMES,
    Award,
    Control,
    Group,
    Hands,
    Seat,
    Spot,
    Table,
    View,
    hand,
    row,
    stack,
    suit,
)

_PENALTY_RULES = {
    "for holding {} at 50 each": "8",
    "for holding {} at 10 each": "10 J Q K",
    "for holding {} at face value": "A 2 3 4 5 6 7 9",
}


def cover_cards() -> Group:
    return row("", ["8C", "8D", "8S"], "playing")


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


def explain_scores(move: Move, before: View, after: View) -> list[Award]:
    awards = []
    for seat, cards in enumerate(after["laid_down"]):
        penalties = {card: int(PENALTIES[CARDS.index(card)]) for card in cards}
        for rule, ranks in _PENALTY_RULES.items():
            left = [card for card in cards if card[:-1] in ranks.split()]
            awards.append(Award(seat, -sum(penalties[card] for card in left), rule.format(" ".join(left))))
    return awards


def explain_ending(view: View) -> str:
    if 0 in view["hand_sizes"]:
        return "The first player with no cards left wins."
    return "Everybody passed, so the lowest penalty wins."


def move_control(action: str, view: View, names: Sequence[str]) -> Control:
    if action == "draw":
        return Control("Draw a card", (Spot(None, "stock"),))
    if action == "pass":
        return Control("Pass")
    if view["naming"]:
        return Control(f"Name {SUIT_NAMES[action[-1]]}")
    return Control(f"Play {action}", (Spot(view["seat"], "hand", action),))


def why_not(spot: Spot, view: View, legal: Sequence[str]) -> str | None:
    if view["naming"]:
        return "You played an eight, so name the suit to follow."
    if spot.card is not None:
        return f"Play {SUIT_NAMES[view['suit']]}, another {view['top'][:-1]}, or an eight."
    if spot.group == "stock":
        return "You may not draw while you have a card to play." if view["stock"] else "The stock is empty."
    return None
