import itertools

import numpy as np
import pytest

from cardzoo.benchmarks.statistics import ratings
from cardzoo.benchmarks.statistics.cycles import misfits, nash_averages

BEATS = {("rock", "scissors"), ("paper", "rock"), ("scissors", "paper")}


def throws(copies, score=1.0):
    """Rock, paper and scissors, with further copies of rock."""
    names = [(kind, 0) for kind in ("rock", "paper", "scissors")] + [("rock", copy + 1) for copy in range(copies)]
    scores = {
        (a, b): 0.5 if a[0] == b[0] else score if (a[0], b[0]) in BEATS else 1 - score
        for a, b in itertools.combinations(names, 2)
    }
    return names, scores


def exactly(scores, deals=200):
    return {pair: np.full((deals, 2), score) for pair, score in scores.items()}


@pytest.mark.parametrize("copies", [0, 1, 20])
def test_copies_move_elo_but_not_nash_averages(copies):
    names, scores = throws(copies)
    averages = nash_averages(names, exactly(scores))
    assert [each.score for each in averages.values()] == [0.5] * len(names)
    assert averages["paper", 0].weight == pytest.approx(1 / 3)
    assert averages["rock", 0].weight == pytest.approx(1 / 3 / (copies + 1))
    assert (ratings(names, exactly(scores))["paper", 0].value > 50) == (copies > 0)


def test_copies_that_differ_by_luck_are_rated_equal_within_it():
    names, scores = throws(5, 0.8)
    rng = np.random.default_rng(1)
    averages = nash_averages(names, {pair: rng.random((5000, 2)) < score for pair, score in scores.items()})
    assert [each.score for each in averages.values()] == pytest.approx([0.5] * 8, abs=0.01)
    assert averages["paper", 0].weight == pytest.approx(1 / 3, abs=0.03)


def test_an_uneven_cycle_and_an_entrant_outside_it():
    scores = {("a", "b"): 0.6, ("b", "c"): 0.7, ("c", "a"): 0.8, ("a", "d"): 0.9, ("b", "d"): 0.6, ("d", "c"): 0.56}
    averages = nash_averages("abcd", exactly(scores)).values()
    assert [each.weight for each in averages] == pytest.approx([2 / 6, 3 / 6, 1 / 6, 0])
    assert [each.score for each in averages] == pytest.approx([0.5, 0.5, 0.5, (0.2 + 1.2 + 0.56) / 6])


@pytest.mark.parametrize("names", ["abc", "aAbc"])
@pytest.mark.parametrize(("against_b", "weight"), [(0.8, 0.5), (0.2, 0.25)])
def test_of_several_equilibria_the_most_even_is_taken_whatever_the_copies(names, against_b, weight):
    # a and b tie, and a beats c. Where c beats b, b can have at most a quarter of the weight.
    known = {"aa": 0.5, "ab": 0.5, "ac": 0.6, "bc": against_b}
    scores = {(a, b): known[(a + b).lower()] for a, b in itertools.combinations(names, 2)}
    assert nash_averages(names, exactly(scores))["b"].weight == pytest.approx(weight, abs=1e-5)


def test_nobody_beats_the_mixture_in_a_large_random_field():
    rng = np.random.default_rng(2)
    scores = {pair: rng.choice([0, 0.5, 0.5, 1]) for pair in itertools.combinations(range(40), 2)}
    weights = np.array([each.weight for each in nash_averages(range(40), exactly(scores, 1)).values()])
    edges = np.zeros((40, 40))
    edges[np.triu_indices(40, 1)] = np.array(list(scores.values())) - 0.5
    assert weights.sum() == pytest.approx(1)
    assert ((edges - edges.T) @ weights).max() < 1e-7


def test_nash_averaging_refuses_a_gauntlet():
    with pytest.raises(ValueError, match="all 3 pairs"):
        nash_averages("abc", exactly({("a", "b"): 0.5, ("a", "c"): 0.5}))


def test_every_pair_of_a_cycle_is_a_misfit():
    names, scores = throws(0)
    assert misfits(names, exactly(scores)) == pytest.approx(dict.fromkeys(scores, 0.5))


def test_a_misfit_is_given_in_the_order_of_its_pair_and_the_worst_comes_first():
    scores = {(a, b): 1 / (1 + 2.0 ** (b - a)) for b, a in itertools.combinations(range(6), 2)}
    assert not misfits(range(6), exactly(scores, 2000))
    found = misfits(range(6), exactly(scores | {(4, 1): 0.3}, 2000))
    assert next(iter(found)) == (4, 1)
    assert 0.6 < found[4, 1] < scores[4, 1]


@pytest.mark.parametrize("deals", [1, 5, 5000])
def test_sweeps_down_a_ladder_and_gauntlets_fit(deals):
    assert not misfits(range(5), exactly(dict.fromkeys(itertools.combinations(range(5), 2), 1.0), deals))
    assert not misfits("abc", exactly({("a", "b"): 0.9, ("a", "c"): 0.0}, deals))
