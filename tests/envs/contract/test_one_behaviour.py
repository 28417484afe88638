"""The AEC environment, the batch, copies and replays are one game."""

import copy
import json
import pickle
import random

import numpy as np
import pytest

import support
from cardzoo import agents, envs

every_variant = pytest.mark.parametrize("variant", support.VARIANTS, ids=support.variant_id)


def position(env):
    return env.state().tolist(), env.agent_selection, env.rewards, env.infos, env.terminations, env.truncations


@every_variant
def test_batch_rows_play_as_the_aec_environment_does(variant):
    game, options = variant
    options = {"max_steps": 150, **options}  # So that every game gets to restart.
    batch = envs.make_batch(game, 2, seed=3, **options)
    singles = [envs.make(game, **options) for _ in range(2)]
    for row, env in enumerate(singles):
        env.reset(seed=3, options={"deal_number": row})
    step = batch.reset()
    for number in range(450):
        actions = batch.sample()
        for row, env in enumerate(singles):
            observation = env.observe(env.agent_selection)
            assert env.agent_selection == f"player_{step.player[row]}"
            assert np.array_equal(observation["observation"], step.observation[row])
            assert np.array_equal(observation["action_mask"], step.action_mask[row])
            if number % 37 == 0:
                turn = batch.turns()[row]
                assert batch.record(row) == env.record()
                assert np.array_equal(batch.state()[row], env.state())
                assert np.array_equal(batch.observe(1)["observation"][row], env.observe("player_1")["observation"])
                assert np.array_equal(batch.observe(1)["action_mask"][row], env.observe("player_1")["action_mask"])
                assert np.array_equal(turn.observation, observation["observation"])
                assert (turn.view, turn.history) == (env.view(turn.seat), env.history(turn.seat))
                assert turn.rng.random() == env.turn().rng.random()
            env.step(actions[row])
        step = batch.step(actions)
        for row, env in enumerate(singles):
            assert step.rewards[row].tolist() == pytest.approx(list(env.rewards.values()))
            assert step.scores[row].tolist() == [info["score"] for info in env.infos.values()]
            assert (step.terminated[row], step.truncated[row]) == (
                env.terminations["player_0"],
                env.truncations["player_0"],
            )
            if support.is_over(env):
                env.reset(options={"deal_number": env.record()["deal_number"] + 2})


@every_variant
def test_copies_and_replays_go_on_as_the_original_does(variant):
    game, options = variant
    env, rng = envs.make(game, **options), random.Random(1)
    env.reset(seed=8)
    copies, positions = [], []
    for number, _ in enumerate(support.play_randomly(env, 2, 400)):
        positions.append(copy.deepcopy(position(env)))
        if number in (0, 9, 70):
            record = json.loads(json.dumps(env.record()))
            twins = env.clone(), copy.deepcopy(env), pickle.loads(pickle.dumps(env)), envs.replay(record)
            copies += [(number, twin) for twin in twins]
    record, history = env.record(), env.history("player_1")
    env.reset()
    for start, twin in copies:
        for move in record["moves"][start:]:
            twin.step(move)
        assert position(twin) == positions[-1]
        assert (twin.record(), twin.history("player_1")) == (record, history)
        twin.reset()
        assert position(twin) == position(env)
    earlier = rng.randrange(len(positions))
    assert position(envs.replay(record, earlier)) == positions[earlier]


@every_variant
def test_sampled_worlds_play_to_the_end(variant):
    game, options = variant
    env = envs.make(game, **options)
    env.reset(seed=4)
    for number, _ in enumerate(support.play_randomly(env, 4, 200)):
        if number % 40 == 1 and not support.is_over(env):
            world = env.turn().sample_world(number)
            assert position(world) == position(env.sample_world(env.agent_selection, seed=number))
            assert world.history("player_0") == ()
            for moves, _ in enumerate(support.play_randomly(world, number, 60)):
                assert len(world.history("player_0")) == moves
                world.sample_world(moves % world.max_num_agents, seed=0)  # The others' knowledge fits it too.
            for spec in ("random", "heuristic"):
                assert agents.playout(world, spec, seed=0).sum() == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize("game", support.GAMES)
def test_the_size_of_the_batch_changes_no_game(game):
    batches = [envs.make_batch(game, size, seed=5, autoreset=False) for size in (7, 4)]
    for batch in batches:
        batch.reset()
        for _ in range(300):
            batch.step(batch.sample())
    assert np.array_equal(batches[0].state()[:4], batches[1].state())
    assert [batches[0].record(row) for row in range(4)] == [batches[1].record(row) for row in range(4)]


@pytest.mark.parametrize("game", support.GAMES)
def test_shapes_are_the_same_in_every_variant(game):
    made = [envs.make(name, **options) for name, options in support.VARIANTS if name == game]
    assert all(env.observation_space("player_0") == made[0].observation_space("player_0") for env in made)
    assert all(env.state_space == made[0].state_space for env in made)
