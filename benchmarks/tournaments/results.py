"""A tournament's results as plain data."""

import csv
import io
import os
from dataclasses import asdict, dataclass
from typing import Any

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
    """`elo_low` and `elo_high` bound the 95% interval of the difference from the first entrant.

    `version` is that of a built-in agent, such as "ppo-v0".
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
        with replacing(path) as file:
            file.write(text.getvalue().encode("utf-8-sig"))  # The mark tells spreadsheets that names are in UTF-8.


def _cell(value: Any) -> Any:
    """Text that a spreadsheet would run as a formula gets an apostrophe."""
    if not isinstance(value, str):
        return value
    text = printable(value)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
