"""The ratings' models are tested with the statistics. These tests check who sits where, and what is made of it."""

import itertools
import json
import math
from collections import Counter

import numpy as np
import pytest

from cardzoo import benchmarks, envs
from cardzoo.benchmarks.tournaments.schedule import balanced_orders, balanced_tables
from helpers.bots import Fails, Lowest
from helpers.tournaments import GAME, LINEUP_RUNS, TWO, bot, figures, start_cardzoo, stop_after, wait_until

THREE = {"players": 3}


def seat_shares(record):
    notes = record["notes"]
    if "shares" in notes:
        return notes["shares"]
    return [notes["score"] if name == notes["a"] else 1 - notes["score"] for name in notes["seats"]]


def by_name(game):
    return {standing.agent: standing for standing in game.standings}


@pytest.mark.parametrize("seats", range(2, 7))
def test_seatings_are_balanced_for_seat_and_for_who_follows_whom(seats):
    orders = balanced_orders(seats)
    held = Counter((seat, entrant) for order in orders for seat, entrant in enumerate(order))
    follows = Counter((order[seat - 1], order[seat]) for order in orders for seat in range(seats))
    assert len(held) == seats**2 and len(set(held.values())) == 1
    assert len(follows) == seats * (seats - 1) and len(set(follows.values())) == 1


@pytest.mark.parametrize(("entrants", "seats"), [(5, 3), (9, 3), (12, 2), (12, 4), (9, 6), (50, 3), (50, 6), (200, 4)])
def test_in_a_design_all_sit_equally_often_and_every_two_meet(entrants, seats):
    tables = balanced_tables(entrants, seats, 1)
    assert all(len(set(table)) == seats for table in tables)
    assert len(set(Counter(itertools.chain(*tables)).values())) == 1
    met = Counter(pair for table in tables for pair in itertools.combinations(table, 2))
    assert len(met) == math.comb(entrants, 2)
    assert len(tables) <= max(60, 2 * entrants + 2 * len(met) // math.comb(seats, 2))


def test_the_seed_draws_the_design():
    assert balanced_tables(20, 3, 1) != balanced_tables(20, 3, 2)


def test_in_mixed_copies_rate_alike_and_random_far_below():
    entrants = ["heuristic", "heuristic", "random"]
    (game,) = benchmarks.tournament("three_up_three_down", entrants, lineup="mixed", options=THREE, seed=1).games
    rated = by_name(game)
    assert rated["heuristic#2"].elo_low < 0 < rated["heuristic#2"].elo_high < 40
    assert rated["random"].elo_high < -150
    assert sum(standing.score for standing in game.standings) == pytest.approx(1)
    assert (game.sides, game.games, game.pairs) == (3, 3000, [])


@pytest.mark.parametrize("players", [2, 3, 5])
def test_in_solo_equals_win_one_in_as_many_as_there_are_sides(players):
    results = benchmarks.tournament(GAME, [Lowest(), Lowest()], lineup="solo", options={"players": players}, deals=3)
    (game,) = results.games
    assert [standing.score for standing in game.standings] == pytest.approx([1 / players] * 2)
    assert game.standings[1].elo == pytest.approx(0, abs=1e-3)


@pytest.mark.parametrize("lineup", LINEUP_RUNS)
def test_the_scores_follow_from_the_records(tmp_path, lineup):
    (game,) = benchmarks.tournament(**LINEUP_RUNS[lineup], out=tmp_path).games
    won, openings = {}, {}
    for record in benchmarks.load_records(tmp_path):
        seats, winners = record["notes"]["seats"], envs.replay(record).view("player_0")["winners"]
        opening = envs.replay(record, 0).state().tolist()
        assert openings.setdefault(record["deal_number"], opening) == opening
        assert all(seat_shares(record)[seat] > 0 for seat in winners)
        for seat, name in enumerate(seats):
            share = (seat in winners) / len(winners)
            if lineup == "mixed":
                won.setdefault(name, []).append(share)
            elif lineup == "solo" and seats.count(name) == 1:
                won.setdefault((name, seats[seat - 1]), []).append(share)
            elif lineup == "partners" and name != seats[seat - 2]:
                won.setdefault((name, seats[seat - 2]), []).append(2 * share)
    found = {
        "mixed": {each.agent: each.score for each in game.standings},
        "solo": {(each.a, each.b): each.score for each in game.pairs},
        "partners": {(each.a, each.b): each.score for each in game.cross_play if each.a != each.b},
    }[lineup]
    assert len(found) >= 3 and found == pytest.approx({key: np.mean(won[key]) for key in found})


def test_partners_show_what_each_adds():
    (game,) = benchmarks.tournament(**LINEUP_RUNS["partners"] | {"deals": 300}).games
    scores = {(each.a, each.b): each for each in game.cross_play}
    assert len(scores) == 6
    assert scores["random", "random"].high < scores["random", "heuristic"].low
    assert scores["random", "heuristic"].high < scores["heuristic", "heuristic"].low
    adds = {each.agent: each for each in game.partners}
    assert adds["random"].high < 0 < adds["heuristic"].low


@pytest.mark.parametrize("lineup", LINEUP_RUNS)
def test_a_forfeit_costs_the_bot_at_fault_and_does_not_order_the_others(lineup):
    run = LINEUP_RUNS[lineup] | {"deals": 40}
    without = by_name(benchmarks.tournament(**run).games[0])
    (game,) = benchmarks.tournament(**run | {"agents": [*run["agents"], Fails()]}).games
    assert game.standings[-1].agent == "Fails" and game.standings[-1].score == 0
    assert [each.agent for each in game.standings if each.forfeits] == ["Fails"]
    for name, standing in without.items():
        assert by_name(game)[name].elo == pytest.approx(standing.elo, abs=10)


@pytest.mark.parametrize("lineup", LINEUP_RUNS)
def test_workers_and_resuming_change_nothing(tmp_path, lineup):
    run = LINEUP_RUNS[lineup]
    unbroken = benchmarks.tournament(**run)
    with pytest.raises(KeyboardInterrupt):
        benchmarks.tournament(**run, out=tmp_path, progress=stop_after(2))
    assert not benchmarks.load_results(tmp_path).complete
    resumed = benchmarks.tournament(out=tmp_path, resume=True, workers=2)
    assert figures(resumed) == figures(unbroken)
    assert benchmarks.load_results(tmp_path) == resumed


@pytest.mark.parametrize("count", [9, 50])
@pytest.mark.slow
def test_a_drawn_design_is_announced_killed_and_resumed(tmp_path, count):
    entrants = {f"e{number}": ("random", "heuristic")[number % 2] for number in range(count)}
    flags = [word for name, spec in entrants.items() for word in ("-a", f"{name}={spec}")]
    flags += ["--lineup", "mixed", "--players", 3, "--deals", 2, "--seed", 1, "--out", tmp_path]
    outcomes = tmp_path / "outcomes.jsonl"
    with start_cardzoo("tournament", GAME, *flags) as run:
        wait_until(lambda: run.poll() is not None or (outcomes.exists() and outcomes.stat().st_size > 20 * count**2))
        run.kill()
        announced = run.communicate()[1]
    assert not benchmarks.load_results(tmp_path).complete
    resumed = benchmarks.tournament(out=tmp_path, resume=True)
    unbroken = benchmarks.tournament(GAME, entrants, lineup="mixed", options=THREE, deals=2, seed=1)
    assert figures(resumed) == figures(unbroken)
    games = unbroken.games[0].games
    assert f"needs {games:,} games: {games // 12} tables, a balanced draw from {math.comb(count, 3):,}" in announced


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"lineup": "partners"}, "not played by two teams of two. It can seat: pairs, solo, mixed"),
        ({"lineup": "mixed", "options": {"players": 4}}, "4 seats need as many entrants.* It can seat: pairs, solo"),
        ({"lineup": "mixd"}, "Did you mean 'mixed'"),
        ({"lineup": "mixed", "gauntlet": "random"}, "A gauntlet needs the line-up pairs or solo"),
    ],
)
def test_a_line_up_that_cannot_be_seated_is_refused(changes, message):
    with pytest.raises(ValueError, match=message):
        benchmarks.tournament(**{"game": GAME, "agents": ["random", "heuristic", "random"], "options": TWO} | changes)


