"""Reading the actor of a user's Stable-Baselines3 model, and what it was shown. Importing this imports torch."""

from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from stable_baselines3.common.vec_env import VecNormalize, unwrap_vec_normalize
from torch import Tensor, nn

from cardzoo.agents.players.network.network import Network, encoding_of
from cardzoo.agents.training.export.graphs import example_turns
from cardzoo.agents.training.export.modules import USE_ONNX, dense_layers, graph_of_module
from cardzoo.envs.kit import Floats, Game

_GIVE_IT = "Give its VecNormalize, as in vec_normalize=env or vec_normalize=VecNormalize.load(path, env)"


class Actor(nn.Module):
    """From the game's observation to the model's logits, or to its action values."""

    def __init__(self, model: Any, game: Game, vec_normalize: Any) -> None:
        super().__init__()
        _check_spaces(model, game)
        self.policy, self.normalisation = model.policy, _normalisation(model, vec_normalize)
        self.has_action_values = hasattr(self.policy, "q_net")
        if hasattr(self.policy, "lstm_actor"):
            raise ValueError("A policy file keeps no state, as this model does. Give `train` a network on tokens.")
        if not self.has_action_values and not hasattr(self.policy, "mlp_extractor"):
            raise ValueError(f"Give a model with an actor or a Q-network, not a {type(self.policy).__name__}.")
        self._game, self._examples = game, torch.tensor(example_turns(game).observation)

    def forward(self, observation: Tensor) -> Tensor:
        policy, inputs = self.policy, self._normalised(observation)
        if self.has_action_values:
            return policy.q_net(inputs)
        return policy.action_net(policy.mlp_extractor.forward_actor(policy.pi_features_extractor(inputs)))

    def _normalised(self, observation: Tensor) -> Tensor:
        if self.normalisation is None:
            return observation
        mean, scale, limit = torch.tensor(self.normalisation, device=observation.device)
        return torch.minimum(torch.maximum((observation - mean) * scale, -limit), limit)

    def graph(self) -> bytes:
        self._check_moves(self, self._examples)
        return graph_of_module(self, self._game)

    def network(self) -> Network:
        policy = self.policy
        if self.has_action_values or type(policy.pi_features_extractor).__name__ != "FlattenExtractor":
            raise ValueError(f'An .npz file holds "MlpPolicy" with its default features extractor. {USE_ONNX}')
        stack = nn.Sequential(*getattr(policy.mlp_extractor, "policy_net", [policy.mlp_extractor]), policy.action_net)
        layers, activation = dense_layers(stack)
        self._check_moves(stack, self._normalised(self._examples))
        return Network(self._game.id, encoding_of(self._game), layers, activation, normalisation=self.normalisation)

    def _check_moves(self, exported: nn.Module, inputs: Tensor) -> None:
        """A subclass of a policy may do anything on the way from its layers to its move."""
        moves, _ = self.policy.predict(self._normalised(self._examples).numpy(), deterministic=True)
        logits = exported(inputs.to(self.policy.device)).detach().cpu().numpy()
        if not (logits[np.arange(len(moves)), moves] >= logits.max(axis=1) - 1e-4).all():
            name = type(self.policy).__name__
            raise ValueError(f"{name} chooses other moves than its layers do. Write a bot that calls its predict().")


def _check_spaces(model: Any, game: Game) -> None:
    seen, actions = model.observation_space, model.action_space
    if not isinstance(seen, spaces.Box) or not isinstance(actions, spaces.Discrete) or actions.start:
        raise ValueError("The model must read the game's flat observation, and choose among its actions.")
    sizes, wanted = (*seen.shape, int(actions.n)), (game.observation.size, len(game.actions))
    if sizes != wanted:
        raise ValueError(
            f"The model has {sizes} inputs and actions, and {game.name} has {wanted}. Is it another game's?"
        )


def _normalisation(model: Any, given: Any) -> Floats | None:
    """A saved model forgets its VecNormalize, so we go by what it last saw: a game's observations are from 0 to 1."""
    last, last_raw = vars(model).get("_last_obs"), vars(model).get("_last_original_obs")
    saw_scaled = last is not None and bool(((last < 0) | (last > 1)).any())
    saw_raw = last is not None and not saw_scaled and model.num_timesteps > 0
    attached = model.get_vec_normalize_env()
    wrapper = attached if given is None else unwrap_vec_normalize(given) if hasattr(given, "num_envs") else None
    if given is not None and wrapper is None:
        raise ValueError(f"vec_normalize must be a VecNormalize, not {given!r:.60}. VecNormalize.load opens its file.")
    if wrapper is not None and wrapper.norm_obs:
        if given is None:  # One that was attached at loading may be a new one.
            raise ValueError(f"The model reads normalised observations. {_GIVE_IT}, or use norm_obs=False.")
        if saw_raw:
            raise ValueError("The model was trained on the observations as they come. Leave out vec_normalize.")
        return _statistics(wrapper, model.observation_space.shape)
    if saw_scaled or (last_raw is not None and wrapper is None and not saw_raw):
        cause = "was trained on normalised observations" if saw_scaled else "was trained under VecNormalize"
        raise ValueError(f"The model {cause}. {_GIVE_IT}. No other wrapper can be exported.")
    if not saw_raw and ((model.observation_space.low != 0) | (model.observation_space.high != 1)).any():
        raise ValueError("The model's observations are not from 0 to 1, as a game's are. Did a wrapper rescale them?")
    return None


def _statistics(wrapper: VecNormalize, shape: tuple[int, ...]) -> Floats:
    running: Any = wrapper.obs_rms
    if getattr(running, "mean", np.zeros(0)).shape != shape:
        raise ValueError("These statistics are of other observations than the model's.")
    if running.count < wrapper.num_envs + 1:
        raise ValueError("This VecNormalize has seen no game. Give the one of the training run, or load its file.")
    scale = 1 / np.sqrt(running.var + wrapper.epsilon)
    return np.array([running.mean, scale, np.full(shape, min(wrapper.clip_obs, 1e30))], np.float32)
