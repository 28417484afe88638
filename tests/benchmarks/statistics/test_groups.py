import numpy as np
import pytest
from scipy import stats

from cardzoo.benchmarks.statistics.groups import check_groups, rate_groups
from cardzoo.benchmarks.statistics.meetings import Meeting

NEW, OLD = [10, 150, 200, 220, 400], [0, 100, 120, 150, 160, 180, 190, 300]
GROUPS = {"new": range(1, 6), "old": range(6, 14)}


def rate(elos, groups, deals=20_000):
    """A gauntlet against entrant 0. There is no luck: every game is split as the ratings expect."""
    meetings = []
    for run, elo in enumerate(elos, 1):
        shares = np.full((deals, 2), 1 / (1 + 10 ** (-elo / 400)))
        meetings.append(Meeting.of_pair(run, 0, shares))
    return rate_groups(range(len(elos) + 1), meetings, 2, groups)


def test_the_values_are_those_that_rliable_defines():
    rated, leads = rate(NEW + OLD, GROUPS)
    for group, elos in (("new", NEW), ("old", OLD)):
        assert rated[group].elo.value == pytest.approx(np.mean(elos), abs=0.01)
        assert rated[group].iqm.value == pytest.approx(stats.trim_mean(elos, 0.25), abs=0.01)
    assert list(leads) == [("new", "old")]
    assert leads["new", "old"].improvement.value == pytest.approx(stats.mannwhitneyu(NEW, OLD).statistic / 40)


def test_with_many_deals_the_seeds_are_what_is_left():
    rated, leads = rate(NEW + OLD, GROUPS)
    student = stats.ttest_1samp(NEW, 0).confidence_interval()
    assert rated["new"].elo.high == pytest.approx(student.high, abs=0.1)
    assert rated["new"].elo.low < student.low
    lead, welch = leads["new", "old"].elo, stats.ttest_ind(NEW, OLD, equal_var=False)
    assert (lead.low, lead.high) == pytest.approx(welch.confidence_interval(), rel=0.01)


def test_luck_that_all_runs_share_is_covered():
    shares = np.random.default_rng(1).random((100, 2)) < 0.5
    rated, _ = rate_groups(range(6), [Meeting.of_pair(run, 0, shares) for run in range(1, 6)], 2, {"same": range(1, 6)})
    assert 80 < rated["same"].elo.high - rated["same"].elo.low < 120


def test_five_runs_ahead_of_five_are_no_certainty():
    _, leads = rate([300, 310, 320, 330, 340, 0, 10, 20, 30, 40], {"new": range(1, 6), "old": range(6, 11)})
    improvement = leads["new", "old"].improvement
    assert (improvement.value, improvement.high) == (1, 1)
    assert 0.5 < improvement.low < 0.7


def test_runs_that_all_sweep_the_anchor_are_not_known_to_be_equal():
    rated, leads = rate([9000] * 10, {"new": range(1, 6), "old": range(6, 11)}, deals=50)
    assert rated["new"].elo.high > rated["new"].elo.value + 500
    improvement = leads["new", "old"].improvement
    assert (improvement.low, improvement.value, improvement.high) == (0, 0.5, 1)


def test_the_anchor_may_be_one_of_the_runs():
    rated, _ = rate([30, 60], {"all": [0, 1, 2]})
    assert rated["all"].elo.value == pytest.approx(30, abs=0.01)
    student = stats.ttest_1samp([0, 30, 60], 0).confidence_interval()
    assert rated["all"].elo.high == pytest.approx(student.high, rel=0.01)


@pytest.mark.parametrize(
    ("groups", "message"),
    [
        ({"x": "a"}, "two or more"),
        ({"x": "ab", "y": "bc"}, "'b' is in the group 'x'"),
        ({"x": "az"}, "no entrant"),
    ],
)
def test_senseless_groups_are_refused(groups, message):
    with pytest.raises(ValueError, match=message):
        check_groups(list("abc"), groups)
