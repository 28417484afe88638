"""Small Dominoes: one round of Dominoes, with three tiles each and no table, so there is always room.

The ten tiles are the double-three set, 0-0 to 3-3. Two of the four in the stock can be drawn.
"""

from typing import Any

from cardzoo.envs.games import dominoes
from cardzoo.envs.kit import Setup

GAME = dominoes.GAME.variant(
    __name__, "small_dominoes", title="Small Dominoes", small=True, options=(), cards=dominoes.GAME.cards[:10]
)
DEALT_AS_SETS = (3, 3, 1, 1, 2)  # The hands, each tile that can be drawn, and those that cannot.
MOST_TOKENS = 24  # No seat sees more in a game. It sizes OpenSpiel's information state tensor.


def setup(options: dict[str, Any]) -> Setup:
    return dominoes.setup({"target": 0, "table": None, "reserve": 2}, tiles=len(GAME.cards), hand_size=3)
