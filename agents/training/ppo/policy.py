"""An actor and a critic as a policy that MaskablePPO can update, and their optimiser. Importing this imports torch."""

from functools import cache, partial
from typing import Any

import numba
import numpy as np
import torch
from gymnasium import spaces
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.type_aliases import Schedule
from torch import Tensor

from cardzoo.agents.players.network.archive import Arrays
from cardzoo.agents.training.ppo.compiled import CompiledNetworks
from cardzoo.agents.training.ppo.games import HIDDEN, MAGNET, Positions, TrainingGames
from cardzoo.agents.training.ppo.muon import Muon
from cardzoo.agents.training.ppo.networks import Actor, FeatureActor, Inputs, OwnActor, Stack, as_tensors
from cardzoo.agents.training.ppo.recipes import Hyperparameters
from cardzoo.envs.kit import Floats, Words

_OPTIMISER_STATE = ("step", "exp_avg", "exp_avg_sq")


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
        self.entropy = 0.0  # The mean in the latest minibatch.
        self.generator, self._device = torch.Generator(), device
        in_bfloat16 = settings.bfloat16 and isinstance(actor, OwnActor) and device.type == "cpu" and has_fast_bfloat16()
        can_compile = device.type == "cpu" and not settings.magnet_coef and not numba.config.DISABLE_JIT
        self.compiled: CompiledNetworks | None = None
        if isinstance(actor, FeatureActor) and can_compile:
            # Acting has a copy of its own, so that one thread can collect while another updates.
            self.compiled, self._acting = (CompiledNetworks(actor, critic, in_bfloat16) for _ in range(2))
        self.precision = torch.bfloat16 if in_bfloat16 and not self.compiled else torch.float32  # Of the inputs.
        kind: Any = partial(Muon, bfloat16=in_bfloat16 and can_compile) if settings.muon else torch.optim.Adam
        self.optimizer = kind(list(self.parameters()), settings.learning_rate, eps=1e-6, fused=True)

    def _build(self, lr_schedule: Schedule) -> None:
        """The library's networks are not needed."""

    def read(self, positions: Positions) -> Inputs:
        arrays = self.actor.read(positions) | {HIDDEN: self.games.hidden(positions)}
        return as_tensors(arrays, self._device, self.precision)

    def forward(self, inputs: Inputs) -> tuple[Tensor, Tensor]:  # type: ignore[override]
        """The log-probability of each action, and the values: the mover's side's first, and then round the table."""
        logits, shared = self.actor(inputs)
        return logits.log_softmax(dim=1), self.critic(torch.cat([shared, inputs[HIDDEN]], dim=1)).float()

    def prepare_to_act(self) -> None:
        self.set_training_mode(False)
        if self.compiled:
            self._acting.refresh()

    def act(self, inputs: Inputs, chance: Tensor) -> tuple[Words, Floats, Floats]:
        """The moves that numbers from 0 to 1 draw, their log-probabilities, and the values."""
        if self.compiled:
            return self._acting.act(inputs, chance.numpy())
        log_probs, values = self(inputs)
        totals = log_probs.softmax(dim=1).cumsum(dim=1)
        # Above zero and at most the total, so that rounding never lands on an action that cannot be drawn.
        drawn = torch.searchsorted(totals, (1 - chance[:, None].to(self._device)) * totals[:, -1:])
        found = drawn[:, 0], log_probs.gather(1, drawn)[:, 0], values
        return tuple(each.numpy(force=True) for each in found)  # type: ignore[return-value]

    def evaluate_actions(self, obs: Any, actions: Tensor, action_masks: Any = None) -> tuple[Tensor, Tensor, Tensor]:
        """In the place of the entropy it gives the whole regulariser, which PPO adds with a weight of 1."""
        log_probs, values = self(obs)
        penalty = self.entropy_weight * log_probs
        if MAGNET in obs:
            penalty = penalty + self.magnet_weight * (log_probs - obs[MAGNET])
        probabilities = log_probs.softmax(dim=1)
        self.entropy = -float((probabilities.detach() * log_probs.detach()).sum(dim=1).mean())
        return values, log_probs.gather(1, actions[:, None])[:, 0], -(probabilities * penalty).sum(dim=1)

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
