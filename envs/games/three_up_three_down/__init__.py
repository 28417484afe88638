"""3UP 3DOWN: beat the pile or pick it up, and be the first to shed your hand and the six cards in front of you."""

from cardzoo.envs.games.three_up_three_down.cards import CARDS
from cardzoo.envs.games.three_up_three_down.encoding import HIDDEN, OBSERVATION, observe, reveal
from cardzoo.envs.games.three_up_three_down.features import FEATURES, write_features, write_hidden_features
from cardzoo.envs.games.three_up_three_down.knowledge import resample, shown, shown_at_deal, view
from cardzoo.envs.games.three_up_three_down.rules import ACTIONS, OPTIONS, STATE, apply, legal, reset, setup
from cardzoo.envs.kit import Game

GAME = Game(
    module=__name__,
    name="three_up_three_down",
    title="3UP 3DOWN",
    players=range(2, 7),
    default_players=2,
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
