"""3UP 3DOWN: beat the pile or pick it up, and be the first to shed your hand and the six cards in front of you.

Players could hand the same cards back and forth for ever, so one rule ends that. Progress is a card drawn, a pile
removed from the game, or a face-up or face-down card played or flipped. When the last 100 moves have made no progress,
a player who has to pick up the pile removes it from the game instead.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from cardzoo.envs.core.history import Move
from cardzoo.envs.games import three_up_three_down as v0
from cardzoo.envs.games.three_up_three_down import scene as v0_scene
from cardzoo.envs.games.three_up_three_down.rules import FLIP, PICK_UP, PLAY, end_turn, lowest_playable
from cardzoo.envs.games.three_up_three_down.tracking import note_nothing_playable
from cardzoo.envs.kit import State, inline_kernel
from cardzoo.envs.kit.scene import Control, View
from cardzoo.envs.kit.state import PLAYING

# `idle` counts the latest moves that made no progress.
GAME = v0.GAME.variant(__name__, "three_up_three_down", version=1, fields={"idle": np.int64})
STALLED, NEARLY_STALLED = 100, 70


@inline_kernel
def apply(s: State, action: int) -> None:
    drawn, removed = s.drawn, s.removed
    from_the_table = (action >= PLAY) & (action <= FLIP) & (s.hands[s.player] == 0)
    if action == PICK_UP and s.idle >= STALLED:
        note_nothing_playable(s, lowest_playable(s))
        s.removed += s.pile
        s.pile = 0
        end_turn(s)
    else:
        v0.apply(s, action)
    s.idle = 0 if from_the_table | (s.drawn != drawn) | (s.removed != removed) else s.idle + 1


def view(s: State, seat: int) -> dict[str, Any]:
    when = "From now on" if s.idle >= STALLED else f"From {STALLED} on"
    warning = f"{s.idle} moves without progress. {when}, a pick-up removes the pile."
    is_near = s.idle >= NEARLY_STALLED and s.status == PLAYING
    return v0.view(s, seat) | {"idle": s.idle, "notes": [warning] * is_near}


def tell(move: Move, before: View, after: View, names: Sequence[str]) -> str:
    if move.action == "pick up" and before["idle"] >= STALLED:
        return f"{names[move.seat]} could not play. The game had stalled, so the pile ({len(before['pile'])}) left it."
    return v0_scene.tell(move, before, after, names)


def move_control(action: str, view: View, names: Sequence[str]) -> Control:
    control = v0_scene.move_control(action, view, names)
    return control._replace(label="Remove the pile") if action == "pick up" and view["idle"] >= STALLED else control
