"""Crazy Eights: match the top card by rank or suit, or play a wild eight, and be the first with an empty hand."""

from cardzoo.envs.games.crazy_eights.cards import CARDS
from cardzoo.envs.games.crazy_eights.encoding import HIDDEN, OBSERVATION, observe, reveal
from cardzoo.envs.games.crazy_eights.features import FEATURES, write_features, write_hidden_features
from cardzoo.envs.games.crazy_eights.knowledge import resample, shown, shown_at_deal, view
from cardzoo.envs.games.crazy_eights.rules import ACTIONS, OPTIONS, STATE, apply, legal, reset, setup
from cardzoo.envs.kit import Game

GAME = Game(
    module=__name__,
    name="crazy_eights",
    title="Crazy Eights",
    players=range(2, 7),
    default_players=4,
    options=OPTIONS,
    cards=CARDS,
    actions=ACTIONS,
    state=STATE,
    observation=OBSERVATION,
    hidden=HIDDEN,
    features=FEATURES,
)

__all__ = [
    "GAME",
    "apply",
    "legal",
    "observe",
    "resample",
    "reset",
    "reveal",
    "setup",
    "shown",
    "shown_at_deal",
    "view",
    "write_features",
    "write_hidden_features",
]
