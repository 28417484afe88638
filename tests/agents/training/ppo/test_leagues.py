"""Starting from a policy, keeping snapshots, weighing opponents, and choosing a device."""

import json
import runpy
from contextlib import contextmanager, nullcontext
from dataclasses import replace

import numpy as np
import pytest
import torch

import support
from cardzoo import agents, benchmarks, envs
from cardzoo.agents.players.network.network import Network
from cardzoo.agents.training.ppo.checkpoint import read_run
from cardzoo.agents.training.ppo.devices import seeded
from cardzoo.agents.training.ppo.trainer import Trainer
from helpers.training import TINY, make_trainer


def positions(game):
    batch = envs.make_batch(game, 300, seed=1)
    batch.reset()
    for _ in range(12):
        batch.step(batch.sample())
    return batch.turns()


def agreement(game, *specs):
    turns = positions(game)
    first, second = (agents.make(spec).act_batch(turns) for spec in specs)
    return (first == second)[turns.action_mask.sum(axis=1) > 1].mean()


@pytest.mark.parametrize(("game", "init"), [("belote", "ppo-v0"), ("dominoes", "ppo-v0"), ("dominoes", "ppo-v1")])
def test_the_first_rounds_keep_the_moves_of_the_policy_to_start_from(tmp_path, game, init):
    small = {"num_envs": 128, "n_steps": 16, "round_rollouts": 4, "score_deals": 1}
    policy = agents.train(game, tmp_path, init=init, steps=16_384, seed=1, hyperparameters=small).policy
    assert agreement(game, policy, init) > 0.9
    assert (agents.make(policy).logits(positions(game)) != agents.make(init).logits(positions(game))).any()


def test_a_policy_of_another_shape_is_refused_unless_it_is_imitated(tmp_path):
    with pytest.raises(ValueError, match=r"has width=256, not 8.*--imitate"):
        agents.train("dominoes", tmp_path, init="ppo-v0", hyperparameters={"width": 8})
    agents.train("dominoes", tmp_path, init="ppo-v0", imitate=256, steps=256, hyperparameters=TINY | {"width": 8})
    assert Network.load(tmp_path / "policy.npz").hidden_sizes[0] == [8]


@pytest.mark.parametrize("init", ["heuristic", "search", "my_bot.py:Bot"])
def test_only_a_policy_can_be_started_from(tmp_path, init):
    with pytest.raises(ValueError, match="--init takes a policy"):
        agents.train("pec", tmp_path / "run", init=init)
    assert not (tmp_path / "run").exists()


def test_the_command_keeps_snapshots_and_weighs_opponents(cardzoo, tmp_path):
    flags = [f"--set={name}={value}" for name, value in TINY.items()]
    flags += ["-a", "random", "--weight", 3, "-a", "heuristic", "--weight", 1, "--keep-every", 256, "--steps", 640]
    status, out, error = cardzoo("train", "pec", "--out", "run", "--device", "auto", "--json", *flags)
    assert status == 0, error
    assert json.loads(out)["steps"] == 640
    assert read_run(tmp_path / "run")[0].weights == [3, 1]
    kept = sorted((tmp_path / "run/snapshots").iterdir())
    assert [path.name for path in kept] == ["256.npz", "512.npz"]
    assert [Network.load(path).training["reached"]["steps"] for path in kept] == [256, 512]
    assert "one --weight for each" in cardzoo("train", "pec", "--out", "other", "-a", "random", *flags)[2]


class Counter:
    def __init__(self, spec):
        self.bot, self.moves = agents.make(spec), 0

    def act(self, turn):
        raise AssertionError("Training asks in batches.")

    def act_batch(self, turns):
        self.moves += len(turns)
        return self.bot.act_batch(turns)


def share_of_the_first(tmp_path, bots, opponents, **hyperparameters):
    settings = TINY | {"num_envs": 1024, "n_steps": 32, "round_rollouts": 1, "score_deals": 20} | hyperparameters

    def forget_the_scoring(status):
        if status.steps:
            shares.append(bots[0].moves / sum(bot.moves for bot in bots))
        for bot in bots:
            bot.moves = 0

    shares = []
    keywords = {"opponents": opponents, "hyperparameters": settings, "progress": forget_the_scoring}
    agents.train("dominoes", tmp_path, steps=32_768, seed=1, **keywords)
    return shares[0]


