"""A second opinion on the rules: one plain, slow referee per game.

The referees were written from the prose rules without sight of the kernels, and import nothing from the package.
Keep it so: a referee mended by copying from a kernel no longer checks it.
"""

from functools import partial

from referees.action_eights import ActionEights
from referees.belote import Belote
from referees.belote_melds import BeloteMelds
from referees.crazy_eights import CrazyEights
from referees.dominoes import Dominoes
from referees.partnership_dominoes import PartnershipDominoes
from referees.pec import Pec
from referees.three_up_three_down import ThreeUpThreeDown
from referees.three_up_three_down_v1 import ThreeUpThreeDownV1

REFEREES = {
    "belote": Belote,
    "crazy_eights": CrazyEights,
    "dominoes": Dominoes,
    "pec": Pec,
    "three_up_three_down-v0": ThreeUpThreeDown,
    "three_up_three_down": ThreeUpThreeDownV1,
    "action_eights": ActionEights,
    "belote_melds": BeloteMelds,
    "partnership_dominoes": PartnershipDominoes,
    "tiny_dominoes": partial(Dominoes, target=0, table=None, reserve=2),
    "small_dominoes": partial(Dominoes, target=0, table=None, reserve=2),
    "tiny_eights": partial(CrazyEights, players=2, hand_size=2, voluntary_draw=False, suits="CD"),
}
