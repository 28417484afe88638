import itertools
import tracemalloc

import numpy as np
import pytest

from cardzoo.benchmarks.statistics import Estimate, pair_score, ratings


def elo(score):
    return 400 * np.log10(score / (1 - score))


def results(score, deals):
    return (np.arange(2 * deals) < round(2 * deals * score)).reshape(2, deals).T


def test_known_odds_are_recovered():
    # Strengths 1 : 3 : 9, with one pair given in the other order.
    shares = {("a", "b"): results(0.25, 5000), ("c", "a"): results(0.9, 5000), ("b", "c"): results(0.25, 5000)}
    table = ratings("abc", shares)
    assert table["a"] == Estimate(0, 0, 0)
    assert (table["b"].value, table["c"].value) == pytest.approx((190.85, 381.70), abs=0.2)


def test_a_gauntlet_links_entrants_that_never_met():
    table = ratings("abc", {("b", "a"): results(0.75, 5000), ("b", "c"): results(0.9, 5000)})
    assert table["c"].value == pytest.approx(190.85 - 381.70, abs=0.3)


@pytest.mark.parametrize("deals", [500, 2500])
def test_two_entrants_get_the_interval_of_their_score(deals):
    shares = np.random.default_rng(3).random((deals, 2)) < 0.7
    rating, score = ratings("ab", {("b", "a"): shares})["b"], pair_score(shares)
    assert (rating.low, rating.high) == pytest.approx((elo(score.low), elo(score.high)), abs=2.5)


def test_deals_are_resampled_jointly():
    rng = np.random.default_rng(4)
    shares = rng.random((400, 2)) < 0.6
    same_deals = ratings("abc", {("b", "a"): shares, ("b", "c"): shares})["c"]
    unrelated = ratings("abc", {("b", "a"): shares, ("b", "c"): rng.permutation(shares)})["c"]
    assert 0 < same_deals.high - same_deals.low < (unrelated.high - unrelated.low) / 4


@pytest.mark.parametrize("deals", [1, 30, 5000])
@pytest.mark.parametrize("share", [0, 0.5, 1])
@pytest.mark.parametrize("pairs", [list(itertools.combinations(range(4), 2)), [(2, 0), (2, 1), (2, 3)]])
def test_sweeps_and_ties_are_finite_and_never_of_zero_width(pairs, share, deals):
    table = ratings(range(4), dict.fromkeys(pairs, np.full((deals, 2), share)))
    for entrant in (1, 2, 3):
        assert -np.inf < table[entrant].low < table[entrant].value - 0.01
        assert table[entrant].value + 0.01 < table[entrant].high < np.inf


def test_a_short_sweep_does_not_rule_out_a_vast_lead():
    rating = ratings("ab", {("b", "a"): np.ones((30, 2))})["b"]
    assert rating.value == pytest.approx(elo(60.5 / 61), abs=0.1)
    assert elo(0.85) < rating.low < elo(0.91)
    assert rating.high > elo(0.9999)


def test_the_seed_decides_the_intervals():
    rng = np.random.default_rng(5)
    shares = {pair: rng.random((40, 2)) < 0.6 for pair in itertools.combinations("abcd", 2)}
    assert ratings("abcd", shares, seed=2**100) == ratings("abcd", shares, seed=2**100)
    assert ratings("abcd", shares, seed=1) != ratings("abcd", shares, seed=2)


def test_memory_does_not_grow_with_deals_times_pairs():
    shares = dict.fromkeys(itertools.combinations(range(20), 2), results(0.6, 100_000))
    tracemalloc.start()
    try:
        ratings(range(20), shares)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 50e6  # one float for each deal of each pair would take 152 MB


@pytest.mark.parametrize(
    ("entrants", "deals", "message"),
    [
        ("a", {}, "two or more"),
        ("aa", {"aa": 3}, "name of its own"),
        ("ab", {"ax": 3}, "two different entrants"),
        ("ab", {"aa": 3}, "two different entrants"),
        ("ab", {"ab": 3, "ba": 3}, "paired twice"),
        ("ab", {}, "no chain"),
        ("abcd", {"ab": 3, "cd": 3}, r"links \['c', 'd'\] to 'a'"),
        ("abc", {"ab": 3, "ac": 4}, "same deals"),
        ("ab", {"ab": 0}, "'a' against 'b' are empty"),
    ],
)
def test_a_senseless_tournament_is_refused(entrants, deals, message):
    with pytest.raises(ValueError, match=message):
        ratings(entrants, {tuple(pair): np.ones((count, 2)) for pair, count in deals.items()})
