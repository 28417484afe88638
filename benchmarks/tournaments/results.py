"""A tournament's results as plain data."""

import csv
import io
import os
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from cardzoo.agents.external.answers import Cause
from cardzoo.benchmarks import statistics
from cardzoo.benchmarks.tournaments.outcomes import Outcomes, PairKey
from cardzoo.benchmarks.tournaments.settings import command_for
from cardzoo.envs.util.files import replacing
from cardzoo.envs.util.text import printable

RESULTS_FORMAT = 1


@dataclass(frozen=True)
class Forfeits:
    """One entrant's forfeits for one cause, and the first of them. `detail` may hold any text that the bot wrote."""

    agent: str
    cause: str
    count: int
    opponent: str
    deal: int
    detail: str


@dataclass(frozen=True)
class Standing:
    """`elo_low` and `elo_high` bound the 95% interval of the difference from the first entrant."""

    agent: str
    elo: float
    elo_low: float
    elo_high: float
    score: float
    games: int
    forfeits: int
    seconds_per_move: float | None


@dataclass(frozen=True)
class Pair:
    """a's share of the wins against b and a's mean lead in points, each with its 95% interval."""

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
class GameResults:
    """The standings run from the highest rating down."""

    game: str
    id: str
    options: dict[str, Any]
    deals: int
    standings: list[Standing]
    pairs: list[Pair]
    forfeits: list[Forfeits]


@dataclass(frozen=True)
class Results:
    """`command` plays the same games again; it is None if an entrant can only be given from Python.

    `complete` is false only for a folder whose run was cut short. Each game then has the deals that all pairs played.
    """

    games: list[GameResults]
    seed: int
    complete: bool
    settings: dict[str, Any]
    versions: dict[str, str]
    command: str | None

    def to_json(self) -> dict[str, Any]:
        """What `--json` prints."""
        return {"format": RESULTS_FORMAT, **asdict(self)}

    def write_csv(self, path: str | os.PathLike[str]) -> None:
        """One row for each pair in each game, with both entrants' ratings and times."""
        if not self.games:
            raise ValueError("The tournament has no results yet. Play on with --resume.")
        rows = []
        for game in self.games:
            standings = {standing.agent: asdict(standing) for standing in game.standings}
            for pair in game.pairs:
                row = {"game": game.game, **asdict(pair)}
                for side, name in (("a", pair.a), ("b", pair.b)):
                    for column in ("elo", "elo_low", "elo_high", "seconds_per_move"):
                        row[f"{column}_{side}"] = standings[name][column]
                rows.append({column: _cell(value) for column, value in row.items()})
        text = io.StringIO()
        writer = csv.DictWriter(text, list(rows[0]), quoting=csv.QUOTE_NONNUMERIC)
        writer.writeheader()
        writer.writerows(rows)
        with replacing(Path(path).expanduser()) as file:
            file.write(text.getvalue().encode("utf-8-sig"))  # The mark tells spreadsheets that names are in UTF-8.


def _cell(value: Any) -> Any:
    """Text that a spreadsheet would run as a formula gets an apostrophe."""
    if not isinstance(value, str):
        return value
    text = printable(value)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def summarise(
    settings: dict[str, Any], versions: dict[str, str], played: Mapping[PairKey, Sequence[Outcomes]]
) -> Results:
    """The results of `Settings.to_json()`, from the chunks that each pair has played."""
    names = [agent["name"] for agent in settings["agents"]]
    games = []
    for game in settings["games"]:
        parts = {key: chunks for key, chunks in played.items() if key.game == game["game"]}
        if deals := min(settings["deals"], *(sum(map(len, chunks)) for chunks in parts.values())):
            pairs = {(key.a, key.b): Outcomes.joined(chunks, deals) for key, chunks in parts.items()}
            games.append(_game_results(game, deals, names, pairs))
    complete = [game.deals for game in games] == [settings["deals"]] * len(settings["games"])
    return Results(games, settings["seed"], complete, settings, versions, command_for(settings))


def _game_results(
    game: dict[str, Any], deals: int, names: list[str], pairs: dict[tuple[str, str], Outcomes]
) -> GameResults:
    ratings = statistics.ratings(names, {pair: outcomes.shares for pair, outcomes in pairs.items()})
    standings, forfeits = [], []
    for name in names:
        own = [(pair.index(name), pair, outcomes) for pair, outcomes in pairs.items() if name in pair]
        lost = [found for cause in Cause if (found := _forfeits(name, cause, own))]
        scores = [1 - outcomes.shares.mean() if side else outcomes.shares.mean() for side, _, outcomes in own]
        moves = sum(outcomes.moves[side] for side, _, outcomes in own)
        seconds = sum(outcomes.seconds[side] for side, _, outcomes in own)
        forfeits += lost
        standings.append(
            Standing(
                agent=name,
                elo=ratings[name].value,
                elo_low=ratings[name].low,
                elo_high=ratings[name].high,
                score=float(sum(scores) / len(own)),
                games=2 * deals * len(own),
                forfeits=sum(each.count for each in lost),
                seconds_per_move=seconds / moves if moves else None,
            )
        )
    standings.sort(key=lambda standing: -standing.elo)
    summaries = [_pair(a, b, outcomes) for (a, b), outcomes in pairs.items()]
    return GameResults(game["game"], game["id"], game["options"], deals, standings, summaries, forfeits)


def _forfeits(name: str, cause: Cause, own: list[tuple[int, tuple[str, str], Outcomes]]) -> Forfeits | None:
    count, examples = 0, []
    for side, pair, outcomes in own:
        ending = f"{'ab'[side]}:{cause}"
        count += outcomes.count(ending)
        if ending in outcomes.examples:
            examples.append((outcomes.examples[ending], pair[1 - side]))
    if not examples:
        return None
    first, opponent = min(examples, key=lambda example: example[0].deal)
    return Forfeits(name, cause.value, count, opponent, first.deal, first.detail)


def _pair(a: str, b: str, outcomes: Outcomes) -> Pair:
    score, margin = statistics.pair_score(outcomes.shares), statistics.mean_margin(outcomes.margins)
    return Pair(
        a=a,
        b=b,
        score=score.value,
        low=score.low,
        high=score.high,
        games=outcomes.shares.size,
        truncated=outcomes.count("truncated"),
        forfeits_a=sum(outcomes.count(f"a:{cause}") for cause in Cause),
        forfeits_b=sum(outcomes.count(f"b:{cause}") for cause in Cause),
        margin=margin.value,
        margin_low=margin.low,
        margin_high=margin.high,
        variance_removed=statistics.variance_removed(outcomes.shares),
    )
