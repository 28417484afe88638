"""What the folder's files hold, in each format, and how the older one becomes the newer."""

from typing import Annotated, Any

import msgspec
import numpy as np
from msgspec.structs import replace

from cardzoo.agents.arena.answers import Cause
from cardzoo.agents.loading import parse
from cardzoo.benchmarks.tournaments.outcomes import Failure, Outcomes
from cardzoo.benchmarks.tournaments.schedule import Matchup
from cardzoo.benchmarks.tournaments.settings import Settings
from cardzoo.envs.util.schema import checked

FOLDER_FORMAT = 2
HEADER, OUTCOMES, RECORDS = "tournament.json", "outcomes.jsonl", "records.jsonl"
STACKED, RESULTS_JSON, RESULTS_CSV, LOCK = "stacked.jsonl", "results.json", "results.csv", ".lock"
FILES = (HEADER, OUTCOMES, RECORDS, STACKED, RESULTS_JSON, RESULTS_CSV, LOCK)

Share = Annotated[float, msgspec.Meta(ge=0, le=1)]
Margin = Annotated[float, msgspec.Meta(ge=-1e18, le=1e18)]


class Versioned(msgspec.Struct, frozen=True):
    format: int


class Header(Versioned, frozen=True):
    versions: dict[str, str]
    settings: Settings
    checksums: dict[str, dict[str, str]]  # Of the files that the specs name.
    loaded: dict[str, dict[str, str]] = msgspec.field(default_factory=dict)  # Of those that each bot really loaded.

    def __post_init__(self) -> None:
        if "cardzoo" not in self.versions:
            raise ValueError("its versions have no 'cardzoo'")

    def migrated(self) -> "Header":
        """Format 1 has no versions of agents, as all were at v0, and it lists games' checksums by name."""
        if self.format == FOLDER_FORMAT:
            return self
        agents = [replace(each, version=each.spec and parse(each.spec, 0).version) for each in self.settings.agents]
        sums = self.checksums.get("games", {})
        games = {game.id: sums[game.game] for game in self.settings.games if game.game in sums}
        return Header(
            FOLDER_FORMAT, self.versions, replace(self.settings, agents=agents), self.checksums | {"games": games}
        )


class Line(msgspec.Struct):
    """A chunk's outcomes, as `outcomes.jsonl` holds them."""

    game: str
    entrants: tuple[str, ...]
    first: int
    shares: list[list[list[Share]]]
    margins: list[list[list[Margin]]]
    truncated: list[tuple[int, int]]
    failures: list[Failure]
    moves: list[int]
    seconds: list[float]

    @classmethod
    def of(cls, matchup: Matchup, outcomes: Outcomes) -> "Line":
        first, shares, margins = outcomes.first, outcomes.shares.tolist(), outcomes.margins.tolist()
        truncated = [(first + row, seating) for row, seating in np.argwhere(outcomes.truncated).tolist()]
        rest = outcomes.failures, outcomes.moves, outcomes.seconds
        return cls(matchup.game, matchup.entrants, first, shares, margins, truncated, *rest)

    def outcomes(self, matchup: Matchup) -> Outcomes:
        deals = range(self.first, self.first + len(self.shares))
        shape = len(deals), len(matchup.seatings), len(matchup.entrants)
        shares, margins, truncated = np.array(self.shares), np.array(self.margins), np.zeros(shape[:2], bool)
        games = [*self.truncated, *(game for failure in self.failures for game in failure.games)]
        if not (
            shares.shape == margins.shape == shape
            and len(self.moves) == len(self.seconds) == shape[2]
            and all(failure.games and failure.entrant in range(shape[2]) for failure in self.failures)
            and all(deal in deals and seating in range(shape[1]) for deal, seating in games)
        ):
            raise ValueError("its figures do not fit its deals, seatings and entrants")
        for deal, seating in self.truncated:
            truncated[deal - self.first, seating] = True
        return Outcomes(self.first, shares, margins, truncated, self.failures, self.moves, self.seconds)


class LineOfFormat1(msgspec.Struct):
    """It has a's figures alone, and the game's name for its id. An ending is "truncated", or such as "b:crash"."""

    game: str
    a: str
    b: str
    first: int
    shares: list[list[Share]]
    margins: list[list[Margin]]
    unfinished: list[tuple[int, int, str]]
    moves: list[int]
    seconds: list[float]
    examples: dict[str, tuple[int, int, str]]

    def migrated(self, settings: Settings) -> Line:
        games: dict[str, list[tuple[int, int]]] = {}
        for deal, seating, ending in self.unfinished:
            games.setdefault(ending, []).append((deal, seating))
        truncated = games.pop("truncated", [])
        failures = [Failure("ab".index(end[0]), Cause(end[2:]), games[end], self.examples[end][2]) for end in games]
        shares = [[[share, 1 - share] for share in deal] for deal in self.shares]
        margins = [[[margin, -margin] for margin in deal] for deal in self.margins]
        game = {game.game: game.id for game in settings.games}[self.game]
        return Line(game, (self.a, self.b), self.first, shares, margins, truncated, failures, self.moves, self.seconds)


def read_line(data: Any, settings: Settings) -> Line:
    """A folder of format 1 that was resumed has lines of both formats."""
    return checked(data, LineOfFormat1, "line").migrated(settings) if "a" in data else checked(data, Line, "line")
