"""Tiny Dominoes: one round of block Dominoes, with three tiles each and no table, so there is always room.

The eight tiles are 0-0, 1-0, 1-1, 2-0, 2-1, 2-2, 3-0 and 3-1. The two that are not dealt are never drawn.
"""

from dataclasses import replace
from typing import Any

from cardzoo.envs.games import dominoes
from cardzoo.envs.games.dominoes import apply, legal, observe, resample, reset, reveal, shown, shown_at_deal, view
from cardzoo.envs.kit import Setup

__all__ = ["apply", "legal", "observe", "resample", "reset", "reveal", "shown", "shown_at_deal", "view"]

GAME = replace(
    dominoes.GAME,
    module=__name__,
    name="tiny_dominoes",
    title="Tiny Dominoes",
    options=(),
    cards=dominoes.GAME.cards[:8],
    parent=dominoes.GAME,
)
DEALT_AS_SETS = (3, 3, 2)  # The hands, and the tiles that are never drawn.


def setup(options: dict[str, Any]) -> Setup:
    return dominoes.setup({"target": 0, "table": None, "reserve": 2}, tiles=len(GAME.cards), hand_size=3)
