"""Showing a tournament's results in the terminal."""

import itertools

from rich.table import Column, Table
from rich.text import Text

from cardzoo.benchmarks.tournaments import tables
from cardzoo.benchmarks.tournaments.results import Error, GameResults, Results
from cardzoo.cli.shared import results
from cardzoo.envs.util.text import printable

# A file or a pipe has no width of its own, and wrapped rows are hard to search.
_UNLIMITED_WIDTH = 10_000
_MOST_TABLES, _MOST_ERRORS = 20, 3


def print_results(outcome: Results, can_resume: bool) -> None:
    for game in outcome.games:
        print_game(game, outcome.settings["options"])
    if not outcome.complete:
        print_line(tables.CUT_SHORT + " Add --resume to go on." * can_resume, "red")
    print_origin(outcome.seed, outcome.versions, outcome.command)


def print_origin(seed: int, versions: dict[str, str], command: str | None) -> None:
    print_line(f"cardzoo {versions['cardzoo']}, seed {seed}." + (" To play the same games again:" if command else ""))
    if command:
        print_line(command)


def print_line(text: str, style: str = "") -> None:
    results.print(Text(printable(text), style), soft_wrap=True)


def print_game(game: GameResults, given: dict[str, object]) -> None:
    print_line(tables.heading(game, given), "bold")
    for title, listing in tables.sections(game):
        if title == "Tables" and len(listing.rows) > _MOST_TABLES:  # They would push the standings off the screen.
            print_line(f"The scores at each of the {len(listing.rows):,} tables are in --json and --report.")
            results.print()
            continue
        if title not in ("Standings", "Pairs"):
            print_line(tables.CAPTIONS[title])
        print_table(listing)
    for each in game.counts:
        print_line(f"{each.agent} counted " + ", ".join(f"{name}: {count:,}" for name, count in each.counts.items()))
    if warning := tables.warning(game):
        print_line(warning, "red")
        results.print()
    for _, own in itertools.groupby(game.errors, key=lambda error: error.agent):
        _print_errors(sorted(own, key=lambda error: -error.count))


def _print_errors(errors: list[Error]) -> None:
    for error in errors[:_MOST_ERRORS]:
        print_line(tables.forfeits(error), "red")
        for line in error.detail.splitlines():
            print_line(f"    {line}")
        results.print()
    if rest := errors[_MOST_ERRORS:]:
        games = sum(error.count for error in rest)
        print_line(f"{rest[0].agent} forfeited {games:,} more through other errors, which --json lists.", "red")
        results.print()


def print_table(listing: tables.Listing) -> None:
    columns = [Column(title, overflow="fold") for title in listing.names]
    columns += [Column(title, justify="right", no_wrap=True) for title in listing.figures]
    table = Table(*columns, box=None, pad_edge=False)
    for row in listing.rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    if not results.is_terminal:
        results.width = _UNLIMITED_WIDTH
    results.print(table)
    results.print()
