import subprocess
import sys
import warnings

import gymnasium
import numpy as np
import pytest
import torch
from gymnasium.utils.env_checker import check_env
from gymnasium.vector import AutoresetMode
from sb3_contrib import MaskablePPO
from stable_baselines3.common.env_checker import check_env as check_env_for_sb3

import support
from cardzoo import agents, envs


def make(game, **keywords):
    return gymnasium.make(f"cardzoo.agents:cardzoo/{game}-v0", **keywords)


def make_vec(game, num_envs, **keywords):
    return gymnasium.make_vec(f"cardzoo.agents:cardzoo/{game}-v0", num_envs, **keywords)


class Watcher:
    """Plays its lowest legal move, and notes the seats that it is asked about."""

    def __init__(self):
        self.seats, self.games, self.forced = set(), 0, 0

    def act(self, turn):
        self.seats.add(turn.seat)
        self.games += not turn.memory
        self.forced += len(turn.legal_actions) == 1
        turn.memory["met"] = True
        return turn.legal_actions[0]


def play_out(env, **reset):
    """Play the lowest legal move to the end. Returns the infos and the rewards."""
    infos, rewards, over = [env.reset(**reset)[1]], [], False
    while not over:
        _, reward, terminated, truncated, info = env.step(env.action_masks().argmax())
        infos.append(info)
        rewards.append(reward)
        over = terminated or truncated
    return infos, rewards


@pytest.mark.parametrize("game", support.ALL_GAMES)
def test_both_libraries_checks_pass_without_a_warning(game):
    with warnings.catch_warnings():
        warnings.simplefilter("error", UserWarning)
        check_env(make(game))
        check_env_for_sb3(make(game))


@pytest.mark.parametrize("game", support.ALL_GAMES)
@pytest.mark.parametrize("reward", ["win", "points"])
@pytest.mark.parametrize("skip_forced", [False, True])
def test_the_learner_sees_and_earns_what_its_seat_does_in_a_replay(game, reward, skip_forced):
    env = make(game, opponent=["heuristic", "random"], reward=reward, skip_forced=skip_forced)
    for seed in range(3):
        observation, info = env.reset(seed=seed)
        seen, rewards, over = [], [], False
        while not over:
            seen.append((observation.tolist(), env.action_masks().tolist()))
            observation, earned, terminated, truncated, info = env.step(env.action_masks().argmax())
            rewards.append(earned)
            over = terminated or truncated
        record, player = env.record(), f"player_{info['seat']}"
        table, expected_seen, expected_rewards = envs.replay({**record, "moves": []}), [], []
        for move in record["moves"]:
            view = table.observe(player)
            if view["action_mask"].sum() > skip_forced:
                expected_seen.append((view["observation"].tolist(), view["action_mask"].tolist()))
                expected_rewards.append(0)
            table.step(move)
            if expected_rewards:
                expected_rewards[-1] += table.rewards[player]
        assert seen == expected_seen
        assert rewards == pytest.approx(expected_rewards)
        assert (terminated, info["score"]) == (table.terminations[player], table.infos[player]["score"])
        assert np.array_equal(observation, table.observe(player)["observation"])


@pytest.mark.parametrize("options", [{}, {"max_steps": 9}], ids=str)
def test_the_turn_and_the_state_are_those_of_the_learners_seat_in_a_replay_to_the_very_end(options):
    env, ended_elsewhere = make("crazy_eights", opponent=Watcher(), **options), 0
    for seed in range(4):
        (observation, info), over = env.reset(seed=seed), False
        while not over:
            observation, _, terminated, truncated, info = env.step(env.action_masks().argmax())
            turn, table, over = env.turn(), envs.replay(env.record()), terminated or truncated
            assert (turn.seat, turn.view, turn.memory) == (info["seat"], table.view(info["seat"]), {})
            assert turn.information_state == table.information_state(info["seat"])
            assert np.array_equal(turn.observation, observation)
            assert np.array_equal(env.state(), table.state()) and env.state() in env.state_space
            assert over or np.array_equal(turn.features().moves, table.turn().features().moves)
        if env._games.engine.field("player")[0] != turn.seat:
            ended_elsewhere += 1
            assert not turn.legal_actions and not turn.features().position.any()
    assert ended_elsewhere


@pytest.mark.parametrize("make_games", [make_vec, agents.make_vec_env])
def test_a_bot_can_play_the_learners_turns_in_many_games(make_games):
    games = make_games("crazy_eights", 5, on_illegal="raise")
    games.reset()
    for _ in range(30):
        observation, *_ = games.step(agents.make("heuristic").act_batch(games.turns()))
        turns = games.turns()
        assert np.array_equal(turns.observation, observation)
        assert np.array_equal(turns.features().action, games.action_masks().nonzero()[1])
        assert turns.tokens(4).all() and games.state().shape == (5, *games._games.state_space.shape)


