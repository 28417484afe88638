"""Belote with melds: Belote under the French rules, in which runs and four cards of a rank score too.

In this variant the French rules always apply, and the eight cards that you hold before the first lead may contain
melds. They are declared for you. A run is three or more cards of one suit in the order 7 8 9 10 J Q K A. A card counts
in one meld only, and fours are taken out before runs. A Belote is no meld, and may share its cards with one.

    Meld, the best first                   Points
    four jacks                             200
    four nines                             150
    four aces, tens, kings or queens       100
    a run of five or more                  100
    a run of four                          50
    a run of three                         20

Between runs with the same points the higher top card wins, and then a run in trumps. The team with the best single meld
scores all its melds, and the other team none. If the two best are equal, nobody scores. The melds that score are shown
when the first trick is complete, and the others stay hidden.

A team that wins no trick loses its melds to the other team. After that, melds count like card points: they help to
decide whether the takers end behind, they go to the defenders if so, and they are held over if the teams are level.
"""

from cardzoo.envs.games import belote
from cardzoo.envs.games.belote import conceal
from cardzoo.envs.games.belote_melds.changes import FIELDS, OPTIONS, apply, setup
from cardzoo.envs.games.belote_melds.encoding import FEATURES, OBSERVATION, observe, write_features
from cardzoo.envs.games.belote_melds.knowledge import resample, shown, view

GAME = belote.GAME.variant(
    __name__,
    "belote_melds",
    title="Belote with melds",
    options=OPTIONS,
    fields=FIELDS,
    observation=OBSERVATION,
    features=FEATURES,
)

__all__ = ["GAME", "apply", "conceal", "observe", "resample", "setup", "shown", "view", "write_features"]
