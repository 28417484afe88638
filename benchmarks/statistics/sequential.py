"""A generalised sequential probability ratio test on duplicated deals."""

import math
from enum import StrEnum
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cardzoo.benchmarks.statistics.checks import checked_shares, deal_means
from cardzoo.benchmarks.statistics.likelihood import UNSEEN, evidence_against

MIN_DEALS = 16
MAX_ELO = 1200
# Deals are counted by their score in these steps, which is exact for wins split between up to six players.
_STEPS = 1200
_DEALS_AT_ONCE = 512
# Ruling out `elo1` on its own takes this much more evidence than the ratio does, so that it adds next to no errors.
_EXTRA_EVIDENCE = math.log(1000)


class Verdict(StrEnum):
    """`BETTER`, `NOT_BETTER` or `UNDECIDED`. Each equals its name in lower case."""

    BETTER = "better"
    NOT_BETTER = "not_better"
    UNDECIDED = "undecided"


class SequentialTest:
    """Tests whether an entrant leads by `elo1` or more (better), or by `elo0` or less (not better).

    `alpha` is the chance of a wrong "better" and `beta` that of a wrong "not better". The test looks after every deal
    and ignores all that follow its verdict, so the way that deals are split between calls of `update` changes nothing.

    `verdict` is the outcome so far and `deals` the number of deals used. `llr` is the log-likelihood ratio after
    those deals, and `lower` and `upper` are the values at which it ends the test.
    """

    def __init__(self, elo0: float = 0.0, elo1: float = 10.0, alpha: float = 0.05, beta: float = 0.05) -> None:
        for name, elo in (("elo0", elo0), ("elo1", elo1)):
            if not (isinstance(elo, Real) and abs(elo) <= MAX_ELO):
                raise ValueError(f"{name} must be a number from -{MAX_ELO} to {MAX_ELO}, not {elo!r}")
        if not elo0 < elo1:
            raise ValueError(f"elo0 ({elo0}) must be less than elo1 ({elo1}), as in elo0=0 and elo1=10")
        for name, rate in (("alpha", alpha), ("beta", beta)):
            if not (isinstance(rate, Real) and 0 < rate < 0.5):
                raise ValueError(f"{name} is an error rate and must be above 0 and below 0.5, not {rate!r}")
        self.elo0, self.elo1, self.alpha, self.beta = elo0, elo1, alpha, beta
        # A little wider than Wald's bounds, which only approximate the error rates.
        self.lower, self.upper = math.log(beta), -math.log(alpha)
        self.verdict = Verdict.UNDECIDED
        self.deals = 0
        self.llr = 0.0
        self._counts = np.zeros(_STEPS + 1, dtype=np.int64)

    def update(self, shares: ArrayLike) -> Verdict:
        """Takes the next deals in order, an array (deals, 2) of the entrant's shares, and returns the verdict."""
        steps = np.rint(deal_means(checked_shares(shares, allow_empty=True)) * _STEPS).astype(np.int64)
        for first in range(0, len(steps), _DEALS_AT_ONCE):
            if self.verdict is not Verdict.UNDECIDED:
                break
            self._advance(steps[first : first + _DEALS_AT_ONCE])
        return self.verdict

    def _advance(self, steps: NDArray[np.int64]) -> None:
        outcomes = np.unique(np.concatenate([[0, _STEPS], np.flatnonzero(self._counts), steps]))
        # Column k holds the counts as they stand after deal k.
        seen = self._counts[outcomes, None] + np.cumsum(steps == outcomes[:, None], axis=1)
        counts = seen + UNSEEN
        values = outcomes / _STEPS
        deals = self.deals + np.arange(1, len(steps) + 1)

        score0, score1 = (1 / (1 + 10 ** (-elo / 400)) for elo in (self.elo0, self.elo1))
        against0, against1 = evidence_against(score0, values, counts), evidence_against(score1, values, counts)
        llr = against0 - against1
        # A pair that always ties, tested between bounds either side of 0, refutes both and leaves the ratio at rest.
        short_of_elo1 = (against1 >= _EXTRA_EVIDENCE - self.lower) & (outcomes @ seen < score1 * _STEPS * deals)
        stops = ((llr >= self.upper) | (llr <= self.lower) | short_of_elo1) & (deals >= MIN_DEALS)

        last = int(stops.argmax()) if stops.any() else -1
        self._counts[outcomes] = seen[:, last]
        self.deals = int(deals[last])
        self.llr = float(llr[last])
        if stops[last]:
            self.verdict = Verdict.BETTER if self.llr >= self.upper else Verdict.NOT_BETTER
