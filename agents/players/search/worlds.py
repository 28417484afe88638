"""The ways to sample worlds: uniformly, by a belief network, or by a user's function."""

from collections.abc import Callable
from typing import Any, Protocol

import numpy as np

from cardzoo.agents.players.network.network import Network
from cardzoo.agents.players.search.learnt import belief_inputs, other_hands
from cardzoo.envs import Batch, CardEnv, Turn, Turns
from cardzoo.envs.core import drivers
from cardzoo.envs.core.drivers import Doubles
from cardzoo.envs.core.engine import engine_of
from cardzoo.envs.core.seeds import split_all
from cardzoo.envs.core.turns import decisions_of
from cardzoo.envs.core.variant import Variant
from cardzoo.envs.kit import Floats, Words

LEAST_POOL = 64
# From a turn, a count and a seed to that many worlds: a `Batch`, or a list of environments.
SampleWorlds = Callable[[Turn, int, int], Any]


class Sampler(Protocol):
    """One is made for a batch of turns, and sees nothing else."""

    def sample(self, row: int, seeds: Words) -> Words:
        """A state for each seed, which fits what the seat of that turn knows."""


class UniformSampler:
    """Worlds that fit what the rules have proved, and nothing more."""

    def __init__(self, turns: Turns) -> None:
        self._due = decisions_of(turns)

    def sample(self, row: int, seeds: Words) -> Words:
        return redrawn(self._due.variant, self._due.worlds[row, None], seeds)


def redrawn(variant: Variant, states: Words, seeds: Words) -> Words:
    """Worlds for the seats to move, one for each seed: the first state's, then as many for the second, and so on."""
    worlds = np.repeat(states, len(seeds) // len(states), axis=0)
    drivers.redraw_rows(variant.game)(worlds, variant.field(worlds, "player").copy(), seeds)
    return worlds


class LearntSampler:
    """The network gives each card a log odds of lying in each other hand, and a world's weight is the product of its
    cards' odds. Worlds are picked by weight from a pool of uniform ones, so each obeys all that the rules have proved.
    """

    def __init__(self, network: Network, pool_per_world: int, turns: Turns) -> None:
        self._due, self._pool_per_world = decisions_of(turns), pool_per_world
        self._log_odds = network.outputs(self._due.variant.game, belief_inputs(turns))

    def sample(self, row: int, seeds: Words) -> Words:
        variant, size = self._due.variant, max(self._pool_per_world * len(seeds), LEAST_POOL)
        pool = redrawn(variant, self._due.worlds[row, None], split_all(seeds[:1], np.arange(size)))
        return picked(pool, weights_of(other_hands(variant, pool), self._log_odds[row]), seeds)


def picked(pool: Words, weights: Doubles, seeds: Words) -> Words:
    """A world for each seed, by weight. Evenly spaced picks repeat a world less often than independent ones."""
    totals = weights.cumsum()
    picks = (np.arange(len(seeds)) + (int(seeds[0]) % 2**32 + 0.5) / 2**32) * (totals[-1] / len(seeds))
    return pool[np.searchsorted(totals[:-1], picks)]


def weights_of(hands: Floats, log_odds: Floats) -> Doubles:
    """Of each world's `other_hands`, with 1 for the likeliest. No matrix product: its rounding depends on threads."""
    scores = (hands * log_odds).sum(axis=-1).astype(np.float64)
    return np.exp(scores - scores.max(axis=-1, keepdims=True))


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
