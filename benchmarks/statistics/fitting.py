"""The rating model fitted to a tournament, with intervals by deal for any difference of ratings."""

from functools import cached_property
from statistics import NormalDist

import numpy as np

from cardzoo.benchmarks.statistics.bradley_terry import ELO_PER_LOG_ODDS, BradleyTerry
from cardzoo.benchmarks.statistics.likelihood import UNSEEN, most_favourable
from cardzoo.benchmarks.statistics.meetings import Tally
from cardzoo.benchmarks.statistics.pairs import Estimate
from cardzoo.envs.core.drivers import Doubles

RESAMPLES = 1000
# Virtual tied games, spread over an entrant's tables, keep the ratings finite. The limits take far fewer: they must
# reach leads that are too large for the deals to measure.
_TIES_FOR_RATINGS = 1.0
_TIES_FOR_LIMITS = 0.001


class Fit:
    """`elos` are the entrants' ratings, with the first at 0.

    A contrast is a row of weights for the entrants that sums to 0, such as +1 for one and -1 for another.
    """

    def __init__(self, tally: Tally, seed: int = 0) -> None:
        self._tally, self._seed = tally, seed
        self._deals = float(tally.sizes.sum())
        count = int(tally.rated_by.max()) + 1
        self._model = BradleyTerry(count, tally.tables, tally.weights)
        if not self._model.is_identified():
            raise ValueError("these tables cannot tell all the entrants' ratings apart: seat them in more ways")
        self._per_deal = tally.wins.sum(axis=2) / self._deals
        self._strengths = self._fit(self._per_deal[:, :, None], _TIES_FOR_RATINGS, np.zeros(count))[:, 0]
        rated = self._strengths[tally.rated_by]
        self.elos: Doubles = ELO_PER_LOG_ODDS * (rated - rated[0])

    def estimates(self, contrasts: Doubles) -> list[Estimate]:
        """Each contrast of the ratings, with its 95% interval."""
        contrasts = self._of_strengths(contrasts)
        values = contrasts @ self._strengths
        tail = _tail(len(self._tally.sizes))
        limits = [values, *np.quantile(contrasts @ self._resampled, [tail, 1 - tail], axis=1)]
        # No resample holds a result that was never seen, so the bootstrap alone collapses on a sweep or on ties.
        both_ways = np.vstack([contrasts, -contrasts])
        highest = np.concatenate([self._upper_limits(both_ways[rows]) for rows in self._batches(len(both_ways))])
        limits += [highest[: len(values)], -highest[len(values) :]]
        elos = ELO_PER_LOG_ODDS * np.column_stack([values, np.min(limits, axis=0), np.max(limits, axis=0)])
        return [Estimate(*row) for row in (elos + 0.0).tolist()]  # Adding 0 turns -0.0 into 0.0.

    def influences(self, contrasts: Doubles) -> Doubles:
        """The Elo that the luck of each block of deals adds to each contrast, to first order: (blocks, contrasts)."""
        return ELO_PER_LOG_ODDS * self._surprises(self._gains(self._of_strengths(contrasts))) / self._deals

    def _of_strengths(self, contrasts: Doubles) -> Doubles:
        widened = np.zeros((len(contrasts), len(self._strengths)))
        widened[:, self._tally.rated_by] = contrasts
        return widened

    def _batches(self, fits: int) -> list[slice]:
        size = self._model.fits_at_once
        return [slice(first, first + size) for first in range(0, fits, size)]

    def _with_ties(self, wins: Doubles, ties: float) -> Doubles:
        return wins + ties / (self._deals * self._tally.most_tables * len(wins))

    def _fit(self, wins: Doubles, ties: float, start: Doubles) -> Doubles:
        return self._model.fit(self._with_ties(wins, ties), start)

    def _refit(self, wins: Doubles) -> Doubles:
        return self._fit(wins, _TIES_FOR_LIMITS, self._strengths)

    def _weighted(self, weights: Doubles) -> Doubles:
        """The wins (sides, tables, fits), summed under each column of `weights` for the blocks."""
        wins = self._tally.wins
        return (wins.reshape(-1, wins.shape[2]) @ weights).reshape(*wins.shape[:2], -1)

    @cached_property
    def _resampled(self) -> Doubles:
        # Exponential weights (the Bayesian bootstrap) never drop a rare upset altogether, as drawing deals would.
        weights = np.random.default_rng(self._seed).standard_exponential((RESAMPLES, len(self._tally.sizes))).T
        weights /= self._tally.sizes @ weights
        return np.hstack([self._refit(self._weighted(weights[:, fits])) for fits in self._batches(RESAMPLES)])

    @cached_property
    def _never_varied(self) -> Doubles:
        rates = (side / self._tally.sizes for side in self._tally.wins)
        return np.all([np.ptp(side, axis=1) < 1e-9 for side in rates], axis=0)

    def _gains(self, contrasts: Doubles) -> Doubles:
        # A table whose games were all forfeited has nothing but its virtual tie.
        wins = np.where(self._per_deal.any(axis=0), self._per_deal, self._with_ties(self._per_deal, _TIES_FOR_LIMITS))
        return self._model.sensitivity(self._strengths, wins, contrasts)

    def _surprises(self, gains: Doubles) -> Doubles:
        """What each block's wins gain, over those of as many average deals: (blocks, contrasts)."""
        totals = np.tensordot(self._tally.wins, gains, axes=([0, 1], [0, 1]))
        return totals - self._tally.sizes[:, None] * totals.sum(axis=0) / self._deals

    def _upper_limits(self, contrasts: Doubles) -> Doubles:
        """Each contrast after a refit, with the deals reweighted as far in its favour as a score's interval allows."""
        gains, sizes, per_deal = self._gains(contrasts), self._tally.sizes, self._per_deal[:, :, None]
        # Besides the deals seen there may be a better one. It has the best result at the table that matters most, and
        # at all tables whose results never varied, since nothing shows that those would not change together.
        is_best = np.arange(len(gains))[:, None, None] == gains.argmax(axis=0)
        to_best = is_best * self._tally.games[:, None] - per_deal
        rise = (to_best * gains).sum(axis=0)
        unseen = to_best * np.logical_or(self._never_varied[:, None], rise >= rise.max(axis=0) * (1 - 1e-9))

        outcomes = np.vstack([self._surprises(gains), (unseen * gains).sum(axis=(0, 1))])
        gaps = outcomes.max(axis=0) - outcomes
        gaps /= np.maximum(gaps.max(axis=0), 1e-300)
        weights = most_favourable(gaps, np.append(np.ones(len(sizes)), UNSEEN)[:, None])
        shift = self._weighted(weights[:-1]) - per_deal * (sizes @ weights[:-1]) + weights[-1] * unseen
        deals = np.append(sizes, sizes.mean()) @ weights
        return (contrasts.T * self._refit(np.maximum(per_deal + shift / deals, 0))).sum(axis=0)


def _tail(blocks: int) -> float:
    """A little under 2.5%, which makes the resamples' percentiles as wide as Student's interval."""
    normal = NormalDist()
    z, freedom = normal.inv_cdf(0.025), max(blocks - 1, 1)
    # The first term of the series for Student's quantile.
    student = z + (z**3 + z) / (4 * freedom)
    # The resamples hold only (blocks - 1) / (blocks + 1) of the true variance.
    return normal.cdf(student * ((blocks + 1) / freedom) ** 0.5)
