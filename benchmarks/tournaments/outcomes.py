"""How consecutive deals of one matchup came out: all that the results need, without the moves."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import msgspec
import numpy as np
from numpy.typing import NDArray

from cardzoo.agents.external.answers import Cause
from cardzoo.benchmarks.tournaments.schedule import Matchup


class Failure(msgspec.Struct, frozen=True):
    """The games that one entrant forfeited through one error. The fields after `games` describe the first of them."""

    entrant: int  # An index into the matchup's.
    cause: Cause
    games: list[tuple[int, int]]  # Deal and seating, in order.
    detail: str
    seat: int | None = None
    move: int | None = None  # How many had been made.
    tried: str | None = None


def merged(failures: Iterable[Failure], deals: int) -> list[Failure]:
    """One failure for each entrant and error, with its games among the first `deals` deals."""
    firsts: dict[tuple[int, Cause], Failure] = {}
    for failure in sorted(failures, key=lambda failure: failure.games[0]):
        if games := [game for game in failure.games if game[0] < deals]:
            key = failure.entrant, failure.cause
            firsts.setdefault(key, msgspec.structs.replace(failure, games=[])).games.extend(games)
    return list(firsts.values())


@dataclass
class Outcomes:
    """The arrays run over deals, seatings and the matchup's entrants. An entrant's figures cover all of its seats."""

    first: int
    shares: NDArray[np.float64]  # Of the win.
    margins: NDArray[np.float64]  # Mean points, less those of the seats that it plays against.
    truncated: NDArray[np.bool_]  # By deal and seating only.
    failures: list[Failure]
    moves: list[int]  # By entrant only, as is `seconds`.
    seconds: list[float]

    @classmethod
    def blank(cls, matchup: Matchup, deals: range) -> "Outcomes":
        shape = _, _, entrants = len(deals), len(matchup.seatings), len(matchup.entrants)
        arrays = np.zeros(shape), np.zeros(shape), np.zeros(shape[:2], bool)
        return cls(deals.start, *arrays, [], [0] * entrants, [0.0] * entrants)

    @classmethod
    def joined(cls, parts: Sequence["Outcomes"], deals: int) -> "Outcomes":
        """The first `deals` deals of parts that follow each other from deal 0."""
        parts = [part for part in parts if part.first < deals]
        return cls(
            0,
            np.concatenate([part.shares for part in parts])[:deals],
            np.concatenate([part.margins for part in parts])[:deals],
            np.concatenate([part.truncated for part in parts])[:deals],
            merged((failure for part in parts for failure in part.failures), deals),
            [sum(moves) for moves in zip(*(part.moves for part in parts), strict=True)],
            [sum(seconds) for seconds in zip(*(part.seconds for part in parts), strict=True)],
        )

    def __len__(self) -> int:
        return len(self.shares)

    @property
    def games(self) -> int:
        return self.truncated.size

    def scores(self) -> list[float]:
        """Each entrant's mean share. The last takes what is left, so that rounding never keeps the sum from 1."""
        means = [float(self.shares[..., entrant].copy().mean()) for entrant in range(len(self.moves) - 1)]
        return [*means, max(1 - sum(means), 0.0)]

    def forfeits(self, entrant: int) -> int:
        return sum(len(failure.games) for failure in self.failures if failure.entrant == entrant)


# Each matchup's chunks, in the order of their deals.
Played = dict[Matchup, list[Outcomes]]


def deals_played(played: Played) -> dict[Matchup, int]:
    return {matchup: sum(map(len, chunks)) for matchup, chunks in played.items()}
