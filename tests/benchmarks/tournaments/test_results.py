"""What a paper takes from the results: groups, cycles and tables."""

import csv
import json
import shutil
import sys

import numpy as np
import pytest

import support
from cardzoo import agents, benchmarks
from cardzoo.agents.loading.programs import split_command
from cardzoo.benchmarks.tournaments import tables
from cardzoo.benchmarks.tournaments.plan import make_plan
from cardzoo.benchmarks.tournaments.play import Outcomes
from cardzoo.benchmarks.tournaments.results import summarise
from helpers.tournaments import GAME, LINEUP_RUNS, TWO

SEEDS = {f"{method}-{seed}": spec for method, spec in (("weak", "random"), ("good", "heuristic")) for seed in range(4)}
GROUPS = {"good": "good-*", "weak": ["weak-[01]", "weak-2", "weak-3"]}


def rock_paper_scissors(rocks):
    names = ["paper", "scissors", *(f"rock{copy}" for copy in range(rocks))]
    settings = make_plan(GAME, dict.fromkeys(names, "random"), options=TWO, deals=100, seed=1).settings
    played = {}
    for matchup in settings.matchups():
        a, b = ("rps".index(name[0]) for name in matchup.entrants)
        wins = [50, 90, 10][(a - b) % 3]
        outcomes = Outcomes.blank(matchup, range(100))
        outcomes.shares[:wins, :, 0] = outcomes.shares[wins:, :, 1] = 1
        played[matchup] = [outcomes]
    return summarise(settings, {}, {}, played).games[0]


@pytest.mark.parametrize("rocks", [1, 2, 7])
def test_copies_move_elo_in_a_cycle_but_not_nash_averages(rocks):
    game = rock_paper_scissors(rocks)
    assert [each.score for each in game.nash] == pytest.approx([0.5] * (rocks + 2), abs=1e-4)
    assert sum(each.weight for each in game.nash if each.agent.startswith("rock")) == pytest.approx(1 / 3, abs=1e-3)
    assert (game.standings[0].elo - game.standings[-1].elo > 50) == (rocks > 1)
    assert ("paper", "scissors", 0.1) in [(each.a, each.b, each.score) for each in game.misfits]
    shown = dict(tables.sections(game))
    assert shown["Standings"].figures[-1] == "Nash" and len(shown["Misfits"].rows) == len(game.misfits)


@pytest.mark.parametrize("lineup", ["pairs", "solo"])
def test_without_a_cycle_elo_fits_and_nash_agrees(lineup):
    (game,) = benchmarks.tournament(**LINEUP_RUNS["solo"] | {"lineup": lineup, "deals": 300}).games
    nash = {each.agent: each for each in game.nash}
    assert game.misfits == [] and nash["random"].score < 0.45 and nash["random"].weight < 0.001
    assert max(each.score for each in game.nash) == pytest.approx(0.5, abs=1e-4)


@pytest.mark.parametrize("lineup", ["pairs", "mixed"])
def test_groups_are_rated_as_methods(tmp_path, lineup):
    run = {"lineup": lineup, "deals": 30, "seed": 1, "options": {"players": 3}}
    results = benchmarks.tournament(GAME, SEEDS, **run, groups=GROUPS, out=tmp_path)
    (game,) = results.games
    elo = {standing.agent: standing.elo for standing in game.standings}
    assert [(group.group, len(group.agents)) for group in game.groups] == [("good", 4), ("weak", 4)]
    for group in game.groups:
        own = sorted(elo[name] for name in group.agents)
        assert (group.elo, group.iqm) == pytest.approx((np.mean(own), np.mean(own[1:3])))
        assert group.elo_low < group.elo < group.elo_high
    (pair,) = game.group_pairs
    assert (pair.a, pair.b, pair.improvement) == ("good", "weak", 1) and pair.elo_low > 0
    assert {"good=good-*", "weak=weak-[01]"} < set(split_command(results.command))

    regrouped = benchmarks.load_results(tmp_path, groups={"first": "*-0"}).games[0]
    assert [group.agents for group in regrouped.groups] == [["weak-0", "good-0"]]
    assert benchmarks.tournament(out=tmp_path, resume=True) == results