def test_with_no_game_named_those_that_cannot_seat_it_are_left_out(caplog):
    results = benchmarks.tournament(None, ["random", "heuristic"], lineup="Partners", deals=1)
    assert [game.game for game in results.games] == ["belote"] and "Leaving out crazy_eights" in caplog.text


def test_each_distinct_error_is_counted_with_its_position(tmp_path):
    class Erratic:
        def act(self, turn):
            if (luck := turn.rng.integers(60)) < 2:
                raise (KeyError(turn.legal_actions[0]), RuntimeError("tired"))[luck]
            return turn.action_mask.argmin() if luck == 2 else turn.legal_actions[0]

    entrants = [Erratic(), "random", bot("Steady")]
    (game,) = benchmarks.tournament(GAME, entrants, lineup="mixed", options=THREE, deals=12, seed=1, out=tmp_path).games
    lost = [record for record in benchmarks.load_records(tmp_path) if "forfeit" in record]
    assert sorted(error.cause for error in game.errors) == ["crash", "crash", "illegal"]
    assert sum(error.count for error in game.errors) == len(lost) > 10
    for error in game.errors:
        (record,) = [
            each for each in lost if (each["deal_number"], each["notes"]["seats"]) == (error.deal, error.seats)
        ]
        assert (record["forfeit"], len(record["moves"])) == (f"player_{error.seat}", error.move)
        assert (record["notes"]["error"], record["notes"]["tried"]) == (error.error, error.tried)
        assert (error.tried is None) == (error.cause == "crash")
        assert seat_shares(record) == [0 if name == "Erratic" else 0.5 for name in error.seats]
    stored = json.loads((tmp_path / "results.json").read_text())["games"][0]
    assert [lost["count"] for lost in stored["forfeits"]] == [lost.count for lost in game.forfeits]
