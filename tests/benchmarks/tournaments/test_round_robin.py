import csv
import json
import os
import sys

import numpy as np
import pytest

from cardzoo import agents, benchmarks, envs
from cardzoo.agents.loading import argument_for, name_agents
from cardzoo.agents.loading.programs import split_command
from cardzoo.benchmarks.tournaments import schedule
from cardzoo.benchmarks.tournaments.plan import make_variants
from helpers.tournaments import GAME, TWO, bot, figures, records
from support import GAMES, run_cardzoo


class First:
    def act(self, turn):
        return turn.legal_actions[0]


def test_the_heuristic_leads_in_every_game():
    results = benchmarks.tournament(GAMES, ["random", "heuristic"], deals=40, seed=1)
    assert [game.game for game in results.games] == GAMES
    for game in results.games:
        leader, anchor = game.standings
        assert (leader.agent, leader.games, leader.forfeits) == ("heuristic", 80, 0)
        assert 0 < leader.elo_low < leader.elo < leader.elo_high
        assert (anchor.agent, anchor.elo) == ("random", 0)
        (pair,) = game.pairs
        assert (pair.a, pair.b, pair.games) == ("random", "heuristic", 80)
        assert pair.low <= pair.score < pair.high < 0.5
        assert pair.margin < 0 < leader.seconds_per_move


@pytest.mark.parametrize("players", [2, 3, 4, 5, 6])
def test_luck_cancels_between_copies_of_a_bot(players):
    results = benchmarks.tournament(GAME, [First(), First()], deals=8, seed=2, options={"players": players})
    (pair,) = results.games[0].pairs
    assert (pair.a, pair.b, pair.score, pair.margin) == ("First", "First#2", pytest.approx(0.5), pytest.approx(0))
    assert pair.low < 0.5 < pair.high
    assert results.command is None


@pytest.mark.parametrize(("game", "options"), [(GAME, {"players": 3}), ("belote", {"target": 0})])
def test_the_results_follow_from_the_records(tmp_path, game, options):
    results = benchmarks.tournament(game, ["heuristic", "random"], deals=12, seed=3, options=options, out=tmp_path)
    shares, margins, openings = [], [], {}
    for record in benchmarks.load_records(tmp_path):
        seats, view = np.array(record["notes"]["seats"]), envs.replay(record).view("player_0")
        assert all(seats[:-1] != seats[1:])
        shares.append(np.mean(seats[view["winners"]] == "heuristic"))
        assert record["notes"]["score"] == shares[-1]
        scores = np.array(view["scores"])
        margins.append(scores[seats == "heuristic"].mean() - scores[seats == "random"].mean())
        openings.setdefault(record["deal_number"], {})[seats[0]] = envs.replay(record, 0).state().tolist()
    assert list(openings) == list(range(12))
    assert all(deal["heuristic"] == deal["random"] for deal in openings.values())
    (pair,) = results.games[0].pairs
    assert (pair.score, pair.margin) == pytest.approx((np.mean(shares), np.mean(margins)))


def test_a_truncated_game_is_a_tie_and_is_counted():
    options = {"players": 3, "max_steps": 4}
    (pair,) = benchmarks.tournament(GAME, ["heuristic", "random"], deals=5, seed=1, options=options).games[0].pairs
    assert (pair.score, pair.truncated) == (pytest.approx(0.5), 10)


def test_the_size_of_chunks_changes_nothing(tmp_path, monkeypatch):
    def play(name):
        entrants = ["random", "heuristic", bot("Raises"), bot("BatchIllegal")]
        results = benchmarks.tournament(GAME, entrants, deals=10, seed=4, options=TWO, out=tmp_path / name)
        return figures(results), records(tmp_path / name)

    usual = play("usual")
    monkeypatch.setattr(schedule, "QUICK_SIZES", (3, 3))
    monkeypatch.setattr(schedule, "SLOW_SIZES", (1, 1))
    assert play("small") == usual


