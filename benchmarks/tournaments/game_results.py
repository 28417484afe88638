"""The results of one game, as rows of plain data, and how they follow from its outcomes.

`benchmarks.statistics` has the models. A `low` and a `high` always bound a 95% interval.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from dataclasses import astuple, dataclass, field
from typing import Any, NamedTuple

import numpy as np

from cardzoo.agents.arena.answers import Cause
from cardzoo.benchmarks import statistics
from cardzoo.benchmarks.statistics import cycles, groups, partners
from cardzoo.benchmarks.statistics.meetings import Meeting
from cardzoo.benchmarks.statistics.pairs import margin_of_deals, score_of_deals
from cardzoo.benchmarks.statistics.standings import lineup_ratings
from cardzoo.benchmarks.tournaments.plan import AgentSettings, GameSettings, Settings
from cardzoo.benchmarks.tournaments.play import Failure, Outcomes, added
from cardzoo.benchmarks.tournaments.schedule import HEAD_TO_HEAD, Matchup
from cardzoo.envs.core.drivers import Doubles


@dataclass(frozen=True)
class Standing:
    """The rating of one `agent`. `elo` counts from the first entrant, with a 95% interval from `elo_low` to `elo_high`.

    `score` is its share of the wins in all its `games`, and `forfeits` counts those that it forfeited.
    `seconds_per_move` is wall time. `version` is that of a built-in agent, such as "ppo-v1".
    """

    agent: str
    elo: float
    elo_low: float
    elo_high: float
    score: float
    games: int
    forfeits: int
    seconds_per_move: float | None
    version: str | None


@dataclass(frozen=True)
class Pair:
    """The `games` of `a` against `b`. In the line-up `solo`, a is the one that plays alone.

    `score` is a's share of the wins, with a 95% interval from `low` to `high`. `margin` is a's mean lead in points,
    from `margin_low` to `margin_high`. `truncated`, `forfeits_a` and `forfeits_b` count games. `variance_removed` is
    the part of the score's variance that playing both seatings removed, or None if results never vary.
    """

    a: str
    b: str
    score: float
    low: float
    high: float
    games: int
    truncated: int
    forfeits_a: int
    forfeits_b: int
    margin: float
    margin_low: float | None
    margin_high: float | None
    variance_removed: float | None


@dataclass(frozen=True)
class TableScore:
    """How an `agent` did at one numbered `table` of the line-up `mixed`.

    It has its `score` and mean `margin` over the table's `games`, how many were `truncated`, and its own `forfeits`.
    """

    table: int
    agent: str
    score: float
    margin: float
    games: int
    truncated: int
    forfeits: int


@dataclass(frozen=True)
class Partnership:
    """The `score` of `a` beside `b` against the common opponents, with a 95% interval from `low` to `high`."""

    a: str
    b: str
    score: float
    low: float
    high: float


@dataclass(frozen=True)
class PartnerValue:
    """What an `agent` adds as a partner, with a 95% interval from `low` to `high`.

    The `value` is a stranger's score beside it, less that stranger's score beside a copy of itself.
    """

    agent: str
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class NashAverage:
    """An `agent`'s `score` against the mixture of entrants that none of them beats, and its `weight` there."""

    agent: str
    score: float
    weight: float


@dataclass(frozen=True)
class Misfit:
    """`a`'s `score` against `b` is further from the one `expected` by the ratings than chance explains."""

    a: str
    b: str
    score: float
    expected: float


@dataclass(frozen=True)
class Group:
    """A `group` of `agents`, rated as one method. The 95% intervals cover training seeds and deals.

    `elo` is their mean rating, from `elo_low` to `elo_high`. `iqm` is the interquartile mean, from `iqm_low` to
    `iqm_high`.
    """

    group: str
    agents: list[str]
    elo: float
    elo_low: float
    elo_high: float
    iqm: float
    iqm_low: float
    iqm_high: float


