"""An equilibrium by predictive CFR+, with alternating updates and quadratic averaging."""

import itertools

import numpy as np

from cardzoo.agents.solver.sequence_form import Vector
from cardzoo.agents.solver.tree import Tree

TOLERANCE = 1e-4
_CHECK_EVERY = 20


def solve(tree: Tree, tolerance: float = TOLERANCE) -> list[Vector]:
    """A policy for each seat. Together they are exploitable by less than the tolerance."""
    regrets, totals = ([np.zeros_like(seat.uniform) for seat in tree.seats] for _ in range(2))
    policies = [seat.uniform for seat in tree.seats]
    plans = [seat.plan(seat.uniform) for seat in tree.seats]
    for iteration in itertools.count(1):
        for index, seat in enumerate(tree.seats):
            latest = seat.regrets(tree.gains(index, plans[1 - index]), policies[index])
            regrets[index] = np.maximum(regrets[index] + latest, 0)
            # The latest regrets count twice, as a prediction of the next.
            policies[index] = seat.normalised(np.maximum(regrets[index] + latest, 0))
            plans[index] = seat.plan(policies[index])
            totals[index] += iteration**2 * plans[index]
        if iteration % _CHECK_EVERY == 0:
            averages = [seat.normalised(total) for seat, total in zip(tree.seats, totals, strict=True)]
            if tree.exploitability(averages) < tolerance:
                break
    return averages
