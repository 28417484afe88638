"""Turning a network that was trained anywhere into a policy file."""

import os
import sys
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from cardzoo.agents.loading import parse
from cardzoo.agents.players.network.agent import PolicyAgent
from cardzoo.agents.players.network.network import Network, encoding_of, layer_arrays
from cardzoo.agents.players.network.onnx_policy import OnnxAgent, header_in, read_model, save_onnx
from cardzoo.agents.training.export.graphs import graph_of_file, graph_of_network
from cardzoo.envs.kit import Game
from cardzoo.envs.registry import find_game
from cardzoo.envs.util.files import resolve


def export_policy(
    source: Any,
    game: str | Game,
    path: str | os.PathLike[str],
    *,
    greedy: bool | None = None,
    vec_normalize: Any = None,
    activation: str | None = None,
) -> Path:
    """Save a network as a policy file, which plays anywhere without torch. Returns the path.

    `source` is a torch module, a Stable-Baselines3 model, the path of a plain ONNX file, a dict of arrays, or a policy
    such as "ppo". A `path` that ends in `.onnx` holds any network, and one that ends in `.npz` holds dense layers.
    A `greedy` policy plays the move with the highest logit, and any other samples its move. A model that trained on
    normalised observations needs its `vec_normalize`. Arrays need the `activation` between their layers.
    """
    spec, target, torch = find_game(game), resolve(path), sys.modules.get("torch")
    if (suffix := target.suffix.lower()) not in (".npz", ".onnx"):
        raise ValueError(f"A policy's file name ends in .npz or .onnx, unlike {path}.")
    is_module, is_sb3 = torch and isinstance(source, torch.nn.Module), hasattr(source, "get_vec_normalize_env")
    if vec_normalize is not None and not is_sb3:
        raise ValueError("vec_normalize goes with a model of Stable-Baselines3, and with nothing else.")
    if activation is not None and not isinstance(source, Mapping):
        raise ValueError("activation goes with a dict of arrays. Any other source has its own.")
    made: Network | bytes
    training: Any = {}
    patience = 0
    if is_sb3:
        from cardzoo.agents.training.export.sb3_models import Actor

        actor, training = Actor(source, spec, vec_normalize), {"steps": int(source.num_timesteps)}
        if actor.has_action_values and greedy is not None and not greedy:
            raise ValueError("Action values are no logits to sample from. Leave out greedy.")
        made, greedy = actor.graph() if suffix == ".onnx" else actor.network(), greedy or actor.has_action_values
    elif is_module:
        from cardzoo.agents.training.export.modules import dense_layers, graph_of_module

        if suffix == ".onnx":
            made = graph_of_module(source, spec)
        else:
            layers, activation = dense_layers(source)
            made = _network_of_arrays(layer_arrays(layers), spec, activation)
    elif isinstance(source, Mapping):
        made = _network_of_arrays(source, spec, activation)
    elif isinstance(source, str | os.PathLike) and os.fspath(source).lower().endswith(".onnx"):
        if suffix == ".npz":
            raise ValueError("An ONNX file cannot become an .npz file. Give a name that ends in .onnx.")
        if header_in(model := read_model(resolve(source))) is not None:
            (agent := OnnxAgent(source, greedy)).check_game(spec)
            greedy, training, patience = agent.is_greedy(spec), agent.header.training, agent.header.patience
        made = graph_of_file(resolve(source), model, spec)
    else:
        made = _stored_network(source, spec)
        greedy, training, patience = made.greedy if greedy is None else greedy, made.training, made.patience
    if isinstance(made, Network) and suffix == ".npz":
        replace(made, greedy=bool(greedy), training=training).save(target)
    else:
        graph = graph_of_network(made, spec) if isinstance(made, Network) else made
        save_onnx(target, graph, spec, bool(greedy), training, patience)
    return Path(path)


def _network_of_arrays(given: Mapping[str, Any], game: Game, activation: str | None) -> Network:
    on_features = "move_weights_0" in given
    activation = activation or ("relu" if on_features or "weights_1" not in given else None)
    try:
        if "weights_0" not in given:
            raise ValueError("name them weights_0, biases_0, weights_1 and so on, or give the module itself")
        if activation not in ("relu", "tanh"):
            raise ValueError('say what lies between the layers, with activation="relu" or activation="tanh"')
        arrays = {name: np.asarray(array, np.float32) for name, array in given.items()}
        if bad := [name for name, array in arrays.items() if not np.isfinite(array).all()]:
            raise ValueError(f"not all the numbers of {bad[0]} are finite")
        features = game.features.fingerprint if on_features else None
        network = Network(game.id, encoding_of(game), (), activation, features=features).with_arrays(arrays)
        if unused := [name for name in arrays if name not in network.arrays]:
            raise ValueError(f"no layer has a place for {unused[0]!r:.40}")
        if network.sizes != (wanted := network.sizes_for(game)):
            meaning = "the position's and a move's features" if on_features else "the observation and the actions"
            raise ValueError(
                f"{meaning} have the sizes {wanted}, not {network.sizes}. Weights are shaped (inputs, outputs)"
            )
    except (KeyError, RuntimeError, TypeError, ValueError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else str(error).rstrip(".")
        raise ValueError(f"These weights make no policy for {game.id}: {cause:.300}.") from error
    return network


def _stored_network(policy: Any, game: Game) -> Network:
    try:
        spec = parse(policy)
    except ValueError:
        spec = None
    if spec is None or spec.runs_code or not isinstance(agent := spec.make(), PolicyAgent):
        raise ValueError(
            "Give a MaskablePPO model or another of Stable-Baselines3, a torch module, a dict of arrays, an ONNX file, "
            f"or a policy such as 'ppo' or 'policy.npz', not {policy!r:.60}."
        )
    return replace(agent.network_for(game), greedy=agent.is_greedy(game))
