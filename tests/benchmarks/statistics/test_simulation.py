"""Coverage and error rates in seeded tournaments between entrants of known strength."""

import runpy
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats

import support

# Loaded by path, because this folder's name is taken by the standard library.
simulation = SimpleNamespace(**runpy.run_path(str(support.ROOT / "tools/coverage_simulation.py")))
Game = simulation.Game


@pytest.fixture
def rng():
    return np.random.default_rng(7)


@pytest.mark.parametrize("players", range(2, 7))
def test_the_simulated_games_have_the_strength_and_luck_that_they_claim(players, rng):
    correlations = []
    for luck in simulation.LUCK.values():
        shares = Game(players, ties=0.2, **luck).play(rng, {(0, 1): 0.7}, 40_000)[0, 1]
        assert shares.mean() == pytest.approx(0.7, abs=0.008)
        correlations.append(np.corrcoef(shares.T)[0, 1])
    weak, strong, suiting = correlations
    assert strong < -0.35 < weak < 0 < 0.5 < suiting


@pytest.mark.parametrize("luck", simulation.LUCK)
@pytest.mark.parametrize(
    ("players", "score", "deals"),
    [(2, 0.2, 30), (3, 0.5, 60), (4, 0.8, 100), (6, 0.65, 200), (5, 0.95, 30), (2, 0.99, 100), (3, 0.998, 1000)],
)
def test_score_coverage(luck, players, score, deals, rng):
    trials = min(4000, 1_000_000 // deals)
    coverage = simulation.score_coverage(Game(players, **simulation.LUCK[luck]), score, deals, trials, rng)
    assert 0.93 <= coverage <= (0.97 if score <= 0.8 else 1)


@pytest.mark.parametrize(("deals", "most"), [(30, 1), (150, 1), (600, 0.97)])
def test_score_coverage_when_nearly_all_games_tie(deals, most, rng):
    assert 0.93 <= simulation.score_coverage(simulation.NEARLY_ALL_TIES, 0.505, deals, 2000, rng) <= most


def test_rating_coverage_for_close_entrants(rng):
    # One case has too few trials to tell 95% from 93% or 97%, so they are judged together.
    coverages = [
        simulation.rating_coverage(Game(players, **luck), *simulation.field(*field), 40, 250, rng).mean()
        for players, luck, field in zip(
            (2, 3, 6),
            simulation.LUCK.values(),
            (("ladder", 4, 0.8), ("gauntlet", 3, 0.6), ("ladder", 3, 0.5)),
            strict=True,
        )
    ]
    assert 0.93 <= np.mean(coverages) <= 0.97


@pytest.mark.parametrize(
    ("game", "field", "deals"),
    [
        (Game(2, seat_luck=0.9), ("ladder", 2, 0.998), 30),
        (Game(5, seat_luck=0.1), ("gauntlet", 3, 0.998), 300),
        (Game(4, entrant_luck=0.9), ("one ahead", 4, 0.99), 50),
        (simulation.NEARLY_ALL_TIES, ("ladder", 3, 0.505), 30),
    ],
)
def test_rating_coverage_for_sweeps_and_ties(game, field, deals, rng):
    assert simulation.rating_coverage(game, *simulation.field(*field), deals, 100, rng).mean() >= 0.93


@pytest.mark.parametrize(
    ("game", "elo0", "elo1", "alpha", "beta"),
    [
        (Game(2, seat_luck=0.1), 0, 60, 0.05, 0.05),
        (Game(5, seat_luck=0.9), -20, 20, 0.02, 0.2),
        (Game(2, ties=0.95), 0, 10, 0.05, 0.05),
    ],
)
def test_sequential_error_rates(game, elo0, elo1, alpha, beta, rng):
    trials = 150
    settings = {"elo0": elo0, "elo1": elo1, "alpha": alpha, "beta": beta}
    wrongly_better, _ = simulation.sequential_runs(game, elo0, trials, rng, **settings)
    rightly_better, _ = simulation.sequential_runs(game, elo1, trials, rng, **settings)
    # The stated rates themselves would pass these limits 19 times in 20.
    assert round(wrongly_better * trials) <= stats.binom.ppf(0.95, trials, alpha)
    assert round((1 - rightly_better) * trials) <= stats.binom.ppf(0.95, trials, beta)


def is_near_95_percent(coverage, trials):
    """A true 95% would fall short of this in one sample of a hundred. The tool's longer runs tell 95% from 93%."""
    return coverage * trials >= stats.binom.ppf(0.01, trials, 0.95)


@pytest.mark.parametrize("lineup", simulation.LINEUPS)
def test_lineup_coverage(lineup, rng):
    game = {"seat_luck": 0.3, "entrant_luck": 0.5, "forfeits": 0.2}
    assert is_near_95_percent(simulation.lineup_coverage(simulation.LINEUPS[lineup], 300, 40, 60, rng, **game), 60)


def test_partner_coverage(rng):
    assert is_near_95_percent(min(simulation.partner_coverage(300, 60, 80, rng, entrant_luck=0.9)), 80)


def test_group_coverage_for_five_seeds(rng):
    *ours, percentile_bootstrap = simulation.group_coverage("normal", 100, 5, 100, 80, rng)
    assert is_near_95_percent(min(ours), 80)
    assert percentile_bootstrap < ours[1]


def test_misfits_are_found_in_a_cycle_and_seldom_otherwise(rng):
    assert simulation.misfit_rate(Game(entrant_luck=0.9), 0.7, 0, 300, 60, rng) <= 0.05
    assert simulation.misfit_rate(Game(entrant_luck=0.9), 0.7, 60, 300, 20, rng) >= 0.9
