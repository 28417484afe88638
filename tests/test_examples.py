import json
import re
import runpy
import sys

import numpy as np
import pytest

import support
from cardzoo import agents, benchmarks, envs

KUHN = support.ROOT / "examples/kuhn_poker.py"


@pytest.fixture
def run_example(tmp_path, monkeypatch, capsys):
    def run(name, *arguments):
        monkeypatch.chdir(tmp_path)
        monkeypatch.setattr(sys, "argv", [name, *arguments])
        runpy.run_path(str(support.ROOT / "examples" / name), run_name="__main__")
        return capsys.readouterr().out

    return run


def test_self_play_saves_and_reloads_its_games(run_example):
    scores = re.findall(r"(\d+) to (\d+) after", run_example("self_play.py"))
    assert len(scores) == 10
    assert all(max(map(int, pair)) >= 501 for pair in scores)


def test_lookahead_beats_random(run_example):
    assert float(re.search(r"interval (\S+) to", run_example("lookahead.py"))[1]) > 0.5


def test_cfr_nears_an_equilibrium(run_example):
    first, *_, last = map(float, re.findall(r"exploitable by (\S+)", run_example("cfr.py")))
    assert first == pytest.approx(11 / 24, abs=1e-4)
    assert last < 0.03


def test_guided_search_beats_its_own_network(run_example):
    assert float(re.search(r"interval (\S+) to", run_example("guided_search.py"))[1]) > 0.5


@pytest.mark.slow
def test_deep_monte_carlo_soon_beats_random(run_example):
    assert "heuristic" in run_example("deep_monte_carlo.py", "10", "2")
    assert (
        benchmarks.tournament("belote", ["deep_monte_carlo.onnx", "random"], deals=40, seed=3).games[0].pairs[0].low
        > 0.5
    )


class Equilibrium:
    """Kuhn's own solution, in which the first player never opens with a bet."""

    def act(self, turn):
        card, is_first = turn.view["hand"][0], turn.seat != turn.view["dealer"]
        if turn.view["bet"]:
            return "call" if turn.rng.random() < {"J": 0, "Q": 1 / 3, "K": 1}[card] else "fold"
        return "bet" if not is_first and turn.rng.random() < {"J": 1 / 3, "Q": 0, "K": 1}[card] else "check"


def test_kuhn_poker_has_its_known_value():
    batch, bot = (
        envs.make_batch(envs.register(KUHN).name, 30_000, seed=0, autoreset=False, reward="points"),
        Equilibrium(),
    )
    step = batch.reset()
    first, won = step.player, 0
    while not step.terminated.all():
        actions = np.full(batch.num_envs, "check", object)
        actions[~step.terminated] = [bot.act(turn) for turn in batch.turns(~step.terminated)]
        step = batch.step(actions)
        won += step.rewards[np.arange(batch.num_envs), first].mean()
    assert won == pytest.approx(-1 / 18, abs=0.02)  # Three standard errors.


def test_an_outside_game_gets_search_training_and_workers(tmp_path):
    policy = agents.train(envs.register(KUHN).name, tmp_path / "run", steps=60_000, seed=0).policy
    entrants = ["random", "search", f"trained={policy}", "cardzoo.benchmarks.speed.bots:FirstLegal"]
    flags = [word for entrant in entrants for word in ("-a", entrant)]
    result = support.run_cardzoo("tournament", KUHN, *flags, "--workers", 2, "--seed", 1, "--json", cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    against_random = {
        pair["b"]: pair for pair in json.loads(result.stdout)["games"][0]["pairs"] if pair["a"] == "random"
    }
    assert against_random["search"]["high"] < 0.5
    assert against_random["trained"]["high"] < 0.5
