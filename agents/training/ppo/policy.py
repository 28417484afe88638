"""An actor and a critic as a policy that MaskablePPO can update, and their optimiser. Importing this imports torch."""

from functools import cache
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.type_aliases import Schedule
from torch import Tensor

from cardzoo.agents.players.network.archive import Arrays
from cardzoo.agents.training.ppo.games import Positions, TrainingGames
from cardzoo.agents.training.ppo.networks import Actor, Inputs, OwnActor, Stack, as_tensors
from cardzoo.agents.training.ppo.recipes import Hyperparameters

HIDDEN, MAGNET = "hidden", "magnet"
_OPTIMISER_STATE = ("step", "exp_avg", "exp_avg_sq")
_MUON_MOMENTUM, _NEWTON_SCHULZ, _NEWTON_SCHULZ_STEPS = 0.9, (3.4445, -4.7750, 2.0315), 5


@cache
def has_fast_bfloat16() -> bool:
    abilities: dict[str, Any] = getattr(torch.cpu, "get_capabilities", dict)()
    return bool(abilities.get("avx512_bf16") or abilities.get("amx_bf16"))


class ActorCritic(MaskableActorCriticPolicy):
    """The critic reads a signal from the actor and what the seat cannot see. It has a value for each side that learns.

    It does its own masking and sampling: the library's distribution objects cost more than the network.
    """

    def __init__(
        self, actor: Actor, critic: Stack, games: TrainingGames, settings: Hyperparameters, device: torch.device
    ) -> None:
        super().__init__(spaces.Box(0, 1, (1,)), games.action_space, lambda _: settings.learning_rate)
        self.actor, self.critic, self.games = actor.to(device), critic.to(device), games
        self.entropy_weight, self.magnet_weight = settings.ent_coef, settings.magnet_coef
        self.generator = torch.Generator()
        is_quick = isinstance(actor, OwnActor) and device.type == "cpu" and has_fast_bfloat16()
        self.precision = torch.bfloat16 if settings.bfloat16 and is_quick else torch.float32
        kind: Any = Muon if settings.muon else torch.optim.Adam
        self.optimizer = kind(list(self.parameters()), settings.learning_rate, eps=1e-6, fused=True)

    def _build(self, lr_schedule: Schedule) -> None:
        """The library's networks are not needed."""

    def read(self, positions: Positions) -> Inputs:
        arrays = self.actor.read(positions) | {HIDDEN: self.games.hidden(positions)}
        return as_tensors(arrays, self.device, self.precision)

    def forward(self, inputs: Inputs) -> tuple[Tensor, Tensor]:  # type: ignore[override]
        """The log-probability of each action, and the values: the mover's side's first, and then round the table."""
        logits, shared = self.actor(inputs)
        return logits.log_softmax(dim=1), self.critic(torch.cat([shared, inputs[HIDDEN]], dim=1)).float()

    def sample(self, log_probs: Tensor) -> Tensor:
        totals = log_probs.softmax(dim=1).cumsum(dim=1)
        # Above zero and at most the total, so that rounding never lands on an action that cannot be drawn.
        drawn = (1 - torch.rand(len(totals), 1, generator=self.generator).to(self.device)) * totals[:, -1:]
        return torch.searchsorted(totals, drawn)[:, 0]

    def evaluate_actions(self, obs: Any, actions: Tensor, action_masks: Any = None) -> tuple[Tensor, Tensor, Tensor]:
        """In the place of the entropy it gives the whole regulariser, which PPO adds with a weight of 1."""
        log_probs, values = self(obs)
        penalty = self.entropy_weight * log_probs
        if MAGNET in obs:
            penalty = penalty + self.magnet_weight * (log_probs - obs[MAGNET])
        regulariser = -(log_probs.softmax(dim=1) * penalty).sum(dim=1)
        return values, log_probs.gather(1, actions[:, None])[:, 0], regulariser

    def state(self) -> Arrays:
        """All that a checkpoint keeps of the networks and the optimiser. It is the same on any device."""
        arrays = {f"buffer.{name}": each.float().numpy(force=True) for name, each in self.actor.named_buffers()}
        # A constant, such as an attention mask of -inf, is made again with the network.
        arrays = {name: array for name, array in arrays.items() if np.isfinite(array).all()}
        for name, parameter in self.named_parameters():
            arrays[f"model.{name}"] = parameter.numpy(force=True)
            moments = self.optimizer.state.get(parameter, {})
            for part in _OPTIMISER_STATE:
                blank = torch.zeros(() if part == "step" else parameter.shape)
                arrays[f"optimiser.{name}.{part}"] = moments.get(part, blank).numpy(force=True)
        return arrays

    def restore(self, arrays: Arrays) -> None:
        for name, own in self.state().items():
            if (arrays[name].shape, arrays[name].dtype) != (own.shape, own.dtype):
                raise ValueError(f"{name} does not fit the network")
        for name, buffer in self.actor.named_buffers():
            buffer.copy_(torch.as_tensor(arrays.get(f"buffer.{name}", buffer)))
        for name, parameter in self.named_parameters():
            parameter.detach().copy_(torch.tensor(arrays[f"model.{name}"]))
            self.optimizer.state[parameter] = {
                part: torch.tensor(arrays[f"optimiser.{name}.{part}"], device=self.device) for part in _OPTIMISER_STATE
            }


class Muon(torch.optim.Adam):
    """Muon for the weight matrices, and Adam for the rest. Torch's own Muon takes matrices alone.

    A matrix's step is its momentum with all singular values made alike, at about the size of Adam's step.
    """

    def step(self, closure: Any = None) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        for weights in group["params"]:
            if weights.grad is not None and weights.ndim == 2 and min(weights.shape) > 8:
                blank = {"step": torch.zeros(()), "exp_avg": torch.zeros_like(weights)}
                momentum = self.state.setdefault(weights, blank)["exp_avg"].lerp_(weights.grad, 1 - _MUON_MOMENTUM)
                direction = _orthogonalised(weights.grad.lerp(momentum, _MUON_MOMENTUM))
                weights.detach().add_(direction, alpha=-0.2 * group["lr"] * max(weights.shape) ** 0.5)
                weights.grad = None  # So Adam passes it over.
        super().step()


def _orthogonalised(matrix: Tensor) -> Tensor:
    if len(matrix) > matrix.shape[1]:
        return _orthogonalised(matrix.T).T
    (a, b, c), matrix = _NEWTON_SCHULZ, matrix / (matrix.norm() + 1e-12)
    for _ in range(_NEWTON_SCHULZ_STEPS):
        gram = matrix @ matrix.T
        matrix = torch.addmm(matrix, torch.addmm(gram, gram, gram, beta=b, alpha=c), matrix, beta=a)
    return matrix
