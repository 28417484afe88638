"""Belote: two teams bid for the trump suit, then play eight tricks for the points in the cards."""

from cardzoo.envs.games.belote.encoding import HIDDEN, OBSERVATION, observe, reveal
from cardzoo.envs.games.belote.features import FEATURES, write_features, write_hidden_features
from cardzoo.envs.games.belote.knowledge import conceal, resample, shown, shown_at_deal, view
from cardzoo.envs.games.belote.rules import ACTIONS, OPTIONS, STATE, apply, legal, reset, setup
from cardzoo.envs.games.belote.tricks import CARDS
from cardzoo.envs.kit import Game

GAME = Game(
    module=__name__,
    name="belote",
    title="Belote",
    players=range(4, 5),
    default_players=4,
    teams=2,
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
    "conceal",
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