@pytest.mark.parametrize("mode", [AutoresetMode.DISABLED, AutoresetMode.SAME_STEP])
def test_torchrl_collects_from_many_games(mode):
    games = make_vec("crazy_eights", 4, autoreset_mode=mode)
    assert games.autoreset_mode == games.metadata["autoreset_mode"] == mode
    wrapped = pytest.importorskip("torchrl.envs").GymWrapper(games, categorical_action_encoding=True)
    wrapped.set_seed(0)

    def lowest_move(*_):
        return torch.tensor(games.action_masks().argmax(axis=1))

    rollout = wrapped.rollout(60, lowest_move, break_when_any_done=False)
    assert rollout["observation"].shape == (4, 60, games.single_observation_space.shape[0])
    assert 4 < rollout["next", "done"].sum() == rollout["next", "reward"].count_nonzero() < 60


def test_the_table_is_rendered_as_in_the_pettingzoo_environment():
    env = make("crazy_eights", render_mode="ansi")
    env.reset(seed=0)
    env.step(env.action_masks().argmax())
    assert env.render() == envs.replay(env.record(), render_mode="ansi").render()


def test_a_stacked_deal_and_a_seat_set_up_the_learners_first_decision():
    env, deal = make("crazy_eights", hand_size=2), {"dealer": 1, "hands": [[], [], ["9H", "2C"]], "stock": ["9S"]}
    assert env.reset(seed=0, options={"deal": deal, "seat": 2})[1]["seat"] == 2
    assert [env.action_names[action] for action in np.flatnonzero(env.action_masks())] == ["9H", "draw"]


def test_the_seat_moves_on_from_game_to_game():
    env = make("crazy_eights")
    seats = [env.reset(seed=3)[1]["seat"], *(env.reset()[1]["seat"] for _ in range(7))]
    assert seats == [(seats[0] + game) % 4 for game in range(8)]
    assert {env.reset(seed=np.int64(seed))[1]["seat"] for seed in range(30)} == {0, 1, 2, 3}


def test_who_sits_opposite():
    opponent, partner = Watcher(), Watcher()
    play_out(make("belote", opponent=opponent, target=0), seed=1, options={"seat": 1})
    assert opponent.seats == {0, 2, 3}
    assert opponent.forced, "A user's bot is asked for its forced moves too."

    opponent = Watcher()
    play_out(make("belote", opponent=opponent, partner=partner, target=0), seed=1, options={"seat": 1})
    assert (opponent.seats, partner.seats) == ({0, 2}, {3})

    infos, _ = play_out(make("belote", partner="self", target=0), seed=1, options={"seat": 1})
    assert {info["seat"] for info in infos} == {1, 3}


def test_a_pool_is_drawn_from_by_weight_for_each_game():
    often, seldom, never = Watcher(), Watcher(), Watcher()
    env = make_vec("crazy_eights", 400, opponent={often: 3, never: 0, seldom: 1}, players=2, hand_size=7)
    env.reset(seed=0)
    for _ in range(2):
        env.step(env.action_masks().argmax(axis=1))
    assert never.games == 0
    assert often.games / (often.games + seldom.games) == pytest.approx(0.75, abs=0.08)


@pytest.mark.parametrize("action", [36, -1, 99, 1.5, None, "no such move"])
def test_an_illegal_move_forfeits_or_raises(action):
    def after_the_bidding(**keywords):
        env = make("belote", **keywords)
        env.reset(seed=2)
        while env.action_masks()[36]:
            env.step("pass")
        return env

    env = after_the_bidding()
    assert env.step(action)[1:4] == (-1, True, False)
    with pytest.raises(RuntimeError, match="Call reset"):
        env.step(0)

    env = after_the_bidding(on_illegal="raise")
    before = env.record()
    with pytest.raises(envs.IllegalActionError, match="The legal moves are"):
        env.step(action)
    assert env.record() == before


def test_only_the_rows_with_illegal_moves_forfeit():
    env = make_vec("belote", 4)
    env.reset(seed=0)
    actions = env.action_masks().argmax(axis=1)
    actions[[0, 2]] = -1
    _, rewards, terminated, _, _ = env.step(actions)
    assert (rewards.tolist(), terminated.tolist()) == ([-1, 0, -1, 0], [True, False, True, False])


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"partner": "random"}, "no teams"),
        ({"opponent": "heuristik"}, "Did you mean 'heuristic'"),
        ({"opponent": []}, "pool of opponents is empty"),
        ({"opponent": {"random": -1}}, "numbers from 0 up"),
        ({"oponent": "random"}, "oponent"),
        ({"players": 9}, "from 2 to 6"),
    ],
)
def test_bad_keywords_are_named(keywords, message):
    with pytest.raises(ValueError, match=message):
        make("crazy_eights", **keywords)


def test_stepping_before_reset_says_so():
    with pytest.raises(RuntimeError, match="reset"):
        make("pec").step(0)


def test_a_game_without_decisions_for_the_learner_is_refused_and_does_not_hang():
    with pytest.raises(ValueError, match="no decision"):
        make("pec", skip_forced=True, max_steps=1).reset(seed=0)


