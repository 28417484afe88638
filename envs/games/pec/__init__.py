"""PEC!: flip your cards one by one, never miss a place where one fits, and be the first to have none."""

from cardzoo.envs.games.pec.cards import CARDS
from cardzoo.envs.games.pec.encoding import HIDDEN, OBSERVATION, observe, reveal
from cardzoo.envs.games.pec.features import FEATURES, write_features, write_hidden_features
from cardzoo.envs.games.pec.knowledge import resample, shown, shown_at_deal, view
from cardzoo.envs.games.pec.rules import ACTIONS, OPTIONS, STATE, apply, legal, reset, setup
from cardzoo.envs.kit import Game

GAME = Game(
    module=__name__,
    name="pec",
    title="PEC!",
    players=range(2, 7),
    default_players=3,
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
