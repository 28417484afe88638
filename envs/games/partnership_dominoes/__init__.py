"""Partnership Dominoes: two teams share all 28 tiles, and nobody draws."""

from cardzoo.envs.games.dominoes.tiles import TILES
from cardzoo.envs.games.partnership_dominoes.encoding import HIDDEN, OBSERVATION, observe, reveal
from cardzoo.envs.games.partnership_dominoes.features import FEATURES, write_features, write_hidden_features
from cardzoo.envs.games.partnership_dominoes.knowledge import resample, shown, shown_at_deal, view
from cardzoo.envs.games.partnership_dominoes.rules import ACTIONS, OPTIONS, STATE, apply, legal, reset, setup
from cardzoo.envs.kit import Game

GAME = Game(
    module=__name__,
    name="partnership_dominoes",
    title="Partnership Dominoes",
    players=range(4, 5),
    default_players=4,
    teams=2,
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
