"""Results as tables: for the terminal and the pages, and in Markdown, LaTeX and CSV.

Whoever shows a `Listing` makes the names in it harmless. The three formats here keep a name as text in its own cell.
"""

import csv
import io
import itertools
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict
from typing import Any, NamedTuple

from cardzoo.benchmarks.tournaments.game_results import Forfeits, GameResults
from cardzoo.envs.util.files import AnyPath, replacing
from cardzoo.envs.util.text import printable

CUT_SHORT = "This tournament was cut short. Each game shows the deals that all its matchups had finished."
LINEUPS = {
    "pairs": "Each pair played every deal twice, with the seats swapped.",
    "solo": "Each entrant played every deal alone, once from each side, against a table of each other entrant.",
    "mixed": "Each table had a different entrant in each seat, and played every deal in balanced seatings.",
    "partners": "Every two entrants played every deal as partners, in balanced seatings, against the same opponents.",
}
# What a reader needs to know of a section, by its title.
CAPTIONS = {
    "Tables": "The entrants of each table, with their scores there.",
    "Cross-play": "The score of a beside b, against the same opponents.",
    "Partners": "What each adds: a stranger's score beside it, less the stranger's score beside a copy of itself.",
    "Misfits": "Elo does not fit these pairs. Go by their scores or, if entrants beat each other in a cycle, by Nash.",
    "Groups": "The mean and the interquartile mean (IQM) of each group. The intervals cover training seeds and deals.",
    "Group pairs": "a's lead over b, and the chance that a run of a is stronger than a run of b.",
}
_INTERVAL = "95% interval"
_UNITS = (("s", 1.0), ("ms", 1e-3), ("us", 1e-6), ("ns", 1e-9))
# Besides Markdown's own marks: GitHub's mathematics, mentions, emoji and bare links.
_MARKDOWN_MARKS = re.compile(r"[\\`*_\[\]<>|&~$#@^]|:(?=//|[\w+-]+:)|(?<=www)\.", re.IGNORECASE)
_LATEX_MARKS = str.maketrans(
    {mark: f"\\{mark}" for mark in "{}$&#_%"}
    # At the start of a row, these would be taken as arguments of the command that ended the one before.
    | {mark: f"{{{mark}}}" for mark in "[]*("}
    | {
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "`": r"\textasciigrave{}",
        "'": r"\textquotesingle{}",
        '"': r"\texttt{\char34}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
    }
)


class Listing(NamedTuple):
    """A table: the titles of its columns of names, those of the figures that follow, and its rows."""

    names: list[str]
    figures: list[str]
    rows: list[list[str]]


def heading(game: GameResults, given: Collection[str]) -> str:
    """`given` names the options to show."""
    shown = [f"{name}={value}" for name, value in game.options.items() if name in given and name != "players"]
    return ", ".join([game.id, f"{game.options['players']} players", *shown, extent(game)])


def extent(game: GameResults) -> str:
    if game.lineup == "pairs":
        return f"{game.deals:,} deals for each pair"
    return f"{game.deals:,} deals in the line-up {game.lineup}, {game.games:,} games, equals score {1 / game.sides:.3f}"


def sections(game: GameResults) -> list[tuple[str, Listing]]:
    """Every table that the game's results have, with its title."""
    listings = {
        "Standings": standings(game),
        "Pairs": pairs(game),
        "Tables": _tables(game),
        "Cross-play": _cross_play(game),
        "Partners": _partners(game),
        "Misfits": _misfits(game),
        "Groups": _groups(game),
        "Group pairs": _group_pairs(game),
    }
    return [(title, listing) for title, listing in listings.items() if listing.rows]


def warning(game: GameResults) -> str | None:
    """What the figures would hide from a reader who skims."""
    if 2 * game.truncated <= game.games:
        return None
    return (
        f"{game.truncated:,} of {game.games:,} games were truncated and count as ties, so these scores say little. "
        "Raise the option max_steps."
    )


def standings(game: GameResults) -> Listing:
    nash = {each.agent: f"{each.score:.3f}" for each in game.nash}
    rows = [
        [
            each.agent,
            *rating(each.elo, each.elo_low, each.elo_high),
            f"{each.score:.3f}",
            f"{each.games:,}",
            f"{each.forfeits:,}",
            _duration(each.seconds_per_move),
            *([nash[each.agent]] if nash else []),
        ]
        for each in game.standings
    ]
    return Listing(
        ["agent"], ["Elo", _INTERVAL, "score", "games", "forfeits", "per move", *["Nash"] * bool(nash)], rows
    )


def pairs(game: GameResults) -> Listing:
    rows = [
        [
            pair.a,
            pair.b,
            *_score(pair.score, pair.low, pair.high),
            f"{pair.margin:+.1f}",
            f"{pair.truncated:,}",
            "-" if pair.variance_removed is None else f"{round(100 * pair.variance_removed)}%",
        ]
        for pair in game.pairs
    ]
    names = ["a, alone", "b, the rest"] if game.lineup == "solo" else ["a", "b"]
    return Listing(names, ["a's score", _INTERVAL, "margin", "truncated", "var. cut"], rows)


