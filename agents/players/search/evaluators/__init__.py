"""Evaluators of the positions that search reaches."""

from typing import Protocol

from cardzoo.envs.core.drivers import Doubles
from cardzoo.envs.kit import Words


class Evaluator(Protocol):
    def evaluate(self, positions: Words, seat: int, seeds: Words) -> Doubles:
        """What the seat has still to gain in each, as `value_of` counts it. It may overwrite them.

        No hand is over yet. Positions that come from one world have the same seed.
        """
