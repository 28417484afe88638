"""A game in sequence form, and the passes over it that best responses and CFR are made of.

A *sequence* is a move in an information state, which under perfect recall also tells the seat's earlier moves. Sequence
0 is the empty one. A *policy* gives each sequence its move's probability, and a *plan* the product of those along it.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cardzoo.envs.kit import Words

Vector = NDArray[np.float64]  # A number for each sequence.


def ranges(starts: Words, sizes: Words) -> Words:
    """`range(start, start + size)` for each pair, joined."""
    return np.repeat(starts - np.cumsum(sizes) + sizes, sizes) + np.arange(sizes.sum())


class Level(NamedTuple):
    """The information states that follow the same number of moves, and their sequences."""

    states: slice
    sequences: slice
    offsets: Words  # Where each state's sequences begin among those.


@dataclass(frozen=True, eq=False)
class Treeplex:
    """One seat's information states, shallowest first. Each owns a range of sequences, one for each legal move."""

    depths: Words  # By state: the moves that both seats have made.
    parents: Words  # By state: the seat's latest sequence.
    sizes: Words  # By state: its legal moves.
    actions: NDArray[np.uint8]  # By sequence.

    @cached_property
    def starts(self) -> Words:
        """Each state's first sequence, and then the number of sequences."""
        return np.cumsum(np.concatenate([[1], self.sizes]))

    @cached_property
    def owners(self) -> Words:
        """Each sequence's state; -1 for the empty one."""
        return np.concatenate([[-1], np.repeat(np.arange(len(self.sizes)), self.sizes)])

    @cached_property
    def levels(self) -> list[Level]:
        bounds = [*np.unique(self.depths, return_index=True)[1].tolist(), len(self.depths)]
        starts = self.starts
        return [Level(slice(a, b), slice(starts[a], starts[b]), starts[a:b] - starts[a]) for a, b in pairwise(bounds)]

    @cached_property
    def _preceding(self) -> Words:
        return np.concatenate([[0], np.repeat(self.parents, self.sizes)])

    @cached_property
    def uniform(self) -> Vector:
        return np.concatenate([[1], np.repeat(1 / self.sizes, self.sizes)])

    def sequences_of(self, states: Words) -> Words:
        """The states' sequences, state by state."""
        return ranges(self.starts[states], self.sizes[states])

    def normalised(self, weights: Vector) -> Vector:
        """The policy that plays in proportion to the weights, and uniformly where a state has none."""
        totals = np.concatenate([[0], np.repeat(np.add.reduceat(weights, self.starts[:-1]), self.sizes)])
        return np.divide(weights, totals, out=self.uniform.copy(), where=totals > 0)

    def plan(self, policy: Vector) -> Vector:
        plan = policy.copy()
        for level in self.levels:
            plan[level.sequences] *= plan[self._preceding[level.sequences]]
        return plan

    def best_value(self, gains: Vector) -> float:
        """What a best response wins. `gains` are from the games that end right after each sequence."""
        values = gains.copy()
        for level in reversed(self.levels):
            np.add.at(values, self.parents[level.states], np.maximum.reduceat(values[level.sequences], level.offsets))
        return float(values[0])

    def regrets(self, gains: Vector, policy: Vector) -> Vector:
        """By how much each move's counterfactual value exceeds its state's."""
        values = gains.copy()
        for level in reversed(self.levels):
            expected = np.add.reduceat(values[level.sequences] * policy[level.sequences], level.offsets)
            np.add.at(values, self.parents[level.states], expected)
            values[level.sequences] -= np.repeat(expected, self.sizes[level.states])
        values[0] = 0
        return values
