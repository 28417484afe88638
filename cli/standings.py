"""Showing a tournament's results in the terminal."""

from rich.table import Column, Table
from rich.text import Text

from cardzoo.benchmarks.tournaments.results import GameResults, Results
from cardzoo.cli.shared import results
from cardzoo.envs.text import printable

# A file or a pipe has no width of its own, and wrapped rows are hard to search.
_UNLIMITED_WIDTH = 10_000
_UNITS = (("s", 1.0), ("ms", 1e-3), ("us", 1e-6), ("ns", 1e-9))


def print_results(outcome: Results) -> None:
    for game in outcome.games:
        print_game(game, outcome.settings["options"])
    print_origin(outcome.seed, outcome.versions, outcome.command)


def print_origin(seed: int, versions: dict[str, str], command: str | None) -> None:
    print_line(f"cardzoo {versions['cardzoo']}, seed {seed}." + (" To play the same games again:" if command else ""))
    if command:
        print_line(command)


def print_line(text: str, style: str = "") -> None:
    results.print(Text(printable(text), style), soft_wrap=True)


def print_game(game: GameResults, given: dict[str, object]) -> None:
    shown = [f"{name}={value}" for name, value in game.options.items() if name in given and name != "players"]
    heading = [game.id, f"{game.options['players']} players", *shown, f"{game.deals:,} deals for each pair"]
    print_line(", ".join(heading), "bold")
    rows = [
        [
            printable(each.agent),
            f"{round(each.elo):+d}",
            f"{round(each.elo_low):+d} to {round(each.elo_high):+d}" if each.elo_low < each.elo_high else "anchor",
            f"{each.score:.3f}",
            f"{each.games:,}",
            f"{each.forfeits:,}",
            _duration(each.seconds_per_move),
        ]
        for each in game.standings
    ]
    _print_table(["agent"], ["Elo", "95% interval", "score", "games", "forfeits", "per move"], rows)
    rows = [
        [
            printable(pair.a),
            printable(pair.b),
            f"{pair.score:.3f}",
            f"{pair.low:.3f} to {pair.high:.3f}",
            f"{pair.margin:+.1f}",
            f"{pair.truncated:,}",
            "-" if pair.variance_removed is None else f"{round(100 * pair.variance_removed)}%",
        ]
        for pair in game.pairs
    ]
    _print_table(["a", "b"], ["a's score", "95% interval", "margin", "truncated", "var. cut"], rows)
    for lost in game.forfeits:
        games = "1 game" if lost.count == 1 else f"{lost.count:,} games"
        where = f"The first was deal {lost.deal} against {lost.opponent}:"
        print_line(f"{lost.agent} forfeited {games} ({lost.cause}). {where}", "red")
        for line in lost.detail.splitlines():
            print_line(f"    {line}")
        results.print()


def _print_table(names: list[str], figures: list[str], rows: list[list[str]]) -> None:
    columns = [Column(title, overflow="fold") for title in names]
    columns += [Column(title, justify="right", no_wrap=True) for title in figures]
    table = Table(*columns, box=None, pad_edge=False)
    for row in rows:
        table.add_row(*map(Text, row))
    if not results.is_terminal:
        results.width = _UNLIMITED_WIDTH
    results.print(table)
    results.print()


def _duration(seconds: float | None) -> str:
    if seconds is None:
        return "-"
    unit, size = next((each for each in _UNITS if seconds >= each[1]), _UNITS[-1])
    return f"{seconds / size:.1f} {unit}"
