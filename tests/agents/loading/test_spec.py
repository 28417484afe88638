"""What a spec means."""

import json
import pickle
from pathlib import Path

import pytest

from cardzoo import agents, benchmarks
from cardzoo.agents.loading import argument_for, check_unchanged, name_agents, parse
from cardzoo.agents.loading.built_in import BUILT_IN
from helpers.tournaments import GAME, TWO, figures
from support import run_cardzoo

BOTS = """
class Picks:
    def __init__(self, index=0, *, K=None, path=None):
        self.index, self.K, self.path = index, K, path
    def act(self, turn):
        return turn.legal_actions[self.index]
class Plain:
    def act(self, turn): ...
class Open(Plain):
    def __init__(self, **keywords):
        self.keywords = keywords
class Unclear(Plain):
    def __init__(self, k=1, K=2): ...
"""


@pytest.fixture(autouse=True)
def bots(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "picks.py").write_text(BOTS)


def test_keywords_arrive_as_the_built_in_agents_settings_do():
    bot = agents.make("picks.py:Picks:index=-1,K=0.5,path=Weights/A.npz")
    assert (bot.index, bot.K, bot.path) == (-1, 0.5, "Weights/A.npz")
    assert agents.make("picks:Open: deep = yes, top-k=3", more=[1]).keywords == {"deep": True, "top_k": 3, "more": [1]}


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("picks.py:Picks:indx=1", "Unknown Picks keyword 'indx'. Did you mean 'index'"),
        ("picks.py:Plain:depth=1", "Plain takes no keywords"),
        ("picks.py:Picks:index", "key=value"),
        ("picks.py:Picks:index=1,index=2", "set twice"),
        ("picks.py:Unclear:k=1", "could be k or K"),
        ("missing.py:Picks:rival=random", "There is no file .*missing.py"),
        ("ppo-v99", "not ppo-v99. A newer release may have it"),
    ],
)
def test_a_bad_spec_is_refused_before_any_game(tmp_path, spec, message):
    with pytest.raises(ValueError, match=message):
        benchmarks.tournament(GAME, ["random", spec], out="run")
    assert not (tmp_path / "run/outcomes.jsonl").exists()


@pytest.mark.parametrize("flags", [[], ["--workers", 2, "--isolate"]])
@pytest.mark.slow
def test_a_bot_is_entered_twice_with_different_keywords(flags):
    specs = ["picks.py:Picks:index=0", "picks.py:Picks:index=-1"]
    made = {spec: agents.make("picks.py:Picks", index=index) for spec, index in zip(specs, (0, -1), strict=True)}
    expected = benchmarks.tournament(GAME, made, deals=8, seed=1, options=TWO)
    assert expected.games[0].pairs[0].score > 0.8  # The last legal move is to draw.
    run = GAME, "--players", 2, "--deals", 8, "--seed", 1, "--json"
    done = run_cardzoo("tournament", *run, "-a", specs[0], "-a", specs[1], *flags)
    assert figures(json.loads(done.stdout)) == figures(expected)


def test_a_bare_name_means_the_newest_version_unless_a_stored_run_says_otherwise(monkeypatch):
    monkeypatch.setitem(BUILT_IN, "heuristic", [*BUILT_IN["heuristic"], *BUILT_IN["random"]])
    specs = parse("heuristic"), parse("heuristic", bare_version=0), parse("Heuristic-V0"), parse("heuristic-v1", 0)
    assert [spec.version[-2:] for spec in specs] == ["v1", "v0", "v0", "v1"]
    assert [type(spec.make()).__name__[0] for spec in specs] == ["R", "H", "H", "R"]


def test_a_spec_keeps_its_file_when_the_working_directory_changes(tmp_path, monkeypatch):
    spec = parse("picks.py:Picks:index=2")
    monkeypatch.chdir(tmp_path.parent)
    assert pickle.loads(pickle.dumps(spec)).make().index == 2


def test_each_agent_gets_a_name_of_its_own_and_its_stored_version():
    entrants = name_agents(["ppo", "ppo", "old=ppo:greedy=true", agents.make("picks.py:Plain")], {"old": "ppo-v0"})
    assert [name for name, _ in entrants] == ["ppo", "ppo#2", "old", "Plain"]
    assert [argument_for(name, spec.text, spec.version) for name, spec in entrants] == [
        "ppo",
        "ppo#2=ppo",
        "old=ppo-v0:greedy=true",
        None,
    ]


@pytest.mark.parametrize("text", ["picks.py:Picks", "exec:python picks.py", "weights.npz", "search:policy=weights.npz"])
def test_an_agent_whose_file_was_replaced_is_another_agent(tmp_path, text):
    (tmp_path / "weights.npz").write_text("old")
    stored = parse(text).checksum()
    check_unchanged(text, stored, parse(text).checksum())
    for name in ("picks.py", "weights.npz"):
        (tmp_path / name).write_text("new")
    with pytest.raises(ValueError, match="has changed since the run began"):
        check_unchanged(text, stored, parse(text).checksum())


def test_the_path_of_a_policy_is_never_read_as_code():
    path = Path("picks.py:Picks:path=a/policy.npz")
    assert parse(str(path)).runs_code and not parse(path).runs_code
