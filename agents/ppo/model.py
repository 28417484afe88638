"""The actor and the critic, as a policy that MaskablePPO can update. Importing this imports torch."""

from collections.abc import Iterable
from functools import cache
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.type_aliases import Schedule
from torch import Tensor, nn

from cardzoo.agents.nn.archive import Arrays
from cardzoo.agents.nn.network import Layer
from cardzoo.agents.ppo.hyperparameters import Hyperparameters
from cardzoo.agents.ppo.symmetry import SYMMETRIES, Unit, families_of, ties_between
from cardzoo.envs.kit import Game

_ILLEGAL_LOGIT = -1e4
_OPTIMISER_STATE = ("step", "exp_avg", "exp_avg_sq")


@cache
def has_fast_bfloat16() -> bool:
    abilities: dict[str, Any] = getattr(torch.cpu, "get_capabilities", dict)()
    return bool(abilities.get("avx512_bf16") or abilities.get("amx_bf16"))


class ActorCritic(MaskableActorCriticPolicy):
    """The actor reads the observation. The critic reads the actor's first layer, and the hands that follow it.

    It does its own masking and sampling: the library's distribution objects cost more than the network.
    """

    def __init__(self, game: Game, input_size: int, settings: Hyperparameters) -> None:
        self.game, self.settings, self.seen = game, settings, game.observation.size
        self.precision = torch.bfloat16 if settings.bfloat16 and has_fast_bfloat16() else torch.float32
        self.generator = torch.Generator()
        self._lowest, self._highest = np.ones(self.seen, np.float32), np.zeros(self.seen, np.float32)
        inputs, actions = spaces.Box(0, 1, (input_size,), np.float32), spaces.Discrete(len(game.actions))
        super().__init__(inputs, actions, lambda _: settings.learning_rate)

    def _build(self, lr_schedule: Schedule) -> None:
        game, width, unseen = self.game, self.settings.width, self.features_dim - self.seen
        symmetry = SYMMETRIES.get(game.id) if self.settings.share_weights else None
        actor, critic = [width] * self.settings.depth, [width // 2, width // 4]
        if symmetry is None:
            self.actor = _stack(map(_dense, pairwise([self.seen, *actor, len(game.actions)])))
            self.critic = _stack(map(_dense, pairwise([width + unseen, *critic, 1])))
        else:
            seen = [unit for segment in game.observation for unit in symmetry.inputs(game, segment)]
            hands = [unit for seat in range(unseen // len(game.cards)) for unit in symmetry.inputs(game, "hand", seat)]
            actor_units = [seen, *map(symmetry.hidden, actor), symmetry.actions(game)]
            critic_units = [actor_units[1] + hands, *map(symmetry.hidden, critic), [Unit("value")]]
            self.actor, self.critic = (_stack(map(_Tied, pairwise(units))) for units in (actor_units, critic_units))
        self.optimizer = torch.optim.Adam(self.parameters(), lr_schedule(1), eps=1e-6, fused=True)

    def forward(self, inputs: Tensor, masks: Tensor | None = None) -> tuple[Tensor, Tensor]:  # type: ignore[override]
        """The log-probability of each action, and the value."""
        with torch.autocast("cpu", enabled=self.precision == torch.bfloat16):
            inputs = inputs.to(self.precision)
            shared = self.actor[:2](inputs[:, : self.seen])
            logits = self.actor[2:](shared)
            values = self.critic(torch.cat([shared, inputs[:, self.seen :]], dim=1))
        if masks is not None:
            logits = torch.where(masks, logits, _ILLEGAL_LOGIT)
        return logits.float().log_softmax(dim=1), values[:, 0].float()

    def sample(self, log_probs: Tensor) -> Tensor:
        totals = log_probs.softmax(dim=1).cumsum(dim=1)
        # Above zero and at most the total, so that rounding never lands on an action that cannot be drawn.
        drawn = (1 - torch.rand(len(totals), 1, generator=self.generator)) * totals[:, -1:]
        return torch.searchsorted(totals, drawn)[:, 0]

    def evaluate_actions(self, obs: Tensor, actions: Tensor, action_masks: Any = None) -> tuple[Tensor, Tensor, Tensor]:
        log_probs, values = self(obs, action_masks)
        entropy = -(log_probs.softmax(dim=1) * log_probs).sum(dim=1)
        return values, log_probs.gather(1, actions[:, None])[:, 0], entropy

    def note_inputs(self, inputs: Tensor) -> None:
        """Widen the range that each input has had in training."""
        self._lowest = np.minimum(self._lowest, inputs.amin(dim=0)[: self.seen].float().numpy())
        self._highest = np.maximum(self._highest, inputs.amax(dim=0)[: self.seen].float().numpy())

    def layers(self) -> list[Layer]:
        """The actor in half precision, made blind to inputs that never varied in training.

        Their weights are still random, and would be noise wherever those inputs do vary: match scores, more seats.
        """
        actor: Any = self.actor
        (weights, biases), *rest = [
            (layer.weight.detach().numpy().T.copy(), layer.bias.detach().numpy()) for layer in actor[::2]
        ]
        constant = self._lowest == self._highest
        biases = biases + (self._lowest[constant, None] * weights[constant]).sum(axis=0)
        weights[constant] = 0
        layers = [
            (weights.astype(np.float16), biases.astype(np.float16)) for weights, biases in [(weights, biases), *rest]
        ]
        if not all(np.isfinite(part).all() for layer in layers for part in layer):
            raise ValueError("Training has diverged. Start a new run with a lower learning_rate.")
        return layers

    def state(self) -> Arrays:
        """All that a checkpoint keeps of the networks and the optimiser."""
        arrays = {"lowest_inputs": self._lowest, "highest_inputs": self._highest}
        for name, parameter in self.named_parameters():
            arrays[f"model.{name}"] = parameter.detach().numpy()
            moments = self.optimizer.state.get(parameter, {})
            for part in _OPTIMISER_STATE:
                blank = torch.zeros(() if part == "step" else parameter.shape)
                arrays[f"optimiser.{name}.{part}"] = moments.get(part, blank).numpy()
        return arrays

    def restore(self, arrays: Arrays) -> None:
        for name, own in self.state().items():
            if (arrays[name].shape, arrays[name].dtype) != (own.shape, own.dtype):
                raise ValueError(f"{name} does not fit the network")
        self._lowest, self._highest = arrays["lowest_inputs"], arrays["highest_inputs"]
        for name, parameter in self.named_parameters():
            parameter.detach().copy_(torch.tensor(arrays[f"model.{name}"]))
            moments = {part: torch.tensor(arrays[f"optimiser.{name}.{part}"]) for part in _OPTIMISER_STATE}
            self.optimizer.state[parameter] = moments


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


def _dense(sizes: tuple[int, int]) -> nn.Module:
    layer = nn.Linear(*sizes)
    nn.init.orthogonal_(layer.weight, 2**0.5)
    nn.init.zeros_(layer.bias)
    return layer


def _stack(layers: Iterable[nn.Module]) -> nn.Sequential:
    *hidden, last = layers
    for parameter in last.parameters():
        parameter.detach().mul_(0.01)  # The first moves are all about as likely, and the first values near zero.
    return nn.Sequential(*[module for layer in hidden for module in (layer, nn.ReLU(inplace=True))], last)