def test_opponents_are_met_by_their_weights(tmp_path):
    bots = [Counter("heuristic"), Counter("heuristic-v0")]
    share = share_of_the_first(tmp_path, bots, dict(zip(bots, (4, 1), strict=True)), score_deals=1)
    assert share == pytest.approx(0.8, abs=0.06)


@pytest.mark.slow
def test_prioritise_prefers_the_opponent_that_the_learner_loses_to(tmp_path):
    bots = [Counter("heuristic"), Counter("random")]
    assert share_of_the_first(tmp_path / "even", bots, bots) < 0.6
    assert share_of_the_first(tmp_path / "hard", bots, bots, prioritise=4) > 0.7


@pytest.mark.parametrize(
    ("name", "message"), [("gpu", "must be cpu, cuda, mps or auto"), ("cuda:99", "no device cuda")]
)
def test_a_missing_device_is_a_clear_error(tmp_path, name, message):
    with pytest.raises(ValueError, match=message):
        agents.train("pec", tmp_path / "run", device=name)
    assert not (tmp_path / "run").exists()


def test_a_policy_that_normalises_its_inputs_teaches_the_same_moves_on_any_device(tmp_path):
    network = agents.make("ppo-v0").network_for(game := envs.GAMES["dominoes"])
    scaling = np.random.default_rng(0).uniform(0.2, 3, (3, game.observation.size)).astype(np.float32)
    replace(network, normalisation=scaling).save(path := tmp_path / "normalised.npz")
    trainer = make_trainer("dominoes", {"num_envs": 256}, device="meta", init=path, imitate=1)
    turns = trainer.games.engine.turns(trainer.games.engine.rows)
    assert trainer.policy.device.type == "meta"
    assert np.array_equal(trainer.advice(), agents.make(path).act_batch(turns))
    assert not np.array_equal(trainer.advice(), agents.make("ppo-v0").act_batch(turns))
    opponents = {"normalised": agents.make(path)}
    trainer = Trainer(trainer.config, opponents, None, None, torch.device("meta"))
    trainer.log = [{}]
    assert trainer._weighed_opponents() == [(opponents["normalised"], 1)]


def test_the_gpu_that_is_named_is_the_one_that_is_seeded(monkeypatch):
    current, seeds = [0], {}

    @contextmanager
    def device(chosen):
        current.append(chosen.index)
        yield
        current.pop()

    monkeypatch.setattr(torch.random, "fork_rng", lambda *_, **__: nullcontext())
    monkeypatch.setattr(torch.cuda, "device", device)
    monkeypatch.setattr(torch.cuda, "manual_seed", lambda seed: seeds.update({current[-1]: seed}))
    with seeded(5, torch.device("cuda:1")):
        assert seeds == {1: 5}


def test_two_opponents_of_one_class_get_a_score_each(tmp_path):
    bots = [Counter("heuristic"), Counter("random")]
    settings = TINY | {"score_deals": 100}
    scores = agents.train("dominoes", tmp_path, opponents=bots, steps=128, seed=1, hyperparameters=settings).scores
    assert scores["Counter"] < scores["Counter#2"]


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_a_checkpoint_moves_between_devices(tmp_path):
    for rounds, device in enumerate(["cuda", "cpu", "cuda"], 1):
        run = agents.train("belote", tmp_path, steps=256 * rounds, device=device, resume=True, hyperparameters=TINY)
    assert run.steps == 768


@pytest.mark.slow
def test_the_league_example_makes_its_main_agent_harder_to_exploit(tmp_path):
    mains = runpy.run_path(str(support.ROOT / "examples/league.py"))["league"](tmp_path, generations=2, steps=100_000)
    first, _, last = (benchmarks.exploitability("tiny_dominoes", policy) for policy in mains)
    assert last < first


@pytest.mark.slow
def test_the_psro_example_leaves_less_to_gain(tmp_path):
    gains = runpy.run_path(str(support.ROOT / "examples/psro.py"))["psro"](tmp_path, iterations=6, deals=5000)
    assert gains[0] == pytest.approx(11 / 24, abs=0.06)
    assert gains[-1] < gains[0] / 2
