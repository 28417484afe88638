"""PEC! in pictures and in words. Nobody holds a hand, so all seats see the same."""

from collections.abc import Sequence

from cardzoo.envs.core.history import Move
from cardzoo.envs.games.pec.cards import RUN
from cardzoo.envs.kit.scene import Award, Control, Group, Hands, Seat, Spot, Table, View, row, stack

_MOST_FACES_DRAWN = 16


def cover_cards() -> Group:
    return row("", ["2", "4", "6"], "face")


def scene(view: View, hands: Hands) -> Table:
    mover, seats = view["to_move"], []
    for seat, (stock, pile) in enumerate(zip(view["stocks"], view["piles"], strict=True)):
        in_play = seat == mover and not view["flipped"]
        groups = [
            stack("stock", len(stock), "face"),
            stack("pile", len(pile), "face", top=pile[-1] if pile else None, marked=in_play),
            *_faces("faces won", view["scores"][seat]),
        ]
        seats.append(Seat(groups))
    centre = [
        row("flipped", [view["flipped"]] if view["flipped"] else [], "face", marked=0),
        stack("centre", view["centre"], "face", top=view["centre_top"]),
        *_faces("complete", view["faces"]),
    ]
    return Table(seats, centre, [] if mover is None else [f"The centre takes a {view['centre'] % RUN + 1}."])


def _faces(label: str, faces: int) -> list[Group]:
    return [row(f"{label} ({faces})", [str(min(faces, _MOST_FACES_DRAWN))], "faces")] if faces else []


def _fits(view: View) -> bool:
    """Whether the card in play has a place."""
    number = int(view["in_play"])
    tops = [int(pile[-1]) for seat, pile in enumerate(view["piles"]) if pile and seat != view["to_move"]]
    return number == view["centre"] % RUN + 1 or (view["centre"] > 0 and any(top % RUN + 1 == number for top in tops))


def tell(move: Move, before: View, after: View, names: Sequence[str]) -> str:
    who, card = names[move.seat], before["in_play"]
    if move.action == "flip" and move.shown:
        return f"{who} {'' if before['stocks'][move.seat] else 'turned the pile over and '}flipped a {move.shown[0]}."
    if move.action == "centre":
        words = f"{who} put a {card} in the centre."
    elif move.action.startswith("give"):
        words = f"{who} gave a {card} to {names[(move.seat + int(move.action[-1])) % len(names)]}."
    elif move.action == "keep" and not _fits(before):
        words = f"{who} kept a {card}."
    else:
        words = f"PEC! {who} missed a place for a {card}, and got a card from each opponent."
    if after["winners"] or after["dealer"] != before["dealer"]:
        gains = [now - then for now, then in zip(after["scores"], before["scores"], strict=True)]
        faces = f"{names[gains.index(max(gains))]} won {max(gains)} face{'s' * (max(gains) > 1)}"
        words += f" The hand is over: {faces if any(gains) else 'no face was complete'}."
    return words


def explain_scores(move: Move, before: View, after: View) -> list[Award]:
    return [
        Award(after["winners"][0], after["faces"], "for going out first, a face for each run of 1 to 6 in the centre")
    ]


def explain_ending(view: View) -> str:
    return "The first player with no cards left wins."


def move_control(action: str, view: View, names: Sequence[str]) -> Control:
    seat = view["seat"]
    if action == "flip":
        return Control("Flip a card", (Spot(seat, "stock"),))
    if action == "keep":
        return Control(f"Keep the {view['in_play']}", (Spot(seat, "pile"),))
    if action == "centre":
        return Control(f"Put the {view['in_play']} in the centre", (Spot(None, "centre"),))
    other = (seat + int(action[-1])) % len(names)
    return Control(f"Give to {names[other]}", (Spot(other, "pile"),))


def why_not(spot: Spot, view: View, legal: Sequence[str]) -> str | None:
    card, needed = view["in_play"], view["centre"] % RUN + 1
    if spot == Spot(None, "centre") and card:
        return f"The centre takes a {needed}, and your card in play is a {card}."
    if spot.group == "pile" and spot.seat != view["seat"] and card:
        if not view["centre"]:
            return "No card can be given away until the centre has begun with a 1."
        if int(card) == needed:
            return f"The centre takes your {card}, and it comes first."
        return f"A {card} can be given only to a pile that shows a {(int(card) - 2) % RUN + 1}."
    if view["flipped"] and spot.group in ("stock", "flipped"):
        return f"Click where the {card} should go: the centre or an opponent's pile if it fits, or else your own pile."
    return None
