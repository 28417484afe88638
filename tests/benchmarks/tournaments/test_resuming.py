"""A folder takes more entrants, and never blends two versions of one."""

import json
import shutil
import sys

import numpy as np
import pytest

from cardzoo import agents, benchmarks
from cardzoo.agents.loading.built_in import BUILT_IN
from helpers.bots import Lowest
from helpers.systems import posix_only
from helpers.tournaments import GAME, LINEUP_RUNS, TWO, bot, figures, stop_after
from support import ROOT

SAMPLES = ROOT / "tests/samples"
OF_0_1_0 = {"game": GAME, "agents": ["random", "heuristic"], "deals": 4, "seed": 1, "options": TWO}
READS_WEIGHTS = """
from pathlib import Path
class Bot:
    def __init__(self):
        self.index = int(Path(__file__).with_name("weights.txt").read_text())
    def act(self, turn):
        return turn.legal_actions[self.index]
"""
PROGRAM = """#!{python} -S
import json, sys
for line in sys.stdin:
    asked = json.loads(line)
    if asked["type"] == "hello":
        print('{{"protocol": 1}}', flush=True)
    elif "legal" in asked:
        print(json.dumps({{"id": asked["id"], "action": asked["legal"][{index}]}}), flush=True)
"""


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.glob("[!.]*")}


@pytest.fixture
def released(tmp_path):
    """A folder that 0.1.0 wrote."""
    return shutil.copytree(SAMPLES / "tournament-1-built-in", tmp_path / "released")


@pytest.mark.parametrize("lineup", ["pairs", "solo"])
@pytest.mark.parametrize("place", [0, 1, 2])
def test_one_more_entrant_plays_only_the_new_games(tmp_path, lineup, place):
    run, steps = LINEUP_RUNS["solo"] | {"lineup": lineup, "agents": ["random", "heuristic"]}, []
    old = benchmarks.tournament(**run, out=tmp_path).games[0].games
    before = (tmp_path / "records.jsonl").read_bytes()
    run["agents"].insert(place, "new=heuristic")
    grown = benchmarks.tournament(
        agents=run["agents"], out=tmp_path, resume=True, progress=lambda *at: steps.append(at)
    )
    assert (steps[0], steps[-1]) == ((old, 3 * old), (3 * old, 3 * old))
    assert (tmp_path / "records.jsonl").read_bytes().startswith(before)
    assert figures(grown) == figures(benchmarks.tournament(**run))
    assert benchmarks.load_results(tmp_path) == grown


@pytest.mark.parametrize("lineup", ["mixed", "partners"])
def test_a_design_that_depends_on_the_entrants_takes_no_more(tmp_path, lineup):
    run = LINEUP_RUNS[lineup] | {"deals": 1, "out": tmp_path}
    benchmarks.tournament(**run)
    with pytest.raises(ValueError, match="the entrants decide the design"):
        benchmarks.tournament(**run | {"agents": [*run["agents"], "new=random"]}, resume=True)


def test_an_entrant_that_cannot_start_leaves_the_folder_as_it_was(released):
    with pytest.raises(ValueError, match="no weights"):
        benchmarks.tournament(agents=["random", "heuristic", bot("Stillborn")], out=released, resume=True)
    assert contents(released) == contents(SAMPLES / "tournament-1-built-in")


def test_a_released_folder_has_the_games_and_results_of_today(released, tmp_path):
    today = benchmarks.tournament(**OF_0_1_0, out=tmp_path / "today")
    assert list(benchmarks.load_records(released)) == list(benchmarks.load_records(tmp_path / "today"))
    for then, now in zip(figures(json.loads((released / "results.json").read_text())), figures(today), strict=True):
        assert then["pairs"] == [pytest.approx(pair) for pair in now["pairs"]]
        for old, new in zip(then["standings"], now["standings"], strict=True):
            assert old == pytest.approx({key: new[key] for key in old})


def test_a_released_folder_takes_a_new_entrant_and_its_bare_names_still_mean_v0(released, monkeypatch, pretend_release):
    pretend_release("9.0.0")
    monkeypatch.setitem(BUILT_IN, "heuristic", [BUILT_IN["heuristic"][0], *BUILT_IN["random"]])
    assert benchmarks.tournament(out=released, resume=True, deals=6).games[0].deals == 6
    grown = benchmarks.tournament(agents=["random", "heuristic", "new=heuristic"], out=released, resume=True)
    played = {standing.agent: standing.version for standing in grown.games[0].standings}
    assert played == {"random": "random-v0", "heuristic": "heuristic-v0", "new": "heuristic-v1"}
    assert "-a random -a heuristic=heuristic-v0 -a new=heuristic " in grown.command
    entrants = {"random": "random", "heuristic": "heuristic-v0", "new": "heuristic"}
    assert figures(grown) == figures(benchmarks.tournament(**OF_0_1_0 | {"agents": entrants, "deals": 6}))
    assert benchmarks.load_results(released) == grown
    assert benchmarks.tournament(agents=entrants, out=released, resume=True).games == grown.games


