"""Copies, sampled worlds, turns and the batch, as a script uses them."""

import copy
import os
import pickle
import random
import subprocess
import sys

import numpy as np
import pytest

import support
from cardzoo import agents, envs


def started(game="crazy_eights", seed=1, **options):
    env = envs.make(game, **options)
    env.reset(seed=seed)
    return env


def test_history_has_each_move_with_what_it_showed():
    env = envs.make("crazy_eights", players=2, hand_size=1)
    env.reset(options={"deal": {"hands": [["2C"], ["5H"]], "stock": ["QH", "KH"], "dealer": 1}})
    for move in ["draw", "KH", "5H"]:
        env.step(move)
    assert env.history("player_0") == ((0, "draw", ("KH",)), (0, "KH", ()), (1, "5H", ()))
    assert env.history("player_1") == ((0, "draw", ()), (0, "KH", ()), (1, "5H", ("2C",)))
    assert {env.history("player_0"): 1}[env.clone().history("player_0")] == 1


@pytest.mark.parametrize("duplicate", [envs.CardEnv.clone, copy.deepcopy])
@pytest.mark.parametrize("make", [envs.make, started])
def test_a_copy_has_every_attribute_and_those_that_a_user_set(make, duplicate):
    env = make("dominoes")
    env.viewer, env.label = "all", "mine"
    twin = duplicate(env)
    assert vars(twin) == {"viewer": "all", "label": "mine"}
    twin.label = "other"
    assert env.label == "mine"
    for one, other in ((env, twin), (env._engine, twin._engine)):
        names = getattr(one, "__slots__", ())
        assert [name for name in names if hasattr(one, name)] == [name for name in names if hasattr(other, name)]


def test_memory_belongs_to_one_seat_in_one_game():
    env = started(players=2)
    env.turn().memory["seen"] = [1]
    first, twin = env.turn().seat, env.clone()
    twin.turn().memory["seen"].append(2)
    assert env.sample_world(first, seed=0).turn().memory == {}
    for _ in support.play_randomly(env, 0, 20):
        assert env.turn().memory == ({"seen": [1]} if env.turn().seat == first else {})
    env.reset()
    assert all(env.turn().memory == {} for _ in support.play_randomly(env, 0, 20))


def test_a_sampled_world_has_its_own_future_and_no_record():
    env = started("belote", seed=7)
    worlds = [env.sample_world("player_0", seed=seed) for seed in (7, 8)]
    for game in (env, *worlds):
        for _ in range(8):
            game.step("pass")
    assert len({tuple(game.view(0)["hand"]) for game in (env, *worlds)}) == 3
    with pytest.raises(ValueError, match="no record"):
        worlds[0].record()


def test_worlds_place_an_unseen_card_evenly():
    env = started(players=2)
    held = [env.sample_world(0, seed=seed).view(1)["hand"] for seed in range(2000)]
    counts = np.unique(held, return_counts=True)[1]
    assert len(counts) == 46
    assert np.abs(counts - 2000 * 5 / 46).max() < 4 * np.sqrt(2000 * 5 / 46)


@pytest.mark.parametrize("spec", ["random", "heuristic"])
def test_playout_leaves_the_game_and_repeats_with_its_seed(spec):
    env = started()
    rewards = agents.playout(env, spec, seed=3)
    assert env.record()["moves"] == []
    assert rewards.max() > 0
    assert np.array_equal(rewards, agents.playout(env, spec, seed=3))


@pytest.mark.parametrize("reward", ["win", "points"])
def test_playout_pays_what_playing_on_would(reward):
    class FirstLegal:
        def act(self, turn):
            return turn.action_names[turn.legal_actions[0]]

    env = started("dominoes", reward=reward)
    expected, total = agents.playout(env, FirstLegal()), np.zeros(2)
    while not support.is_over(env):
        env.step(FirstLegal().act(env.turn()))
        total += list(env.rewards.values())
    assert expected.tolist() == total.tolist() == agents.playout(env, "random").tolist()


