"""What an actor is, and our own two: one on features, and one on the observation. Importing this imports torch."""

import copy
from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import linear, pad

from cardzoo.agents.players.network.agent import NetworkAgent, PolicyAgent
from cardzoo.agents.players.network.archive import Arrays
from cardzoo.agents.players.network.dense import Layer
from cardzoo.agents.players.network.integers import LARGEST_SIGNAL, fits_integers
from cardzoo.agents.players.network.network import Network, encoding_of
from cardzoo.agents.players.network.onnx_policy import MOVES, OBSERVATION, POSITION
from cardzoo.agents.training.ppo.config import copyable_network
from cardzoo.agents.training.ppo.games import MASKS, Positions
from cardzoo.envs.kit import Game

ILLEGAL_LOGIT = -1e4
DIVERGED = "Training has diverged. Start a new run with a lower learning_rate."
LAST_SCALE = 0.01  # Of a last layer's first weights, so that all moves begin about as likely, and all values near 0.
_MOVES_AT_ONCE = 128  # Moves are padded to a multiple of this: torch builds a bfloat16 kernel for each new shape.

Inputs = dict[str, Tensor]


def as_tensors(arrays: Arrays, device: torch.device, precision: torch.dtype = torch.float32) -> Inputs:
    kinds = {name: precision if array.dtype.kind == "f" else None for name, array in arrays.items()}
    return {name: torch.from_numpy(array).to(device, kinds[name]) for name, array in arrays.items()}


class Actor(nn.Module):
    """Called on `Inputs`, it gives the masked logits, and a signal of `shared_size` units for the critic."""

    game: Game
    shared_size: int
    reads_features = False
    suffix = ".npz"

    @abstractmethod
    def read(self, positions: Positions) -> Arrays:
        """Its inputs. They hold nothing that the seat does not know."""

    @abstractmethod
    def watch(self, sample: Inputs) -> None:
        """Update the buffers that describe its inputs, from a sample of those that it has trained on."""

    @abstractmethod
    def start_from(self, policy: NetworkAgent, name: str) -> None:
        """Take over the weights of a policy of the same shape."""

    @abstractmethod
    def snapshot(self) -> Arrays:
        """The weights as they are now."""

    @abstractmethod
    def player(self, snapshot: Arrays, greedy: bool = False) -> NetworkAgent: ...

    @abstractmethod
    def save(self, path: Path, snapshot: Arrays, greedy: bool, training: Any) -> None: ...

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    def frozen(self) -> Self:
        """A copy that training leaves as it is."""
        shared: dict[int, Any] = {id(self.game): self.game}
        return copy.deepcopy(self, shared).requires_grad_(False)


class Dense(nn.Module):
    """A layer that multiplies in the precision of its input."""

    def __init__(self, inputs: int, outputs: int, scale: float = 1.0) -> None:
        super().__init__()
        self.weight = nn.Parameter(nn.init.orthogonal_(torch.empty(outputs, inputs), 2**0.5) * scale)
        self.bias = nn.Parameter(torch.zeros(outputs))

    def forward(self, inputs: Tensor) -> Tensor:
        return linear(inputs, self.weight.to(inputs.dtype), self.bias.to(inputs.dtype))

    def arrays(self) -> Layer:
        return self.weight.numpy(force=True).T.copy(), self.bias.numpy(force=True).copy()

    def copy(self, layer: Layer) -> None:
        self.weight.detach().copy_(torch.tensor(layer[0].T))
        self.bias.detach().copy_(torch.tensor(layer[1]))


class Stack(nn.Sequential):
    """Dense layers with an activation between them."""

    def __init__(self, sizes: Sequence[int], activation: str = "relu", last_scale: float = LAST_SCALE) -> None:
        super().__init__()
        for inputs, outputs in pairwise(sizes[:-1]):
            self.append(Dense(inputs, outputs)).append(nn.Tanh() if activation == "tanh" else nn.ReLU(inplace=True))
        self.append(Dense(sizes[-2], sizes[-1], last_scale))

    @property
    def layers(self) -> list[Any]:
        return list(self)[::2]

    def signals(self, inputs: Tensor) -> list[Tensor]:
        """The inputs, each hidden layer, and the outputs."""
        signals = [inputs]
        for module in self:
            signals.append(module(signals[-1]))
        return [*signals[::2], signals[-1]]


