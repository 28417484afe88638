"""What one number for each entrant cannot say: the pairs that Elo misses, and Nash averaging.

Both take the arguments of `ratings`.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from cardzoo.benchmarks.statistics.bradley_terry import ELO_PER_LOG_ODDS
from cardzoo.benchmarks.statistics.fitting import Fit
from cardzoo.benchmarks.statistics.meetings import Name, numbered, tally_of_pairs
from cardzoo.benchmarks.statistics.pairs import student_quantile
from cardzoo.envs.core.drivers import Doubles

_FALSE_ALARMS = 0.05


@dataclass(frozen=True)
class NashAverage:
    """An entrant's score against the equilibrium mixture of all entrants, and its own weight in that mixture."""

    score: float
    weight: float


def misfits(entrants: Sequence[Name], shares: Mapping[tuple[Name, Name], ArrayLike]) -> dict[tuple[Name, Name], float]:
    """The pairs whose score the ratings miss by more than chance, worst first, with the score that they expect.

    Where Elo does fit, at most one tournament in twenty has any.
    """
    tally = tally_of_pairs(entrants, shares)
    fit, blocks, deals = Fit(tally), len(tally.sizes), tally.sizes.sum()
    if blocks < 2:
        return {}
    first, second = tally.tables[:, :, 0].T
    scores = tally.wins[0].sum(axis=1) / (2 * deals)
    expected = 1 / (1 + 10 ** ((fit.elos[second] - fit.elos[first]) / 400))
    misses = np.abs(scores - expected)

    # A deal's luck moves the ratings as well as the score, and only the difference makes a miss.
    each = np.eye(len(entrants))
    on_ratings = fit.influences(each - each[0]).T / ELO_PER_LOG_ODDS
    on_expected = (expected * (1 - expected))[:, None] * (on_ratings[first] - on_ratings[second])
    on_scores = (tally.wins[0] / 2 - scores[:, None] * tally.sizes) / deals
    # Had the miss been chance, the deals that were not seen would add at most the last term. A sweep has no other.
    variances = ((on_scores - on_expected) ** 2).sum(axis=1) * blocks / (blocks - 1) + misses / deals
    beyond_chance = misses > student_quantile(blocks - 1, 1 - _FALSE_ALARMS / len(shares)) * np.sqrt(variances)

    pairs, found = list(shares), {}
    for table in sorted(np.flatnonzero(beyond_chance), key=lambda table: -misses[table]):
        a, b = pairs[table]
        found[a, b] = float(expected[table] if a == entrants[first[table]] else 1 - expected[table])
    return found


def nash_averages(entrants: Sequence[Name], shares: Mapping[tuple[Name, Name], ArrayLike]) -> dict[Name, NashAverage]:
    """Scores against the mixture of entrants that none of them beats. All pairs must have met.

    The best score is 0.5, and all in the mixture have it. Copies of an entrant share its weight, and move no score.
    """
    tally, count = tally_of_pairs(entrants, shares), len(entrants)
    if len(shares) < math.comb(count, 2):
        raise ValueError(f"Nash averaging needs all {math.comb(count, 2)} pairs to have met, not {len(shares)}")
    first, second = tally.tables[:, :, 0].T
    edges = np.zeros((count, count))
    edges[first, second] = tally.wins[0].sum(axis=1) / (2 * tally.sizes.sum()) - 0.5
    edges -= edges.T

    # Among several equilibria entropy would favour an entrant with copies, so they enter as one.
    _, originals, kinds, copies = np.unique(
        edges.round(12), axis=0, return_index=True, return_inverse=True, return_counts=True
    )
    weights = (_equilibrium(edges[np.ix_(originals, originals)]) / copies)[kinds.ravel()]
    scores = np.minimum(0.5 + edges @ weights, 0.5).round(9)  # Equal scores must not be ranked by rounding errors.
    return {name: NashAverage(float(scores[at]), float(weights[at])) for name, at in numbered(entrants).items()}


def _equilibrium(edges: Doubles) -> Doubles:
    """The mixture of greatest entropy against which no row of the antisymmetric `edges` gains."""
    from scipy import linalg, optimize  # slow to import

    # Some equilibrium plays every entrant that any does, and beats all others (Tucker). Find it: maximise the least
    # sum of an entrant's weight and its loss.
    count = len(edges)
    limits = np.block([[edges, np.zeros((count, 1))], [edges - np.eye(count), np.ones((count, 1))]])
    least = np.append(np.zeros(count), 1.0)
    solved = optimize.linprog(-least, limits, np.zeros(2 * count), [1 - least], [1.0])
    if not solved.success:
        raise ArithmeticError(f"no equilibrium was found: {solved.message}")
    mixture = solved.x[:count]
    played = mixture > -edges @ mixture
    mixture[~played] = 0

    # The other equilibria lie in the directions that keep the weights' sum, and keep all who are played level.
    free = linalg.null_space(np.vstack([edges[np.ix_(played, played)], np.ones(played.sum())]), rcond=1e-10)
    if free.size:
        start, others = mixture[played], edges[np.ix_(~played, played)]

        def negative_entropy(move: Doubles) -> tuple[float, Doubles]:
            weights = np.maximum(start + free @ move, 1e-300)
            return float(weights @ np.log(weights)), np.log(weights) @ free

        # Weights stay positive, and nobody who is left out gains.
        rows = np.vstack([np.eye(len(start)), -others])
        feasible = optimize.LinearConstraint(rows @ free, -rows @ start)
        origin = np.zeros(free.shape[1])
        best = optimize.minimize(negative_entropy, origin, jac=True, method="SLSQP", constraints=feasible, tol=1e-14)
        mixture[played] = np.maximum(start + free @ best.x, 0)
    return mixture / mixture.sum()
