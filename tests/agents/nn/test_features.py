"""What `ppo-v1` reads. The arena lets it read the true states, so no hidden card may reach it."""

import numpy as np
import pytest

import support
from cardzoo import agents, envs
from cardzoo.agents.nn.features import GAMES, describe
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