class OwnActor(Actor):
    """One of ours. An `.npz` file can hold it."""

    lowest: Tensor  # Of each input of the first layer, so far.
    highest: Tensor

    def __init__(self, game: Game, inputs: int, **header: Any) -> None:
        super().__init__()
        self.game, self._blank = game, Network(game.id, encoding_of(game), (), **header)
        self.register_buffer("lowest", torch.ones(inputs))
        self.register_buffer("highest", torch.zeros(inputs))

    @abstractmethod
    def layers(self) -> tuple[list[Dense], list[Dense]]:
        """What a policy file holds as its layers, and as its layers for moves."""

    def watch(self, sample: Inputs) -> None:
        inputs = sample[POSITION if self.reads_features else OBSERVATION].float()
        self.lowest, self.highest = self.lowest.minimum(inputs.amin(0)), self.highest.maximum(inputs.amax(0))

    def start_from(self, policy: NetworkAgent, name: str) -> None:
        network = copyable_network(policy, self.game, name)
        for own, others in zip(self.layers(), (network.layers, network.move_layers), strict=True):
            for layer, other in zip(own, others, strict=True):
                layer.copy(other)
        is_read = torch.tensor(network.layers[0][0].any(axis=1))  # Trained already, whether or not it varies here.
        self.lowest[is_read], self.highest[is_read] = 0, 1

    def snapshot(self) -> Arrays:
        """In half precision, and blind to inputs that never varied in training.

        Their weights are still random, and would be noise wherever those inputs do vary: match scores, more seats.
        """
        ((weights, biases), *layers), move_layers = ([layer.arrays() for layer in part] for part in self.layers())
        lowest, is_constant = self.lowest.numpy(force=True), (self.lowest == self.highest).numpy(force=True)
        biases = biases + (lowest[is_constant, None] * weights[is_constant]).sum(axis=0)
        weights[is_constant] = 0
        arrays = replace(self._blank, layers=[(weights, biases), *layers], move_layers=move_layers).arrays
        if not all((np.abs(array) < np.finfo(np.float16).max).all() for array in arrays.values()):
            raise ValueError(DIVERGED)
        return {name: array.astype(np.float16) for name, array in arrays.items()}

    def player(self, snapshot: Arrays, greedy: bool = False) -> NetworkAgent:
        return PolicyAgent(self._blank.with_arrays(snapshot), greedy)

    def save(self, path: Path, snapshot: Arrays, greedy: bool, training: Any) -> None:
        network = replace(self._blank, greedy=greedy, training=training).with_arrays(snapshot)
        replace(network, in_integers=self.fits_integers(network)).save(path)

    def fits_integers(self, network: Network) -> bool:
        return False


class ObservationActor(OwnActor):
    """From the observation to a logit for each action. The critic reads its first hidden layer."""

    def __init__(self, game: Game, hidden: Sequence[int], activation: str) -> None:
        super().__init__(game, game.observation.size, activation=activation)
        sizes = [game.observation.size, *hidden, len(game.actions)]
        self.stack, self._shared = Stack(sizes, activation), min(len(hidden), 1)
        self.shared_size = sizes[self._shared]

    def read(self, positions: Positions) -> Arrays:
        return {OBSERVATION: positions.observation(), MASKS: positions.masks()}

    def forward(self, inputs: Inputs) -> tuple[Tensor, Tensor]:
        signals = self.stack.signals(inputs[OBSERVATION])
        return torch.where(inputs[MASKS], signals[-1].float(), ILLEGAL_LOGIT), signals[self._shared]

    def layers(self) -> tuple[list[Dense], list[Dense]]:
        return self.stack.layers, []


