"""Features. Playouts and training read them from the true states, so no hidden card may reach them."""

import numpy as np
import pytest

import support
from cardzoo import agents, envs
from cardzoo.envs.core.engine import engine_of
from cardzoo.envs.core.features import hidden_features_at
from cardzoo.envs.core.turns import decisions_of


def are_equal(one, other):
    return all(np.array_equal(*pair) for pair in zip(one, other, strict=True))


@pytest.mark.parametrize("variant", support.VARIANTS, ids=support.variant_id)
def test_features_are_the_same_in_every_world_that_the_seat_could_be_in(variant):
    batch, heuristic, redrawn = envs.make_batch(variant[0], 64, seed=3, **variant[1]), agents.make("heuristic"), 0
    batch.reset()
    engine = engine_of(batch)
    for step in range(250):
        turns, before = batch.turns(), engine.states.copy()
        true, hidden = batch.features(), hidden_features_at(engine.game, engine.states, engine.rows)
        assert are_equal(true, turns.features()) and np.array_equal(engine.states, before)
        assert all(np.abs(part).max() < 20 for part in (true.position, true.moves, hidden))
        assert are_equal((true.row, true.action), turns.action_mask.nonzero())
        redrawn += not np.array_equal(decisions_of(turns).worlds, engine.states)
        batch.step(heuristic.act_batch(turns) if step % 4 else batch.sample())
    assert redrawn > 200
