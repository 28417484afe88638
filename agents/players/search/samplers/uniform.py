"""Worlds that fit what the rules have proved, and nothing more."""

import numpy as np

from cardzoo.envs import Turns
from cardzoo.envs.core import drivers
from cardzoo.envs.core.turns import decisions_of
from cardzoo.envs.core.variant import Variant
from cardzoo.envs.kit import Words


class UniformSampler:
    def __init__(self, turns: Turns) -> None:
        self._due = decisions_of(turns)

    def sample(self, row: int, seeds: Words) -> Words:
        return redrawn(self._due.variant, self._due.worlds[row, None], seeds)


def redrawn(variant: Variant, states: Words, seeds: Words) -> Words:
    """Worlds for the seats to move, one for each seed: the first state's, then as many for the second, and so on."""
    worlds = np.repeat(states, len(seeds) // len(states), axis=0)
    drivers.redraw_rows(variant.game)(worlds, variant.field(worlds, "player").copy(), seeds)
    return worlds
