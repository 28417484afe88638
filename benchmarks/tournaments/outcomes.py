"""How a run of consecutive deals between one pair came out: all that the statistics need, without the moves."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cardzoo.agents.external.answers import Cause
from cardzoo.benchmarks.statistics.checks import checked_games, checked_shares

# How a game can end. A forfeit names the entrant, a or b, and the cause.
ENDINGS = ("finished", "truncated", *(f"{side}:{cause}" for side in "ab" for cause in Cause))
FINISHED, TRUNCATED = range(2)


class PairKey(NamedTuple):
    game: str
    a: str
    b: str


class Example(NamedTuple):
    """The first forfeit of one kind. Examples sort by when they happened."""

    deal: int
    seating: int
    detail: str


@dataclass
class Outcomes:
    """The arrays have a row for each deal, and a column for each seating: a in seat 0, then b in seat 0."""

    first: int
    shares: NDArray[np.float64]  # a's share of the win.
    margins: NDArray[np.float64]  # The mean score of a's seats less that of b's.
    endings: NDArray[np.uint8]  # Indices into ENDINGS.
    moves: list[int]  # By a and by b.
    seconds: list[float]
    examples: dict[str, Example]  # By ending.

    @classmethod
    def blank(cls, first: int, deals: int) -> "Outcomes":
        shape = (deals, 2)
        return cls(first, np.zeros(shape), np.zeros(shape), np.zeros(shape, np.uint8), [0, 0], [0.0, 0.0], {})

    @classmethod
    def joined(cls, parts: Sequence["Outcomes"], deals: int) -> "Outcomes":
        """The first `deals` deals of parts that follow each other from deal 0."""
        parts = [part for part in parts if part.first < deals]
        whole = cls.blank(0, deals)
        for part in parts:
            kept = min(len(part), deals - part.first)
            place = slice(part.first, part.first + kept)
            whole.shares[place], whole.margins[place] = part.shares[:kept], part.margins[:kept]
            whole.endings[place] = part.endings[:kept]
            for side in range(2):
                whole.moves[side] += part.moves[side]
                whole.seconds[side] += part.seconds[side]
            for ending, example in part.examples.items():
                if example.deal < deals:
                    whole.note(ending, example)
        return whole

    def __len__(self) -> int:
        return len(self.shares)

    def note(self, ending: str, example: Example) -> None:
        self.examples[ending] = min(example, self.examples.get(ending, example))

    def count(self, ending: str) -> int:
        return int(np.count_nonzero(self.endings == ENDINGS.index(ending)))

    def to_json(self) -> dict[str, Any]:
        return {
            "first": self.first,
            "shares": self.shares.tolist(),
            "margins": self.margins.tolist(),
            "unfinished": [
                [self.first + row, seating, ENDINGS[self.endings[row, seating]]]
                for row, seating in np.argwhere(self.endings != FINISHED).tolist()
            ],
            "moves": self.moves,
            "seconds": self.seconds,
            "examples": dict(sorted(self.examples.items())),
        }

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Outcomes":
        outcomes = cls.blank(int(data["first"]), len(data["shares"]))
        outcomes.shares[:], outcomes.margins[:] = (checked_games(data[key], key) for key in ("shares", "margins"))
        checked_shares(outcomes.shares)
        for deal, seating, ending in data["unfinished"]:
            outcomes.endings[deal - outcomes.first, seating] = ENDINGS.index(ending)
        outcomes.moves = [int(data["moves"][side]) for side in range(2)]
        outcomes.seconds = [float(data["seconds"][side]) for side in range(2)]
        for ending, (deal, seating, detail) in data["examples"].items():
            outcomes.examples[ending] = Example(int(deal), int(seating), str(detail))
        return outcomes
