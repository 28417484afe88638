"""One pair's score and margin. The deal, not the game, is the independent unit throughout."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from cardzoo.benchmarks.statistics.checks import checked_games, checked_shares, deal_means
from cardzoo.benchmarks.statistics.likelihood import score_limits


@dataclass(frozen=True)
class Estimate:
    """A value with its 95% interval."""

    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Margin:
    """A mean margin with its 95% interval. Points have no known bounds, so the limits are None until deals differ."""

    value: float
    low: float | None
    high: float | None


def pair_score(shares: ArrayLike) -> Estimate:
    """The mean of `shares`, an array (deals, 2) of shares of the win, with an interval that never has zero width."""
    scores = deal_means(checked_shares(shares))
    values, counts = np.unique(scores, return_counts=True)
    low, high = score_limits(values, counts[:, None].astype(np.float64))[:, 0]
    score = float(scores.mean())
    return Estimate(score, float(np.clip(low, 0, score)), float(np.clip(high, score, 1)))


def mean_margin(margins: ArrayLike) -> Margin:
    """The mean of `margins`, an array (deals, 2) of points won less points conceded, with Student's interval."""
    by_deal = deal_means(checked_games(margins, "margins"))
    mean = float(by_deal.mean())
    if np.allclose(by_deal, mean, rtol=1e-12, atol=1e-12):
        return Margin(mean, None, None)

    from scipy.special import stdtrit  # slow to import

    half_width = float(stdtrit(len(by_deal) - 1, 0.975) * by_deal.std(ddof=1) / np.sqrt(len(by_deal)))
    return Margin(mean, mean - half_width, mean + half_width)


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
