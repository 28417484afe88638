"""Tiny Eights: Crazy Eights for two, with two cards each. You draw only when you have nothing to play.

The seven cards are 6C, 7C, 8C, 9C, 6D, 7D and 9D, so the eight names clubs or diamonds. The pile is never reshuffled.
"""

from typing import Any

from cardzoo.envs.games import crazy_eights
from cardzoo.envs.kit import Setup

# It keeps all 52 names, because the kernels read a card's suit and rank from its number.
GAME = crazy_eights.GAME.variant(
    __name__, "tiny_eights", title="Tiny Eights", small=True, players=range(2, 3), default_players=2, options=()
)
DECK = tuple(map(GAME.cards.index, ("6C", "7C", "8C", "9C", "6D", "7D", "9D")))
DEALT_AS_SETS = (2, 2, 1, 1, 1)  # The hands, and each card of the stock.
MOST_TOKENS = 20  # No seat sees more in a game. It sizes OpenSpiel's information state tensor.


def setup(options: dict[str, Any]) -> Setup:
    return crazy_eights.setup({"hand_size": 2, "voluntary_draw": False, "reshuffle": False}, DECK)
