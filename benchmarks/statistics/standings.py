"""Elo ratings with intervals, from games that share their deals."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from cardzoo.benchmarks.statistics.fitting import Fit
from cardzoo.benchmarks.statistics.meetings import Meeting, Name, tally_of, tally_of_pairs
from cardzoo.benchmarks.statistics.pairs import Estimate


def ratings(
    entrants: Sequence[Name], shares: Mapping[tuple[Name, Name], ArrayLike], *, seed: int = 0
) -> dict[Name, Estimate]:
    """Bradley-Terry ratings on the Elo scale, with 95% intervals for the difference from the first entrant.

    `shares[a, b]` is an array (deals, 2) of a's shares of the win against b. Row k is the same deal for every pair.
    Not all pairs need have met, as long as a chain of opponents links each entrant to the first.
    """
    return _from_the_first(entrants, Fit(tally_of_pairs(entrants, shares), seed))


def lineup_ratings(entrants: Sequence[Name], meetings: Iterable[Meeting], sides: int) -> dict[Name, Estimate]:
    """Like `ratings`, for tables at which seat k plays for side k % `sides`. A forfeit lowers only its culprit."""
    return _from_the_first(entrants, Fit(tally_of(entrants, meetings, sides)))


def rating_leads(
    entrants: Sequence[Name], meetings: Iterable[Meeting], pairs: Sequence[tuple[Name, Name]]
) -> dict[tuple[Name, Name], Estimate]:
    """For some pairs of the entrants, who met on two sides, the first one's lead in Elo with its 95% interval."""
    each = dict(zip(entrants, np.eye(len(entrants)), strict=True))
    contrasts = np.array([each[a] - each[b] for a, b in pairs])
    return dict(zip(pairs, Fit(tally_of(entrants, meetings, 2)).estimates(contrasts), strict=True)) if pairs else {}


def _from_the_first(entrants: Sequence[Name], fit: Fit) -> dict[Name, Estimate]:
    each = np.eye(len(entrants))
    return dict(zip(entrants, [Estimate(0.0, 0.0, 0.0), *fit.estimates(each[1:] - each[0])], strict=True))
