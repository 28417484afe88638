import numpy as np
import pytest
from scipy import optimize

from cardzoo.benchmarks.statistics import SequentialTest, Verdict

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def test_the_ratio_is_that_of_the_best_pentanomial_distributions():
    counts, values = np.array([5, 20, 40, 25, 10]), np.linspace(0, 1, 5)

    def best_log_likelihood(score):
        constraint = optimize.LinearConstraint([np.ones(5), values], [1, score], [1, score])
        return -optimize.minimize(
            lambda p: -counts @ np.log(p), counts / 100, bounds=[(1e-6, 1)] * 5, constraints=constraint, tol=1e-10
        ).fun

    deals = np.random.default_rng(1).permutation(np.repeat(values, counts))
    test = SequentialTest(0, 30, alpha=1e-6, beta=1e-6)
    assert test.update(np.column_stack([deals, deals])) is Verdict.UNDECIDED
    assert test.deals == 100
    assert test.llr == pytest.approx(best_log_likelihood(1 / (1 + 10**-0.075)) - best_log_likelihood(0.5), abs=1e-5)


@pytest.mark.parametrize(
    ("elo0", "elo1", "verdict"), [(0, 15, Verdict.BETTER), (60, 75, Verdict.NOT_BETTER), (30, 31, Verdict.UNDECIDED)]
)
def test_chunks_change_nothing(elo0, elo1, verdict):
    shares = np.random.default_rng(2).choice([0, 1 / 3, 0.5, 0.6, 1], (1500, 2), p=[0.4, 0.03, 0.05, 0.02, 0.5])
    whole = SequentialTest(elo0, elo1)
    assert whole.update(shares) is verdict
    for cuts in (range(0, 1500, 37), [0, 0, 1, 2, 513, 1499], range(whole.deals - 20, whole.deals + 20)):
        test = SequentialTest(elo0, elo1)
        for chunk in np.split(shares, cuts):
            test.update(chunk)
        assert (test.verdict, test.deals, test.llr) == (verdict, whole.deals, pytest.approx(whole.llr, abs=1e-9))


@pytest.mark.parametrize("deal", [(0.5, 0.5), (1, 0), (1 / 3, 2 / 3)])
@pytest.mark.parametrize(
    ("elo0", "elo1", "verdict", "deals"),
    [
        # Each tie counts log(0.5 / (1 - 0.5144)) against a lead of 10 Elo, and log(20) ends the test.
        (0, 10, Verdict.NOT_BETTER, 103),
        (-10, 0, Verdict.BETTER, 103),
        (-5, 5, Verdict.NOT_BETTER, 684),
        (0, 400, Verdict.NOT_BETTER, 16),
    ],
)
def test_a_pair_that_always_ties(deal, elo0, elo1, verdict, deals):
    test = SequentialTest(elo0, elo1)
    test.update(np.tile(deal, (2000, 1)))
    assert (test.verdict, test.deals) == (verdict, deals)


@pytest.mark.parametrize(("share", "verdict", "deals"), [(1, Verdict.BETTER, 106), (0, Verdict.NOT_BETTER, 16)])
def test_a_sweep_decides_and_later_deals_are_ignored(share, verdict, deals):
    test = SequentialTest(0, 10)
    test.update(np.full((200, 2), share))
    assert test.update(np.full((2000, 2), 1 - share)) is verdict
    assert test.deals == deals


def test_bad_deals_leave_the_test_untouched():
    test = SequentialTest()
    with pytest.raises(ValueError, match="between 0"):
        test.update([(1, 0)] * 1000 + [(1, -1)])
    assert (test.verdict, test.deals, test.llr) == (Verdict.UNDECIDED, 0, 0)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"elo0": 5, "elo1": 5}, "less than elo1"),
        ({"elo0": 20}, "less than elo1"),
        ({"elo1": np.inf}, "elo1 must be a number from -1200 to 1200"),
        ({"elo0": np.nan}, "elo0 must be a number"),
        ({"elo0": "0"}, "elo0 must be a number"),
        ({"alpha": 0}, "alpha is an error rate"),
        ({"alpha": 5}, "below 0.5"),
        ({"beta": 0.95}, "beta is an error rate"),
        ({"beta": np.nan}, "beta is an error rate"),
        ({"beta": None}, "beta is an error rate"),
    ],
)
def test_senseless_settings_are_refused(settings, message):
    with pytest.raises(ValueError, match=message):
        SequentialTest(**settings)
