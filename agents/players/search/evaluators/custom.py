"""A user's own evaluator."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from cardzoo.agents.players.search.evaluators.policy import engine_at
from cardzoo.envs import Batch
from cardzoo.envs.core.drivers import Doubles
from cardzoo.envs.core.variant import Variant
from cardzoo.envs.kit import Words

# From positions to the rewards that are still to come in them, games by seats.
EvaluateBatch = Callable[[Batch], Any]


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
