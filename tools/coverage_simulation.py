"""Tournaments between entrants of known strength, and how often the statistics get them right.

The tests run small samples of these. Run this file for the tables in docs/statistics.md.
"""

import argparse
import itertools
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from cardzoo.benchmarks.statistics import SequentialTest, Verdict, ratings
from cardzoo.benchmarks.statistics.likelihood import score_limits


@dataclass(frozen=True)
class Game:
    players: int = 2
    seat_luck: float = 0.0  # the part of a game's variance from cards that stay with the seats
    entrant_luck: float = 0.0  # the part from how well the deal suits an entrant, against any opponent
    ties: float = 0.05  # the chance of a tie between equals

    def play(self, rng, scores, deals):
        """Shares for each pair of numbered entrants in `scores`, whose expected values are exactly those scores."""
        cards = np.sqrt(self.seat_luck) * rng.standard_normal((deals, 1)) * [1, -1]
        suits = np.sqrt(self.entrant_luck / 2) * rng.standard_normal((1 + max(map(max, scores)), deals, 1))
        noise = np.sqrt(1 - self.seat_luck - self.entrant_luck)
        # Any number of seats from both entrants can share a win. These splits average one half.
        most = (self.players + 1) // 2
        splits = [a / (a + b) for a in range(1, most + 1) for b in range(1, most + 1) if a + b <= self.players]
        shares = {}
        for (a, b), score in scores.items():
            extra_seat = self.players % 2 * 2 * score * (1 - score) / self.players
            expected = score + np.array([extra_seat, -extra_seat])
            half_ties = self.ties * np.minimum(expected, 1 - expected)
            draw = cards + suits[a] - suits[b] + noise * rng.standard_normal((deals, 2))
            won, lost = draw < ndtri(expected - half_ties), draw > ndtri(expected + half_ties)
            shares[a, b] = np.where(won | lost, won, rng.choice(splits, (deals, 2)))
        return shares


LUCK = {
    "weak luck": {"seat_luck": 0.1},
    "strong luck": {"seat_luck": 0.9},
    "deals suit entrants": {"entrant_luck": 0.9},
}
NEARLY_ALL_TIES = Game(ties=0.98)


def elo_of(score):
    return 400 * np.log10(score / (1 - score))


def score_of(elo):
    return 1 / (1 + 10 ** (-elo / 400))


def score_coverage(game, score, deals, trials, rng):
    """Calls the function behind `pair_score` directly, which solves all the trials at once."""
    steps = 120  # every score of a deal is a multiple of 1 / 120
    counts = []
    for first in range(0, trials, 100):
        shares = game.play(rng, {(0, 1): score}, deals * min(100, trials - first))[0, 1]
        outcomes = np.rint(shares @ [steps / 2, steps / 2]).astype(int).reshape(-1, deals)
        counts += [np.bincount(trial, minlength=steps + 1) for trial in outcomes]
    seen = np.flatnonzero(np.sum(counts, axis=0))
    low, high = score_limits(seen / steps, np.array(counts).T[seen])
    return np.mean((low <= score) & (score <= high))


def field(kind, entrants, top_score):
    """True ratings and the pairs that meet. The strongest entrant scores `top_score` against the weakest."""
    lead = elo_of(top_score)
    everyone = list(itertools.combinations(range(entrants), 2))
    if kind == "ladder":
        return np.linspace(0, lead, entrants), everyone
    one_ahead = np.array([0, lead] + [0] * (entrants - 2))
    return one_ahead, {"one ahead": everyone, "gauntlet": [pair for pair in everyone if 1 in pair]}[kind]


def rating_coverage(game, elos, pairs, deals, trials, rng):
    """The coverage for each entrant but the first."""
    scores = {(a, b): score_of(elos[a] - elos[b]) for a, b in pairs}
    covered = np.zeros(len(elos))
    for trial in range(trials):
        estimates = ratings(range(len(elos)), game.play(rng, scores, deals), seed=trial)
        covered += [
            estimate.low <= elo <= estimate.high for estimate, elo in zip(estimates.values(), elos, strict=True)
        ]
    return covered[1:] / trials


