"""Worlds that follow a belief network.

The network gives each card a log odds of lying in each other hand, and a world's weight is the product of its cards'
odds. Worlds are picked by weight from a pool of uniform ones, so each obeys all that the rules have proved.
"""

import numpy as np

from cardzoo.agents.players.network.network import Network
from cardzoo.agents.players.search.features import belief_inputs, other_hands
from cardzoo.agents.players.search.samplers.uniform import redrawn
from cardzoo.envs import Turns
from cardzoo.envs.core.drivers import Doubles
from cardzoo.envs.core.seeds import split_all
from cardzoo.envs.core.turns import decisions_of
from cardzoo.envs.kit import Floats, Words

LEAST_POOL = 64


class LearntSampler:
    def __init__(self, network: Network, pool_per_world: int, turns: Turns) -> None:
        self._due, self._pool_per_world = decisions_of(turns), pool_per_world
        self._log_odds = network.outputs(self._due.variant.game, belief_inputs(turns))

    def sample(self, row: int, seeds: Words) -> Words:
        variant, size = self._due.variant, max(self._pool_per_world * len(seeds), LEAST_POOL)
        pool = redrawn(variant, self._due.worlds[row, None], split_all(seeds[:1], np.arange(size)))
        totals = weights_of(other_hands(variant, pool), self._log_odds[row]).cumsum()
        # Evenly spaced picks repeat a world less often than independent ones.
        picks = (np.arange(len(seeds)) + (int(seeds[0]) % 2**32 + 0.5) / 2**32) * (totals[-1] / len(seeds))
        return pool[np.searchsorted(totals[:-1], picks)]


def weights_of(hands: Floats, log_odds: Floats) -> Doubles:
    """Of each world's `other_hands`, with 1 for the likeliest. No matrix product: its rounding depends on threads."""
    scores = (hands * log_odds).sum(axis=-1).astype(np.float64)
    return np.exp(scores - scores.max(axis=-1, keepdims=True))
