"""Ratings and cross-play for tables of more than two entrants, on made-up games with known answers."""

import itertools

import numpy as np
import pytest

from cardzoo.benchmarks.statistics import Estimate, ratings
from cardzoo.benchmarks.statistics.meetings import Meeting
from cardzoo.benchmarks.statistics.partners import cross_play, partner_values
from cardzoo.benchmarks.statistics.standings import lineup_ratings

ODDS = {"a": 1, "b": 2, "c": 4, "d": 8}
ELOS = [0, 120.41, 240.82, 361.24]
PARTNERS = np.array([np.roll([0, 2, 1, 2], turn) for turn in range(4)])


def meeting(entrants, seatings, sides, deals=2000):
    """Every game is split exactly as the odds expect. A team has the geometric mean of its members' odds."""
    odds = np.array([ODDS[name] for name in entrants])[seatings]
    of_sides = np.exp(np.log(odds).reshape(len(seatings), -1, sides).mean(axis=1))
    by_seat = np.tile(of_sides, odds.shape[1] // sides)
    shares = np.einsum("sk,ske->se", by_seat / by_seat.sum(axis=1, keepdims=True), np.eye(len(entrants))[seatings])
    return Meeting(tuple(entrants), seatings, np.tile(shares, (deals, 1, 1)), np.full((deals, len(seatings)), -1))


def mixed(names, seats, sides, deals=2000):
    seatings = np.array(list(itertools.permutations(range(seats))))
    return [meeting(table, seatings, sides, deals) for table in itertools.combinations(names, seats)]


def solo(names, seats):
    return [meeting(pair, 1 - np.eye(seats, dtype=int), seats) for pair in itertools.permutations(names, 2)]


def partners(names):
    teams = itertools.combinations_with_replacement(names, 2)
    return [meeting((*team, opponent), PARTNERS, 2) for team in teams for opponent in names]


def forfeit(meetings, culprit, deals=slice(None), beside="", winner=None):
    """The culprit forfeits these deals wherever `beside` sits too. The shares go to the others, or all to `winner`."""
    for each in meetings:
        if culprit in each.entrants and set(beside) <= set(each.entrants):
            each.culprits[deals] = each.entrants.index(culprit)
            winners = np.array([name != culprit and winner in (None, name) for name in each.entrants])
            each.shares[deals] = winners / max(winners.sum(), 1)
    return meetings


def values(estimates):
    return [estimate.value for estimate in estimates.values()]


@pytest.mark.parametrize(
    ("meetings", "sides"),
    [(solo("abcd", 5), 5), (mixed("abcd", 3, 3), 3), (mixed("abcd", 4, 2), 2), (partners("abcd"), 2)],
    ids=["solo", "mixed", "mixed teams", "partners"],
)
def test_known_odds_are_recovered(meetings, sides):
    rated = lineup_ratings("abcd", meetings, sides)
    assert rated["a"] == Estimate(0, 0, 0)
    assert values(rated) == pytest.approx(ELOS, abs=0.3)
    assert all(rated[name].low < rated[name].value < rated[name].high for name in "bcd")


def test_two_sides_get_the_ratings_of_pairs():
    rng = np.random.default_rng(1)
    shares = {pair: rng.random((50, 2)) < 0.6 for pair in itertools.permutations("abc", 2) if pair[0] > pair[1]}
    meetings = [Meeting.of_pair(*pair, games) for pair, games in shares.items()]
    assert lineup_ratings("abc", meetings, 2) == ratings("abc", shares)


@pytest.mark.parametrize(("seats", "sides"), [(3, 3), (4, 2)])
def test_forfeits_that_all_fall_to_one_entrant_do_not_lift_it(seats, sides):
    meetings = forfeit(mixed("abcd", seats, sides), "d", slice(1800), beside="a", winner="a")
    rated = lineup_ratings("abcd", meetings, sides)
    assert values(rated)[:3] == pytest.approx(ELOS[:3], abs=0.5)
    assert rated["d"].high < ELOS[1]


def test_a_forfeit_costs_its_culprit_a_loss():
    # b wins two games in three but forfeits half, so it scores 1/3.
    rated = lineup_ratings("ab", forfeit(mixed("ab", 2, 2), "b", slice(1000)), 2)
    assert rated["b"].value == pytest.approx(-120.41, abs=0.2)
    assert -150 < rated["b"].low < -130 < -110 < rated["b"].high < -90


def test_a_bot_gains_nothing_by_forfeiting_the_games_that_it_would_lose():
    meetings = mixed("abc", 3, 3, deals=700)
    meetings[0].shares[:] = np.eye(3)[[0, 1, 1, 2, 2, 2, 2] * 100][:, None]
    honest = lineup_ratings("abc", meetings, 3)
    meetings[0].culprits[(meetings[0].shares[:, 0, 2] == 0) & (np.arange(700) >= 70)] = 2
    assert values(lineup_ratings("abc", meetings, 3)) == pytest.approx(values(honest), abs=1)


def test_an_anchor_that_forfeits_lifts_all_others_alike():
    rated = lineup_ratings("abcd", forfeit(mixed("abcd", 3, 3), "a", slice(1000)), 3)
    assert rated["a"] == Estimate(0, 0, 0)
    assert rated["b"].value > ELOS[1] + 100
    assert np.diff(values(rated)[1:]) == pytest.approx(120.41, abs=0.3)


@pytest.mark.parametrize("deals", [1, 20, 3000])
def test_entrants_that_never_finished_a_game_are_not_told_apart(deals):
    rated = lineup_ratings("abc", forfeit(mixed("abc", 3, 3, deals), "c"), 3)
    assert rated["b"].value == pytest.approx(0, abs=0.01)
    assert rated["b"].low < -1000 < 1000 < rated["b"].high
    assert rated["c"].value < -300


def test_a_forfeit_does_not_cost_the_partner():
    rated = lineup_ratings("abcd", forfeit(partners("abcd"), "d", beside="c"), 2)
    assert values(rated)[:3] == pytest.approx(ELOS[:3], abs=0.3)


def test_tables_that_leave_a_rating_open_are_refused():
    with pytest.raises(ValueError, match="cannot tell"):
        lineup_ratings("abcd", [meeting("abcd", np.array([[0, 1, 2, 3]]), 2)], 2)
    with pytest.raises(ValueError, match="cannot tell"):
        lineup_ratings("abcd", mixed("abc", 3, 3), 3)
    with pytest.raises(ValueError, match="same deals"):
        lineup_ratings("abc", mixed("abc", 3, 3, 5) + mixed("abc", 3, 3, 6), 3)


def test_cross_play_is_each_partnership_against_the_same_opponents():
    # Teams of odds 1, 2 and 4 against opponents of odds 1 and 4.
    scores = cross_play("ac", partners("ac"))
    assert list(scores) == [("a", "a"), ("a", "c"), ("c", "c")]
    assert values(scores) == pytest.approx([0.35, 0.5, 0.65])
    assert values(partner_values("ac", partners("ac"))) == pytest.approx([-0.15, 0.15])


def test_an_entrant_that_only_suits_its_own_copy_adds_least():
    meetings = partners("abc")
    for each in meetings:
        team = each.entrants[:2]
        score = 0.9 if team == ("c", "c") else 0.3 if "c" in team else 0.5
        each.shares[:] = score / 2, score / 2, 1 - score
    assert cross_play("abc", meetings)["c", "c"].value == pytest.approx(0.9)
    assert partner_values("abc", meetings)["c"].value == pytest.approx(-0.2)


def test_only_its_own_forfeits_change_what_a_partner_adds():
    without = partner_values("abc", partners("abc"))
    meetings = forfeit(partners("abcd"), "d")
    assert values(partner_values("abcd", meetings))[:3] == pytest.approx(values(without))
    assert partner_values("abcd", meetings)["d"].high < -0.3
    assert cross_play("abcd", meetings)["a", "d"].value == 0  # The partner's share of a forfeit is no win.
    assert partner_values("ad", forfeit(partners("ad"), "d"))["a"] == Estimate(0, -1, 1)


def test_cross_play_against_different_opponents_is_refused():
    with pytest.raises(ValueError, match="same opponents"):
        cross_play("ab", partners("ab")[1:])