def test_finished_rows_wait_for_their_reset():
    batch, bot = envs.make_batch("crazy_eights", 5, seed=2, autoreset=False), agents.make("heuristic")
    step, paid = batch.reset(), np.zeros((5, 4))
    while not step.terminated.all():
        step = batch.step(bot.act_batch(batch.turns()))
        paid += step.rewards
        assert not step.action_mask[step.terminated].any()
    assert paid == pytest.approx(np.array([list(envs.replay(batch.record(row)).rewards.values()) for row in range(5)]))
    step = batch.reset(rows=[1, 3])
    assert step.terminated.tolist() == [True, False, True, False, True]
    assert [batch.record(row)["deal_number"] for row in range(5)] == [0, 6, 2, 8, 4]
    assert batch.turns(~step.terminated).observation.tolist() == step.observation[[1, 3]].tolist()


def test_arrays_that_the_caller_keeps_are_never_written_again():
    batch = envs.make_batch("crazy_eights", 3000, seed=2)
    batch.reset()
    kept = [batch.step(batch.sample()).observation[5:7] for _ in range(4)]
    copies = copy.deepcopy(kept)
    for _ in range(6):
        batch.step(batch.sample())
    assert np.array_equal(kept, copies)


@pytest.mark.parametrize("make_copy", [copy.copy, copy.deepcopy, lambda batch: pickle.loads(pickle.dumps(batch))])
def test_a_batch_can_be_copied(make_copy):
    batch = envs.make_batch("crazy_eights", 600, seed=2, threads=2)
    batch.reset()
    batch.step(batch.sample())
    twin = make_copy(batch)
    for games in (batch, twin):
        for _ in range(300):
            games.step(games.sample())
    assert [twin.record(row) for row in range(4)] == [batch.record(row) for row in range(4)]


GO_ON = """
import pickle, random, sys
import numpy as np
from cardzoo import agents

random.seed(); np.random.seed()
games, bot = pickle.load(sys.stdin.buffer), agents.make("random")
for env in games:
    env.reset()
    for _ in range(2):
        env.step(bot.act(env.turn()))
pickle.dump([env.record() for env in games], sys.stdout.buffer)
"""


def test_a_pickled_game_goes_on_in_another_process_with_another_hash_seed():
    kuhn = envs.register(support.ROOT / "examples/kuhn_poker.py").name
    games, bot = [started(game) for game in [*support.GAMES, kuhn]], agents.make("random")
    environment = {**os.environ, "PYTHONHASHSEED": "12345"}
    child = subprocess.run(
        [sys.executable, "-P", "-c", GO_ON], input=pickle.dumps(games), capture_output=True, env=environment, check=True
    )
    global_generators = random.getstate(), np.random.get_state()[1].tolist()
    for env in games:
        env.reset()
        for _ in range(2):
            env.step(bot.act(env.turn()))
    assert pickle.loads(child.stdout) == [env.record() for env in games]
    assert (random.getstate(), np.random.get_state()[1].tolist()) == global_generators


def test_a_game_unpickled_from_shared_buffers_is_its_own():
    env, buffers = started(), []
    env.turn()
    data = pickle.dumps(env, 5, buffer_callback=lambda buffer: buffers.append(bytes(buffer)))
    one, other = (pickle.loads(data, buffers=buffers) for _ in range(2))
    one.step("draw")
    one.reset()
    assert one.turn().legal_actions
    assert np.array_equal(other.state(), env.state())


def test_a_bot_can_hand_some_of_its_turns_to_another():
    batch, bot = envs.make_batch("crazy_eights", 5, seed=2), agents.make("random")
    batch.reset()
    turns = batch.turns()
    for some in ([4, 1], slice(1, 3), np.arange(5) % 2 == 0):
        assert bot.act_batch(turns[some]).tolist() == bot.act_batch(turns)[some].tolist()