@pytest.mark.parametrize("deals", [8, 16])  # With no game left to play, the new bot would get the old one's results.
def test_changed_weights_are_refused(tmp_path, deals):
    (tmp_path / "bot.py").write_text(READS_WEIGHTS)
    (tmp_path / "weights.txt").write_text("0")
    run = {"game": GAME, "agents": {"rival": bot("Steady"), "mine": f"{tmp_path}/bot.py:Bot"}, "out": tmp_path / "out"}
    benchmarks.tournament(**run, deals=8)
    before = contents(run["out"])
    (tmp_path / "weights.txt").write_text("-1")
    with pytest.raises(ValueError, match=r"mine no longer plays as it did, as in move \d+ of deal \d"):
        benchmarks.tournament(**run, deals=deals, resume=True)
    assert contents(run["out"]) == before
    assert benchmarks.tournament(**run, deals=8, resume=True, verify=False).complete
    (tmp_path / "weights.txt").write_text("0")
    assert benchmarks.tournament(**run, deals=deals, resume=True).games[0].deals == deals


@pytest.mark.parametrize("lineup", LINEUP_RUNS)
def test_a_changed_object_is_refused_in_any_line_up(tmp_path, lineup):
    class Picks:
        index = 0

        def act(self, turn):
            return turn.legal_actions[self.index]

    run = LINEUP_RUNS[lineup] | {"agents": ["random", "heuristic", Picks()], "deals": 2, "out": tmp_path}
    benchmarks.tournament(**run)
    assert benchmarks.tournament(**run | {"deals": 3}, resume=True).complete
    Picks.index = -1
    with pytest.raises(ValueError, match="Picks no longer plays as it did"):
        benchmarks.tournament(**run | {"deals": 4}, resume=True)


@posix_only
def test_a_changed_program_is_refused(tmp_path):
    program = tmp_path / "prog"
    program.write_text(PROGRAM.format(python=sys.executable, index=0))
    program.chmod(0o755)
    run = {"game": GAME, "agents": {"mine": f"exec:{program}", "b": "random"}, "out": tmp_path / "out"}
    assert benchmarks.tournament(**run, deals=2).games[0].forfeits == []
    program.write_text(PROGRAM.format(python=sys.executable, index=-1))
    with pytest.raises(ValueError, match="mine has changed since the run began: prog differs"):
        benchmarks.tournament(**run, deals=4, resume=True)


def test_a_file_that_a_bot_imports_only_in_play_is_stored_and_checked(tmp_path):
    (tmp_path / "late.py").write_text("INDEX = 0")
    (tmp_path / "bot.py").write_text("class Bot:\n  act = lambda _, turn: turn.legal_actions[__import__('late').INDEX]")
    run = {"game": GAME, "agents": {"mine": f"{tmp_path}/bot.py:Bot", "b": "random"}, "out": tmp_path / "out"}
    with pytest.raises(KeyboardInterrupt):
        benchmarks.tournament(**run, deals=16, progress=stop_after(1))
    (tmp_path / "late.py").write_text("INDEX = -1")
    with pytest.raises(ValueError, match=r"late\.py differs"):
        benchmarks.tournament(**run, resume=True, verify=False)
    assert benchmarks.load_results(run["out"]).games[0].deals == 8


def test_a_bot_stops_the_run_so_that_it_resumes(tmp_path):
    class Served(Lowest):
        calls_left = 10**9

        def act(self, turn):
            Served.calls_left -= 1
            if Served.calls_left < 0:
                raise agents.StopRun("The server is down.")
            return super().act(turn)

    run = {"game": GAME, "agents": [Served(), "random"], "deals": 24, "seed": 1}
    unbroken = benchmarks.tournament(**run)
    Served.calls_left = (10**9 - Served.calls_left) // 2
    with pytest.raises(ValueError, match="The server is down"):
        benchmarks.tournament(**run, out=tmp_path)
    assert benchmarks.load_results(tmp_path).games[0].deals == 8
    Served.calls_left = 10**9
    assert figures(benchmarks.tournament(**run, out=tmp_path, resume=True)) == figures(unbroken)


@pytest.mark.parametrize("seed", [None, 0])
def test_a_bot_with_chance_of_its_own_resumes_with_a_warning(tmp_path, caplog, seed):
    class Gambler:
        def __init__(self):
            self.rng = np.random.default_rng(seed)

        def act(self, turn):
            return self.rng.choice(turn.legal_actions)

    run = {"game": GAME, "agents": [Gambler(), "random"], "deals": 16, "options": TWO, "out": tmp_path}
    with pytest.raises(KeyboardInterrupt):
        benchmarks.tournament(**run, progress=stop_after(1))
    assert benchmarks.tournament(**run, resume=True).complete
    assert "'Gambler' does not play a game the same way twice" in caplog.text


def test_the_sample_of_format_3_has_its_counts_and_notes():
    results = benchmarks.load_results(SAMPLES / "tournament-3")
    (then,), (now,) = (
        json.loads((SAMPLES / "tournament-3/results.json").read_text())["games"],
        results.to_json()["games"],
    )
    assert now["counts"] == then["counts"] != [] and now["pairs"] == [pytest.approx(pair) for pair in then["pairs"]]
    assert all(record["notes"]["moves"] for record in benchmarks.load_records(SAMPLES / "tournament-3"))