class FeatureActor(OwnActor):
    """One small network scores every legal move from its features, in the context of the position's.

    So what is learnt of one card holds for any other in its place. The critic reads the position's last hidden layer,
    and the moves', weighed by their probabilities.
    """

    reads_features = True

    def __init__(self, game: Game, hidden: Sequence[int], move_hidden: Sequence[int], patience: int) -> None:
        sizes = [game.features.position.size, *hidden, move_hidden[0]]
        super().__init__(game, sizes[0], features=game.features.fingerprint, patience=patience)
        self.trunk = Stack(sizes, last_scale=0.5)
        self.entry = Dense(game.features.move.size, move_hidden[0])
        self.head = Stack([*move_hidden, 1])
        self.shared_size = sizes[-2] + move_hidden[-1]
        self._sample: Inputs = {}

    def watch(self, sample: Inputs) -> None:
        super().watch(sample)
        self._sample = sample

    @torch.no_grad()
    def fits_integers(self, network: Network) -> bool:
        """Whether the weights do, and every signal of the latest sample with room to spare."""
        if not self._sample or not fits_integers([*network.layers, *network.move_layers]):
            return False
        rows, moves = self._sample[MASKS].nonzero()[:, 0], self._sample[MOVES].float()
        *trunk, context = self.trunk.signals(self._sample[POSITION].float())
        *head, scores = self.head.signals((self.entry(moves) + context[rows]).relu())
        return all(signal.abs().max() < LARGEST_SIGNAL / 2 for signal in (moves, *trunk, *head, scores / 8))

    def read(self, positions: Positions) -> Arrays:
        return positions.features()

    def forward(self, inputs: Inputs) -> tuple[Tensor, Tensor]:
        masks = inputs[MASKS]
        places = masks.flatten().nonzero()[:, 0]
        idle = -len(places) % _MOVES_AT_ONCE
        rows = pad(places // masks.shape[1], (0, idle), value=len(masks) - 1)
        *_, position, context = self.trunk.signals(inputs[POSITION])
        joined = self.entry(pad(inputs[MOVES], (0, 0, 0, idle))) + _spread(context, rows)
        *_, moves, scores = self.head.signals(joined.relu_())
        logits = torch.full((masks.numel(),), ILLEGAL_LOGIT, device=masks.device)
        logits = logits.index_put_((places,), scores[: len(places), 0].float()).view(masks.shape)
        shares = pad(logits.detach().softmax(dim=1).flatten().index_select(0, places).to(moves.dtype), (0, idle))
        return logits, torch.cat([position, _total(moves * shares[:, None], rows, len(masks))], dim=1)

    def layers(self) -> tuple[list[Dense], list[Dense]]:
        return self.trunk.layers, [self.entry, *self.head.layers]


def _totals(moves: Tensor, rows: Tensor, size: int) -> Tensor:
    """Each position's sum over its moves. `index_add`, which autograd would use, is far slower."""
    starts = torch.searchsorted(rows, torch.arange(size, device=rows.device))
    return nn.functional.embedding_bag(torch.arange(len(moves), device=rows.device), moves, starts, mode="sum")


class _Spread(torch.autograd.Function):
    """From a row for each position to one for each move."""

    @staticmethod
    def forward(ctx: Any, positions: Tensor, rows: Tensor) -> Tensor:
        ctx.rows, ctx.size = rows, len(positions)
        return positions.index_select(0, rows)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, None]:
        return _totals(gradients[0], ctx.rows, ctx.size), None


class _Total(torch.autograd.Function):
    """And back."""

    @staticmethod
    def forward(ctx: Any, moves: Tensor, rows: Tensor, size: int) -> Tensor:
        ctx.rows = rows
        return _totals(moves.detach(), rows, size)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, None, None]:
        return gradients[0].contiguous().index_select(0, ctx.rows), None, None


_spread: Callable[..., Tensor] = _Spread.apply
_total: Callable[..., Tensor] = _Total.apply
