"""Policies that play in 16-bit integers."""

from dataclasses import replace

import numba
import numpy as np
import pytest

import support
from cardzoo import agents, envs
from cardzoo.agents.players.network.agent import PolicyAgent
from cardzoo.agents.players.network.archive import read_archive
from cardzoo.agents.players.network.network import Network, PolicyHeader
from cardzoo.envs.kit.intrinsics import products
from helpers.digests import digest_of_moves
from helpers.training import make_trainer

SAMPLE = support.ROOT / "tests/samples/policy-3.npz"


@pytest.mark.parametrize("kind", [np.int32, np.uint32, np.float32])
def test_the_compiled_product_is_its_plain_definition(kind):
    compiled = numba.njit(lambda *arguments: products.add_product(*arguments))
    rng, (rows, inner, columns) = np.random.default_rng(0), (shape := (13, 5, 112))
    left, right = (rng.integers(-(2**15), 2**15, 2 * size).astype(np.int16) for size in (rows * inner, inner * columns))
    if kind != np.int32:  # Sums of small whole numbers are exact in any order.
        left, right = (
            ((each % 9).astype(np.float32).view(np.uint32) >> 16).astype(np.uint16) for each in (left, right)
        )
    if kind == np.float32:
        left[::2], right[::2] = 0, 0
    for steps in [(inner, 1, 0), (1, rows, columns)]:
        start = rng.integers(99, size=rows * columns).astype(np.int32 if kind == np.int32 else np.float32)
        found = np.zeros((2, rows * columns), start.dtype)
        for add_product, out in zip((compiled, products.add_product), found, strict=True):
            add_product(left.view(kind), right.view(kind), start, out, shape, steps)
        assert np.array_equal(*found)
        assert not np.array_equal(found[0], start)


@pytest.mark.parametrize(("game", "changes"), [("belote", {"greedy": False}), ("dominoes", {"patience": 4})])
def test_integers_play_as_floats_do_but_for_rounding(game, changes):
    network = replace(agents.make("ppo-v1").network_for(envs.GAMES[game]), **changes)
    floats, integers = PolicyAgent(network), PolicyAgent(replace(network, in_integers=True))
    batch, agreed = envs.make_batch(game, 200, seed=1, autoreset=False, target=0), []
    batch.reset()
    for _ in range(40):
        turns = batch.turns()
        assert np.allclose(integers.logits(turns), floats.logits(turns), atol=0.2)
        actions = integers.act_batch(turns)
        assert actions[::7].tolist() == integers.act_batch(turns[::7]).tolist()
        agreed.append(actions == floats.act_batch(turns))
        batch.step(actions)
    assert not turns.action_mask.any(axis=1).all()
    assert np.mean(agreed) > 0.995


@pytest.mark.parametrize("too_large", [None, "weight", "signal"])
def test_training_saves_a_policy_in_integers_only_if_its_numbers_fit(tmp_path, too_large):
    trainer = make_trainer("dominoes")
    trainer.collect_rollouts()
    actor, sample = trainer.policy.actor, trainer.rollout_buffer.inputs
    actor.entry.weight.detach()[0, 0] = 9 if too_large == "weight" else 1
    sample["moves"][0, 0] = 100 if too_large == "signal" else 1
    actor.watch(sample)
    actor.save(path := tmp_path / "policy.npz", actor.snapshot(), True, {})
    assert Network.load(path).in_integers == (too_large is None)
    if too_large is None:
        with pytest.raises(ValueError, match="has format 3"):
            read_archive(path, "policy", PolicyHeader, newest=2)


def test_a_file_whose_weights_do_not_fit_integers_is_refused(tmp_path):
    network = Network.load(SAMPLE)
    replace(network, layers=[(100 * weights, biases) for weights, biases in network.layers]).save(tmp_path / "a.npz")
    with pytest.raises(ValueError, match="too large for 16-bit integers"):
        agents.make(tmp_path / "a.npz")


def test_the_stored_sample_makes_the_same_moves_for_ever():
    assert digest_of_moves(agents.make(SAMPLE), "dominoes", 4, 60) == "5aab38711c38561b"
