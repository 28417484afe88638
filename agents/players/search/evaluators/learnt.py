"""A value network: it sees a sampled world's hands, and says what each seat can expect of the rest of the hand."""

from dataclasses import dataclass

import numpy as np

from cardzoo.agents.players.network.network import Network
from cardzoo.agents.players.search.features import value_inputs
from cardzoo.envs.core.drivers import Doubles
from cardzoo.envs.core.variant import Variant
from cardzoo.envs.kit import Words

_ROWS_AT_ONCE = 256  # Their inputs stay in the cache.


@dataclass(frozen=True)
class LearntValues:
    variant: Variant
    network: Network

    def evaluate(self, positions: Words, seat: int, seeds: Words) -> Doubles:
        variant = self.variant
        pieces = (positions[start : start + _ROWS_AT_ONCE] for start in range(0, len(positions), _ROWS_AT_ONCE))
        values = np.concatenate([self.network.outputs(variant.game, value_inputs(variant, piece)) for piece in pieces])
        places = (seat - variant.field(positions, "player")) % variant.players  # The outputs count from the mover.
        own = values[np.arange(len(values)), places].astype(np.float64)
        return own if variant.options["reward"] == "points" else own.clip(-1 / (len(set(variant.sides)) - 1), 1)
