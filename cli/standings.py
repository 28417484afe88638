"""Showing a tournament's results in the terminal."""

from rich.table import Column, Table
from rich.text import Text

from cardzoo.benchmarks.tournaments import formatting
from cardzoo.benchmarks.tournaments.results import GameResults, Results
from cardzoo.cli.shared import results
from cardzoo.envs.util.text import printable

# A file or a pipe has no width of its own, and wrapped rows are hard to search.
_UNLIMITED_WIDTH = 10_000


def print_results(outcome: Results) -> None:
    for game in outcome.games:
        print_game(game, outcome.settings["options"])
    if not outcome.complete:
        print_line(f"{formatting.CUT_SHORT} Add --resume to go on.", "red")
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
    _print_table(formatting.standings(game))
    _print_table(formatting.pairs(game))
    for lost in game.forfeits:
        print_line(formatting.forfeits(lost), "red")
        for line in lost.detail.splitlines():
            print_line(f"    {line}")
        results.print()


def _print_table(listing: formatting.Listing) -> None:
    columns = [Column(title, overflow="fold") for title in listing.names]
    columns += [Column(title, justify="right", no_wrap=True) for title in listing.figures]
    table = Table(*columns, box=None, pad_edge=False)
    for row in listing.rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    if not results.is_terminal:
        results.width = _UNLIMITED_WIDTH
    results.print(table)
    results.print()
