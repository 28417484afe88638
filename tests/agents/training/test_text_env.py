"""The environment for language models."""

import itertools
import random

import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from gymnasium.vector import SyncVectorEnv, VectorEnv

import support
from cardzoo import agents, envs
from cardzoo.envs.core.engine import engine_of


def play(env, seed, choose=lambda moves: moves[0]):
    """Every step of one game, the start included."""
    messages, info = env.reset(seed=seed)
    steps = [(messages, 0.0, False, False, info)]
    while not any(steps[-1][2:4]):
        steps.append(env.step(f"Move: {choose(steps[-1][4]['legal_moves'])}"))
    return steps


def returns_of(record):
    env, totals = envs.replay(record, 0), 0
    for move in record["moves"]:
        env.step(move)
        totals += np.array(list(env.rewards.values()))
    return totals


@pytest.mark.filterwarnings("ignore:.*not having a spec")
@pytest.mark.parametrize("opponent", ["random", "self"])
def test_gymnasium_accepts_it(opponent):
    check_env(agents.make_text_env("dominoes", opponent=opponent, target=0))
    many = SyncVectorEnv([lambda: agents.make_text_env("tiny_dominoes", opponent=opponent)] * 2)
    assert many.reset(seed=0)[0] in many.observation_space and many.step(many.action_space.sample())


@pytest.mark.parametrize("opponent", ["heuristic", "self"])
@pytest.mark.parametrize(("game", "options"), [("belote", {"target": 200, "reward": "points"}), ("tiny_eights", {})])
def test_each_seat_gets_its_own_messages_and_rewards_and_no_forced_move(game, options, opponent):
    env = agents.make_text_env(game, opponent=opponent, recent=None, **options)
    steps = play(env, 3, random.Random(0).choice)
    record, asked = env.record(), []
    seats, replay = {info["seat"] for *_, info in steps}, envs.replay(record, 0)
    for move in record["moves"]:
        if (turn := replay.turn()).seat in seats and len(turn.legal_actions) > 1:
            asked.append([{"role": "system", "content": turn.rules}, {"role": "user", "content": turn.text()}])
        replay.step(move)
    assert [messages for messages, *_ in steps[:-1]] == asked
    assert steps[-1][0][-1]["content"].endswith("The game is over.") and steps[-1][2]
    assert len(seats) == (1 if opponent != "self" else 4) or game != "belote"
    assert sum(info["rewards"] for *_, info in steps) == pytest.approx(returns_of(record))
    for (*_, before), (_, reward, *_, after) in itertools.pairwise(steps):
        assert reward == after["rewards"][before["seat"]]
    with pytest.raises(RuntimeError, match="The game is over"):
        env.step("pass")


def test_a_refused_reply_gets_the_reason_and_too_many_forfeit():
    env = agents.make_text_env("tiny_dominoes", opponent="random", retries=2)
    first, info = env.reset(seed=0)
    messages, reward, terminated, _, refused = env.step("Let me draw on my experience here.")
    assert messages[:2] == first and [each["role"] for each in messages[2:]] == ["assistant", "user"]
    assert f"The legal moves are: {', '.join(info['legal_moves'])}." in messages[-1]["content"]
    assert (reward, terminated, refused["refused"], refused["forfeited"]) == (0, False, True, False)
    assert "cut off" in env.step(None)[0][-1]["content"]
    _, reward, terminated, _, last = env.step("")
    assert (reward, terminated, last["forfeited"], last["rewards"].sum()) == (-1, True, True, 0)
    assert env.record()["forfeit"] == f"player_{info['seat']}"


def test_each_decision_has_its_own_retries_and_a_refusal_changes_no_game():
    plain, sloppy = (agents.make_text_env("dominoes", opponent="random", target=0, retries=1) for _ in range(2))
    steps = play(plain, 5)
    sloppy.reset(seed=5)
    for (*_, info), (messages, *_) in itertools.pairwise(steps):
        sloppy.step("Hello!")[0].clear()  # The caller's copy.
        assert sloppy.step(info["legal_moves"][0])[0] == messages
    assert len(steps) > 3 and sloppy.record() == plain.record()


class Tosser:
    def act(self, turn):
        return turn.rng.choice(turn.legal_actions)


@pytest.mark.parametrize("opponent", ["random", Tosser(), ["random", "heuristic"]], ids=["ours", "own", "pool"])
def test_one_seed_gives_a_group_the_same_deal_and_the_same_chance_for_the_opponents(opponent):
    many = agents.make_text_env("dominoes", num_envs=4, opponent=opponent, target=0)
    one, seeds = agents.make_text_env("dominoes", opponent=opponent, target=0), [7, 7, 8, 7]
    _, info = many.reset(seed=seeds)
    totals, is_over = np.zeros(4), np.zeros(4, bool)
    while not is_over.all():
        chats, rewards, terminated, truncated, info = many.step(
            [moves[0] if moves else "" for moves in info["legal_moves"]]
        )
        totals, is_over = totals + rewards, terminated | truncated
    assert isinstance(many, VectorEnv) and chats in many.observation_space
    for seed, record, total in zip(seeds, many.records(), totals, strict=True):
        assert sum(reward for _, reward, *_ in play(one, seed)) == total
        assert one.record() == record
    assert many.reset(seed=7)[0][1] == one.reset(seed=8)[0] != one.reset()[0]


@pytest.mark.parametrize("opponent", ["random", "self"])
@pytest.mark.parametrize("game", support.ALL_GAMES)
def test_no_hidden_card_changes_the_messages_or_the_info(game, opponent):
    env, rng, changed = agents.make_text_env(game, opponent=opponent, max_steps=60), random.Random(0), 0
    for seed in range(3):
        messages, info = env.reset(seed=seed)
        while True:
            engine, seat = env._games.engine, info["seat"]
            true = engine.states.copy()
            engine.states[:] = engine_of(envs.replay(env.record()).sample_world(seat, seed=seed)).states
            changed += not np.array_equal(true, engine.states)
            env._open_conversation()
            assert (env._messages(), env._info()["legal_moves"]) == (messages, info["legal_moves"])
            assert set(info) == {"seat", "legal_moves", "rewards", "refused", "forfeited"}
            engine.states[:] = true
            if not info["legal_moves"]:
                break
            messages, *_, info = env.step(rng.choice(info["legal_moves"]))
    assert changed


def test_bad_input_is_refused_and_changes_nothing():
    for keywords, words in [
        ({"retries": -1}, "retries must be"),
        ({"recent": "all"}, "recent must be"),
        ({"skip_forced": False}, "leave out skip_forced"),
        ({"opponent": "self", "partner": "random"}, "leave out `partner`"),
        ({"num_envs": 0}, "num_envs must be"),
    ]:
        with pytest.raises(ValueError, match=words):
            agents.make_text_env("belote", **keywords)
    many = agents.make_text_env("tiny_dominoes", 2)
    with pytest.raises(RuntimeError, match="call reset"):
        many.step(["", ""])
    _, info = many.reset(seed=0)
    before, move = many.records(), info["legal_moves"][0][0]
    for replies in ("ab", [move], [move, {"role": "assistant", "content": move}]):
        with pytest.raises(ValueError, match="reply"):
            many.step(replies)
    assert many.records() == before
