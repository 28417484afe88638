"""One pair's score and margin. The deal, not the game, is the independent unit throughout."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from cardzoo.benchmarks.statistics.checks import checked_games, checked_shares, deal_means
from cardzoo.benchmarks.statistics.likelihood import score_limits
from cardzoo.envs.core.drivers import Doubles


@dataclass(frozen=True)
class Estimate:
    """A `value`, with its 95% interval from `low` to `high`."""

    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Margin:
    """A mean margin as `value`, with its 95% interval from `low` to `high`. They are None until some deals differ."""

    value: float
    low: float | None
    high: float | None


def pair_score(shares: ArrayLike) -> Estimate:
    """The mean of `shares`, an array (deals, 2) of shares of the win, with an interval that never has zero width."""
    return score_of_deals(deal_means(checked_shares(shares)))


def score_of_deals(scores: Doubles) -> Estimate:
    """The mean of one score from 0 to 1 for each deal, however many seatings went into it."""
    scores = np.clip(scores, 0, 1)  # A sum of shares can round to just over 1.
    values, counts = np.unique(scores, return_counts=True)
    low, high = score_limits(values, counts[:, None].astype(np.float64))[:, 0]
    score = float(scores.mean())
    return Estimate(score, float(np.clip(low, 0, score)), float(np.clip(high, score, 1)))


def mean_margin(margins: ArrayLike) -> Margin:
    """The mean of `margins`, an array (deals, 2) of points won less points conceded, with Student's interval."""
    return margin_of_deals(deal_means(checked_games(margins, "margins")))


def margin_of_deals(margins: Doubles) -> Margin:
    """The mean of one margin for each deal, however many seatings went into it."""
    mean = float(margins.mean())
    if np.allclose(margins, mean, rtol=1e-12, atol=1e-12):
        return Margin(mean, None, None)
    half_width = student_half_width(margins)
    return Margin(mean, mean - half_width, mean + half_width)


def student_half_width(*samples: Doubles) -> float:
    """Half of the 95% interval for a sum or a difference of the samples' means: Student's, or for several Welch's."""
    sizes = np.array([len(sample) for sample in samples])
    variances = np.array([sample.var(ddof=1) for sample in samples]) / sizes
    if not variances.any():
        return 0.0
    freedom = 1 / ((variances / variances.sum()) ** 2 / (sizes - 1)).sum()
    return student_quantile(freedom) * float(np.sqrt(variances.sum()))


def student_quantile(freedom: float, level: float = 0.95) -> float:
    """How many standard errors an interval reaches each way."""
    from scipy.special import stdtrit  # slow to import

    return float(stdtrit(freedom, (1 + level) / 2))


def variance_removed(shares: ArrayLike) -> float | None:
    """The fraction of the score's variance that duplication removed, against a fresh deal for the second seating.

    It is 1 when the cards decide everything, about 0 when they decide nothing, and negative when a deal tends to
    favour the same entrant in both seatings. It is None when results never vary, so that there was nothing to remove.
    """
    games = checked_shares(shares)
    if np.ptp(games, axis=0).max() < 1e-9:
        return None
    with_fresh_deals = games.var(axis=0).sum() / 4
    return float(1 - deal_means(games).var() / with_fresh_deals)
