"""What `ppo-v1` reads. The arena lets it read the true states, so no hidden card may reach it."""

from dataclasses import replace

import numpy as np
import pytest

import support
from cardzoo import agents, benchmarks, envs
from cardzoo.agents.players.network.agent import PolicyAgent
from cardzoo.agents.players.network.features import GAMES, describe
from cardzoo.envs.core.engine import engine_of
from cardzoo.envs.core.turns import decisions_of

VARIANTS = [variant for variant in support.VARIANTS if f"{variant[0]}-v0" in GAMES]


@pytest.mark.parametrize("variant", VARIANTS, ids=support.variant_id)
def test_features_are_the_same_in_every_world_that_the_seat_could_be_in(variant):
    batch, heuristic, redrawn = envs.make_batch(variant[0], 64, seed=3, **variant[1]), agents.make("heuristic"), 0
    batch.reset()
    engine = engine_of(batch)
    for step in range(250):
        turns = batch.turns()
        worlds = decisions_of(turns).worlds
        true, sampled = (describe(engine.game, states, engine.rows) for states in (engine.states, worlds))
        assert all(np.array_equal(*pair) for pair in zip(true, sampled, strict=True))
        assert all(np.abs(part).max(initial=0) < 20 for part in true[:2])
        has_choice = turns.action_mask.sum(axis=1, keepdims=True) > 1
        assert np.array_equal(true[2], turns.action_mask * has_choice)
        redrawn += not np.array_equal(worlds, engine.states)
        batch.step(heuristic.act_batch(turns) if step % 4 else batch.sample())
    assert redrawn > 200


def test_ppo_does_not_go_round_in_circles_against_itself():
    games = benchmarks.tournament("three_up_three_down", ["ppo-v1", "ppo-v1"], deals=500, seed=1).games[0]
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
