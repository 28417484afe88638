"""Elo ratings with intervals, from pairs that share their deals."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from statistics import NormalDist
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike

from cardzoo.benchmarks.statistics.bradley_terry import ELO_PER_LOG_ODDS, BradleyTerry
from cardzoo.benchmarks.statistics.checks import Floats, checked_shares, deal_means
from cardzoo.benchmarks.statistics.likelihood import UNSEEN, most_favourable
from cardzoo.benchmarks.statistics.pairs import Estimate

Name = TypeVar("Name", bound=Hashable)

RESAMPLES = 1000
# Longer tournaments are resampled in blocks of deals, which are as independent as the deals are.
MAX_BLOCKS = 1000
# Virtual tied games, spread over an entrant's opponents, keep the ratings finite. The limits take far fewer: they
# must reach leads that are too large for the deals to measure.
_TIES_FOR_RATINGS = 1.0
_TIES_FOR_LIMITS = 0.001


@dataclass(frozen=True)
class _Blocks:
    """All pairs' results, summed over the same blocks of consecutive deals."""

    totals: Floats  # (blocks, pairs)
    sizes: Floats  # (blocks,)

    def scores(self, weights: Floats) -> Floats:
        """The pairs' scores under each row of `weights` for the blocks."""
        return np.minimum(weights @ self.totals / (weights @ self.sizes)[..., None], 1.0)


def ratings(
    entrants: Sequence[Name], shares: Mapping[tuple[Name, Name], ArrayLike], *, seed: int = 0
) -> dict[Name, Estimate]:
    """Bradley-Terry ratings on the Elo scale, with 95% intervals for the difference from the first entrant.

    `shares[a, b]` is an array (deals, 2) of a's shares of the win against b. Row k is the same deal for every pair.
    Not all pairs need have met, as long as a chain of opponents links each entrant to the first.
    """
    model = BradleyTerry(len(entrants), _numbered_pairs(entrants, list(shares)))
    blocks = _sum_in_blocks(shares)
    one_tie = 1 / (2 * float(blocks.sizes.sum()) * model.most_opponents)
    scores = blocks.scores(np.ones(len(blocks.sizes)))
    strengths = model.fit(scores[None], _TIES_FOR_RATINGS * one_tie)[0]

    # Exponential weights (the Bayesian bootstrap) never drop a rare upset altogether, as drawing deals would.
    weights = np.random.default_rng(seed).standard_exponential((RESAMPLES, len(blocks.sizes)))
    resampled = model.fit(blocks.scores(weights), _TIES_FOR_LIMITS * one_tie, strengths)
    tail = _tail(len(blocks.sizes))
    limits = [strengths, *np.quantile(resampled, [tail, 1 - tail], axis=0)]

    # No resample holds a result that was never seen, so the bootstrap alone collapses on a sweep or on ties.
    sensitivity = model.sensitivity(strengths)
    for direction in (-1, 1):
        extreme = _most_favourable_scores(blocks, scores, direction * sensitivity)
        refitted = model.fit(extreme, _TIES_FOR_LIMITS * one_tie, strengths)
        limits.append(np.append(0.0, refitted[:, 1:].diagonal()))

    elos = ELO_PER_LOG_ODDS * np.column_stack([strengths, np.min(limits, axis=0), np.max(limits, axis=0)])
    return {name: Estimate(*row) for name, row in zip(entrants, elos.tolist(), strict=True)}


def _tail(blocks: int) -> float:
    """A little under 2.5%, which makes the resamples' percentiles as wide as Student's interval."""
    normal = NormalDist()
    z, freedom = normal.inv_cdf(0.025), max(blocks - 1, 1)
    # The first term of the series for Student's quantile: close enough, and spares the import of SciPy.
    student = z + (z**3 + z) / (4 * freedom)
    # The resamples hold only (blocks - 1) / (blocks + 1) of the true variance.
    return normal.cdf(student * ((blocks + 1) / freedom) ** 0.5)


def _most_favourable_scores(blocks: _Blocks, scores: Floats, gains: Floats) -> Floats:
    """For each column of `gains` (pairs, targets), the pairs' scores at the upper 95% limit of `scores @ gains`."""
    surprises = blocks.totals - blocks.sizes[:, None] * scores
    # Besides the deals seen there may be a better one. It has the best result in the pair that matters most, and in
    # all pairs whose results never varied, since nothing shows that those would not change together.
    to_best = (gains > 0) - scores[:, None]
    rise = to_best * gains
    never_varied = np.abs(surprises).max(axis=0) < 1e-6
    unseen = to_best * (never_varied[:, None] | (rise >= rise.max(axis=0) * (1 - 1e-9)))

    outcomes = np.vstack([surprises @ gains, (unseen * gains).sum(axis=0)])
    gaps = outcomes.max(axis=0) - outcomes
    gaps /= np.maximum(gaps.max(axis=0), 1e-300)
    counts = np.append(np.ones(len(blocks.sizes)), UNSEEN)
    weights = most_favourable(gaps, counts[:, None])
    shift = weights[:-1].T @ surprises + (weights[-1] * unseen).T
    deals = np.append(blocks.sizes, blocks.sizes.mean()) @ weights
    return np.clip(scores + shift / deals[:, None], 0, 1)


def _sum_in_blocks(shares: Mapping[tuple[Name, Name], ArrayLike]) -> _Blocks:
    """Reads one pair at a time, so that memory does not grow with deals times pairs."""
    totals: list[Floats] = []
    deals = 0
    for (a, b), games in shares.items():
        scores = deal_means(checked_shares(games, f"shares of {a!r} against {b!r}"))
        if totals and len(scores) != deals:
            raise ValueError(
                f"all pairs must play the same deals, but {a!r} against {b!r} has {len(scores)} and the first pair"
                f" has {deals}"
            )
        deals = len(scores)
        count = min(deals, MAX_BLOCKS)
        edges = np.arange(count + 1) * deals // count
        totals.append(np.add.reduceat(scores, edges[:-1]))
    return _Blocks(np.column_stack(totals), np.diff(edges).astype(np.float64))


def _numbered_pairs(entrants: Sequence[Name], pairs: list[tuple[Name, Name]]) -> list[tuple[int, int]]:
    numbers = {name: number for number, name in enumerate(entrants)}
    if len(entrants) < 2 or len(numbers) < len(entrants):
        raise ValueError(f"ratings need two or more entrants, each with a name of its own, not {list(entrants)}")
    opponents: dict[Name, set[Name]] = {name: set() for name in entrants}
    for a, b in pairs:
        if a not in numbers or b not in numbers or a == b:
            raise ValueError(f"the pair {(a, b)} must name two different entrants out of {list(entrants)}")
        if b in opponents[a]:
            raise ValueError(f"{a!r} and {b!r} are paired twice: give each pair once, in either order")
        opponents[a].add(b)
        opponents[b].add(a)

    linked, frontier = {entrants[0]}, {entrants[0]}
    while frontier:
        frontier = {opponent for name in frontier for opponent in opponents[name]} - linked
        linked |= frontier
    if apart := [name for name in entrants if name not in linked]:
        raise ValueError(f"no chain of opponents links {apart} to {entrants[0]!r}: add a pair that does")
    return [(numbers[a], numbers[b]) for a, b in pairs]