@dataclass(frozen=True)
class GroupPair:
    """Group `a`'s lead in `elo` over group `b`, with a 95% interval from `elo_low` to `elo_high`.

    `improvement` is the chance that a run of a is stronger than a run of b, from `improvement_low` to
    `improvement_high`.
    """

    a: str
    b: str
    elo: float
    elo_low: float
    elo_high: float
    improvement: float
    improvement_low: float
    improvement_high: float


@dataclass(frozen=True)
class Forfeits:
    """The `count` of games that an `agent` forfeited for one `cause`.

    The first was on this `deal` against this `opponent`. Its `detail` may hold any text that the bot wrote.
    """

    agent: str
    cause: str
    count: int
    opponent: str
    deal: int
    detail: str


@dataclass(frozen=True)
class Error(Forfeits):
    """The `count` of games that an `agent` forfeited through one `error`, which has this `cause`.

    The first was on this `deal` against this `opponent`, and its `detail` may hold any text that the bot wrote. `seats`
    names the entrants of that game. The bot sat in `seat`, `move` moves had been made, and `tried` is its illegal move.
    Games that were stored in format 1 lack the last three, and count all errors of a cause as one.
    """

    error: str
    seats: list[str]
    seat: int | None
    move: int | None
    tried: str | None


@dataclass(frozen=True)
class Counts:
    """The sums of the `counts` that an `agent` returned with its moves in an `agents.Noted`, such as tokens."""

    agent: str
    counts: dict[str, int]


@dataclass(frozen=True)
class GameResults:
    """The results of one `game`, in the version that `id` names, with all its `options`.

    Each matchup of the `lineup` played `deals` deals. That made `games` games, of which `truncated` reached the limit
    of moves. `sides` compete for the win, so equal entrants expect a score of one in that many.

    `standings` runs from the highest rating down. `forfeits` and `errors` explain the forfeits, and `counts` adds up
    what bots counted. `made_for` names the game that an entrant was made for, where that is another. The other lists
    are empty where they do not apply: `pairs`, `nash` and `misfits` are for `pairs` and `solo`, `tables` for `mixed`,
    `cross_play` and `partners` for `partners`, and `groups` and `group_pairs` need groups.
    """

    game: str
    id: str
    options: dict[str, Any]
    deals: int
    standings: list[Standing]
    pairs: list[Pair]
    forfeits: list[Forfeits]
    errors: list[Error]
    lineup: str
    sides: int
    games: int
    truncated: int
    tables: list[TableScore] = field(default_factory=list)
    cross_play: list[Partnership] = field(default_factory=list)
    partners: list[PartnerValue] = field(default_factory=list)
    nash: list[NashAverage] = field(default_factory=list)
    misfits: list[Misfit] = field(default_factory=list)
    groups: list[Group] = field(default_factory=list)
    group_pairs: list[GroupPair] = field(default_factory=list)
    counts: list[Counts] = field(default_factory=list)


class _Part(NamedTuple):
    """One entrant's part in a matchup."""

    matchup: Matchup
    outcomes: Outcomes
    entrant: int


