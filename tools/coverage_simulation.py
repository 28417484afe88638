"""Tournaments between entrants of known strength, and how often the statistics get them right.

The tests run small samples of these. Run this file for the tables in docs/statistics.md.
"""

import argparse
import itertools
from dataclasses import dataclass

import numpy as np
from scipy import stats
from scipy.special import log_ndtr, ndtri

from cardzoo.benchmarks.statistics import SequentialTest, Verdict, ratings
from cardzoo.benchmarks.statistics.bradley_terry import ELO_PER_LOG_ODDS
from cardzoo.benchmarks.statistics.cycles import misfits
from cardzoo.benchmarks.statistics.fitting import Fit
from cardzoo.benchmarks.statistics.groups import rate_groups
from cardzoo.benchmarks.statistics.likelihood import score_limits
from cardzoo.benchmarks.statistics.meetings import Meeting, tally_of
from cardzoo.benchmarks.statistics.partners import cross_play, partner_values
from cardzoo.benchmarks.statistics.standings import lineup_ratings
from cardzoo.benchmarks.tournaments import schedule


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


def holds(estimate, truth):
    return estimate.low <= truth <= estimate.high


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
        covered += list(map(holds, estimates.values(), elos))
    return covered[1:] / trials


@dataclass(frozen=True)
class Lineup:
    """Who sits where. The side with the highest sum of strength and Gumbel noise wins, which is Luce's model."""

    kind: str
    seats: int
    sides: int
    entrants: int

    def play(self, rng, elos, deals, seat_luck=0.0, entrant_luck=0.0, forfeits=0.0):
        """A tournament's own schedule, played at these ratings. The last entrant forfeits that part of its games."""
        cards = np.sqrt(seat_luck) * rng.standard_normal((deals, 1, self.sides))
        suits = np.sqrt(entrant_luck * self.seats / self.sides) * rng.standard_normal((deals, len(elos), self.seats))
        field = schedule.Field(range(self.entrants), self.seats, self.sides, seed=int(rng.integers(2**32)))
        meetings = []
        for entrants, seatings in schedule.LINEUPS[self.kind](field):
            seatings = np.array(seatings)
            seated = np.array(entrants)[seatings]  # (seatings, seats)
            # Copies of an entrant at one table have luck of their own, so that the sides' noises stay independent.
            copy = np.tril(seated[..., None] == seated[..., None, :], -1).sum(axis=-1)
            luck = cards + self._of_sides(suits[:, seated, copy])
            luck += np.sqrt(1 - seat_luck - entrant_luck) * rng.standard_normal(luck.shape)
            winner = (self._of_sides(elos[seated]) / ELO_PER_LOG_ODDS - np.log(-log_ndtr(luck))).argmax(axis=-1)
            by_seat = (np.arange(self.seats) % self.sides == winner[..., None]) * self.sides / self.seats
            shares = np.einsum("dsk,ske->dse", by_seat, np.eye(len(entrants))[seatings])
            # The seat that forfeits is drawn among the last entrant's. The shares of those games are never read.
            draws = rng.random((deals, *seatings.shape)) * (seated == self.entrants - 1)
            forfeited = draws.any(axis=-1) & (rng.random(draws.shape[:-1]) < forfeits)
            culprits = np.where(forfeited, seatings[np.arange(len(seatings)), draws.argmax(axis=-1)], -1)
            meetings.append(Meeting(entrants, seatings, shares, culprits))
        return meetings

    def _of_sides(self, by_seat):
        return by_seat.reshape(*by_seat.shape[:-1], -1, self.sides).mean(axis=-2)


LINEUPS = {
    "solo, 4 seats": Lineup("solo", 4, 4, 3),
    "mixed, 3 seats": Lineup("mixed", 3, 3, 5),
    "mixed, drawn": Lineup("mixed", 3, 3, 9),
    "mixed, 2 teams": Lineup("mixed", 4, 2, 4),
    "partners": Lineup("partners", 4, 2, 3),
}


def lineup_coverage(lineup, lead, deals, trials, rng, **game):
    """For a ladder whose top is `lead` Elo above the anchor. An entrant that forfeits has no true rating here."""
    elos = np.linspace(0, lead, lineup.entrants)
    judged = range(1, lineup.entrants - bool(game.get("forfeits")))
    covered = []
    for _ in range(trials):
        estimates = lineup_ratings(range(len(elos)), lineup.play(rng, elos, deals, **game), lineup.sides)
        covered += [holds(estimates[entrant], elos[entrant]) for entrant in judged]
    return np.mean(covered)


def partner_coverage(lead, deals, trials, rng, **game):
    """The coverage of the cross-play table's cells, and of what each entrant adds as a partner."""
    lineup = LINEUPS["partners"]
    everyone, elos = range(lineup.entrants), np.linspace(0, lead, lineup.entrants)
    cells = score_of((elos[:, None, None] + elos[:, None]) / 2 - elos).mean(axis=2)
    adds = (cells - cells.diagonal()).sum(axis=1) / (lineup.entrants - 1)
    in_cells, in_adds = [], []
    for _ in range(trials):
        meetings = lineup.play(rng, elos, deals, **game)
        in_cells += [holds(estimate, cells[team]) for team, estimate in cross_play(everyone, meetings).items()]
        in_adds += [holds(estimate, adds[name]) for name, estimate in partner_values(everyone, meetings).items()]
    return np.mean(in_cells), np.mean(in_adds)


