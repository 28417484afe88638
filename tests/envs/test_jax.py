import re
import runpy
import sys

import numpy as np
import pytest

import support
from cardzoo import envs

jax = pytest.importorskip("jax")
jnp = jax.numpy
cardzoo_jax = pytest.importorskip("cardzoo.envs.jax")

GAMES = list(dict.fromkeys(game for game, _ in support.VARIANTS))
KEY = jax.random.key(0)


@pytest.fixture(scope="module")
def env():
    return cardzoo_jax.make("crazy_eights", players=2)


@pytest.fixture(scope="module")
def states(env):
    return jax.vmap(env.init)(jax.random.split(KEY, 6))


def assert_same(one, other):
    jax.tree.map(np.testing.assert_array_equal, one, other)


def row(states, index):
    return jax.tree.map(lambda array: np.asarray(array)[index], states)


def first_legal(state):
    return state.legal_action_mask.argmax(axis=-1)


def assert_plays_like_the_aec_environment(game, options, moves, forfeits):
    env, aec = cardzoo_jax.make(game, **options), envs.make(game, on_illegal="forfeit", **options)
    aec.reset(seed=3)
    state, rng = env.state_of(aec), np.random.default_rng(0)
    for move in range(moves + forfeits):
        seen = aec.last()[0]
        assert (aec.possible_agents[int(state.current_player)], state._step_count) == (aec.agent_selection, move)
        np.testing.assert_array_equal(state.observation, seen["observation"])
        np.testing.assert_array_equal(state.legal_action_mask, seen["action_mask"])
        action = int(rng.choice(aec.legal_actions())) if move < moves else -1
        aec.step(action)
        state = env.step(state, action)
        np.testing.assert_allclose(state.rewards, list(aec.rewards.values()), rtol=1e-6)
        assert (state.terminated, state.truncated) == aec.last()[2:4]
        if support.is_over(aec):
            np.testing.assert_array_equal(state.observation, aec.last()[0]["observation"])
            break
    return state


@pytest.mark.parametrize("game", GAMES)
def test_a_whole_game_is_the_aec_environments(game):
    assert assert_plays_like_the_aec_environment(game, {}, 5000, forfeits=False).terminated


@pytest.mark.slow
@pytest.mark.parametrize("variant", support.VARIANTS, ids=support.variant_id)
def test_every_table_and_option_is_the_aec_environments(variant):
    assert_plays_like_the_aec_environment(*variant, 5000, forfeits=False)
    assert assert_plays_like_the_aec_environment(*variant, 3, forfeits=True).terminated


def test_points_forfeits_and_the_step_limit():
    assert assert_plays_like_the_aec_environment("belote", {"reward": "points"}, 90, forfeits=True).terminated
    assert assert_plays_like_the_aec_environment("crazy_eights", {"max_steps": 7}, 7, forfeits=False).truncated


def test_a_game_of_ones_own():
    game = envs.register(support.ROOT / "examples/kuhn_poker.py").id
    assert assert_plays_like_the_aec_environment(game, {"reward": "points"}, 5, forfeits=False).terminated


@pytest.mark.parametrize("game", [*support.GAMES, *(pytest.param(each, marks=pytest.mark.slow) for each in GAMES[5:])])
def test_observations_features_and_worlds_show_only_what_a_seat_knows(game):
    env, aec = cardzoo_jax.make(game), envs.make(game)
    aec.reset(seed=5)
    for _ in range(2):
        aec.step(aec.legal_actions()[-1])
    state, seat, expected = env.state_of(aec), aec.turn().seat, aec.turn().features()
    for other in range(env.num_players):
        np.testing.assert_array_equal(env.observe(state, other), aec.observe(other)["observation"])
    position, moves = map(np.asarray, env.features(state))
    np.testing.assert_array_equal(position, expected.position[0])
    np.testing.assert_array_equal(moves[expected.action], expected.moves)
    assert not np.delete(moves, expected.action, axis=0).any()
    # Three states that differ only in what the seat cannot know give one and the same world.
    world = env.sample_world(state, seat, KEY)
    for twin in (aec.sample_world(seat, seed=1), aec.turn()):
        assert (env.state_of(twin)._words != state._words).any()
        assert_same(env.sample_world(env.state_of(twin), seat, KEY), world)
    assert_same(world.replace(_words=state._words), state)
    assert (env.sample_world(state, seat, jax.random.key(1))._words != world._words).any()


def test_a_key_decides_the_deal(env, states):
    assert len({observation.tobytes() for observation in np.asarray(states.observation)}) == 6
    assert_same(env.init(jax.random.PRNGKey(0)), env.init(KEY))
    assert not states.rewards.any() and not states.terminated.any() and set(states.current_player.tolist()) == {0, 1}


def test_a_step_leaves_its_state_alone(env, states):
    step, before = jax.jit(jax.vmap(env.step)), jax.tree.map(np.array, states)
    assert_same(step(states, first_legal(states)), step(states, first_legal(states)))
    assert_same(states, before)


def test_nested_and_partly_batched_maps_equal_single_steps(env, states):
    actions = jnp.arange(env.num_actions)
    tried = jax.jit(jax.vmap(jax.vmap(env.step, (None, 0)), (0, None), out_axes=1))(states, actions)
    for game, action in [(0, 0), (4, int(first_legal(states)[4])), (5, 52)]:
        assert_same(row(tried, (action, game)), env.step(row(states, game), action))
    np.testing.assert_array_equal(tried._step_count.T, states.legal_action_mask)


