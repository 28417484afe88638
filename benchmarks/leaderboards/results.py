"""A leaderboard's results, which are fit to publish: no seed, no rated deal, and no bot's text from a rated game."""

import itertools
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields
from typing import Any

import msgspec

from cardzoo.benchmarks.leaderboards.board import Version
from cardzoo.benchmarks.statistics.meetings import Meeting
from cardzoo.benchmarks.statistics.standings import rating_leads
from cardzoo.benchmarks.tournaments import tables
from cardzoo.benchmarks.tournaments.folder import Record
from cardzoo.benchmarks.tournaments.game_results import Pair, Standing
from cardzoo.benchmarks.tournaments.play import Outcomes
from cardzoo.benchmarks.tournaments.schedule import Matchup
from cardzoo.envs.util.files import AnyPath

RESULTS_FORMAT = 1


@dataclass(frozen=True)
class Broken:
    """An `agent` that is not rated, and the `reason`."""

    agent: str
    reason: str


@dataclass(frozen=True)
class Rank:
    """The `rank` of an `agent` among the entrants, without the anchors. It may truly be from `best` to `worst`.

    `surely_above` names the entrants and anchors over which its lead in Elo is sure at the 95% level.
    """

    agent: str
    rank: int
    best: int
    worst: int
    surely_above: list[str]


@dataclass(frozen=True)
class Trouble:
    """The games that an `agent` forfeited for one `cause`: their `count`, and whether they were `rated`.

    Only an error of the trial has a `detail`, such as a traceback. It is the bot's own text in part.
    """

    agent: str
    cause: str
    count: int
    rated: bool
    detail: str | None = None


@dataclass(frozen=True)
class Leaderboard:
    """The results of a leaderboard for one `game`, with these `options`, `deals` for each pair and `move_timeout`.

    `standings` and `pairs` are those of a tournament between the entrants and the built-in `anchors`, the first of
    which is rated 0. `ranks` has the entrants alone. `broken` lists those that are not rated, and `errors` all
    forfeits. `history` has each entrant's versions, oldest first. `final` says whether the deals were those of a final.

    `played` is the number of games that this update played. `records` are games to watch, on deals of their own.
    `version` is that of cardzoo.
    """

    game: str
    options: dict[str, Any]
    deals: int
    move_timeout: float
    final: bool
    anchors: list[str]
    standings: list[Standing]
    ranks: list[Rank]
    pairs: list[Pair]
    broken: list[Broken]
    errors: list[Trouble]
    history: dict[str, list[Version]]
    played: int
    version: str
    records: list[Record] = field(repr=False, default_factory=list)

    def to_json(self) -> dict[str, Any]:
        """What `--json` prints. It leaves out the `records`."""
        public = {each.name: getattr(self, each.name) for each in fields(self) if each.name != "records"}
        return {"format": RESULTS_FORMAT, **msgspec.to_builtins(public)}

    def write_csv(self, path: AnyPath) -> None:
        """Write a row for each entrant and anchor, best first, and then one for each entrant that is broken."""
        ranks = {each.agent: {"rank": each.rank, "best": each.best, "worst": each.worst} for each in self.ranks}
        columns = ["agent", "rank", "best", "worst", *(each.name for each in fields(Standing)), "reason"]
        rows = [asdict(each) | ranks.get(each.agent, {}) for each in self.standings] + list(map(asdict, self.broken))
        tables.write_csv(path, [dict.fromkeys(columns) | row for row in rows])


def rank(standings: list[Standing], anchors: list[str], played: Mapping[Matchup, Outcomes]) -> list[Rank]:
    names = [each.agent for each in standings]
    meetings = [Meeting.of_pair(a, b, outcomes.shares[..., 0]) for (_, (a, b), _), outcomes in played.items()]
    # Intervals that do not even overlap settle a pair. The others need the interval of their difference.
    sure = {(a.agent, b.agent) for a, b in itertools.combinations(standings, 2) if a.elo_low > b.elo_high}
    close = [pair for pair in itertools.combinations(names, 2) if pair not in sure]
    sure |= {pair for pair, lead in rating_leads(names, meetings, close).items() if lead.low > 0}
    entrants = [each for each in standings if each.agent not in anchors]
    return [
        Rank(
            each.agent,
            rank=1 + sum(other.elo > each.elo + 1e-6 for other in entrants),
            best=1 + sum((other.agent, each.agent) in sure for other in entrants),
            worst=len(entrants) - sum((each.agent, other.agent) in sure for other in entrants),
            surely_above=[name for name in names if (each.agent, name) in sure],
        )
        for each in entrants
    ]


def listing(board: Leaderboard) -> tables.Listing:
    """The standings with their ranks, for the terminal and the page."""
    ranks, rows = {each.agent: each for each in board.ranks}, []
    for each in board.standings:
        place = ranks.get(each.agent)
        span = "" if place is None else "sure" if place.best == place.worst else f"{place.best} to {place.worst}"
        figures = *tables.rating(each.elo, each.elo_low, each.elo_high), span, f"{each.score:.3f}", f"{each.forfeits:,}"
        rows.append([f"{place.rank}. {each.agent}" if place else each.agent, *figures])
    return tables.Listing(["entrant"], ["Elo", "95% interval", "ranks possible", "score", "forfeits"], rows)
