"""What Action Eights adds to the observation and the view of Crazy Eights."""

from typing import Any

from cardzoo.envs.games import crazy_eights
from cardzoo.envs.games.action_eights.changes import MOST_DEBT
from cardzoo.envs.kit import Floats, Layout, State, inline_kernel

OBSERVATION = Layout(crazy_eights.GAME.observation)
BACKWARDS = OBSERVATION.add("backwards", 1, "Play passes from seat k to seat k - 1.")
DEBT = OBSERVATION.add("debt", 2, "Whether the seat to move owes cards, and how many / 8.")


@inline_kernel
def observe(s: State, seat: int, out: Floats) -> None:
    crazy_eights.observe(s, seat, out)
    out[BACKWARDS], out[DEBT], out[DEBT + 1] = s.backwards, s.debt != 0, s.debt * (1 / MOST_DEBT)


def view(s: State, seat: int) -> dict[str, Any]:
    notes = ["The order of play is reversed."] * bool(s.backwards)
    notes += [f"{s.debt} cards are owed: play a two, or draw them."] * bool(s.debt)
    return crazy_eights.view(s, seat) | {"backwards": bool(s.backwards), "debt": s.debt, "notes": notes}
