"""The frozen suite. Most tests play only its first deals, which are the same games as in the whole."""

import dataclasses
import functools
import json

import numpy as np
import pytest

import support
from cardzoo import benchmarks
from cardzoo.agents.loading.programs import split_command
from cardzoo.benchmarks import suite
from helpers.tournaments import stop_after

DEALS, SUITES = 12, dict(suite.SUITES)
SAMPLES = {
    name: json.loads((support.ROOT / f"tests/samples/benchmark-{number}.json").read_text())
    for number, name in enumerate(SUITES, 1)
}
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
        for name, whole in SUITES.items():
            monkeypatch.setitem(suite.SUITES, name, dataclasses.replace(whole, deals=2 * DEALS))
        quick = suite.Suite.quick
        monkeypatch.setattr(suite.Suite, "quick", lambda whole: dataclasses.replace(quick(whole), deals=DEALS))


@pytest.fixture
def bots(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "bots.py").write_text(BOTS)


@pytest.fixture
def command(cardzoo):
    return functools.partial(cardzoo, "benchmark")


@functools.cache
def scored(agent, name="benchmark-v0"):
    seed = SAMPLES[name]["seed"]
    return benchmarks.benchmark(agent, support.GAMES, quick=True, suite=name, seed=seed)


@pytest.mark.parametrize(
    ("name", "definition", "outcomes"),
    [
        (
            "benchmark-v0",
            "9714a4760ea2fcbc4d9f736c4df855e0cc7e7e1d4bbb787b0aaaf79c318f0de3",
            "89ee0677860172f1ea4cacceb6d6f8e50c09935d8bf5eb8828f321d2eaa73464",
        ),
        (
            "benchmark-v1",
            "af7ba200e9b6655188f01a212dac5ba565de855fa851fffdb60fd819f0cb6b42",
            "42ea1d9cd95e7a19427009e72a8eb5e3489f97a08770820e2c594b6be4a4b030",
        ),
    ],
)
def test_the_suites_are_frozen(name, definition, outcomes):
    """If this fails, published scores no longer compare. Undo the change, or make it a new suite."""
    sample, found = SAMPLES[name], scored("heuristic-v0", name)
    assert SUITES[name].checksum() == definition
    assert dataclasses.replace(SUITES[name].quick(), deals=100).checksum() == sample["checksums"]["suite"]
    assert [(task.game, task.options, task.opponent) for task in found.tasks] == [
        (task["game"], task["options"], task["opponent"]) for task in sample["tasks"]
    ]
    assert found.checksums["outcomes"] == outcomes
    assert list(found.to_json())[: len(sample)] == list(sample)


@pytest.mark.slow
@pytest.mark.parametrize("name", SUITES)
def test_the_quick_suite_still_gives_the_sample(name):
    sample = SAMPLES[name]
    found = benchmarks.benchmark("heuristic-v0", support.GAMES, quick=True, suite=name, seed=sample["seed"]).to_json()
    assert found["checksums"] == sample["checksums"]
    keys = "score", "low", "high"
    assert [found[key] for key in keys] == pytest.approx([sample[key] for key in keys])


@pytest.mark.slow
def test_it_orders_the_built_in_agents(monkeypatch):
    monkeypatch.setitem(suite.SUITES, "benchmark-v1", dataclasses.replace(SUITES["benchmark-v1"], deals=DEALS))
    agents = "random", "heuristic-v0", "ppo-v1"
    random, heuristic, ppo = (benchmarks.benchmark(agent, support.GAMES, seed=1) for agent in agents)
    assert random.high < heuristic.low < heuristic.score < ppo.score


def test_the_score_is_the_same_twice_and_with_any_workers():
    one, two = (benchmarks.benchmark("heuristic", "pec", quick=True, seed=1, workers=count) for count in (1, 2))
    assert one.to_json() == two.to_json()


def test_each_run_draws_its_own_deals_and_one_with_a_known_seed_is_a_repeat(command):
    first, second = (json.loads(command("pec", "-a", "random", "--quick", "--json")[1]) for _ in range(2))
    assert (first["suite"], first["repeat"]) == ("benchmark-v1-quick", False) and first["seed"] != second["seed"]
    assert "repeat" not in command("pec", "-a", "random", "--quick")[1]
    assert "benchmark-v1-quick (a repeat)" in command("pec", "-a", "random", "--quick", "--seed", first["seed"])[1]
    assert scored("heuristic-v0").repeat


