"""An actor and a critic, as a policy that MaskablePPO can update. Importing this imports torch."""

from functools import cache
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.type_aliases import Schedule
from torch import Tensor

from cardzoo.agents.players.network.archive import Arrays
from cardzoo.agents.training.ppo.actors import Actor, DenseActor, Inputs, LayeredActor, as_tensors
from cardzoo.agents.training.ppo.environment import TrainingGames
from cardzoo.agents.training.ppo.hyperparameters import Hyperparameters
from cardzoo.agents.training.ppo.layers import Dense, Stack, Tied, suits_first
from cardzoo.agents.training.ppo.muon import Muon
from cardzoo.agents.training.ppo.symmetry import SYMMETRIES, Unit, by_suit
from cardzoo.envs.kit import Words

HIDDEN, MAGNET = "hidden", "magnet"
_OPTIMISER_STATE = ("step", "exp_avg", "exp_avg_sq")


@cache
def has_fast_bfloat16() -> bool:
    abilities: dict[str, Any] = getattr(torch.cpu, "get_capabilities", dict)()
    return bool(abilities.get("avx512_bf16") or abilities.get("amx_bf16"))


class ActorCritic(MaskableActorCriticPolicy):
    """The critic reads a signal from the actor and what the seat cannot see. It has a value for each side that learns.

    It does its own masking and sampling: the library's distribution objects cost more than the network.
    """

    def __init__(self, actor: Actor, games: TrainingGames, settings: Hyperparameters, device: torch.device) -> None:
        self.settings, self.entropy_weight, self.generator = settings, settings.ent_coef, torch.Generator()
        is_quick = isinstance(actor, LayeredActor) and device.type == "cpu" and has_fast_bfloat16()
        self.precision = torch.bfloat16 if settings.bfloat16 and is_quick else torch.float32
        super().__init__(spaces.Box(0, 1, (1,)), games.action_space, lambda _: settings.learning_rate)
        self.actor, self._hidden_order = actor, None
        sizes = [settings.critic_width or settings.width // 2, (settings.critic_width or settings.width // 2) // 2]
        if isinstance(actor, DenseActor) and actor.units:
            game, symmetry = actor.game, SYMMETRIES[actor.game.id]
            hands = [unit for seat in range(games.variant.players - 1) for unit in symmetry.inputs(game, "hand", seat)]
            values = [Unit(f"value {side}") for side in range(games.sides)]
            self._hidden_order = by_suit(hands)
            self.critic = Stack(map(Tied, pairwise([actor.units[1] + hands, *map(symmetry.hidden, sizes), values])))
        else:
            self.critic = Stack(map(Dense, pairwise([actor.shared_size + games.hidden_size, *sizes, games.sides])))
        self.to(device)
        kind: Any = Muon if settings.muon else torch.optim.Adam
        self.optimizer = kind(list(self.parameters()), settings.learning_rate, eps=1e-6, fused=True)

    def _build(self, lr_schedule: Schedule) -> None:
        """The library's networks are not needed."""

    def read(self, games: TrainingGames, rows: Words | None = None) -> Inputs:
        positions = games.positions(rows)
        hidden = [games.hidden(positions)]
        if self._hidden_order:
            hidden = [hidden[0].take(places, axis=1, mode="wrap") for places in self._hidden_order]
        arrays = self.actor.read(positions) | {f"{HIDDEN} {index}": part for index, part in enumerate(hidden)}
        return as_tensors(arrays, self.device, self.precision)

    def forward(self, inputs: Inputs) -> tuple[Tensor, Tensor]:  # type: ignore[override]
        """The log-probability of each action, and the values: the mover's side's first, and then round the table."""
        logits, shared = self.actor(inputs)
        joined = [torch.cat([part, suits_first(inputs[f"{HIDDEN} {k}"])], dim=-1) for k, part in enumerate(shared)]
        return logits.log_softmax(dim=1), self.critic.signals(*joined)[-1][-1].float()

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
            penalty = penalty + self.settings.magnet_coef * (log_probs - obs[MAGNET])
        regulariser = -(log_probs.softmax(dim=1) * penalty).sum(dim=1)
        return values, log_probs.gather(1, actions[:, None])[:, 0], regulariser

    def _stored_parameters(self) -> dict[str, Tensor]:
        return {name.replace("actor.stack.", "actor."): each for name, each in self.named_parameters()}

    def state(self) -> Arrays:
        """All that a checkpoint keeps of the networks and the optimiser. It is the same on any device."""
        actor = self.actor
        if isinstance(actor, LayeredActor):
            arrays = {"lowest_inputs": actor.lowest, "highest_inputs": actor.highest}
        else:
            arrays = {f"buffer.{name}": each.float().numpy(force=True) for name, each in actor.named_buffers()}
        for name, parameter in self._stored_parameters().items():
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
        if isinstance(self.actor, LayeredActor):
            self.actor.lowest, self.actor.highest = arrays["lowest_inputs"], arrays["highest_inputs"]
        else:
            for name, buffer in self.actor.named_buffers():
                buffer.copy_(torch.tensor(arrays[f"buffer.{name}"]))
        for name, parameter in self._stored_parameters().items():
            parameter.detach().copy_(torch.tensor(arrays[f"model.{name}"]))
            moments = {part: np.asarray(arrays[f"optimiser.{name}.{part}"]) for part in _OPTIMISER_STATE}
            self.optimizer.state[parameter] = {
                part: torch.tensor(moments[part], device=self.device) for part in moments
            }
