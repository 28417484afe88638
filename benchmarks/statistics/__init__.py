"""The statistics of tournaments on duplicated deals; docs/statistics.md gives the methods.

A pair's data is an array of shape (deals, 2): the first entrant's share of the win in the two games of each deal.
"""

from cardzoo.benchmarks.statistics.pairs import Estimate, Margin, mean_margin, pair_score, variance_removed
from cardzoo.benchmarks.statistics.sequential import SequentialTest, Verdict
from cardzoo.benchmarks.statistics.standings import ratings

__all__ = [
    "Estimate",
    "Margin",
    "SequentialTest",
    "Verdict",
    "mean_margin",
    "pair_score",
    "ratings",
    "variance_removed",
]