def test_the_score_is_the_mean_of_the_tasks():
    found = scored("heuristic-v0")
    assert len(found.tasks) == 15
    assert found.score == pytest.approx(np.mean([task.score for task in found.tasks]))
    assert found.low < found.score < found.high


def test_an_agent_scores_the_same_under_any_name_and_in_any_company():
    alone = benchmarks.benchmark("HEURISTIC-V0", "pec", quick=True, suite="Benchmark-V0")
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
    words = split_command(first["command"])
    assert f"{first['version']}:rollouts=5" in words
    again = json.loads(command(*words[2:], "--json")[1])
    assert again | {"agent": first["agent"], "repeat": False} == first


def run(**keywords):
    return benchmarks.benchmark("random", "pec", **keywords)


def test_a_folder_resumes_and_grows_from_quick_to_whole(tmp_path):
    with pytest.raises(KeyboardInterrupt):
        run(quick=True, out=tmp_path, progress=stop_after(1))
    assert not (tmp_path / "benchmark-v1-quick.json").exists()
    quick, seen = run(quick=True, out=tmp_path), []
    whole = run(out=tmp_path, progress=lambda done, total: seen.append(done))
    assert seen[0] == 3 * 2 * DEALS
    assert (quick.repeat, whole.repeat) == (False, True)  # The quick run had reported the seed.
    assert (dataclasses.replace(quick, repeat=True), whole) == (run(quick=True, seed=quick.seed), run(seed=quick.seed))
    assert (run(quick=True, out=tmp_path), run(out=tmp_path)) == (quick, whole)
    assert json.loads((tmp_path / "benchmark-v1.json").read_text()) == whole.to_json()


def test_a_run_that_began_with_a_seed_stays_a_repeat(tmp_path):
    with pytest.raises(KeyboardInterrupt):
        run(quick=True, out=tmp_path, seed=5, progress=stop_after(1))
    resumed = run(quick=True, out=tmp_path)
    assert (resumed.seed, resumed.repeat) == (5, True)


def test_a_folder_of_the_first_suite_decides_the_suite_and_the_seed(tmp_path):
    first = SUITES["benchmark-v0"]
    entrants = {first.entrant: "random"} | {name: name for name in first.opponents}
    benchmarks.tournament("pec", entrants, deals=2, seed=first.seed, gauntlet="agent", out=tmp_path)  # As 0.2.0 did.
    assert run(quick=True, out=tmp_path) == run(suite="benchmark-v0-quick")
    with pytest.raises(ValueError, match="holds a run of benchmark-v0, not of benchmark-v1"):
        run(suite="benchmark-v1", out=tmp_path)


def test_a_folder_of_another_agent_seed_or_tournament_is_refused(tmp_path):
    run(quick=True, out=tmp_path / "random")
    first = SUITES["benchmark-v0"]
    same_names = {first.entrant: "heuristic-v0"} | {name: name for name in first.opponents}
    benchmarks.tournament(
        "pec", same_names, deals=2, seed=first.seed, gauntlet="agent", options={"players": 2}, out=tmp_path / "options"
    )
    for folder in ("random", "options"):
        with pytest.raises(ValueError, match="Cannot resume"):
            benchmarks.benchmark("heuristic-v0", "pec", quick=True, out=tmp_path / folder)
    with pytest.raises(ValueError, match=r"Cannot resume.*seed") as refusal:
        run(quick=True, out=tmp_path / "random", seed=1)
    assert str(run(quick=True, out=tmp_path / "random").seed) not in str(refusal.value)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-a", "random", "-a", "ppo"], "Give one agent"),
        (["small_dominoes", "-a", "random"], "not in benchmark-v1"),
        (["three_up_three_down-v0", "-a", "random"], "not in benchmark-v1"),
        (["-a", "random", "--suite", "benchmark-v9"], "Unknown suite"),
        (["-a", "random", "--suite", "benchmark-v0", "--seed", "1"], "has a fixed seed"),
        (["-a", "random", "--resume"], "--resume"),
        (["belote", "-a", "nash"], "plays none of belote-v0"),
    ],
)
def test_refusals(command, arguments, message):
    status, _, error = command(*arguments)
    assert status == 2
    assert message in error