class Summary:
    """Works out one game's results from each matchup's outcomes, which all cover the same deals."""

    def __init__(self, settings: Settings, game: GameSettings, played: dict[Matchup, Outcomes]) -> None:
        self.settings, self.names, self.game, self.played = settings, settings.names, game, played
        # Between two sides, playing alone against the other entrant is what a pair does.
        self.lineup = "pairs" if (settings.lineup, game.sides) == ("solo", 2) else settings.lineup
        self.sides = 2 if self.lineup == "pairs" else game.sides
        self.parts = defaultdict(list)
        for matchup, outcomes in played.items():
            for entrant, name in enumerate(matchup.entrants):
                self.parts[name].append(_Part(matchup, outcomes, entrant))

    def results(self, deals: int) -> GameResults:
        game, ratings = self.game, lineup_ratings(self.names, self._meetings(), self.sides)
        standings = [self._standing(agent, ratings[agent.name]) for agent in self.settings.agents]
        standings.sort(key=lambda standing: -standing.elo)
        by_cause = self._errors(lambda failure: failure.cause)
        return GameResults(
            game=game.game,
            id=game.id,
            options=game.options,
            deals=deals,
            standings=standings,
            pairs=[_pair(*each) for each in self.played.items()] if self.lineup in HEAD_TO_HEAD else [],
            forfeits=[Forfeits(e.agent, e.cause, e.count, e.opponent, e.deal, e.detail) for e in by_cause],
            errors=list(self._errors(Failure.kind)),
            lineup=self.settings.lineup,
            sides=self.sides,
            games=sum(outcomes.games for outcomes in self.played.values()),
            truncated=sum(int(outcomes.truncated.sum()) for outcomes in self.played.values()),
            tables=self._tables() if self.lineup == "mixed" else [],
            **(self._partners() if self.lineup == "partners" else {}),
            **(self._cycles() if self.lineup in HEAD_TO_HEAD else {}),
            **self._groups(),
            counts=[Counts(name, total) for name in self.names if (total := self._counts(name))],
        )

    def _counts(self, name: str) -> dict[str, int]:
        return added(part.outcomes.counts[part.entrant] for part in self.parts[name])

    def _meetings(self) -> Iterator[Meeting]:
        for (_, entrants, seatings), outcomes in self.played.items():
            if self.lineup == "pairs":
                yield Meeting.of_pair(entrants[0], entrants[1], outcomes.shares[..., 0])
            else:
                yield Meeting(entrants, np.array(seatings), outcomes.shares, outcomes.culprits())

    def _standing(self, agent: AgentSettings, rating: statistics.Estimate) -> Standing:
        parts = self.parts[agent.name]
        moves = sum(part.outcomes.moves[part.entrant] for part in parts)
        return Standing(
            agent=agent.name,
            elo=rating.value,
            elo_low=rating.low,
            elo_high=rating.high,
            score=self._score(parts),
            games=sum({part.matchup: part.outcomes.games for part in parts}.values()),
            forfeits=sum(part.outcomes.forfeits(part.entrant) for part in parts),
            seconds_per_move=sum(part.outcomes.seconds[part.entrant] for part in parts) / moves if moves else None,
            version=agent.version,
        )

    def _score(self, parts: list[_Part]) -> float:
        """The share of the wins that went to the entrant's side, so that equals have one in as many as there are."""
        if self.lineup in HEAD_TO_HEAD:
            means = [(float(part.outcomes.shares[..., 0].copy().mean()), part.entrant) for part in parts]
            scores = [1 - mean if is_b else mean for mean, is_b in means if not (is_b and self.lineup == "solo")]
            return sum(scores) / len(scores)
        # A third entrant's forfeit says nothing of this one, so that game is left out.
        wins = games = 0.0
        for matchup, outcomes, entrant in parts:
            if self.lineup == "mixed" or entrant < 2:  # The opponents in `partners` are only the yardstick.
                finished = outcomes.shares[outcomes.culprits() < 0]
                seats = matchup.seatings[0].count(entrant)
                wins += float(finished[:, entrant].sum()) / seats * self.game.players / self.sides
                games += len(finished) + outcomes.forfeits(entrant)
        return wins / games if games else 1 / self.sides

    def _errors(self, kind_of: Callable[[Failure], Hashable]) -> Iterator[Error]:
        """Each entrant's forfeits, counted by kind, with the first of each."""
        for name in self.names:
            kinds = defaultdict(list)
            for matchup, outcomes, entrant in self.parts[name]:
                for failure in outcomes.failures:
                    if failure.entrant == entrant:
                        kinds[kind_of(failure)].append((failure, matchup))
            errors = [_error(name, failures) for failures in kinds.values()]
            yield from sorted(errors, key=lambda error: (list(Cause).index(Cause(error.cause)), -error.count))

    def _tables(self) -> list[TableScore]:
        return [
            TableScore(
                table=table,
                agent=name,
                score=self._score([_Part(matchup, outcomes, entrant)]),
                margin=float(outcomes.margins[..., entrant].mean()),
                games=outcomes.games,
                truncated=int(outcomes.truncated.sum()),
                forfeits=outcomes.forfeits(entrant),
            )
            for table, (matchup, outcomes) in enumerate(self.played.items())
            for entrant, name in enumerate(matchup.entrants)
        ]

    def _partners(self) -> dict[str, Any]:
        scores = partners.cross_play(self.names, self._meetings())
        values = partners.partner_values(self.names, self._meetings())
        return {
            "cross_play": [Partnership(a, b, *astuple(score)) for (a, b), score in scores.items()],
            "partners": [PartnerValue(name, *astuple(value)) for name, value in values.items()],
        }

    def _cycles(self) -> dict[str, Any]:
        if len(self.names) < 3 or self.settings.gauntlet is not None:  # No cycle can show.
            return {}
        shares: dict[tuple[str, str], Doubles] = {}
        for matchup, outcomes in self.played.items():
            (a, b), own = matchup.entrants, outcomes.shares[..., 0]
            if (b, a) in shares:  # In `solo` each has had its turn alone, and both turns together make 0.5 even.
                shares[b, a] = np.column_stack([shares[b, a].mean(axis=1), 1 - own.mean(axis=1)])
            else:
                shares[a, b] = own
        missed = cycles.misfits(self.names, shares) if self.lineup == "pairs" else {}
        averages = cycles.nash_averages(self.names, shares)
        return {
            "nash": [NashAverage(name, each.score, each.weight) for name, each in averages.items()],
            "misfits": [Misfit(a, b, float(shares[a, b].mean()), score) for (a, b), score in missed.items()],
        }

    def _groups(self) -> dict[str, Any]:
        members = self.settings.members()
        rated, leads = groups.rate_groups(self.names, self._meetings(), self.sides, members)
        each_group = [Group(name, members[name], *astuple(of.elo), *astuple(of.iqm)) for name, of in rated.items()]
        return {
            "groups": sorted(each_group, key=lambda group: -group.elo),
            "group_pairs": [
                GroupPair(a, b, *astuple(lead.elo), *astuple(lead.improvement)) for (a, b), lead in leads.items()
            ],
        }


