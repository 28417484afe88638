"""In rated games, no copy of a bot that is entered by its spec is shown one deal twice."""

import gc
import json
import sys
from collections import Counter

import pytest

from cardzoo import benchmarks, envs
from helpers.tournaments import GAME, TWO, figures

# It writes down which copy was shown which deal. A deal is known by the seat's first hand, looked up in the records.
WITNESS = """
import json, secrets
from pathlib import Path

class Bot:
    def __init__(self):
        self.copy = secrets.token_hex(8)
        self.log = Path(__file__).with_name("seen.jsonl")

    def act(self, turn):
        if self.copy not in turn.memory:
            turn.memory[self.copy] = True
            with self.log.open("a") as file:
                print(json.dumps([self.copy, turn.seat, sorted(turn.view["hand"])]), file=file)
        return turn.legal_actions[0]

class Batch(Bot):
    def act_batch(self, turns):
        moves = [self.act(turn) for turn in turns]
        assert len(turns) == 1 or len(turns[0].history) < 8
        return moves
"""
PROGRAM = """
import json, os, sys
games = set()
for line in sys.stdin:
    asked = json.loads(line)
    if asked["type"] == "hello":
        print('{"protocol": 1}', flush=True)
    elif "legal" in asked:
        if asked["id"] not in games:
            games.add(asked["id"])
            with open(sys.argv[1], "a") as file:
                print(json.dumps([os.getpid(), None, sorted(asked["view"]["hand"])]), file=file)
        print(json.dumps({"id": asked["id"], "action": asked["legal"][0]}), flush=True)
"""
BELOTE = {"game": "belote", "options": {"target": 0}, "deals": 12, "seed": 1}


@pytest.fixture(autouse=True)
def _bots(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "witness.py").write_text(WITNESS)
    (tmp_path / "program.py").write_text(PROGRAM)


def check_no_deal_twice(tmp_path, at_least):
    deals = {}  # By a hand that a seat held, of five cards or more.
    for record in benchmarks.load_records(tmp_path / "out"):
        env = envs.replay(record, 0)
        for move in record["moves"]:
            deals[str(sorted(env.turn().view["hand"]))] = record["deal_number"]
            env.step(move)
    seen = [json.loads(line) for line in (tmp_path / "seen.jsonl").read_text().splitlines()]
    shown = Counter((copy, deals[str(hand)]) for copy, _, hand in seen if len(hand) >= 5)
    assert len(shown) >= at_least and set(shown.values()) == {1}


@pytest.mark.parametrize("lineup", ["pairs", "partners"])
def test_in_no_other_seat_seating_or_matchup(tmp_path, lineup):
    run = BELOTE | {"lineup": lineup, "deals": 12 if lineup == "pairs" else 2}
    benchmarks.tournament(**run, agents=["witness.py:Bot", "random", "witness.py:Bot"], out="out")
    check_no_deal_twice(tmp_path, 100)


@pytest.mark.parametrize("bot", ["witness.py:Bot", f"exec:'{sys.executable}' -S program.py seen.jsonl"])
def test_in_a_process_of_its_own(tmp_path, bot):
    benchmarks.tournament(**BELOTE, agents=[bot, "random"], isolate=True, out="out")
    check_no_deal_twice(tmp_path, 36)


def test_in_a_game_that_is_played_again_after_a_crash(tmp_path, caplog):
    benchmarks.tournament(**BELOTE, agents=["witness.py:Bot", "witness.py:Batch"], out="out")
    assert "replayed singly" in caplog.text
    check_no_deal_twice(tmp_path, 100)


def test_after_the_check_on_resuming(tmp_path):
    benchmarks.tournament(**BELOTE | {"deals": 4}, agents=["witness.py:Bot", "random"], out="out")
    benchmarks.tournament(agents=["witness.py:Bot", "random", "heuristic"], out="out", resume=True)
    check_no_deal_twice(tmp_path, 36)


def test_a_stacked_deal_that_comes_round_again_is_the_same_deal(tmp_path):
    hands = [["2C", "3C", "4C", "5C", "6C"], ["2D", "3D", "4D", "5D", "6D"]]
    stacked = [{"hands": hands}, {"hands": hands[::-1]}, {}]
    benchmarks.tournament(GAME, ["witness.py:Bot", "random"], options=TWO, stacked=stacked, deals=20, seed=1)
    seen = [json.loads(line) for line in (tmp_path / "seen.jsonl").read_text().splitlines()]
    shown = Counter((copy, hand == hands[seat]) for copy, seat, hand in seen if hand in hands)
    assert len(shown) == 2 * 14 and set(shown.values()) == {1}


def test_an_object_is_used_as_it_is_and_an_honest_bot_plays_the_same_games():
    seats = set()

    class First:
        def act(self, turn):
            seats.add((id(self), turn.seat))
            return turn.legal_actions[0]

    as_object = benchmarks.tournament(**BELOTE, agents={"a": (bot := First()), "b": "random"})
    assert seats == {(id(bot), seat) for seat in range(4)}
    assert figures(benchmarks.tournament(**BELOTE, agents={"a": "witness.py:Bot", "b": "random"})) == figures(as_object)


def test_few_copies_are_alive_however_many_entrants_there_are(tmp_path):
    (tmp_path / "counted.py").write_text("class Counted:\n    act = lambda _, turn: turn.legal_actions[0]")
    alive = []

    def count(done, total):
        if done in (total // 2, total):
            gc.collect()
            alive.append(sum(type(each).__name__ == "Counted" for each in gc.get_objects()))

    entrants = ["counted.py:Counted"] * 25
    benchmarks.tournament(GAME, entrants, options=TWO | {"max_steps": 2}, deals=1, progress=count)
    assert len(alive) == 2 and 0 < max(alive) <= 20


def test_a_copy_goes_on_to_later_deals(tmp_path):
    benchmarks.tournament(GAME, ["witness.py:Bot", "random"], options=TWO, deals=40, seed=1)
    assert len({json.loads(line)[0] for line in (tmp_path / "seen.jsonl").read_text().splitlines()}) == 2
