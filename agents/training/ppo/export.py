"""Turning a user's own Stable-Baselines3 model into a policy file, and an `.npz` policy into ONNX."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from cardzoo.envs.kit import Game
from cardzoo.envs.registry import find_game
from cardzoo.envs.util.files import resolve

_GIVE_A_MODEL = "Give a MaskablePPO model or another of Stable-Baselines3, or a policy such as 'ppo' or 'policy.npz'"


def export_policy(
    model: Any, game: str, path: str | os.PathLike[str], *, greedy: bool | None = None, vec_normalize: Any = None
) -> Path:
    """Save a model's actor as a policy file, which plays anywhere without torch.

    An `.npz` file holds an `MlpPolicy` of any `net_arch`, with Tanh or ReLU, and an `.onnx` file any network. A model
    that trained on normalised observations needs its `vec_normalize`. In place of a model, give "ppo" or the path of
    an `.npz` policy to convert that.
    """
    from cardzoo.agents.players.network.network import Network, encoding_of
    from cardzoo.agents.players.network.onnx_policy import graph_of, save_onnx

    spec, target = find_game(game), resolve(path)
    if (suffix := target.suffix.lower()) not in (".npz", ".onnx"):
        raise ValueError(f"A policy's file name ends in .npz or .onnx, unlike {path}.")
    if hasattr(model, "policy"):
        from cardzoo.agents.training.ppo.sb3_models import Actor

        actor, training = Actor(model, spec, vec_normalize), {"steps": int(model.num_timesteps)}
        if suffix == ".onnx":
            if actor.has_action_values and greedy is not None and not greedy:
                raise ValueError("Action values are no logits to sample from. Leave out greedy.")
            save_onnx(target, actor.graph(), spec, bool(greedy) or actor.has_action_values, training)
            return Path(path)
        network = Network(spec.id, encoding_of(spec), *actor.layers(), bool(greedy), training, actor.normalisation)
    elif vec_normalize is not None:
        raise ValueError("vec_normalize goes with a model. A policy file has its own normalisation.")
    else:
        network = _stored_network(model, spec, greedy)
    if suffix == ".onnx":
        save_onnx(target, graph_of(network), spec, network.greedy, network.training, network.patience)
    else:
        network.save(target)
    return Path(path)


def _stored_network(policy: Any, game: Game, greedy: bool | None) -> Any:
    from cardzoo.agents.loading import parse
    from cardzoo.agents.players.network.agent import PolicyAgent

    try:
        spec = parse(policy)
    except ValueError:
        spec = None
    if spec is None or spec.runs_code or not isinstance(agent := spec.make(), PolicyAgent):
        raise ValueError(f"{_GIVE_A_MODEL}, not {policy!r:.60}.")
    return replace(agent.network_for(game), greedy=agent.is_greedy(game) if greedy is None else bool(greedy))
