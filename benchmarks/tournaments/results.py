"""A tournament's results, and the forms in which they leave: JSON, CSV, pandas, Markdown and LaTeX."""

import csv
import io
from collections.abc import Callable
from dataclasses import asdict, dataclass, field, fields
from functools import cached_property
from typing import Any, get_args, get_origin

from cardzoo.benchmarks.tournaments import formatting, markup
from cardzoo.benchmarks.tournaments.game_results import Error, Forfeits, GameResults
from cardzoo.benchmarks.tournaments.outcomes import Outcomes
from cardzoo.benchmarks.tournaments.schedule import Matchup
from cardzoo.envs.util.extras import import_extra
from cardzoo.envs.util.files import AnyPath, replacing
from cardzoo.envs.util.text import printable

__all__ = ["RESULTS_FORMAT", "Error", "Forfeits", "GameResults", "Results", "outcomes_of"]

RESULTS_FORMAT = 1


@dataclass(frozen=True)
class Results:
    """`command` plays the same games again; it is None if an entrant can only be given from Python.

    `complete` is false only for a run that was cut short. Each game then has the deals that all its matchups played.
    """

    games: list[GameResults]
    seed: int
    complete: bool
    settings: dict[str, Any]
    versions: dict[str, str]
    command: str | None
    checksums: dict[str, dict[str, str]] = field(default_factory=dict)

    @cached_property
    def _outcomes(self) -> dict[Matchup, Outcomes]:
        return {}  # No field, so that it stays out of the JSON and of comparisons.

    def to_json(self) -> dict[str, Any]:
        """What `--json` prints."""
        return {"format": RESULTS_FORMAT, **asdict(self)}

    def write_csv(self, path: AnyPath) -> None:
        """For each game, a row for each pair or partnership, with both ratings. In `mixed`, one for each entrant."""
        rows = [
            {column: _cell(value) for column, value in row.items()} for game in self._games() for row in _rows(game)
        ]
        text = io.StringIO()
        writer = csv.DictWriter(text, list(rows[0]), quoting=csv.QUOTE_NONNUMERIC)
        writer.writeheader()
        writer.writerows(rows)
        with replacing(path) as file:
            file.write(text.getvalue().encode("utf-8-sig"))  # The mark tells spreadsheets that names are in UTF-8.

    def to_pandas(self) -> dict[str, Any]:
        """A tidy DataFrame for each list of a game's results, such as "standings" and "pairs", over all games."""
        pandas = import_extra("pandas", "pandas")
        kinds = {each.name: get_args(each.type)[0] for each in fields(GameResults) if get_origin(each.type) is list}
        return {
            name: pandas.DataFrame(
                [
                    {"game": game.game, "id": game.id, **asdict(row)}
                    for game in self.games
                    for row in getattr(game, name)
                ],
                columns=["game", "id", *(column.name for column in fields(kind))],
            )
            for name, kind in kinds.items()
        }

    def to_markdown(self) -> str:
        """Each game's standings, and its groups if there are any."""
        return self._marked_up(markup.markdown)

    def to_latex(self) -> str:
        """The tables of `to_markdown`, for a document that uses the package booktabs."""
        return self._marked_up(markup.latex)

    def _marked_up(self, table: Callable[[str, formatting.Listing], str]) -> str:
        tables = []
        for game in self._games():
            heading = formatting.heading(game, self.settings["options"]) + ("" if self.complete else ", cut short")
            for title, listing in formatting.sections(game):
                if title in ("Standings", "Groups", "Group pairs"):
                    tables.append(table(f"{title}: {heading}", listing))
        return "\n".join(tables)

    def _games(self) -> list[GameResults]:
        if not self.games:
            raise ValueError("The tournament has no results yet. Play on with --resume.")
        return self.games


def outcomes_of(results: Results) -> dict[Matchup, Outcomes]:
    """What the results were made from, for cardzoo's own further statistics."""
    return results._outcomes  # noqa: SLF001


def _rows(game: GameResults) -> list[dict[str, Any]]:
    of_agent = {standing.agent: asdict(standing) for standing in game.standings}
    if game.lineup == "mixed":
        return [{"game": game.game, **standing, "id": game.id, "lineup": game.lineup} for standing in of_agent.values()]
    later = ["version"]
    if game.partners:
        later += ["partner_value", "partner_low", "partner_high"]
        for each in game.partners:
            of_agent[each.agent].update(zip(later[1:], (each.value, each.low, each.high), strict=True))
    rows = []
    for pair in game.pairs or game.cross_play:
        row = {"game": game.game, **asdict(pair)}
        for columns in (["elo", "elo_low", "elo_high", "seconds_per_move"], later):
            row |= {f"{column}_{each}": of_agent[row[each]][column] for each in "ab" for column in columns}
        rows.append(row | {"id": game.id, "lineup": game.lineup})
    return rows


def _cell(value: Any) -> Any:
    """Text that a spreadsheet would run as a formula gets an apostrophe."""
    if not isinstance(value, str):
        return value
    text = printable(value)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
