"""The frozen suite. Most tests play only its first deals, which are the same games as in the whole."""

import dataclasses
import functools
import json
import shlex
import sys

import numpy as np
import pytest

import support
from cardzoo import benchmarks
from cardzoo.benchmarks import suite
from cardzoo.cli import main

DEALS, QUICK, FULL = 12, suite.QUICK, suite.FULL
SAMPLE = json.loads((support.ROOT / "tests/samples/benchmark-1.json").read_text())
BOTS = """
class First:
    def act(self, turn):
        print("thinking")
        return turn.legal_actions[0]

class OnlyPec(First):
    def act(self, turn):
        assert turn.game == "pec", "PEC! is all that I know"
        return super().act(turn)

class Fickle:
    def act(self, turn):
        return turn.rng.choice(turn.legal_actions)
"""


@pytest.fixture(autouse=True)
def short_suite(request, monkeypatch):
    if not request.node.get_closest_marker("slow"):
        monkeypatch.setattr(suite, "QUICK", dataclasses.replace(QUICK, deals=DEALS))
        monkeypatch.setattr(suite, "FULL", dataclasses.replace(FULL, deals=2 * DEALS))


@pytest.fixture
def bots(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "bots.py").write_text(BOTS)


@pytest.fixture
def command(monkeypatch, capsys):
    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["cardzoo", "benchmark", *arguments])
        with pytest.raises(SystemExit) as stop:
            main.main()
        return stop.value.code or 0, *capsys.readouterr()

    return run


@functools.cache
def scored(agent, workers=1):
    return benchmarks.benchmark(agent, support.GAMES, quick=True, workers=workers)


def test_the_suite_is_frozen():
    """If this fails, published scores no longer compare. Undo the change, or make it a new suite."""
    assert QUICK.checksum() == SAMPLE["checksums"]["suite"]
    assert FULL.checksum() == "9714a4760ea2fcbc4d9f736c4df855e0cc7e7e1d4bbb787b0aaaf79c318f0de3"
    found = scored("heuristic-v0")
    assert [(task.game, task.options, task.opponent) for task in found.tasks] == [
        (task["game"], task["options"], task["opponent"]) for task in SAMPLE["tasks"]
    ]
    assert found.checksums["outcomes"] == "89ee0677860172f1ea4cacceb6d6f8e50c09935d8bf5eb8828f321d2eaa73464"
    assert list(found.to_json()) == list(SAMPLE)


@pytest.mark.slow
def test_the_quick_suite_still_gives_the_sample():
    found = benchmarks.benchmark("heuristic-v0", quick=True).to_json()
    assert found["checksums"] == SAMPLE["checksums"]
    assert [found[key] for key in ("score", "low", "high")] == pytest.approx(
        [SAMPLE[k] for k in ("score", "low", "high")]
    )


def test_it_orders_the_built_in_agents():
    random, heuristic, ppo = map(scored, ("random", "heuristic-v0", "ppo"))
    assert random.high < heuristic.low < heuristic.score < ppo.score


def test_the_score_is_the_same_twice_and_with_any_workers():
    assert scored("heuristic-v0", workers=2).to_json() == scored("heuristic-v0").to_json()


def test_the_score_is_the_mean_of_the_tasks():
    found = scored("heuristic-v0")
    assert len(found.tasks) == 15
    assert found.score == pytest.approx(np.mean([task.score for task in found.tasks]))
    assert found.low < found.score < found.high


def test_an_agent_scores_the_same_under_any_name_and_in_any_company():
    alone = benchmarks.benchmark("HEURISTIC-V0", "pec", quick=True)
    assert alone.tasks == [task for task in scored("heuristic-v0").tasks if task.game == "pec-v0"]


def test_a_policy_file_is_scored_on_its_game_alone():
    found = benchmarks.benchmark(support.ROOT / "tests/samples/policy-1.npz", quick=True)
    (game,) = found.games
    assert (found.score, found.low, found.high, len(found.tasks)) == (None, None, None, 3)
    assert game.score == pytest.approx(np.mean([task.score for task in found.tasks]))
    assert game.game not in found.reason
    assert found.checksums["agent"]


