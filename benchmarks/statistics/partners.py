"""Cross-play: how every two entrants do as partners, against the same opponents.

A meeting here is (a, b, c): a beside b, against two of c. Each partnership, that of two copies included, meets the same
c's, so their plain means can be compared.
"""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cardzoo.benchmarks.statistics.meetings import Meeting, Name
from cardzoo.benchmarks.statistics.pairs import Estimate, score_of_deals
from cardzoo.envs.core.drivers import Doubles


class _Deals(NamedTuple):
    """One partnership's deals against one opponent."""

    scores: Doubles
    forfeited: NDArray[np.bool_]  # (3, deals): whether the one partner, the other, and the opponents did.


def cross_play(entrants: Sequence[Name], meetings: Iterable[Meeting]) -> dict[tuple[Name, Name], Estimate]:
    """Each partnership's score, once, in the order of `entrants`. A forfeit is a loss for the team at fault."""
    played = _by_partnership(entrants, meetings)
    return {
        partners: score_of_deals(np.mean([deals.scores for deals in played[partners].values()], axis=0))
        for partners in itertools.combinations_with_replacement(entrants, 2)
    }


def partner_values(entrants: Sequence[Name], meetings: Iterable[Meeting]) -> dict[Name, Estimate]:
    """What each entrant adds as a partner: a stranger's score beside it, less the stranger's beside a copy of itself.

    The entrant's own forfeits count against it. Games are left out where anybody else forfeited in that deal.
    """
    played = _by_partnership(entrants, meetings)
    values = {}
    for name in entrants:
        gains, counted = [], []
        for stranger in (other for other in entrants if other != name):
            for opponent, together in played[name, stranger].items():
                alone = played[stranger, stranger][opponent]
                gains.append(together.scores - alone.scores)
                counted.append(~(together.forfeited[1:].any(axis=0) | alone.forfeited.any(axis=0)))
        values[name] = _mean_gain(np.array(gains), np.array(counted))
    return values


def _mean_gain(gains: Doubles, counted: NDArray[np.bool_]) -> Estimate:
    """Both arrays have a column for each deal. A gain lies between -1 and 1."""
    deals = counted.any(axis=0)
    if not deals.any():
        return Estimate(0.0, -1.0, 1.0)
    by_deal = gains[:, deals].mean(axis=0, where=counted[:, deals])
    scaled = score_of_deals((by_deal + 1) / 2)
    return Estimate(2 * scaled.value - 1, 2 * scaled.low - 1, 2 * scaled.high - 1)


def _by_partnership(entrants: Sequence[Name], meetings: Iterable[Meeting]) -> dict[tuple[Any, Any], dict[Any, _Deals]]:
    """By both orders of the partners, and then by the opponent."""
    played: dict[tuple[Any, Any], dict[Any, _Deals]] = defaultdict(dict)
    for meeting in meetings:
        a, b, opponent = meeting.entrants
        shares = np.where(meeting.culprits < 0, meeting.shares[:, :, :2].sum(axis=2), meeting.culprits == 2)
        forfeited = (meeting.culprits == np.arange(3)[:, None, None]).any(axis=2)
        played[b, a][opponent] = _Deals(shares.mean(axis=1), forfeited[[1, 0, 2]])
        played[a, b][opponent] = _Deals(shares.mean(axis=1), forfeited)
    fields = {frozenset(played[a, b]) for a in entrants for b in entrants}
    if len(fields) > 1 or not all(fields):
        raise ValueError("every partnership, that of two copies included, must meet the same opponents")
    return played
