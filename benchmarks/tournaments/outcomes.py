"""How consecutive deals of one matchup came out: all that the results need, without the moves."""

import re
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass

import msgspec
import numpy as np
from numpy.typing import NDArray

from cardzoo.agents.arena.answers import Cause
from cardzoo.benchmarks.tournaments.schedule import Matchup

_FRAME = re.compile(r'^  File ".*", (line \d+, in .*)$', re.MULTILINE)
_PARTICULARS = re.compile(r"0x[0-9a-f]+|-?\d+|(?<!\w)'[^']*'")  # Addresses, numbers and quoted values.
_LONGEST_ERROR = 200


class Failure(msgspec.Struct, frozen=True):
    """The games that one entrant forfeited through one error. The fields after `games` describe the first of them."""

    entrant: int  # An index into the matchup's.
    cause: Cause
    games: list[tuple[int, int]]  # Deal and seating, in order.
    detail: str
    seat: int | None = None
    move: int | None = None  # How many had been made.
    tried: str | None = None

    def error(self) -> str:
        """The line of `detail` that says what went wrong. In a traceback it follows the last frame."""
        lines = _FRAME.split(self.detail)[-1].splitlines()
        line = next((line for line in lines if line[:1].strip()), self.cause.value)
        return line.partition(" The legal moves")[0][:_LONGEST_ERROR]

    def kind(self) -> Hashable:
        """Equal for the same error in the same line of code, whatever card or number it names."""
        is_lumped = self.seat is None  # Format 1 counted all errors of a cause as one.
        return self.cause, *_FRAME.findall(self.detail)[-1:], _PARTICULARS.sub("", self.error()), is_lumped


def merged(failures: Iterable[Failure], deals: int) -> list[Failure]:
    """One failure for each entrant and error, with its games among the first `deals` deals."""
    firsts: dict[Hashable, Failure] = {}
    for failure in sorted(failures, key=lambda failure: failure.games[0]):
        if games := [game for game in failure.games if game[0] < deals]:
            key = failure.entrant, failure.kind()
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

    def culprits(self) -> NDArray[np.int8]:
        """By deal and seating, the entrant that forfeited, or -1."""
        culprits = np.full(self.truncated.shape, -1, np.int8)
        for failure in self.failures:
            deals, seatings = np.transpose(failure.games)
            culprits[deals - self.first, seatings] = failure.entrant
        return culprits

    def forfeits(self, entrant: int) -> int:
        return sum(len(failure.games) for failure in self.failures if failure.entrant == entrant)


# Each matchup's chunks, in the order of their deals.
Played = dict[Matchup, list[Outcomes]]


def deals_played(played: Played) -> dict[Matchup, int]:
    return {matchup: sum(map(len, chunks)) for matchup, chunks in played.items()}