def test_a_group_of_copies_is_named(tmp_path, caplog):
    for name in ("a-1.npz", "a-2.npz"):
        shutil.copy(support.ROOT / "tests/samples/policy-1.npz", tmp_path / name)
    entrants = {"a-1": tmp_path / "a-1.npz", "a-2": tmp_path / "a-2.npz", "b-1": "random", "b-2": "heuristic"}
    benchmarks.tournament("crazy_eights", entrants, deals=1, groups={"a": "a-*", "b": "b-*"})
    assert "'a-1' and 'a-2' are the same agent" in caplog.text and "'b-1'" not in caplog.text


@pytest.mark.parametrize(
    ("groups", "message"),
    [
        ({"good": "god-*"}, "matches no entrant's name"),
        ({"good": "good-1"}, "two or more runs"),
        ({"good": "good-*", "all": "*"}, "Put each run in one"),
        (["good-*"], "groups"),
    ],
)
def test_groups_that_mean_nothing_are_refused_before_play(groups, message):
    with pytest.raises(ValueError, match=message):
        benchmarks.tournament(GAME, SEEDS, groups=groups, progress=pytest.fail)


@pytest.mark.parametrize(("lineup", "rows"), [("solo", "pairs"), ("mixed", "standings"), ("partners", "cross_play")])
def test_each_line_up_is_in_the_json_the_csv_and_pandas(tmp_path, lineup, rows):
    results = benchmarks.tournament(**LINEUP_RUNS[lineup])
    scores = [row.score for row in getattr(results.games[0], rows)]
    (stored,) = json.loads(json.dumps(results.to_json(), allow_nan=False))["games"]
    assert stored["lineup"] == lineup and [row["score"] for row in stored[rows]] == scores
    results.write_csv(tmp_path / "results.csv")
    with (tmp_path / "results.csv").open(encoding="utf-8-sig", newline="") as file:
        assert [(row["lineup"], float(row["score"])) for row in csv.DictReader(file)] == [(lineup, s) for s in scores]
    frames = results.to_pandas()
    assert frames[rows].score.tolist() == scores and set(frames[rows].game) == {stored["game"]}
    assert frames["errors"].empty and "count" in frames["errors"]


def test_names_stay_text_in_every_table():
    results = benchmarks.tournament(GAME, {"007": "random", "a|b_$\\input": "heuristic"}, deals=2, seed=1)
    assert set(results.to_pandas()["standings"].agent) == {"007", "a|b_$\\input"}
    assert r"| a\|b\_\$\\input |" in results.to_markdown()
    assert r"a\textbar{}b\_\$\textbackslash{}input &" in results.to_latex()


def test_a_missing_pandas_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "pandas", None)
    with pytest.raises(ImportError, match=r"\[pandas\]"):
        benchmarks.tournament(GAME, ["random", "random"], deals=1).to_pandas()


def test_what_a_bot_notes_is_stored_and_what_it_counts_is_added_up(tmp_path, cardzoo):
    class Talker:
        def act(self, turn):
            return agents.Noted(turn.legal_actions[0], {"Thought": str(turn.seat)}, {"moves": 1, "nodes": 3})

    (game,) = benchmarks.tournament(GAME, [Talker(), "random"], deals=10, options=TWO, out="run").games
    notes = [(each["notes"]["seats"], each["notes"]["moves"]) for each in benchmarks.load_records("run")]
    assert all(seats[int(note["Thought"])] == "Talker" for seats, moves in notes for note in moves.values())
    made = sum(len(moves) for _, moves in notes)
    assert [(each.agent, each.counts) for each in game.counts] == [("Talker", {"moves": made, "nodes": 3 * made})]
    assert f"Talker counted moves: {made:,}, nodes: {3 * made:,}" in cardzoo("tournament", "--out", "run")[1]
