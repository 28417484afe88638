"""A tournament's results, and the forms in which they leave: JSON, CSV, pandas, Markdown and LaTeX."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field, fields
from typing import Any, get_args, get_origin

import msgspec

from cardzoo.benchmarks.tournaments import tables
from cardzoo.benchmarks.tournaments.game_results import Error, Forfeits, GameResults, Summary
from cardzoo.benchmarks.tournaments.plan import Checksums, Settings
from cardzoo.benchmarks.tournaments.play import Outcomes, Played, deals_played
from cardzoo.envs.util.extras import import_extra
from cardzoo.envs.util.files import AnyPath

__all__ = ["RESULTS_FORMAT", "Error", "Forfeits", "GameResults", "Results", "summarise"]

RESULTS_FORMAT = 1


@dataclass(frozen=True)
class Results:
    """A tournament's results. `games` has those of each game.

    `complete` is false for a run that was cut short. Each game then has the deals that all its matchups played. `seed`,
    `settings`, the software's `versions` and the `checksums` of users' files say what was played. `command` plays the
    same games again. It is None if an entrant can only be given from Python.
    """

    games: list[GameResults]
    seed: int
    complete: bool
    settings: dict[str, Any]
    versions: dict[str, str]
    command: str | None
    checksums: dict[str, dict[str, str]] = field(default_factory=dict)

    def to_json(self) -> dict[str, Any]:
        """What `--json` prints."""
        return {"format": RESULTS_FORMAT, **asdict(self)}

    def write_csv(self, path: AnyPath) -> None:
        """For each game, a row for each pair or partnership, with both ratings. In `mixed`, one for each entrant."""
        tables.write_csv(path, [row for game in self._games() for row in tables.csv_rows(game)])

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
        return self._marked_up(tables.markdown)

    def to_latex(self) -> str:
        """The tables of `to_markdown`, for a document that uses the package booktabs."""
        return self._marked_up(tables.latex)

    def _marked_up(self, table: Callable[[str, tables.Listing], str]) -> str:
        parts = []
        for game in self._games():
            heading = tables.heading(game, self.settings["options"]) + ("" if self.complete else ", cut short")
            for title, listing in tables.sections(game):
                if title in ("Standings", "Groups", "Group pairs"):
                    parts.append(table(f"{title}: {heading}", listing))
        return "\n".join(parts)

    def _games(self) -> list[GameResults]:
        if not self.games:
            raise ValueError("The tournament has no results yet. Play on with --resume.")
        return self.games


def summarise(settings: Settings, versions: dict[str, str], checksums: Checksums, played: Played) -> Results:
    """Each game counts the deals that all its matchups have played."""
    games, done = [], deals_played(played)
    for game in settings.games:
        matchups = [matchup for matchup in played if matchup.game == game.id]
        if deals := min(settings.deals, *(done[matchup] for matchup in matchups)):
            outcomes = {matchup: Outcomes.joined(played[matchup], deals) for matchup in matchups}
            games.append(Summary(settings, game, outcomes).results(deals))
    complete = [game.deals for game in games] == [settings.deals] * len(settings.games)
    stored = msgspec.to_builtins(settings)
    return Results(games, settings.seed, complete, stored, versions, settings.command(), checksums)
