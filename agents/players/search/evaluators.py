"""Evaluators of the positions at which a playout stops: a value network, or a user's function."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from cardzoo.agents.players.network.network import Network
from cardzoo.agents.players.search.learnt import value_inputs
from cardzoo.envs import Batch
from cardzoo.envs.core.drivers import Doubles
from cardzoo.envs.core.engine import Engine
from cardzoo.envs.core.variant import Variant
from cardzoo.envs.kit import Words

_ROWS_AT_ONCE = 256  # Their inputs stay in the cache.
# From positions to the rewards that are still to come in them, games by seats.
EvaluateBatch = Callable[[Batch], Any]


class Evaluator(Protocol):
    def evaluate(self, positions: Words, seat: int, seeds: Words) -> Doubles:
        """What the seat has still to gain in each, as `value_of` counts it. It may overwrite them.

        No hand is over yet. Positions that come from one world have the same seed.
        """


@dataclass(frozen=True)
class LearntValues:
    """The network sees a sampled world's hands, and says what each seat can expect of the rest of the hand."""

    variant: Variant
    network: Network

    def evaluate(self, positions: Words, seat: int, seeds: Words) -> Doubles:
        variant = self.variant
        pieces = (positions[start : start + _ROWS_AT_ONCE] for start in range(0, len(positions), _ROWS_AT_ONCE))
        values = np.concatenate([self.network.outputs(variant.game, value_inputs(variant, piece)) for piece in pieces])
        places = (seat - variant.field(positions, "player")) % variant.players  # The outputs count from the mover.
        own = values[np.arange(len(values)), places].astype(np.float64)
        return own if variant.options["reward"] == "points" else own.clip(-1 / (len(set(variant.sides)) - 1), 1)


@dataclass(frozen=True)
class CustomEvaluator:
    variant: Variant
    function: EvaluateBatch

    def evaluate(self, positions: Words, seat: int, seeds: Words) -> Doubles:
        engine, shape = engine_at(self.variant, positions, seeds), (len(positions), self.variant.players)
        given = self.function(Batch(self.variant, len(positions), engine.seed, False, 1, engine))
        try:
            values = np.asarray(given, np.float64)
        except (TypeError, ValueError, RuntimeError) as error:
            raise ValueError(f"The evaluator must return an array of numbers, not {given!r:.60}: {error}") from error
        if values.shape != shape:
            raise ValueError(f"The evaluator must return games by seats, the shape {shape}, not {values.shape}.")
        if not np.isfinite(values).all():
            raise ValueError("The evaluator returned a value that is NaN or infinite.")
        return values[:, seat]


def engine_at(variant: Variant, positions: Words, seeds: Words) -> Engine:
    engine = Engine(variant, len(positions), int(seeds[0]) % 2**53, "search")
    engine.begin_at(positions)
    return engine