def test_a_batch_is_one_call_to_the_host(env, states, monkeypatch):
    step, sizes, loops = jax.jit(jax.vmap(jax.vmap(env.step, (None, 0)), (0, None))), [], cardzoo_jax.loops
    step(states, jnp.arange(3))
    loop = loops.step(env.game)
    monkeypatch.setattr(loops, "step", lambda _: lambda *arrays: (sizes.append(len(arrays[-1])), loop(*arrays)))
    jax.block_until_ready(step(states, jnp.arange(3)))
    assert sizes == [18]


def test_scan_while_and_cond_agree(env, states):
    def move(state):
        return env.step(state, first_legal(state))

    def scanned(state):
        def body(state, _):
            after = jax.lax.cond(state.current_player == 0, move, lambda same: move(same.replace()), state)
            return after, after.rewards

        return jax.lax.scan(body, state, length=200)

    last = jax.jit(jax.vmap(lambda state: jax.lax.while_loop(lambda each: ~each.terminated, move, state)))(states)
    waited, rewards = jax.jit(jax.vmap(scanned))(states)
    assert last.terminated.all() and last.legal_action_mask.all() and last.rewards.any()
    np.testing.assert_array_equal(rewards.sum(axis=1), last.rewards)
    assert_same(waited, last.replace(rewards=jnp.zeros_like(last.rewards)))


@pytest.mark.parametrize("action", ["pass", -1, 58, 2**31 - 1, -(2**31)])
def test_an_illegal_action_loses(env, action):
    state = env.init(KEY)
    lost = env.step(state, env.game.actions.index(action) if isinstance(action, str) else action)
    assert lost.terminated and lost.rewards[state.current_player] == -1 and lost.rewards.sum() == 0
    assert_same(env.step(lost, -1), lost.replace(rewards=jnp.zeros(2)))


def test_with_64_bit_types_a_large_action_does_not_wrap_round(env):
    state = env.init(KEY)
    legal = int(first_legal(state))
    with jax.enable_x64():
        assert env.step(state, 2**32 + legal).terminated and not env.step(state, legal).terminated


@pytest.mark.parametrize("game", support.GAMES)
@pytest.mark.parametrize("value", [0, 1, -(2**31)])
def test_padding_counts_as_a_game_that_is_over(game, value):
    env = cardzoo_jax.make(game)
    zeros = jax.tree.map(lambda shape: np.zeros(shape.shape, shape.dtype), jax.eval_shape(env.init, KEY))
    padding = zeros.replace(_words=zeros._words + value)
    after = env.step(padding, 0)
    assert after.terminated and after.legal_action_mask.all() and not after.rewards.any()
    assert env.sample_world(padding, 0, KEY).terminated
    assert not any(np.any(array) for array in (after.observation, env.observe(padding, 1), *env.features(padding)))


def test_a_seat_that_does_not_exist_sees_nothing(env):
    state = env.init(KEY)
    for seat in (jnp.int32(2), jnp.int32(-1)):
        assert not env.observe(state, seat).any() and not env.sample_world(state, seat, KEY)._words.any()


def test_pgxs_wrappers_work_unchanged(env, states):
    helpers = pytest.importorskip("pgx.experimental")
    step = jax.vmap(helpers.auto_reset(env.step, env.init))

    def body(state, key):
        for_moves, for_deals = jax.random.split(key)
        state = step(state, helpers.act_randomly(for_moves, state.legal_action_mask), jax.random.split(for_deals, 6))
        return state, (state.terminated, state.rewards, state._step_count)

    ended, rewards, steps = map(np.asarray, jax.lax.scan(body, states, jax.random.split(KEY, 600))[1])
    assert ended.sum(axis=0).min() >= 2 and rewards[ended].any() and not rewards[~ended].any()
    # No game ends at once, as it would if a new one were taken for over, or had an old mask.
    assert (steps[ended] == 0).all() and (steps[1:][ended[:-1]] == 1).all() and steps[:-1][ended[1:]].min() > 5


def test_the_way_of_other_devices_gives_the_same_states(env, states, monkeypatch):
    def everything(state):
        world = env.sample_world(state, 1, KEY)
        return env.init(KEY), env.step(state, first_legal(state)), world, env.observe(state, 0), env.features(state)

    expected, taken = jax.vmap(everything)(states), []
    monkeypatch.setattr(
        jax.lax, "platform_dependent", lambda *arrays, cpu, default: taken.append(1) or default(*arrays)
    )
    env = cardzoo_jax.make("crazy_eights", players=2, max_steps=4999)  # JAX has not compiled this one yet.
    found = jax.vmap(everything)(states)
    assert len(taken) == 5
    assert_same(found[1:], expected[1:])
    np.testing.assert_array_equal(found[0].observation, expected[0].observation)


def test_misuse_is_explained(env, states):
    state, aec = row(states, 0), envs.make("crazy_eights", players=3)
    aec.reset(seed=0)
    for call, message in [
        (lambda: env.step(states, 0), "jax.vmap"),
        (lambda: env.init(jax.random.split(KEY, 2)), "jax.vmap"),
        (lambda: env.step(state, 1.0), "one whole number, not float32"),
        (lambda: env.observe(state, 2), "player must be a whole number from 0 to 1"),
        (lambda: env.step(jax.tree.map(jnp.float32, state), 0), "cast to another type"),
        (lambda: cardzoo_jax.make("dominoes").step(state, 0), "a state of crazy_eights-v0 for 2 players"),
        (lambda: env.state_of(aec), "Give jax.make that game and options"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()


@pytest.mark.slow
def test_the_example_trains_a_policy_that_beats_random(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", ["jax_ppo.py", "crazy_eights", "15"])
    runpy.run_path(str(support.ROOT / "examples/jax_ppo.py"), run_name="__main__")
    assert float(re.search(r"jax_ppo.npz scores (\S+) against random", capsys.readouterr().out)[1]) > 0.7
