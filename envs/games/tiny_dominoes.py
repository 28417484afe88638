"""Tiny Dominoes: one round of block Dominoes, with three tiles each and no table, so there is always room.

The eight tiles are 0-0, 1-0, 1-1, 2-0, 2-1, 2-2, 3-0 and 3-1. The two that are not dealt are never drawn.
"""

from typing import Any

from cardzoo.envs.games import dominoes
from cardzoo.envs.kit import Setup

GAME = dominoes.GAME.variant(
    __name__, "tiny_dominoes", title="Tiny Dominoes", small=True, options=(), cards=dominoes.GAME.cards[:8]
)
DEALT_AS_SETS = (3, 3, 2)  # The hands, and the tiles that are never drawn.
MOST_TOKENS = 16  # No seat sees more in a game. It sizes OpenSpiel's information state tensor.


def setup(options: dict[str, Any]) -> Setup:
    return dominoes.setup({"target": 0, "table": None, "reserve": 2}, tiles=len(GAME.cards), hand_size=3)
