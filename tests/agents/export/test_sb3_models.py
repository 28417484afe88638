import pickle

import gymnasium
import numpy as np
import onnx
import pytest
import torch
from sb3_contrib import MaskablePPO, RecurrentPPO
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3 import A2C, DQN
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.vec_env import VecFrameStack, VecNormalize

from cardzoo import agents, envs

GAME = "crazy_eights"


@pytest.fixture(scope="module")
def turns():
    batch = envs.make_batch(GAME, 300, seed=1)
    batch.reset()
    for _ in range(14):
        batch.step(batch.sample())
    return batch.turns()


def scrambled(model):
    generator = torch.Generator().manual_seed(0)
    for parameter in model.policy.parameters():
        torch.nn.init.normal_(parameter, std=0.3, generator=generator)
    return model


def trained(env):
    return scrambled(MaskablePPO("MlpPolicy", env, n_steps=16, batch_size=16, n_epochs=1).learn(1))


def exported_moves(model, path, turns, **keywords):
    return agents.make(agents.export_policy(model, GAME, path, greedy=True, **keywords)).act_batch(turns).tolist()


def own_moves(model, turns, normalise=lambda observation: observation):
    return model.predict(normalise(turns.observation), action_masks=turns.action_mask, deterministic=True)[0].tolist()


@pytest.mark.parametrize(
    "shape", [{}, {"net_arch": [37, 5, 21], "activation_fn": torch.nn.ReLU}, {"net_arch": []}], ids=str
)
def test_an_exported_model_makes_the_models_own_moves(tmp_path, turns, shape):
    model = scrambled(MaskablePPO("MlpPolicy", agents.make_vec_env(GAME, 1), policy_kwargs=shape))
    assert exported_moves(model, tmp_path / "mine.npz", turns) == own_moves(model, turns)


class Contrary(MaskableActorCriticPolicy):
    def _predict(self, observation, *arguments, **keywords):
        return super()._predict(1 - observation, *arguments, **keywords)


def test_models_that_a_policy_file_cannot_hold_are_refused(tmp_path):
    env, path = agents.make_vec_env(GAME, 1), tmp_path / "mine.npz"
    for model, game, message in [
        (MaskablePPO("MlpPolicy", env), "belote", "another game's"),
        (MaskablePPO("MlpPolicy", env, policy_kwargs={"activation_fn": torch.nn.ELU}), GAME, "Tanh or ReLU"),
        (MaskablePPO("MlpPolicy", VecNormalize(env)), GAME, "norm_obs=False"),
        (MaskablePPO("MlpPolicy", VecFrameStack(env, 2)), GAME, "inputs and actions"),
        (scrambled(MaskablePPO(Contrary, env)), GAME, "chooses other moves"),
        (RecurrentPPO("MlpLstmPolicy", env), GAME, "keeps no state"),
        ("model.zip", GAME, "Give a MaskablePPO model"),
        ("heuristic", GAME, "Give a MaskablePPO model"),
    ]:
        with pytest.raises(ValueError, match=message):
            agents.export_policy(model, game, path)
    assert not path.exists()


def test_a_model_that_trained_under_vec_normalize_needs_its_statistics_and_then_plays_right(tmp_path, turns):
    env, plain = VecNormalize(agents.make_vec_env(GAME, 16, seed=0), clip_obs=3), agents.make_vec_env(GAME, 16)
    trained(env).save(tmp_path / "model.zip")
    env.save(tmp_path / "statistics.pkl")
    fresh, raw = VecNormalize(plain), VecNormalize(plain, norm_obs=False)
    for attached, given, message in [
        (None, None, "normalised observations"),
        (plain, None, "under VecNormalize"),
        (fresh, None, "normalised observations"),
        (None, raw, "normalised observations"),
        (None, fresh, "has seen no game"),
        (None, tmp_path / "statistics.pkl", "must be a VecNormalize"),
    ]:
        with pytest.raises(ValueError, match=message):
            exported_moves(
                MaskablePPO.load(tmp_path / "model.zip", attached), tmp_path / "p.npz", turns, vec_normalize=given
            )
    model, statistics = MaskablePPO.load(tmp_path / "model.zip"), VecNormalize.load(tmp_path / "statistics.pkl", plain)
    expected = own_moves(model, turns, env.normalize_obs)
    assert expected != own_moves(model, turns)
    assert exported_moves(model, tmp_path / "p.npz", turns, vec_normalize=statistics) == expected
    assert exported_moves(model, tmp_path / "p.onnx", turns, vec_normalize=statistics) == expected
    assert exported_moves(tmp_path / "p.npz", tmp_path / "converted.onnx", turns) == expected