@pytest.mark.parametrize(("first", "end"), [(0, 1), (0, 3000), (13, 700), (700, 700), (701, 700)])
@pytest.mark.parametrize("quick", [True, False])
def test_chunks_cover_each_deal_once(first, end, quick):
    parts = list(schedule.deal_ranges(first, end, quick=quick))
    assert all(parts) and [deal for part in parts for deal in part] == list(range(first, end))


def test_a_drawn_seed_is_reported_and_reproduces_the_run():
    first = benchmarks.tournament(GAME, ["random", "heuristic"], deals=200)
    assert figures(benchmarks.tournament(GAME, ["random", "heuristic"], deals=200, seed=first.seed)) == figures(first)
    assert figures(benchmarks.tournament(GAME, ["random", "heuristic"], deals=200)) != figures(first)


def test_a_gauntlet_plays_one_entrants_games_of_the_round_robin():
    entrants = {"new": "heuristic", "old": "heuristic", "weak": "random"}
    everyone = benchmarks.tournament(GAME, entrants, deals=50, seed=5).games[0]
    gauntlet = benchmarks.tournament(GAME, entrants, deals=50, seed=5, gauntlet="weak").games[0]
    assert [(pair.a, pair.b) for pair in gauntlet.pairs] == [("weak", "new"), ("weak", "old")]
    assert [1 - pair.score for pair in gauntlet.pairs] == pytest.approx([pair.score for pair in everyone.pairs[1:]])
    assert {each.agent: each.games for each in gauntlet.standings} == {"new": 100, "old": 100, "weak": 200}


def test_a_batch_holds_one_seat_of_a_deal_and_no_key_comes_twice():
    batches, keys = [], []

    class Watcher(First):
        def act_batch(self, turns):
            batches.append([turn.memory.setdefault("id", object()) for turn in turns])
            keys.extend((turn.memory["id"], turn._key) for turn in turns)
            return turns.action_mask.argmax(axis=1)

    benchmarks.tournament(GAME, [Watcher(), "random", "heuristic"], deals=4, seed=6, gauntlet="Watcher")
    assert max(map(len, batches)) == 4
    assert len(set(keys)) == len({key for _, key in keys}) == 4 * 2 * 2 * 2  # Deals, opponents, seatings and seats.


@pytest.mark.parametrize(
    ("typed", "name", "spec"),
    [
        ("search:rollouts=2000", "search:rollouts=2000", "search:rollouts=2000"),
        ("exec:prog --x=random", "exec:prog --x=random", "exec:prog --x=random"),
        ("deep=search:rollouts=2000", "deep", "search:rollouts=2000"),
        ("v2 = exec:prog --x=1", "v2", "exec:prog --x=1"),
        ("=1+1=heuristic", "=1+1", "heuristic"),
        ("lr=0.1/policy.npz", "lr=0.1/policy.npz", "lr=0.1/policy.npz"),
        ("new=lr=0.1/policy.npz", "new", "lr=0.1/policy.npz"),
        ("new=missing.py:Bot", "new", "missing.py:Bot"),
        ("random", "random#2", "random"),
        ("missing.py:Bot:rival=random", "missing.py:Bot:rival=random", "missing.py:Bot:rival=random"),
        ("missing.py:Bot:path=a.npz", "missing.py:Bot:path=a.npz", "missing.py:Bot:path=a.npz"),
        ("missing.py:Bot:rival=other.py:Bot", "missing.py:Bot:rival=other.py:Bot", "missing.py:Bot:rival=other.py:Bot"),
        ("deep=missing.py:Bot:depth=3", "deep", "missing.py:Bot:depth=3"),
        ("old=search-v0:rollouts=10", "old", "search-v0:rollouts=10"),
    ],
)
def test_names_and_specs_are_told_apart(tmp_path, monkeypatch, typed, name, spec):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "lr=0.1").mkdir()
    (tmp_path / "lr=0.1/policy.npz").touch()
    specs = dict(name_agents(["random", typed]))
    assert (list(specs)[1], specs[name].text) == (name, spec)
    assert dict(name_agents(["random", argument_for(name, spec)])) == specs


