"""Finding and ranking the melds in a set of Belote's cards."""

import numpy as np

from cardzoo.envs.games.belote.tricks import CARDS, RANKS, SEVENS, rank_of, suit_of
from cardzoo.envs.kit import inline_kernel, kernel, lowest, names_in, without_lowest

RUN_RANKS = ("7", "8", "9", "10", "J", "Q", "K", "A")
FOURS = {"Q": 100, "K": 100, "10": 100, "A": 100, "9": 150, "J": 200}  # The weakest first.
MOST_IN_A_HAND = 350

_RUN_POINTS = np.array([0, 0, 0, 20, 50, 100, 100, 100, 100])  # By length.
_FOUR_POINTS = np.array([FOURS.get(rank, 0) for rank in RANKS])
_FOUR_STRENGTHS = np.array([2000 + list(FOURS).index(rank) if rank in FOURS else 0 for rank in RANKS])  # Above any run.
_RANKS_OF_FOURS = sum(1 << RANKS.index(rank) for rank in FOURS)
_RUN_CARDS = tuple(rank + card[-1] for card in CARDS[::8] for rank in RUN_RANKS)


@inline_kernel
def _in_run_order(cards: int) -> int:
    """Move each ten from above the king to below the jack."""
    return cards & 0x87878787 | (cards & 0x38383838) << 1 | (cards & 0x40404040) >> 3


@inline_kernel
def _in_card_order(cards: int) -> int:
    return cards & 0x87878787 | (cards & 0x70707070) >> 1 | (cards & 0x08080808) << 3


@inline_kernel
def _fours_and_runs(cards: int) -> tuple[int, int]:
    """The ranks that make a four, and the other cards that are in a run, in the order of runs."""
    fours = cards & cards >> 8 & cards >> 16 & cards >> 24 & _RANKS_OF_FOURS
    rest = _in_run_order(cards & ~(fours * SEVENS))
    starts = rest & rest >> 1 & rest >> 2 & 0x3F3F3F3F
    return fours, starts | starts << 1 | starts << 2


@inline_kernel
def _lowest_run(runs: int) -> tuple[int, int]:
    """Where it starts, and its length. An ace ends it, although the next suit's seven follows in the set."""
    start = lowest(runs)
    return start, min(lowest(~(runs >> start)), 8 - rank_of(start))


@kernel
def find_melds(cards: int, trump: int) -> tuple[int, int, int]:
    """The cards that are in melds, their points, and the strength of the best meld, which is 0 for none."""
    fours, runs = _fours_and_runs(cards)
    melded, points, best = fours * SEVENS | _in_card_order(runs), 0, 0
    while fours:
        points += _FOUR_POINTS[lowest(fours)]
        best = max(best, _FOUR_STRENGTHS[lowest(fours)])
        fours = without_lowest(fours)
    while runs:
        start, length = _lowest_run(runs)
        points += _RUN_POINTS[length]
        best = max(best, 16 * _RUN_POINTS[length] + 2 * rank_of(start + length - 1) + (suit_of(start) == trump))
        runs &= -1 << start + length
    return melded, points, best


def melds_by_name(cards: int) -> list[list[str]]:
    """Each meld's cards, the fours first. For views: this is no kernel."""
    fours, runs = _fours_and_runs(cards)
    melds = [names_in(SEVENS << rank, CARDS) for rank in range(8) if fours >> rank & 1]
    while runs:
        start, length = _lowest_run(runs)
        melds.append(list(_RUN_CARDS[start : start + length]))
        runs &= -1 << start + length
    return melds