def test_games_that_a_bot_mostly_forfeits_get_no_score(bots, command):
    status, out, _ = command("pec", "crazy_eights", "-a", "bots.py:OnlyPec", "--quick")
    assert status == 0
    assert "crazy_eights-v0 has no score: 72 of 72 games were forfeited." in out
    assert "PEC! is all that I know" in out
    assert "No overall score" in out
    assert [line.split()[0] for line in out.splitlines() if " all " in line and " to " in line] == ["pec-v0"]


def test_a_bot_that_plays_nothing_is_an_error(bots, command):
    status, out, error = command("crazy_eights", "-a", "bots.py:OnlyPec", "--quick")
    assert (status, out) == (2, "")
    assert "PEC! is all that I know" in error


def test_exploitability_stands_beside_the_score(bots, command):
    status, out, _ = command("tiny_dominoes", "-a", "bots.py:First", "--json")
    found = json.loads(out)
    assert (status, found["score"], found["tasks"]) == (0, None, [])
    assert found["exploitability"][0]["value"] == benchmarks.exploitability("tiny_dominoes", "bots.py:First")


@pytest.mark.parametrize(("bot", "reason"), [("Fickle", "not a function of"), ("OnlyPec", "all that I know")])
def test_a_bot_without_an_exploitability_keeps_its_score(bots, bot, reason):
    found = benchmarks.benchmark(f"bots.py:{bot}", ["pec", "tiny_dominoes"], quick=True)
    assert found.games[0].score is not None
    assert found.exploitability[0].value is None
    assert reason in found.exploitability[0].reason


def test_the_json_names_the_command_that_gives_it_again(command):
    first = json.loads(command("pec", "-a", "search:rollouts=5", "--quick", "--json")[1])
    words = shlex.split(first["command"])
    assert f"{first['version']}:rollouts=5" in words
    again = json.loads(command(*words[2:], "--json")[1])
    assert again | {"agent": first["agent"]} == first


def test_a_folder_resumes_and_grows_from_quick_to_whole(tmp_path):
    def stop_midway(done, total):
        if 0 < done < total:
            raise KeyboardInterrupt

    def run(**keywords):
        return benchmarks.benchmark("random", "pec", **keywords)

    with pytest.raises(KeyboardInterrupt):
        run(quick=True, out=tmp_path, progress=stop_midway)
    assert not (tmp_path / "benchmark-v0-quick.json").exists()
    quick, seen = run(quick=True, out=tmp_path), []
    whole = run(out=tmp_path, progress=lambda done, total: seen.append(done))
    assert seen[0] == 3 * 2 * DEALS
    assert (quick, whole) == (run(quick=True), run())
    assert run(quick=True, out=tmp_path) == quick
    assert json.loads((tmp_path / "benchmark-v0.json").read_text()) == whole.to_json()


def test_a_folder_of_another_agent_or_tournament_is_refused(tmp_path):
    benchmarks.benchmark("random", "pec", quick=True, out=tmp_path / "random")
    same_names = {QUICK.entrant: "heuristic-v0"} | {name: name for name in QUICK.opponents}
    benchmarks.tournament(
        "pec", same_names, deals=2, seed=QUICK.seed, gauntlet="agent", options={"players": 2}, out=tmp_path / "options"
    )
    for folder in ("random", "options"):
        with pytest.raises(ValueError, match="Cannot resume"):
            benchmarks.benchmark("heuristic-v0", "pec", quick=True, out=tmp_path / folder)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-a", "random", "-a", "ppo"], "Give one agent"),
        (["small_dominoes", "-a", "random"], "not in benchmark-v0"),
        (["belote", "-a", "nash"], "plays none of belote-v0"),
    ],
)
def test_refusals(command, arguments, message):
    status, _, error = command(*arguments)
    assert status == 2
    assert message in error