def test_a_game_that_outgrows_its_log_loses_no_move():
    env = make("belote", target=5000, max_steps=900)
    play_out(env, seed=0)
    assert len(env.record()["moves"]) == 900
    assert all(envs.replay(env.record()).truncations.values())


def finished_games(env, steps):
    """Each row's games, as their last observations and rewards."""
    mode, games = env.metadata["autoreset_mode"], [[] for _ in range(env.num_envs)]
    env.reset(seed=5)
    for _ in range(steps):
        observation, rewards, terminated, truncated, info = env.step(env.action_masks().argmax(axis=1))
        assert observation in env.observation_space
        assert np.array_equal(info["action_mask"], env.action_masks())
        last, over = info.get("final_obs", observation), terminated | truncated
        for row in np.flatnonzero(over):
            games[row].append((last[row].tolist(), rewards[row], truncated[row]))
        if mode == AutoresetMode.DISABLED:
            env.reset(options={"reset_mask": over})
    return [played[:3] for played in games]


def test_every_vector_form_plays_the_same_games():
    keywords = {"opponent": "random", "max_steps": 45}
    first, *others = (
        finished_games(make_vec("crazy_eights", 6, autoreset_mode=mode, **keywords), 80) for mode in AutoresetMode
    )
    assert all(len(played) == 3 for played in first)
    assert {game[2] for played in first for game in played} == {False, True}
    assert others == [first, first]

    env, games = agents.make_vec_env("crazy_eights", 6, seed=5, **keywords), [[] for _ in range(6)]
    env.reset()
    for _ in range(80):
        _, rewards, dones, infos = env.step(env.action_masks().argmax(axis=1))
        for row in np.flatnonzero(dones):
            games[row].append(
                (infos[row]["terminal_observation"].tolist(), rewards[row], infos[row]["TimeLimit.truncated"])
            )
    assert [played[:3] for played in games] == first


@pytest.mark.parametrize("vectorised", [False, True])
def test_a_users_own_maskable_ppo_learns_with_no_wrapper(vectorised):
    keywords = {"on_illegal": "raise", "players": 2}
    env = agents.make_vec_env("crazy_eights", 4, **keywords) if vectorised else make("crazy_eights", **keywords)
    model = MaskablePPO("MlpPolicy", env, n_steps=128, n_epochs=1, seed=0)
    before = model.policy.action_net.weight.detach().clone()
    model.learn(128)
    assert not before.equal(model.policy.action_net.weight)
    assert {abs(game["r"]) for game in model.ep_info_buffer} == {1}


def test_a_users_game_gets_an_id_and_without_a_heuristic_its_opponent_plays_at_random():
    env = make(envs.register(support.ROOT / "examples/kuhn_poker.py").name)
    check_env(env, skip_render_check=True)
    assert {play_out(env, seed=seed)[1][-1] for seed in range(20)} == {-1, 1}


def test_the_gymnasium_environment_and_ppo_need_no_torch():
    script = """
import sys, gymnasium
env = gymnasium.make("cardzoo.agents:cardzoo/crazy_eights-v0", opponent="ppo")
env.reset(seed=0)
env.step(env.action_masks().argmax())
assert "torch" not in sys.modules
sys.modules["stable_baselines3"] = None
sys.modules["cardzoo.agents"].make_vec_env("pec", 2)
"""
    run = subprocess.run([sys.executable, "-P", "-c", script], capture_output=True, text=True, check=False)
    assert "needs cardzoo's 'train' extra" in run.stderr.splitlines()[-1]


@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
def test_many_games_take_a_limit_on_the_learners_steps(mode):
    games = make_vec("belote", 3, max_episode_steps=4, autoreset_mode=mode)
    games.reset(seed=1)
    steps = [games.step(games.unwrapped.action_masks().argmax(axis=1)) for _ in range(10)]
    second = 8 if mode == AutoresetMode.NEXT_STEP else 7
    assert [truncated.tolist() for *_, truncated, _ in steps] == [[step in (3, second)] * 3 for step in range(10)]
    assert not any(terminated.any() for _, _, terminated, _, _ in steps)


def test_many_games_are_drawn_and_filmed(tmp_path):
    text = make_vec("crazy_eights", 2, render_mode="ansi")
    text.reset(seed=1)
    assert len(set(text.render())) == 2
    many = make_vec("crazy_eights", 2, render_mode="rgb_array", max_episode_steps=2)
    many = gymnasium.wrappers.vector.RecordVideo(many, str(tmp_path / "many"))
    one = gymnasium.wrappers.RecordVideo(make("crazy_eights", render_mode="rgb_array"), str(tmp_path / "one"))
    for games in (many, one):
        games.reset(seed=1)
        games.step(games.unwrapped.action_masks().argmax(axis=-1))
        games.close()
    assert sorted(path.parent.name for path in tmp_path.glob("*/*.mp4") if path.stat().st_size) == ["many", "one"]
