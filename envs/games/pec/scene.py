"""PEC! in pictures and in words. Nobody holds a hand, so all seats see the same."""

from collections.abc import Sequence

from cardzoo.envs.core.history import Move
from cardzoo.envs.games.pec.cards import RUN
from cardzoo.envs.kit.scene import Group, Hands, Seat, Table, View, row, stack

_MOST_FACES_DRAWN = 16


def scene(view: View, hands: Hands) -> Table:
    mover, players = view["to_move"], len(hands)
    seats = []
    for seat, (stock, pile) in enumerate(zip(view["stocks"], view["piles"], strict=True)):
        in_play = seat == mover and not view["flipped"]
        groups = [
            stack("stock", len(stock), "face"),
            stack("pile", len(pile), "face", top=pile[-1] if pile else None, marked=in_play),
            *_faces("faces won", view["scores"][seat]),
        ]
        seats.append(Seat(groups, [] if mover in (None, seat) else [f"give {(seat - mover) % players}"]))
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