def _error(name: str, failures: list[tuple[Failure, Matchup]]) -> Error:
    first, matchup = min(failures, key=lambda each: each[0].games[0][0])
    deal, seating = first.games[0]
    return Error(
        agent=name,
        cause=first.cause.value,
        count=sum(len(failure.games) for failure, _ in failures),
        opponent=", ".join(dict.fromkeys(each for at, each in enumerate(matchup.entrants) if at != first.entrant)),
        deal=deal,
        detail=first.detail,
        error=first.error(),
        seats=matchup.seats(seating),
        seat=first.seat,
        move=first.move,
        tried=first.tried,
    )


def _pair(matchup: Matchup, outcomes: Outcomes) -> Pair:
    shares = outcomes.shares[..., 0]
    score, margin = score_of_deals(shares.mean(axis=1)), margin_of_deals(outcomes.margins[..., 0].mean(axis=1))
    return Pair(
        a=matchup.entrants[0],
        b=matchup.entrants[1],
        score=score.value,
        low=score.low,
        high=score.high,
        games=outcomes.games,
        truncated=int(outcomes.truncated.sum()),
        forfeits_a=outcomes.forfeits(0),
        forfeits_b=outcomes.forfeits(1),
        margin=margin.value,
        margin_low=margin.low,
        margin_high=margin.high,
        variance_removed=statistics.variance_removed(shares) if len(matchup.seatings) == 2 else None,
    )
