"""Scripted games, followed through the `VecEnv` into MaskablePPO's rollout buffer."""

import gc
import runpy
import weakref

import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy

import support
from cardzoo import agents, envs
from helpers.training import make_trainer

DISCOUNT, VALUE, ROWS, SEED = 0.5, 0.25, 48, 11


class LowestMove:
    def act(self, turn):
        return turn.legal_actions[0]


class ScriptedPolicy(MaskableActorCriticPolicy):
    """Plays the lowest legal move, and values every position alike."""

    def forward(self, obs, deterministic=False, action_masks=None):
        return torch.as_tensor(action_masks.argmax(axis=1)), self.predict_values(obs), torch.zeros(len(obs))

    def predict_values(self, obs):
        return torch.full((len(obs), 1), VALUE)


def roll_out(game, steps, partner=None, **options):
    env = agents.make_vec_env(game, ROWS, seed=SEED, opponent=LowestMove(), partner=partner, **options)
    model = MaskablePPO(ScriptedPolicy, env, n_steps=steps, batch_size=ROWS, gamma=DISCOUNT, gae_lambda=1)
    model.train = lambda: None  # An update would reorder the buffer.
    return model.learn(1).rollout_buffer


def script(game, deal_number, **options):
    """The same game in the PettingZoo environment: each move's seat, observation and rewards, and its ending."""
    env, moves = envs.make(game, **options), []
    env.reset(seed=SEED, options={"deal_number": deal_number})
    while not support.is_over(env):
        seat, seen = env.possible_agents.index(env.agent_selection), env.observe(env.agent_selection)
        env.step(seen["action_mask"].argmax())
        moves.append((seat, seen["observation"], list(env.rewards.values())))
    return moves, env.truncations["player_0"]


def check_first_games(buffer, game, both_partners=False, **options):
    """Yields, for each row, the seats from the learner to the last mover, its rewards and its returns."""
    for row in range(ROWS):
        moves, truncated = script(game, row, **options)
        (seat,) = {seat for seat, seen, _ in moves if np.array_equal(seen, buffer.observations[0, row])}
        own = {seat, (seat + 2) % 4} if both_partners else {seat}
        turns = [index for index, move in enumerate(moves) if move[0] in own]
        spans = zip(turns, [*turns[1:], len(moves)], strict=True)
        rewards = [sum(move[2][seat] for move in moves[first:last]) for first, last in spans]
        rewards[-1] += DISCOUNT * VALUE * truncated
        returns = [sum(DISCOUNT**k * reward for k, reward in enumerate(rewards[at:])) for at in range(len(rewards))]
        length = len(turns)
        assert np.array_equal(buffer.observations[:length, row], [moves[turn][1] for turn in turns])
        assert buffer.episode_starts[: length + 1, row].tolist() == [1, *[0] * (length - 1), 1]
        assert buffer.rewards[:length, row].tolist() == pytest.approx(rewards)
        assert buffer.returns[:length, row].tolist() == pytest.approx(returns, abs=1e-4)
        yield (moves[-1][0] - seat) % len(moves[0][2]), buffer.rewards[:length, row], buffer.returns[:length, row]


def ends_in_passes(deal_number):
    _, observation, _ = script("crazy_eights", deal_number)[0][-1]
    return observation[envs.GAMES["crazy_eights"].observation["passes"]] == 3 / 6


def test_when_an_opponent_ends_the_game_the_learners_last_decision_gets_the_loss():
    games = list(check_first_games(roll_out("crazy_eights", 60), "crazy_eights"))
    # When all have passed the lowest penalty wins, whoever moved last.
    games = [game for row, game in enumerate(games) if not ends_in_passes(row)]
    lost = [(rewards, returns) for ender, rewards, returns in games if ender]
    assert 0 < len(lost) < ROWS
    for rewards, returns in lost:
        assert rewards[-3:] == pytest.approx([0, 0, -1 / 3])
        assert returns[-3:] == pytest.approx([-1 / 12, -1 / 6, -1 / 3], abs=1e-6)
    assert all(returns[-2:].tolist() == [0.5, 1] for ender, _, returns in games if not ender)


def test_when_the_partner_ends_the_game_the_learner_gets_the_teams_result():
    games = check_first_games(roll_out("belote", 12, target=0), "belote", target=0)
    endings = {tuple(returns[-2:].tolist()) for ender, _, returns in games if ender == 2}
    assert endings == {(0.5, 1), (-0.5, -1)}


@pytest.mark.parametrize("partner", [None, "self"])
def test_points_scored_in_mid_match_go_to_the_decision_before_them(partner):
    options = {"reward": "points", "target": 200}
    games = check_first_games(roll_out("belote", 70, partner, **options), "belote", partner == "self", **options)
    assert max(np.count_nonzero(rewards) for _, rewards, _ in games) > 1


def test_a_truncated_game_is_worth_its_last_positions_value_and_nothing_of_the_next_game():
    for _, rewards, returns in check_first_games(roll_out("belote", 10, max_steps=20), "belote", max_steps=20):
        assert rewards[-2:].tolist() == [0, 0.125]
        assert returns[-2:].tolist() == [0.0625, 0.125]


