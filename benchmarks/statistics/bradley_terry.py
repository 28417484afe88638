"""Bradley-Terry fits, many at a time, for tables of any number of sides (Luce's choice model).

A side wins in proportion to exp(strength), and its strength is the mean of its members'. With two sides the difference
of their strengths is the log-odds of a win. Strength 0 is held at 0.
"""

import math

import numpy as np

from cardzoo.benchmarks.statistics.checks import Ints
from cardzoo.envs.core.drivers import Doubles

ELO_PER_LOG_ODDS = 400 / math.log(10)

_TOLERANCE = 1e-4
_MAX_STEPS = 500
_CELLS_AT_ONCE = 500_000


class BradleyTerry:
    """`tables` is an array (tables, sides, members) of indices into `count` strengths.

    `weights` says how much a game at each table counts. Wins are arrays (sides, tables, fits).
    """

    def __init__(self, count: int, tables: Ints, weights: Doubles) -> None:
        from scipy.sparse import csr_array  # slow to import

        self._count, self._weights = count, weights[:, None]
        self._members = tables.transpose(2, 1, 0)
        # The gradient and the curvature are sums over duels: every two sides of every table.
        self._first, self._second = np.triu_indices(tables.shape[1], 1)
        duellists = np.concatenate([self._members[:, self._first], self._members[:, self._second]])
        duellists = duellists.reshape(len(duellists), -1)
        duels = duellists.shape[1]
        signs = np.repeat([1, -1], tables.shape[2])[:, None] / tables.shape[2]

        def by_duel(values: Doubles, rows: Ints, height: int) -> csr_array:
            values, rows, columns = (each.ravel() for each in np.broadcast_arrays(values, rows, np.arange(duels)))
            return csr_array((values, (rows, columns)), shape=(height, duels))

        self._signs = by_duel(signs, duellists, count)
        self._sign_products = by_duel(signs[:, None] * signs, duellists[:, None] * count + duellists, count**2)
        self.fits_at_once = max(1, _CELLS_AT_ONCE // max(count**2, duels))

    def is_identified(self) -> bool:
        """Whether the tables tell every strength from strength 0."""
        information = self._sign_products.sum(axis=1).reshape(self._count, self._count)
        return int(np.linalg.matrix_rank(information, hermitian=True)) == self._count - 1

    def expected_shares(self, strengths: Doubles) -> Doubles:
        """Each side's chance to win, an array (sides, tables, fits), for strengths (count, fits)."""
        sides = self._of_sides(strengths)
        odds = np.exp(sides - sides.max(axis=0))
        return odds / odds.sum(axis=0)

    def fit(self, wins: Doubles, start: Doubles) -> Doubles:
        """The likeliest strengths (count, fits), by Newton's method from `start`. Every side needs some wins."""
        strengths = np.repeat(start[:, None], wins.shape[2], axis=1)
        wins = wins * self._weights
        active = np.arange(wins.shape[2])
        for _ in range(_MAX_STEPS):
            shares = self.expected_shares(strengths[:, active])
            pulls = wins[self._first] * shares[self._second] - wins[self._second] * shares[self._first]
            gradient = self._signs @ pulls.reshape(-1, len(active))
            step = np.zeros_like(gradient)
            step[1:] = np.linalg.solve(self._information(wins, shares), gradient[1:].T[:, :, None])[:, :, 0].T
            # The curvature changes by at most a factor e per unit of lead, so a step cut to log(1 + size) always gains.
            size = np.maximum(np.ptp(self._of_sides(step), axis=0).max(axis=0), 1e-12)
            strengths[:, active] += step * np.log1p(size) / size
            moving = size > _TOLERANCE
            if not moving.any():
                return strengths
            if not moving.all():
                active, wins = active[moving], wins[:, :, moving]
        raise ArithmeticError("the Bradley-Terry fit did not converge")

    def sensitivity(self, strengths: Doubles, wins: Doubles, contrasts: Doubles) -> Doubles:
        """How much one more win for each side adds to each of `contrasts @ strengths`: (sides, tables, contrasts).

        `wins` is an array (sides, tables), and `strengths` its fit.
        """
        shares = self.expected_shares(strengths[:, None])
        information = self._information(wins[:, :, None] * self._weights, shares)[0]
        response = np.zeros((self._count, len(contrasts)))
        response[1:] = np.linalg.solve(information, contrasts.T[1:])
        gains = self._of_sides(response)
        return (gains - (shares * gains).sum(axis=0)) * self._weights

    def _of_sides(self, strengths: Doubles) -> Doubles:
        first, *partners = self._members
        return sum((strengths[partner] for partner in partners), strengths[first]) / len(self._members)

    def _information(self, wins: Doubles, shares: Doubles) -> Doubles:
        curvature = wins.sum(axis=0) * shares[self._first] * shares[self._second]
        cells = self._sign_products @ curvature.reshape(-1, curvature.shape[2])
        return cells.T.reshape(-1, self._count, self._count)[:, 1:, 1:]