def sequential_runs(game, elo, trials, rng, **settings):
    """The fraction of tests that end in "better", and their mean number of deals."""
    better = deals = 0
    for _ in range(trials):
        test = SequentialTest(**settings)
        while test.verdict is Verdict.UNDECIDED:
            test.update(game.play(rng, {(0, 1): score_of(elo)}, max(128, test.deals // 2))[0, 1])
        better += test.verdict is Verdict.BETTER
        deals += test.deals
    return better / trials, deals / trials


def print_row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_header(*cells):
    print_row(*cells)
    print("|" + "---|" * len(cells))


def span(coverages):
    return f"{100 * np.min(coverages):.1f} to {100 * np.max(coverages):.1f}"


def print_scores(trials, rng):
    deal_counts = (30, 100, 500, 2000)
    print_header("game", "true scores", *(f"{deals} deals" for deals in deal_counts))
    for name, luck in LUCK.items():
        for scores in ((0.2, 0.5, 0.65), (0.9, 0.99, 0.998)):
            cases = list(itertools.product([Game(players, **luck) for players in range(2, 7)], scores))
            cells = [span([score_coverage(*case, deals, trials, rng) for case in cases]) for deals in deal_counts]
            print_row(name, ", ".join(map(str, scores)), *cells)
    cells = [
        span([score_coverage(NEARLY_ALL_TIES, score, deals, trials, rng) for score in (0.5, 0.51)])
        for deals in deal_counts
    ]
    print_row("98% ties", "0.5, 0.51", *cells)


def print_ratings(trials, rng):
    fields = [("ladder", 2, 2), ("ladder", 4, 3), ("gauntlet", 4, 6)]
    rows = [(name, luck, score) for name, luck in LUCK.items() for score in (0.7, 0.998)]
    print_header("game", "top score", "deals", "two entrants", "round robin of four", "gauntlet of four")
    for (name, luck, score), deals in itertools.product([*rows, ("98% ties", {"ties": 0.98}, 0.505)], (30, 500)):
        cases = [(Game(players, **luck), *field(kind, entrants, score)) for kind, entrants, players in fields]
        print_row(
            name, score, deals, *(f"{100 * rating_coverage(*case, deals, trials, rng).mean():.1f}" for case in cases)
        )


def print_sequential(trials, rng):
    print_header("game", "Elo bounds", "alpha, beta", 'wrong "better"', 'wrong "not better"', "mean deals")
    games = {name: Game(players, **luck) for players, (name, luck) in zip((2, 5, 4), LUCK.items(), strict=True)}
    for name, game in {**games, "98% ties": NEARLY_ALL_TIES}.items():
        for elo0, elo1, alpha, beta in ((0, 20, 0.05, 0.05), (-10, 10, 0.01, 0.1), (0, 100, 0.05, 0.05)):
            settings = {"elo0": elo0, "elo1": elo1, "alpha": alpha, "beta": beta}
            (better0, deals0), (better1, deals1) = (
                sequential_runs(game, elo, trials, rng, **settings) for elo in (elo0, elo1)
            )
            errors = f"{100 * better0:.1f}%", f"{100 * (1 - better1):.1f}%"
            print_row(name, f"{elo0}, {elo1}", f"{alpha}, {beta}", *errors, round((deals0 + deals1) / 2))


if __name__ == "__main__":
    tables = {"scores": print_scores, "ratings": print_ratings, "sequential": print_sequential}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=tables)
    parser.add_argument("--trials", type=int, default=1000, help="simulated tournaments for each case")
    parser.add_argument("--seed", type=int, default=2026)
    arguments = parser.parse_args()
    tables[arguments.table](arguments.trials, np.random.default_rng(arguments.seed))
