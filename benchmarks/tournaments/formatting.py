"""Results as text, the same in the terminal and in the report. Whoever shows it makes the names in it harmless."""

from typing import NamedTuple

from cardzoo.benchmarks.tournaments.results import Forfeits, GameResults

CUT_SHORT = "This tournament was cut short. Each game shows the deals that all its pairs had finished."
_UNITS = (("s", 1.0), ("ms", 1e-3), ("us", 1e-6), ("ns", 1e-9))


class Listing(NamedTuple):
    """A table: the titles of its columns of names, those of the figures that follow, and its rows."""

    names: list[str]
    figures: list[str]
    rows: list[list[str]]


def standings(game: GameResults) -> Listing:
    rows = [
        [
            each.agent,
            f"{round(each.elo):+d}",
            f"{round(each.elo_low):+d} to {round(each.elo_high):+d}" if each.elo_low < each.elo_high else "anchor",
            f"{each.score:.3f}",
            f"{each.games:,}",
            f"{each.forfeits:,}",
            _duration(each.seconds_per_move),
        ]
        for each in game.standings
    ]
    return Listing(["agent"], ["Elo", "95% interval", "score", "games", "forfeits", "per move"], rows)


def pairs(game: GameResults) -> Listing:
    rows = [
        [
            pair.a,
            pair.b,
            f"{pair.score:.3f}",
            f"{pair.low:.3f} to {pair.high:.3f}",
            f"{pair.margin:+.1f}",
            f"{pair.truncated:,}",
            "-" if pair.variance_removed is None else f"{round(100 * pair.variance_removed)}%",
        ]
        for pair in game.pairs
    ]
    return Listing(["a", "b"], ["a's score", "95% interval", "margin", "truncated", "var. cut"], rows)


def forfeits(lost: Forfeits) -> str:
    """What leads up to `lost.detail`."""
    games = "1 game" if lost.count == 1 else f"{lost.count:,} games"
    return f"{lost.agent} forfeited {games} ({lost.cause}). The first was deal {lost.deal} against {lost.opponent}:"


def _duration(seconds: float | None) -> str:
    if seconds is None:
        return "-"
    unit, size = next((each for each in _UNITS if seconds >= each[1]), _UNITS[-1])
    return f"{seconds / size:.1f} {unit}"
