"""Who meets whom, in which seats, and in which order the deals are handed out."""

import heapq
import itertools
from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from cardzoo.benchmarks.tournaments.settings import Settings

# The fewest and the most deals in a chunk, for agents known to be quick and for all others.
QUICK_SIZES, SLOW_SIZES = (500, 1000), (8, 128)

Seating = tuple[int, ...]  # For each seat, an index into a matchup's entrants.


class Matchup(NamedTuple):
    """Entrants who meet in one game, given by its id. They play every deal once in each seating."""

    game: str
    entrants: tuple[str, ...]
    seatings: tuple[Seating, ...]

    def seats(self, seating: int) -> list[str]:
        return [self.entrants[index] for index in self.seatings[seating]]


class Chunk(NamedTuple):
    """The unit of work: some consecutive deals of one matchup."""

    matchup: Matchup
    deals: range
    seed: int
    keep_records: bool


def matchups(settings: Settings) -> list[Matchup]:
    names, runner = settings.names, settings.gauntlet
    pairs = list(itertools.combinations(names, 2) if runner is None else ((runner, b) for b in names if b != runner))
    return [
        Matchup(game.id, pair, tuple(tuple((seat + turn) % 2 for seat in range(game.players)) for turn in range(2)))
        for game in settings.games
        for pair in pairs
    ]


def deal_ranges(first: int, end: int, *, quick: bool) -> Iterator[range]:
    """Chunks start small, so that a short run still spreads over workers, and grow, so that batches pay."""
    least, most = QUICK_SIZES if quick else SLOW_SIZES
    start = 0
    while max(start, first) < end:
        stop = start + min(max(start // 8, least), most)
        if stop > first:
            yield range(max(start, first), min(stop, end))
        start = stop


def chunks_left(
    settings: Settings, played: Mapping[Matchup, int], quick: Collection[str], keep_records: bool
) -> Iterator[Chunk]:
    """Game by game, with all matchups abreast, so that a run that is cut short has results."""

    def of_matchup(matchup: Matchup) -> Iterator[Chunk]:
        is_quick = all(name in quick for name in matchup.entrants)
        for deals in deal_ranges(played[matchup], settings.deals, quick=is_quick):
            yield Chunk(matchup, deals, settings.seed, keep_records)

    for _, of_game in itertools.groupby(played, key=lambda matchup: matchup.game):
        yield from heapq.merge(*map(of_matchup, of_game), key=lambda chunk: chunk.deals.start)
