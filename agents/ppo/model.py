"""A torch policy and a rollout buffer for MaskablePPO, leaner than its own. Importing this imports torch."""

from collections.abc import Generator, Iterable
from functools import cache
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from sb3_contrib.common.maskable.buffers import MaskableRolloutBuffer, MaskableRolloutBufferSamples
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.type_aliases import Schedule
from torch import Tensor, nn

from cardzoo.agents.ppo.symmetry import Symmetry, Unit, families_of, ties_between
from cardzoo.envs.kit import Game

_ILLEGAL_LOGIT = -1e4


@cache
def has_fast_bfloat16() -> bool:
    abilities: dict[str, Any] = getattr(torch.cpu, "get_capabilities", dict)()
    return bool(abilities.get("avx512_bf16") or abilities.get("amx_bf16"))


class ActorCritic(MaskableActorCriticPolicy):
    """The actor reads the observation. The critic reads the actor's first layer, and the hands that follow it.

    It does its own masking and sampling: the library's distribution objects cost more than the network.
    """

    def __init__(
        self, *arguments: Any, game: Game, symmetry: Symmetry | None, width: int, depth: int, precision: torch.dtype
    ) -> None:
        self.game, self.symmetry, self.width, self.depth, self.precision = game, symmetry, width, depth, precision
        self.seen = game.observation.size
        self.generator = torch.Generator()
        super().__init__(*arguments)

    def _build(self, lr_schedule: Schedule) -> None:
        game, symmetry, unseen = self.game, self.symmetry, self.features_dim - self.seen
        actor, critic = [self.width] * self.depth, [self.width // 2, self.width // 4]
        if symmetry is None:
            self.actor = _stack(map(_free, pairwise([self.seen, *actor, len(game.actions)])))
            self.critic = _stack(map(_free, pairwise([self.width + unseen, *critic, 1])))
        else:
            seen = [unit for segment in game.observation for unit in symmetry.inputs(game, segment)]
            hands = [unit for seat in range(unseen // len(game.cards)) for unit in symmetry.inputs(game, "hand", seat)]
            actor_units = [seen, *map(symmetry.hidden, actor), symmetry.actions(game)]
            critic_units = [actor_units[1] + hands, *map(symmetry.hidden, critic), [Unit("value")]]
            self.actor, self.critic = (_stack(map(_Tied, pairwise(units))) for units in (actor_units, critic_units))
        self.optimizer = torch.optim.Adam(self.parameters(), lr_schedule(1), eps=1e-6, fused=True)

    def judge(self, inputs: Tensor, masks: Any) -> tuple[Tensor, Tensor]:
        """The log of each move's chance, and the value."""
        with torch.autocast("cpu", enabled=self.precision == torch.bfloat16):
            inputs = inputs.to(self.precision)
            shared = self.actor[:2](inputs[:, : self.seen])
            logits = self.actor[2:](shared)
            values = self.critic(torch.cat([shared, inputs[:, self.seen :]], dim=1))
        if masks is not None:
            logits = torch.where(torch.as_tensor(masks).view_as(logits), logits, _ILLEGAL_LOGIT)
        return logits.float().log_softmax(dim=1), values.float()

    def forward(self, obs: Tensor, deterministic: bool = False, action_masks: Any = None) -> tuple[Tensor, ...]:  # type: ignore[override]
        log_chances, values = self.judge(obs, action_masks)
        totals = log_chances.softmax(dim=1).cumsum(dim=1)
        # Above zero and at most the total, so that rounding never lands on a move with no chance.
        drawn = (1 - torch.rand(len(obs), 1, generator=self.generator)) * totals[:, -1:]
        actions = log_chances.argmax(dim=1, keepdim=True) if deterministic else torch.searchsorted(totals, drawn)
        return actions[:, 0], values, log_chances.gather(1, actions)[:, 0]

    def evaluate_actions(self, obs: Tensor, actions: Tensor, action_masks: Any = None) -> tuple[Tensor, Tensor, Tensor]:
        log_chances, values = self.judge(obs, action_masks)
        entropy = -(log_chances.softmax(dim=1) * log_chances).sum(dim=1)
        return values, log_chances.gather(1, actions[:, None])[:, 0], entropy

    def predict_values(self, obs: Any) -> Tensor:
        return self.judge(obs, None)[1]


class _Tied(nn.Module):
    """A dense layer whose weights are copies of fewer parameters."""

    ties: Tensor
    scale: Tensor
    families: Tensor

    def __init__(self, units: tuple[list[Unit], list[Unit]]) -> None:
        super().__init__()
        ties, families = ties_between(*units), families_of(units[1])
        copies = np.array([np.bincount(row)[row] for row in ties])  # Of each weight, among those into its output.
        self.register_buffer("ties", torch.tensor(ties.ravel()))
        self.register_buffer("scale", torch.tensor(copies**-0.75, dtype=torch.float32))
        self.register_buffer("families", torch.tensor(families))
        distinct = (1 / copies).sum(axis=1).mean()
        self.weights = nn.Parameter(torch.randn(ties.max() + 1) * (2 / distinct) ** 0.5)
        self.biases = nn.Parameter(torch.zeros(families.max() + 1))

    @property
    def weight(self) -> Tensor:
        return self.weights.index_select(0, self.ties).view_as(self.scale) * self.scale

    @property
    def bias(self) -> Tensor:
        return self.biases.index_select(0, self.families)

    def forward(self, inputs: Tensor) -> Tensor:
        return nn.functional.linear(inputs, self.weight, self.bias)


def _free(sizes: tuple[int, int]) -> nn.Module:
    layer = nn.Linear(*sizes)
    nn.init.orthogonal_(layer.weight, 2**0.5)
    nn.init.zeros_(layer.bias)
    return layer


def _stack(layers: Iterable[nn.Module]) -> nn.Sequential:
    *hidden, last = layers
    for parameter in last.parameters():
        parameter.detach().mul_(0.01)  # The first moves are all about as likely, and the first values near zero.
    return nn.Sequential(*[module for layer in hidden for module in (layer, nn.ReLU(inplace=True))], last)


class Rollout(MaskableRolloutBuffer):
    """Allocates once, never transposes, and shuffles with a generator of its own."""

    def __init__(self, *arguments: Any, precision: torch.dtype, **keywords: Any) -> None:
        super().__init__(*arguments, **keywords)
        super().reset()
        self.inputs = torch.empty((self.buffer_size, self.n_envs, *self.obs_shape), dtype=precision)
        self.masks = torch.empty((self.buffer_size, self.n_envs, self.mask_dims), dtype=torch.bool)
        self.generator = torch.Generator()
        del self.observations, self.action_masks

    def reset(self) -> None:
        self.pos, self.full = 0, False

    def add(self, *step: Any, action_masks: Any = None, **_: Any) -> None:
        observation, action, reward, episode_start, value, log_prob = step
        self.inputs[self.pos] = torch.from_numpy(observation)
        self.masks[self.pos] = torch.from_numpy(action_masks)
        self.actions[self.pos], self.rewards[self.pos], self.episode_starts[self.pos] = action, reward, episode_start
        self.values[self.pos], self.log_probs[self.pos] = value.numpy().ravel(), log_prob.numpy()
        self.pos += 1
        self.full = self.pos == self.buffer_size

    def get(self, batch_size: int | None = None) -> Generator[MaskableRolloutBufferSamples, None, None]:  # type: ignore[override]
        size = self.buffer_size * self.n_envs
        numbers = (self.actions, self.values, self.log_probs, self.advantages, self.returns)
        flat = (torch.from_numpy(np.ravel(column)) for column in numbers)
        columns = (self.inputs.flatten(0, 1), *flat, self.masks.flatten(0, 1))
        # Even parts: a last minibatch of one would have no spread to scale its advantages by.
        for rows in torch.randperm(size, generator=self.generator).tensor_split(max(size // (batch_size or size), 1)):
            yield MaskableRolloutBufferSamples(*(column.index_select(0, rows) for column in columns))
