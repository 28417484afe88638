"""A second opinion on the rules: one plain, slow referee per game.

The referees were written from the prose rules without sight of the kernels, and import nothing from the package.
Keep it so: a referee mended by copying from a kernel no longer checks it.
"""

from referees.belote import Belote
from referees.crazy_eights import CrazyEights
from referees.dominoes import Dominoes
from referees.pec import Pec
from referees.three_up_three_down import ThreeUpThreeDown

REFEREES = {
    "belote": Belote,
    "crazy_eights": CrazyEights,
    "dominoes": Dominoes,
    "pec": Pec,
    "three_up_three_down": ThreeUpThreeDown,
}