# How a method's ratings spread over training seeds: quantile functions, scaled to a variance of 1 where they are used.
SEEDS = {
    "normal": ndtri,
    "uniform": lambda part: part,
    "heavy tails": stats.t(4).ppf,
    "skewed": np.log,
    "one run in five fails": lambda part: np.sort(
        np.where(part < 0.2, ndtri(part / 0.2) - 10, ndtri((part - 0.2) / 0.8))
    ),
}


def group_coverage(seeds, spread, runs, deals, trials, rng, round_robin=False):
    """Two methods, `spread` Elo apart, whose runs scatter by as much, play the anchor, or everybody.

    Returns the coverage of the mean, the interquartile mean, the lead and the chance of improvement, and that of a
    percentile bootstrap over the runs for the interquartile mean.
    """
    population = np.sort(SEEDS[seeds]((np.arange(100_000) + 0.5) / 100_000))
    population = spread * (population - population.mean()) / population.std()
    improvement = np.searchsorted(population, population + spread).mean() / len(population)
    groups = {"new": range(1, runs + 1), "old": range(runs + 1, 2 * runs + 1)}
    means = {"new": 50 + spread, "old": 50}
    middle = stats.trim_mean(population, 0.25)
    pairs = [(a, b) for b, a in itertools.combinations(range(2 * runs + 1), 2) if round_robin or b == 0]
    covered = []
    for _ in range(trials):
        elos = np.concatenate([[0], *(mean + rng.choice(population, runs) for mean in means.values())])
        shares = Game(seat_luck=0.5).play(rng, {(a, b): score_of(elos[a] - elos[b]) for a, b in pairs}, deals)
        meetings = [Meeting.of_pair(*pair, games) for pair, games in shares.items()]
        rated, leads = rate_groups(range(2 * runs + 1), meetings, 2, groups)
        seen = Fit(tally_of(range(2 * runs + 1), meetings, 2)).elos[groups["new"]]
        resampled = stats.trim_mean(rng.choice(seen, (1000, runs)), 0.25, axis=1)
        low, high = np.quantile(resampled, [0.025, 0.975])
        covered.append(
            [
                np.mean([holds(rated[group].elo, mean) for group, mean in means.items()]),
                np.mean([holds(rated[group].iqm, mean + middle) for group, mean in means.items()]),
                holds(leads["new", "old"].elo, spread),
                holds(leads["new", "old"].improvement, improvement),
                low <= means["new"] + middle <= high,
            ]
        )
    return np.mean(covered, axis=0)


def misfit_rate(game, top_score, cycle, deals, trials, rng):
    """How often a ladder of five shows a misfit, when the first three also go round in a cycle of `cycle` Elo."""
    elos, pairs = field("ladder", 5, top_score)
    extra = {(0, 1): cycle, (1, 2): cycle, (0, 2): -cycle}
    scores = {(a, b): score_of(elos[a] - elos[b] + extra.get((a, b), 0)) for a, b in pairs}
    return np.mean([bool(misfits(range(5), game.play(rng, scores, deals))) for _ in range(trials)])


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


def percents(parts):
    return [f"{100 * part:.1f}" for part in parts]


def print_lineups(trials, rng):
    print_header("game", "lead", "deals", *LINEUPS, "cross-play", "adds")
    rows = [(name, luck, 200, deals) for (name, luck), deals in zip(LUCK.items(), (200, 30, 30), strict=True)]
    rows += [("weak luck", LUCK["weak luck"], 1200, 30), ("half forfeited", {"forfeits": 0.5}, 200, 30)]
    for name, game, lead, deals in rows:
        rated = percents(lineup_coverage(lineup, lead, deals, trials, rng, **game) for lineup in LINEUPS.values())
        partners = ["", ""] if "forfeits" in game else percents(partner_coverage(lead, deals, trials, rng, **game))
        print_row(name, lead, deals, *rated, *partners)


def print_groups(trials, rng):
    print_header("seeds", "spread", "runs", "mean", "IQM", "lead", "improvement", "IQM by percentile bootstrap")
    rows = [("normal", 20, 5), *((seeds, 100, 5) for seeds in SEEDS)]
    for row in [*rows, ("normal", 100, 3), ("one run in five fails", 100, 15)]:
        print_row(*row, *percents(group_coverage(*row, 200, trials, rng)))
    print_row("normal, round robin", 100, 5, *percents(group_coverage("normal", 100, 5, 200, trials, rng, True)))


def print_misfits(trials, rng):
    cycles = (0, 25)
    print_header("game", "top score", "deals", *(f"cycle of {cycle} Elo" for cycle in cycles))
    for (name, luck), (score, deals) in itertools.product(LUCK.items(), ((0.7, 30), (0.7, 1000), (0.998, 1000))):
        rates = (misfit_rate(Game(**luck), score, cycle, deals, trials, rng) for cycle in cycles)
        print_row(name, score, deals, *percents(rates))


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
    tables = {
        "scores": print_scores,
        "ratings": print_ratings,
        "lineups": print_lineups,
        "groups": print_groups,
        "misfits": print_misfits,
        "sequential": print_sequential,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=tables)
    parser.add_argument("--trials", type=int, default=1000, help="simulated tournaments for each case")
    parser.add_argument("--seed", type=int, default=2026)
    arguments = parser.parse_args()
    tables[arguments.table](arguments.trials, np.random.default_rng(arguments.seed))
