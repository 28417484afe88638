"""Games that do not begin as their seed deals them: stacked deals, and positions such as sampled worlds."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from cardzoo.envs.core import drivers
from cardzoo.envs.core.seeds import split_all
from cardzoo.envs.core.tokens import Logs, first_logs
from cardzoo.envs.core.variant import Variant
from cardzoo.envs.kit import Words


class Past(NamedTuple):
    """What seats saw before their games began at a position. The arrays are sources by seats."""

    logs: Logs
    sizes: Words  # 0 for a seat whose past is not known.
    roots: Words
    sources: Words  # For each row, the index of its past.
    is_history: bool = False  # Whether histories reach back into it, as information states always do.


class Opening(NamedTuple):
    """Logs as games begin, rows by seats."""

    logs: Logs
    sizes: Words
    roots: Words  # 0 for a log that goes back to the deal. Otherwise a hash of what the seat knew where it starts.


@dataclass(frozen=True)
class Origins:
    """The first positions of an engine's rows. It never changes, so that copies of the engine can share it."""

    generations: Words  # Which of a row's games began there; 0 for none.
    states: Words
    deals: Any  # An object array: the stacked deal, or None for a game that began at a position.
    past: Past | None = None

    @classmethod
    def empty(cls, states: Words) -> "Origins":
        return cls(np.zeros(len(states), np.int64), np.zeros_like(states), np.full(len(states), None))

    def noting(self, rows: Words, generations: Words, states: Words, deals: Any) -> "Origins":
        """A copy in which some rows have new origins."""
        noted = Origins(self.generations.copy(), self.states.copy(), self.deals.copy(), self.past)
        noted.generations[rows], noted.states[rows], noted.deals[rows] = generations, states, deals
        return noted

    def opening(self, variant: Variant, rows: Words) -> Opening:
        states = self.states[rows]
        logs, sizes = first_logs(variant, states)
        roots, inherits = np.zeros_like(sizes), np.zeros(sizes.shape, np.bool_)
        if self.past is not None:
            sources = self.past.sources[rows]
            inherits = (self.past.sizes[sources] > 0) & np.equal(self.deals[rows], np.array(None))[:, None]
            heirs, seats = inherits.nonzero()
            width = max(logs.shape[2], self.past.logs.shape[2])
            logs = widened(logs, width)
            logs[heirs, seats] = widened(self.past.logs[sources[heirs], seats], width)
            sizes[heirs, seats] = self.past.sizes[sources[heirs], seats]
            roots[heirs, seats] = self.past.roots[sources[heirs], seats]
        latecomers, seats = (~inherits & (variant.field(states, "steps") > 0)[:, None]).nonzero()
        if len(seats):
            roots[latecomers, seats] = _hash_knowledge(variant, states[latecomers], seats.copy())
        return Opening(logs, sizes, roots)


def widened(logs: Logs, width: int) -> Logs:
    wide = np.zeros((*logs.shape[:-1], width), np.int16)
    wide[..., : logs.shape[-1]] = logs
    return wide


def _hash_knowledge(variant: Variant, states: Words, seats: Words) -> Words:
    """Once a state is redrawn from a constant, its bytes stand for what the seat knows. This overwrites `states`."""
    drivers.redraw_rows(variant.game)(states, seats, np.zeros_like(seats))
    return split_all(states, np.arange(states.shape[1])).sum(axis=1)