def _tables(game: GameResults) -> Listing:
    rows = []
    for _, group in itertools.groupby(game.tables, key=lambda each: each.table):
        seated = list(group)
        names, scores = ", ".join(each.agent for each in seated), " ".join(f"{each.score:.3f}" for each in seated)
        rows.append([names, scores, f"{seated[0].truncated:,}"])
    return Listing(["entrants"], ["scores", "truncated"], rows)


def _cross_play(game: GameResults) -> Listing:
    rows = [[each.a, each.b, *_score(each.score, each.low, each.high)] for each in game.cross_play]
    return Listing(["a", "beside b"], ["score", _INTERVAL], rows)


def _partners(game: GameResults) -> Listing:
    rows = [[each.agent, f"{each.value:+.3f}", f"{each.low:+.3f} to {each.high:+.3f}"] for each in game.partners]
    return Listing(["partner"], ["adds", _INTERVAL], rows)


def _misfits(game: GameResults) -> Listing:
    rows = [[each.a, each.b, f"{each.score:.3f}", f"{each.expected:.3f}"] for each in game.misfits]
    return Listing(["a", "b"], ["a's score", "Elo expects"], rows)


def _groups(game: GameResults) -> Listing:
    rows = [
        [
            each.group,
            str(len(each.agents)),
            *rating(each.elo, each.elo_low, each.elo_high),
            *rating(each.iqm, each.iqm_low, each.iqm_high),
        ]
        for each in game.groups
    ]
    return Listing(["group"], ["runs", "Elo", _INTERVAL, "IQM", _INTERVAL], rows)


def _group_pairs(game: GameResults) -> Listing:
    rows = [
        [
            each.a,
            each.b,
            *rating(each.elo, each.elo_low, each.elo_high),
            *_score(each.improvement, each.improvement_low, each.improvement_high),
        ]
        for each in game.group_pairs
    ]
    return Listing(["a", "b"], ["a's lead", _INTERVAL, "P(a beats b)", _INTERVAL], rows)


def forfeits(lost: Forfeits) -> str:
    """What leads up to `lost.detail`."""
    games = "1 game" if lost.count == 1 else f"{lost.count:,} games"
    return f"{lost.agent} forfeited {games} ({lost.cause}). The first was deal {lost.deal} against {lost.opponent}:"


def rating(elo: float, low: float, high: float) -> tuple[str, str]:
    return _elo(elo), f"{_elo(low)} to {_elo(high)}" if low < high else "anchor"


def _elo(elo: float) -> str:
    return f"{round(elo):+d}"


def _score(score: float, low: float, high: float) -> tuple[str, str]:
    return f"{score:.3f}", f"{low:.3f} to {high:.3f}"


def _duration(seconds: float | None) -> str:
    if seconds is None:
        return "-"
    unit, size = next((each for each in _UNITS if seconds >= each[1]), _UNITS[-1])
    return f"{seconds / size:.1f} {unit}"


def markdown(title: str, listing: Listing) -> str:
    rows = [[_markdown_text(cell) for cell in row] for row in [listing.names + listing.figures, *listing.rows]]
    rows.insert(1, ["---"] * len(listing.names) + ["---:"] * len(listing.figures))
    return f"**{_markdown_text(title).strip()}**\n\n" + "".join(f"| {' | '.join(row)} |\n" for row in rows)


def latex(title: str, listing: Listing) -> str:
    """The document needs the package booktabs."""
    names = len(listing.names)
    head = [_latex_text(cell) for cell in listing.names + listing.figures]
    body = [[*map(_latex_text, row[:names]), *map(_latex_figure, row[names:])] for row in listing.rows]
    head_line, *body_lines = (" & ".join(row) + r" \\" for row in [head, *body])
    lines = [
        r"\begin{table}",
        r"\centering",
        rf"\caption{{{_latex_text(title)}}}",
        rf"\begin{{tabular}}{{{'l' * names}{'r' * len(listing.figures)}}}",
        r"\toprule",
        head_line,
        r"\midrule",
        *body_lines,
        r"\bottomrule",
        r"\end{tabular}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def _markdown_text(text: str) -> str:
    return _MARKDOWN_MARKS.sub(r"\\\g<0>", printable(text))


def _latex_text(text: str) -> str:
    return re.sub("-(?=-)", "-{}", printable(text).translate(_LATEX_MARKS))  # Two hyphens would make a dash.


def _latex_figure(text: str) -> str:
    return re.sub(r"(?<!\w)-(?=\d)", "$-$", _latex_text(text))


def write_csv(path: AnyPath, rows: Sequence[Mapping[str, Any]]) -> None:
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]), quoting=csv.QUOTE_NONNUMERIC)
    writer.writeheader()
    writer.writerows({column: _csv_cell(value) for column, value in row.items()} for row in rows)
    with replacing(path) as file:
        file.write(text.getvalue().encode("utf-8-sig"))  # The mark tells spreadsheets that names are in UTF-8.


def csv_rows(game: GameResults) -> list[dict[str, Any]]:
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


def _csv_cell(value: Any) -> Any:
    """Text that a spreadsheet would run as a formula gets an apostrophe."""
    if not isinstance(value, str):
        return value
    text = printable(value)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
