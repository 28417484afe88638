"""Belote in pictures and in words."""

from collections.abc import Sequence

from cardzoo.envs.core.history import Move
from cardzoo.envs.kit.scene import SUIT_NAMES, Hands, Seat, Table, View, hand, row, stack, suit, trick

_TEAMS = ("A", "B")


def scene(view: View, hands: Hands) -> Table:
    seats = [
        Seat([hand(cards, view["hand_sizes"][seat], "playing", known=view["known"][seat])], _notes(view, seat))
        for seat, cards in enumerate(hands)
    ]
    held = [f"Held over: {view['held']}"] if view["held"] else []
    if view["phase"] == "bidding":
        centre = [stack("stock", view["stock"], "playing"), row("turned up", [view["turned"]], "playing", marked=0)]
        offer = f"take {SUIT_NAMES[view['turned'][-1]]}" if len(view["bids"]) < 4 else "take another suit"
        gains = [f"Last hand: {_by_team(view['last_gains'])}"] if view["last_gains"] else []
        return Table(seats, centre, [f"Bidding: {offer} or pass.", *gains, *held])
    # A finished trick stays on the table until the next is led, or nobody would see its last card.
    if view["trick"] or not any(view["tricks"]):
        label, plays, winner = "trick", view["trick"], view["winning"]
    else:
        label, plays, winner = "last trick", view["last_trick"], view["last_winner"]
    cards = trick(label, {play["seat"]: play["card"] for play in plays}, "playing", winner=winner)
    return Table(seats, [cards, suit("trump", view["trump"])], [f"This hand: {_by_team(view['points'])}", *held])


def _notes(view: View, seat: int) -> list[str]:
    roles = [
        role for role, key in (("dealer", "dealer"), ("taker", "taker"), ("Belote", "belote")) if view[key] == seat
    ]
    passed = view["phase"] == "bidding" and any(bid["seat"] == seat for bid in view["bids"][len(view["bids"]) & 4 :])
    return [f"team {_TEAMS[seat % 2]}", *roles, *["passed"] * passed]


def _by_team(points: Sequence[int]) -> str:
    return ", ".join(f"team {team} {each}" for team, each in zip(_TEAMS, points, strict=True))


def tell(move: Move, before: View, after: View, names: Sequence[str]) -> str:
    who = names[move.seat]
    if move.action == "pass":
        return f"{who} passed." + ("" if after["bids"] else " Nobody took, so the cards were dealt again.")
    if before["phase"] == "bidding":
        return f"{who} took {SUIT_NAMES[after['trump']]} as trump, and picked up {before['turned']}."
    called = before["belote"] is None and after["belote"] is not None
    words = f"{who} played {move.action}{' and called Belote' * called}."
    if len(before["trick"]) == 3:
        words += f" {names[after['last_winner']]} won the trick."
    if sum(before["hand_sizes"]) == 1:
        gains = [after["scores"][team] - before["scores"][team] for team in range(2)]
        words += f" The hand scored: {_by_team(gains)}."
    return words
