import json
import random

import numba
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import invariants
import support
from cardzoo import agents, envs


def test_bounds_are_checked():
    assert numba.config.BOUNDSCHECK


def check_position(env, rng):
    over, players = support.is_over(env), env.possible_agents
    assert sum(env.rewards.values()) == pytest.approx(0, abs=1e-9)
    invariants.assert_sound(env._started)
    player = rng.choice(players)
    observation, view = env.observe(player), env.view(player)
    assert observation["observation"].min() >= 0 and observation["observation"].max() <= 1
    assert observation["action_mask"].any() == (player == env.agent_selection and not over)
    if rng.random() < 0.1 or over:
        assert env.observation_space(player).contains(observation)
        assert env.state_space.contains(env.state())
        assert json.loads(json.dumps(view)) == view
        invariants.assert_sound(env.sample_world(player, seed=rng.randrange(1000))._started)
        check_refusals(env)


def check_refusals(env):
    before = env._started.states.copy()
    for action in np.flatnonzero(env.observe(env.agent_selection)["action_mask"] == 0):
        with pytest.raises(envs.IllegalActionError):
            env.step(action)
    assert np.array_equal(env._started.states, before)


@pytest.mark.parametrize("variant", support.VARIANTS, ids=support.variant_id)
@settings(max_examples=5, derandomize=True, deadline=None, database=None)
@given(seed=st.integers(0, 2**64), care=st.sampled_from([0, 0.5, 0.9, 1]))
def test_invariants_hold_in_play(variant, seed, care):
    game, options = variant
    env, rng, bot = envs.make(game, **options), random.Random(seed), agents.make("heuristic")
    env.reset(seed=seed)
    for _ in range(400):
        check_position(env, rng)
        if support.is_over(env):
            break
        env.step(bot.act(env.turn()) if rng.random() < care else rng.choice(support.legal_names(env)))


@pytest.mark.parametrize(
    ("game", "field"),
    [
        *((game, "hands") for game in ("belote", "crazy_eights", "dominoes", "three_up_three_down")),
        ("dominoes", "reach"),
        ("pec", "stock_size"),
    ],
)
def test_a_damaged_state_is_noticed(game, field):
    env = envs.make(game)
    env.reset(seed=0)
    list(support.play_randomly(env, 0, 8))
    invariants.assert_sound(env._started)
    env._started.field(field)[0, 0] += 1 if field == "reach" else -1
    with pytest.raises(AssertionError, match="cards or tiles are wrong"):
        invariants.assert_sound(env._started)