def test_normalised_rewards_alone_need_no_statistics(tmp_path, turns):
    trained(VecNormalize(agents.make_vec_env(GAME, 4, seed=0), norm_obs=False)).save(tmp_path / "model.zip")
    model = MaskablePPO.load(tmp_path / "model.zip")
    assert exported_moves(model, tmp_path / "p.npz", turns) == own_moves(model, turns)
    with pytest.raises(ValueError, match="Leave out vec_normalize"):
        exported_moves(model, tmp_path / "p.npz", turns, vec_normalize=VecNormalize(agents.make_vec_env(GAME, 4)))


def test_gymnasiums_normalising_wrapper_is_refused(tmp_path):
    env = gymnasium.wrappers.NormalizeObservation(gymnasium.make(f"cardzoo.agents:cardzoo/{GAME}-v0"))
    trained(env).save(tmp_path / "model.zip")
    for attached, message in [(None, "normalised observations"), (env, "not from 0 to 1")]:
        with pytest.raises(ValueError, match=message):
            agents.export_policy(MaskablePPO.load(tmp_path / "model.zip", attached), GAME, tmp_path / "p.npz")


class Squares(BaseFeaturesExtractor):
    def __init__(self, space):
        super().__init__(space, 8)
        self.layer = torch.nn.Linear(space.shape[0], 8)

    def forward(self, observations):
        return self.layer(observations) ** 2


@pytest.mark.parametrize("algorithm", [A2C, DQN])
def test_any_network_is_exported_as_onnx(tmp_path, turns, algorithm):
    shape = {"features_extractor_class": Squares, "activation_fn": torch.nn.ELU}
    keywords = {"buffer_size": 1} if algorithm is DQN else {}
    model = scrambled(algorithm("MlpPolicy", agents.make_vec_env(GAME, 1), policy_kwargs=shape, **keywords))
    seen = torch.tensor(turns.observation)
    scores = model.q_net(seen) if algorithm is DQN else model.policy.get_distribution(seen).distribution.logits
    expected = np.where(turns.action_mask, scores.detach(), -np.inf).argmax(axis=1)
    assert exported_moves(model, tmp_path / "mine.onnx", turns) == expected.tolist()


@pytest.fixture(scope="module")
def converted(tmp_path_factory):
    return agents.export_policy("ppo-v0", GAME, tmp_path_factory.mktemp("onnx") / "ppo.onnx")


@pytest.mark.parametrize("settings", ["", ":greedy=false"])
def test_a_converted_policy_makes_the_same_moves_however_it_is_batched_or_sent(converted, turns, settings):
    bot, original = agents.make(f"{converted}{settings}"), agents.make(f"ppo-v0{settings}")
    best = np.sort(np.where(turns.action_mask, original.logits(turns), -99), axis=1)
    turns = turns[best[:, -1] - best[:, -2] > 1e-4]  # Rounding decides between cards that the network rates alike.
    assert len(turns) > 50
    assert bot.act_batch(turns).tolist() == original.act_batch(turns).tolist()
    assert np.allclose(bot.probabilities(turns), original.probabilities(turns), atol=1e-4)
    assert np.array_equal(pickle.loads(pickle.dumps(bot)).probabilities(turns[:3]), bot.probabilities(turns)[:3])


def test_a_wrong_or_damaged_onnx_file_gets_a_clear_error(converted, tmp_path):
    path, model = tmp_path / "bad.onnx", onnx.load(converted)
    with pytest.raises(ValueError, match="trained for crazy_eights-v0, so it cannot play pec-v0"):
        agents.make(converted).check_game(envs.GAMES["pec"])
    with pytest.raises(ValueError, match="There is no file"):
        agents.make(path)
    for content in [b"", b"text", converted.read_bytes()[:5000]]:
        path.write_bytes(content)
        with pytest.raises(ValueError, match=r"bad\.onnx is damaged"):
            agents.make(path)
    onnx.save(model, path, save_as_external_data=True)
    with pytest.raises(ValueError, match="weights in other files"):
        agents.make(path)
    model = onnx.load(converted)
    model.graph.input[0].name = model.graph.node[0].input[0] = "state"
    onnx.save(model, path)
    with pytest.raises(ValueError, match="its input 'state' must have one of the names"):
        agents.make(path)
