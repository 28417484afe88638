"""What melds add to the picture of Belote."""

from collections.abc import Sequence

from cardzoo.envs.core.history import Move
from cardzoo.envs.games.belote import scene as plain
from cardzoo.envs.games.belote_melds.words import shown_melds
from cardzoo.envs.kit.scene import Award, Hands, Table, View


def scene(view: View, hands: Hands) -> Table:
    table, points = plain.scene(view, hands), view["meld_points"]
    notes = [f"Melds: team {team} {each}" for team, each in zip("AB", points, strict=True) if each]
    return table._replace(notes=[*table.notes, *notes])


def tell(move: Move, before: View, after: View, names: Sequence[str]) -> str:
    words = plain.tell(move, before, after, names)
    return f"{words} {shown_melds(after, names)}" if after["melds"] and not before["melds"] else words


def explain_scores(move: Move, before: View, after: View) -> list[Award]:
    awards = plain.card_points(after, is_french=True)
    for team, points in enumerate(after["meld_points"]):
        if any(after["tricks"][team::2]):
            awards.append(Award(team, points, "for melds"))
        else:
            awards.append(Award(1 - team, points, "for the melds of the team that won no trick"))
    return plain.with_contract(awards, before, after, is_french=True)
