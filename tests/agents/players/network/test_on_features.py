"""Policies that read features, as `ppo-v1` does."""

from dataclasses import replace

import numpy as np
import pytest

from cardzoo import agents, benchmarks, envs
from cardzoo.agents.players.network.agent import PolicyAgent


def test_ppo_does_not_go_round_in_circles_against_itself():
    games = benchmarks.tournament("three_up_three_down-v0", ["ppo-v1", "ppo-v1"], deals=500, seed=1).games[0]
    assert games.games == 1000
    assert games.truncated <= 5


def test_past_its_patience_a_greedy_policy_samples_as_its_probabilities_say():
    bot = PolicyAgent(replace(agents.make("ppo-v1").network_for(envs.GAMES["dominoes"]), patience=4))
    batch = envs.make_batch("dominoes", 4000, seed=1)
    batch.reset()
    for step in range(13):
        turns = batch.turns()
        probabilities, actions = bot.probabilities(turns), bot.act_batch(turns)
        likeliest = probabilities.max(axis=1).mean()
        assert (actions == probabilities.argmax(axis=1)).mean() == pytest.approx(likeliest, abs=0.025)
        assert (likeliest == 1) == (step <= 4)
        batch.step(actions)


@pytest.mark.parametrize("game", ["belote", "three_up_three_down"])
def test_a_policy_on_features_converts_to_onnx(tmp_path, game):
    original, converted = agents.make("ppo-v1"), agents.make(agents.export_policy("ppo-v1", game, tmp_path / "a.onnx"))
    batch = envs.make_batch(game, 50, seed=1)
    batch.reset()
    for _ in range(40):
        turns = batch.turns()
        assert np.allclose(converted.logits(turns), original.logits(turns), atol=1e-3)
        batch.step(batch.sample())
    assert converted.patience(envs.GAMES[game]) == original.patience(envs.GAMES[game])
    with pytest.raises(ValueError, match="cannot play crazy_eights"):
        converted.check_game(envs.GAMES["crazy_eights"])
