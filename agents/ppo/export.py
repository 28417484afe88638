"""Turning a user's own MaskablePPO model into a policy file."""

import os
from pathlib import Path
from typing import Any

from cardzoo.envs.registry import find_game


def export_policy(model: Any, game: str, path: str | os.PathLike[str], *, greedy: bool = False) -> Path:
    """Save the actor of a `MaskablePPO("MlpPolicy", ...)` as an `.npz` file, which plays anywhere without torch.

    The model may have any `net_arch`, with Tanh or ReLU. It must read the game's observation as it comes.
    """
    from cardzoo.agents.nn.network import Network, encoding_of

    spec, target = find_game(game), Path(path)
    if target.suffix.lower() != ".npz":
        raise ValueError(f"A policy's file name ends in .npz, unlike {target}.")
    policy: Any = getattr(model, "policy", None)
    if not hasattr(policy, "mlp_extractor") or type(policy.pi_features_extractor).__name__ != "FlattenExtractor":
        raise ValueError('Give a MaskablePPO model with "MlpPolicy" and its default features extractor.')
    if getattr(model.get_vec_normalize_env(), "norm_obs", False):
        raise ValueError("The model was trained on normalised observations. Give VecNormalize norm_obs=False.")
    modules = [*policy.mlp_extractor.policy_net, policy.action_net]
    kinds = [type(module).__name__ for module in modules]
    activation = policy.activation_fn.__name__
    if activation not in ("Tanh", "ReLU") or kinds != [*["Linear", activation] * (len(kinds) // 2), "Linear"]:
        raise ValueError(f"A policy file holds Linear layers with Tanh or ReLU between them, not {', '.join(kinds)}.")
    layers = [(each.weight.detach().cpu().numpy().T, each.bias.detach().cpu().numpy()) for each in modules[::2]]
    sizes, wanted = (len(layers[0][0]), len(layers[-1][1])), (spec.observation.size, len(spec.actions))
    if sizes != wanted:
        raise ValueError(
            f"The model has {sizes} inputs and actions, and {spec.name} has {wanted}. Is it another game's?"
        )
    training = {"steps": int(model.num_timesteps)}
    Network(spec.id, encoding_of(spec), layers, activation.lower(), bool(greedy), training).save(target)
    return target
