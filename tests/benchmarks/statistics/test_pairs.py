import numpy as np
import pytest
from scipy import stats

from cardzoo.benchmarks.statistics import Margin, mean_margin, pair_score, variance_removed


@pytest.mark.parametrize("deals", [1, 2, 30, 100_000])
@pytest.mark.parametrize("deal", [(1, 1), (0, 0), (0.5, 0.5), (1, 0), (1 / 3, 1 / 3)])
def test_identical_deals_never_give_zero_width(deal, deals):
    score = pair_score(np.tile(deal, (deals, 1)))
    assert score.value == pytest.approx(np.mean(deal))
    assert 0 <= score.low <= score.value <= score.high <= 1
    assert score.high - score.low > 0.5 / deals


def test_a_sweep_leaves_room_for_about_three_and_a_half_lost_deals():
    score = pair_score(np.ones((100, 2)))
    assert (score.low, score.high) == (pytest.approx(0.966, abs=0.001), 1)


def test_the_deal_is_the_unit():
    # Both games of each deal agree, so these 200 games say no more than 100 coin flips.
    score = pair_score([(1, 1)] * 60 + [(0, 0)] * 40)
    wilson = stats.binomtest(60, 100).proportion_ci(method="wilson")
    assert (score.low, score.high) == pytest.approx((wilson.low, wilson.high), abs=0.002)


def test_the_opponent_gets_the_mirrored_interval():
    shares = np.random.default_rng(1).choice([0, 1 / 3, 0.5, 1], (50, 2))
    ours, theirs = pair_score(shares), pair_score(1 - shares)
    assert (ours.low, ours.high) == pytest.approx((1 - theirs.high, 1 - theirs.low))


def test_many_deals_give_the_normal_interval():
    shares = np.random.default_rng(2).choice([0, 0.5, 1], (20_000, 2))
    score = pair_score(shares)
    half_width = 1.96 * stats.sem(shares.mean(axis=1))
    assert (score.value - score.low, score.high - score.value) == pytest.approx((half_width, half_width), rel=0.01)


def test_margin_has_students_interval_by_deal():
    margin = mean_margin([(30, -10), (50, -10), (0, 60)])
    assert (margin.value, margin.low, margin.high) == pytest.approx((20, 20 - 24.841, 20 + 24.841), abs=0.001)


@pytest.mark.parametrize("margins", [[(9, -3)], [(9, -3), (3, 3), (-100, 106)]])
def test_margin_has_no_interval_until_deals_differ(margins):
    assert mean_margin(margins) == Margin(3, None, None)


@pytest.mark.parametrize(
    ("shares", "removed"),
    [
        ([(1, 0), (0, 1)], 1),
        ([(1, 0), (0, 1), (1, 1), (0, 0)], 0),
        ([(1, 0), (0, 1)] * 3 + [(1, 1), (0, 0)], 0.5),
        ([(1, 1), (0, 0)], -1),
        ([(1 / 3, 2 / 3)] * 7, None),
        ([(1, 0)], None),
    ],
)
def test_variance_removed(shares, removed):
    assert variance_removed(shares) == pytest.approx(removed)


@pytest.mark.parametrize("statistic", [pair_score, mean_margin, variance_removed])
@pytest.mark.parametrize(
    ("data", "message"),
    [
        ([], "at least one deal"),
        ([1, 0], r"shape \(deals, 2\)"),
        ([(1, 0, 1)], r"shape \(deals, 2\)"),
        ([(1, 0), (1,)], r"shape \(deals, 2\)"),
        ([("won", "lost")], "must be numbers"),
        ([(1, np.nan)], "finite"),
    ],
)
def test_malformed_data_is_refused(statistic, data, message):
    with pytest.raises(ValueError, match=message):
        statistic(data)


@pytest.mark.parametrize("share", [-1, 1.01])
def test_a_share_out_of_range_is_refused(share):
    with pytest.raises(ValueError, match=f"between 0 .* and 1 .* not {share}"):
        pair_score([(share, 1)])
