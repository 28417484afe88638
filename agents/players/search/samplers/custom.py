"""A user's own sampler."""

from collections.abc import Callable
from typing import Any

import numpy as np

from cardzoo.agents.players.search.samplers.uniform import redrawn
from cardzoo.envs import Batch, CardEnv, Turn, Turns
from cardzoo.envs.core.engine import engine_of
from cardzoo.envs.core.turns import decisions_of
from cardzoo.envs.kit import Words

# From a turn, a count and a seed to that many worlds: a `Batch`, or a list of environments.
SampleWorlds = Callable[[Turn, int, int], Any]


class CustomSampler:
    def __init__(self, function: SampleWorlds, turns: Turns) -> None:
        self._function, self._turns, self._due = function, turns, decisions_of(turns)

    def sample(self, row: int, seeds: Words) -> Words:
        variant, given = self._due.variant, self._function(self._turns[row], len(seeds), int(seeds[0]) % 2**53)
        parts = list(given) if isinstance(given, list | tuple) else [given]
        if not parts or not all(isinstance(part, Batch | CardEnv) for part in parts):
            raise ValueError(f"The sampler must return a Batch or a list of environments, not {given!r:.60}.")
        engines = [engine_of(part) for part in parts]
        if (count := sum(len(engine.rows) for engine in engines)) != len(seeds):
            raise ValueError(f"The sampler was asked for {len(seeds)} worlds, and returned {count}.")
        if all(engine.game is variant.game for engine in engines):
            worlds = np.concatenate([self._due.worlds[row, None], *(engine.states for engine in engines)])
            known = redrawn(variant, worlds, np.zeros(len(worlds), np.int64))  # Only what the seat knows is left.
            if (known == known[0]).all():
                return worlds[1:]
        raise ValueError(
            "The sampler returned a world that does not fit its turn. Take them from turn.sample_world() or "
            "sample_worlds(), and try moves only in a clone."
        )
