"""Who meets whom, in which seats, and in which order the deals are handed out."""

import heapq
import itertools
import logging
import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from cardzoo.benchmarks.tournaments.lineups import LINEUPS, Seating
from cardzoo.benchmarks.tournaments.settings import Settings, Tournament
from cardzoo.envs.core.deals import Deal

# The fewest and the most deals in a chunk, for agents known to be quick and for all others.
QUICK_SIZES, SLOW_SIZES = (500, 1000), (8, 128)
# With more seatings than this, a chunk has fewer deals, so that its records still take little memory.
_SEATINGS_IN_FULL_CHUNK = 6

log = logging.getLogger("cardzoo.tournament")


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
    stacked: list[Deal]  # One for each of the deals, or none.

    @classmethod
    def of(cls, tournament: Tournament, matchup: Matchup, deals: range, keep_records: bool) -> "Chunk":
        stacked = tournament.stacked and [tournament.stacked[deal % len(tournament.stacked)] for deal in deals]
        return cls(matchup, deals, tournament.settings.seed, keep_records, stacked)


def matchups(settings: Settings) -> list[Matchup]:
    return [
        Matchup(game.id, entrants, seatings)
        for game in settings.games
        for entrants, seatings in LINEUPS[settings.lineup](settings.field(game))
    ]


def announce(settings: Settings, played: Mapping[Matchup, int]) -> None:
    """Say how many games a design needs, where the flags do not show it."""
    by_game = defaultdict(list)
    for matchup in played:
        by_game[matchup.game].append(matchup)
    for game in settings.games:
        own, possible = by_game[game.id], math.comb(len(settings.agents), game.players)
        games = sum(len(matchup.seatings) for matchup in own) * settings.deals
        if settings.lineup == "mixed":
            drawn = f", a balanced draw from {possible:,}," if len(own) < possible else ""
            design = f"{len(own):,} table{'s' * (len(own) > 1)}{drawn} in {len(own[0].seatings)} seatings"
        elif settings.lineup == "partners":
            opponents = dict.fromkeys(matchup.entrants[2] for matchup in own)
            design = f"{len(own) // len(opponents):,} partnerships against {len(opponents)} opponents"
        else:
            return
        log.warning("%s needs %s games: %s, on %s deals.", game.id, f"{games:,}", design, f"{settings.deals:,}")


def deal_ranges(first: int, end: int, *, quick: bool, seatings: int = 2) -> Iterator[range]:
    """Chunks start small, so that a short run still spreads over workers, and grow, so that batches pay."""
    shrinkage = max(seatings // _SEATINGS_IN_FULL_CHUNK, 1)
    least, most = (max(size // shrinkage, min(size, SLOW_SIZES[0])) for size in (QUICK_SIZES if quick else SLOW_SIZES))
    start = 0
    while max(start, first) < end:
        stop = start + min(max(start // 8, least), most)
        if stop > first:
            yield range(max(start, first), min(stop, end))
        start = stop


def chunks_left(tournament: Tournament, played: Mapping[Matchup, int], keep_records: bool) -> Iterator[Chunk]:
    """Game by game, with all matchups abreast, so that a run that is cut short has results."""
    quick = {name for name, spec in tournament.entrants if spec.is_quick}

    def of_matchup(matchup: Matchup) -> Iterator[Chunk]:
        is_quick, seatings = quick.issuperset(matchup.entrants), len(matchup.seatings)
        for deals in deal_ranges(played[matchup], tournament.settings.deals, quick=is_quick, seatings=seatings):
            yield Chunk.of(tournament, matchup, deals, keep_records)

    for _, of_game in itertools.groupby(played, key=lambda matchup: matchup.game):
        yield from heapq.merge(*map(of_matchup, of_game), key=lambda chunk: chunk.deals.start)
