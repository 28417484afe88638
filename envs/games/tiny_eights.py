"""Tiny Eights: Crazy Eights for two, with two cards each. You draw only when you have nothing to play.

The seven cards are 6C, 7C, 8C, 9C, 6D, 7D and 9D, so the eight names clubs or diamonds. The pile is never reshuffled.
"""

from dataclasses import replace
from typing import Any

from cardzoo.envs.games import crazy_eights
from cardzoo.envs.games.crazy_eights import apply, legal, observe, resample, reset, reveal, shown, shown_at_deal, view
from cardzoo.envs.kit import Setup

__all__ = ["apply", "legal", "observe", "resample", "reset", "reveal", "shown", "shown_at_deal", "view"]

# It keeps all 52 names, because the kernels read a card's suit and rank from its number.
GAME = replace(
    crazy_eights.GAME,
    module=__name__,
    name="tiny_eights",
    title="Tiny Eights",
    players=range(2, 3),
    default_players=2,
    options=(),
    parent=crazy_eights.GAME,
)
DECK = tuple(map(GAME.cards.index, ("6C", "7C", "8C", "9C", "6D", "7D", "9D")))
DEALT_AS_SETS = (2, 2, 1, 1, 1)  # The hands, and each card of the stock.


def setup(options: dict[str, Any]) -> Setup:
    return crazy_eights.setup({"hand_size": 2, "voluntary_draw": False, "reshuffle": False}, DECK)