@pytest.mark.parametrize("features", [False, True])
def test_the_trainers_own_buffer_keeps_each_decision_together(features):
    trainer = make_trainer(
        "belote", {"num_envs": 8, "n_steps": 30, "bfloat16": False, "features": features, "all_seats": 0}
    )
    trainer.collect_rollouts()
    buffer = trainer.rollout_buffer
    batches = list(buffer.get(100))
    assert [len(batch.actions) for batch in batches] == [120, 120]
    assert sorted(torch.cat([batch.returns for batch in batches]).tolist()) == sorted(buffer.returns.ravel())
    for batch in batches:
        values, log_probs, _ = trainer.policy.evaluate_actions(batch.observations, batch.actions, batch.action_masks)
        assert torch.allclose(log_probs, batch.old_log_prob, atol=1e-5)
        assert torch.allclose(values[:, 0] + batch.advantages, batch.returns.view(len(values), -1)[:, 0], atol=1e-5)
        assert batch.action_masks.sum(dim=1).min() > 1


def test_when_all_seats_learn_each_decision_gets_its_own_seats_result():
    game = envs.register(support.ROOT / "examples/kuhn_poker.py").name
    trainer = make_trainer(
        game, {"num_envs": 64, "n_steps": 3, "gae_lambda": 1, "points_weight": 1}, options={"reward": "points"}
    )
    trainer.collect_rollouts()
    buffer = trainer.rollout_buffer
    buffer.values[:] = 0
    buffer.estimate_advantages(np.zeros((64, 2), np.float32))
    for row in range(64):
        env, length = envs.make(game, reward="points"), buffer.ended[:, row].argmax() + 1
        env.reset(seed=trainer.games.engine.seed, options={"deal_number": row})
        seats = []
        for action in buffer.actions[:length, row]:
            seats.append(env.agent_selection)
            env.step(action)
        assert support.is_over(env)
        assert buffer.advantages[:length, row].tolist() == [env.rewards[seat] for seat in seats]


def test_a_game_that_is_cut_off_is_valued_as_if_it_went_on():
    cut, whole = (
        make_trainer("belote", {"n_steps": 1, "bfloat16": False}, options={"max_steps": limit}) for limit in (1, 5000)
    )
    for trainer in (cut, whole):
        trainer.collect_rollouts()
    assert cut.rollout_buffer.ended.all()
    assert cut.rollout_buffer.returns == pytest.approx(whole.rollout_buffer.returns, abs=1e-6)


def test_a_rollouts_arrays_are_freed_without_the_garbage_collector():
    trainer, made = make_trainer("pec", {"num_envs": 4, "n_steps": 2}), []
    hidden = trainer.games.hidden
    trainer.games.hidden = lambda positions: (made.append(weakref.ref(array := hidden(positions))), array)[1]
    gc.disable()
    try:
        trainer.collect_rollouts()
        assert made
        assert all(array() is None for array in made)
    finally:
        gc.enable()


def test_the_shaped_reward_is_the_win_plus_the_lead_in_points():
    settings = {"num_envs": 8, "win_weight": 2, "points_weight": 0.01, "features": False}
    games, earned = make_trainer("belote", settings, recipe="past-selves").games, 0
    while len(games.engine.playing()):
        earned += games.play(games.mask().argmax(axis=1))[0][:, 0]
    for row, seat in enumerate(games.seats):
        view = envs.replay(games.engine.record(row)).view(seat)
        lead = view["scores"][seat] - view["scores"][(seat + 1) % 4]
        assert view["options"]["target"] == 0
        assert earned[row] == pytest.approx(2 * np.sign(lead) + 0.01 * lead)


def test_each_decision_in_a_game_that_could_be_stalled_has_a_price():
    games = make_trainer("three_up_three_down-v0", {"num_envs": 2, "features": False}, recipe="past-selves").games
    assert games.play(games.mask().argmax(axis=1))[0][:, 0].tolist() == pytest.approx([-0.005, -0.005])


def test_the_example_gives_each_seat_its_own_returns_and_the_whole_position(capsys):
    collect = runpy.run_path(str(support.ROOT / "examples/own_learner.py"), run_name="__main__")["collect"]
    assert "state" in capsys.readouterr().out
    options = {"reward": "points", "target": 50}
    batch = envs.make_batch("dominoes", 3, seed=4, autoreset=False, **options)
    experience = collect(batch, lambda step: batch.sample(), discount=0.5)
    for row in range(3):
        record = batch.record(row)
        env, states, earned = envs.replay({**record, "moves": []}), [], {0: [], 1: []}
        for move in record["moves"]:
            states.append(env.state())
            earned[env.possible_agents.index(env.agent_selection)].append(0)
            env.step(move)
            for seat, rewards in earned.items():
                if rewards:
                    rewards[-1] += env.rewards[f"player_{seat}"]
        assert np.array_equal(experience["state"][experience["row"] == row], states)
        for seat, rewards in earned.items():
            returns = [sum(0.5**k * reward for k, reward in enumerate(rewards[at:])) for at in range(len(rewards))]
            own = (experience["row"] == row) & (experience["seat"] == seat)
            assert experience["return"][own].tolist() == pytest.approx(returns, abs=1e-4)
