"""Dominoes: the draw game for two, on a table whose edges, like the chain itself, can block an end."""

from cardzoo.envs.games.dominoes.encoding import HIDDEN, OBSERVATION, observe, reveal
from cardzoo.envs.games.dominoes.features import FEATURES, write_features, write_hidden_features
from cardzoo.envs.games.dominoes.knowledge import resample, shown, shown_at_deal, view
from cardzoo.envs.games.dominoes.rules import ACTIONS, OPTIONS, STATE, apply, legal, reset, setup
from cardzoo.envs.games.dominoes.tiles import TILES
from cardzoo.envs.kit import Game

GAME = Game(
    module=__name__,
    name="dominoes",
    title="Dominoes",
    players=range(2, 3),
    default_players=2,
    options=OPTIONS,
    cards=TILES,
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