def test_each_game_takes_the_options_that_it_knows():
    belote, eights = make_variants(["belote", GAME], {"rules": "french", "max_steps": 99})
    assert (belote.options["rules"], belote.options["max_steps"], eights.options["max_steps"]) == ("french", 99, 99)
    seating_five = [variant.game.name for variant in make_variants(None, {"players": 5})]
    assert seating_five == [GAME, "pec", "three_up_three_down"]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"game": "belot"}, "Did you mean 'belote'"),
        ({"game": ["belote", GAME], "options": {"players": 3}}, "In belote, players must be 4"),
        ({"game": ["belote", GAME], "options": {"rule": "french"}}, "Did you mean 'rules'"),
        ({"agents": ["random"]}, "from 2 to 200 agents"),
        ({"agents": "random"}, "a list of specs"),
        ({"agents": ["random", "x=heuristik"]}, "Did you mean 'heuristic'"),
        ({"agents": ["a=random", "a=heuristic"]}, "Two entrants are called 'a'"),
        ({"agents": {"": "random", "b": "random"}}, "name is text"),
        ({"agents": ["random", First]}, "not its class"),
        ({"deals": 0}, "deals must be a whole number from 1"),
        ({"workers": 0}, "workers must be a whole number from 1"),
        ({"gauntlet": "randon"}, "Did you mean 'random'"),
        ({"move_timeout": float("nan")}, "move timeout must be above 0"),
        ({"resume": True}, "--out"),
        ({"workers": 2, "scheduler": "unused"}, "not both"),
        ({"scheduler": ""}, "address is empty"),
    ],
)
def test_bad_input_is_named(monkeypatch, changes, message):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(ValueError, match=message):
        benchmarks.tournament(**{"game": GAME, "agents": ["random", "heuristic"], "deals": 1} | changes)


def test_a_name_stays_text_in_csv(tmp_path):
    entrants = {"=1+1": "random", '@a,"b"\n': agents.make("heuristic")}
    results = benchmarks.tournament(GAME, entrants, deals=20, seed=1)
    results.write_csv(tmp_path / "results.csv")
    with (tmp_path / "results.csv").open(encoding="utf-8-sig", newline="") as file:
        (row,) = csv.DictReader(file)
    assert (row["a"], row["b"]) == ("'=1+1", '\'@a,"b"\\n')
    assert float(row["margin"]) == results.games[0].pairs[0].margin < 0
    assert float(row["elo_b"]) == results.games[0].standings[0].elo


@pytest.mark.slow
def test_the_command_prints_a_table_and_the_command_that_reproduces_it():
    table = run_cardzoo(
        *["tournament", GAME, "dominoes", "-a", f"[red]\x1b[2J={bot('Raises')}", "-a", "random", "-a", "é=random"],
        *["-o", "table=12x8", "--players", 2, "--deals", 6, "--seed", 7, "--gauntlet", "random"],
        env=os.environ | {"PYTHONIOENCODING": "ascii"},
    )
    assert table.returncode == 0, table.stderr
    assert "\x1b" not in table.stdout and "[red]\\x1b[2J forfeited" in table.stdout
    assert "RuntimeError: out of ideas \\x1b[31m" in table.stdout
    command = split_command(table.stdout.splitlines()[-1].encode().decode("unicode_escape"))
    again = json.loads(run_cardzoo(*command[1:], "--json").stdout)
    assert again["games"][1]["options"]["table"] == [12, 8]
    for game in again["games"]:
        assert len(game["pairs"]) == 2
        assert all(f"{pair['score']:.3f}  {pair['low']:.3f} to" in table.stdout for pair in game["pairs"])
