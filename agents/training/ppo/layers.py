"""Dense layers, with or without weights that the suits share. Importing this imports torch."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import linear

from cardzoo.agents.players.network.dense import Layer
from cardzoo.agents.training.ppo.symmetry import Unit, by_suit, families_of, shared_weights, ties_between

# What passes between layers: (units,), or where weights are shared, (suits by games by units, the other units).
Signal = tuple[Tensor, ...]


class Dense(nn.Module):
    """It multiplies in the precision of its input."""

    def __init__(self, sizes: tuple[int, int]) -> None:
        super().__init__()
        self.weight = nn.Parameter(nn.init.orthogonal_(torch.empty(sizes[::-1]), 2**0.5))
        self.bias = nn.Parameter(torch.zeros(sizes[1]))

    def forward(self, inputs: Tensor) -> Signal:
        return (linear(inputs, self.weight.to(inputs.dtype), self.bias.to(inputs.dtype)),)

    def arrays(self) -> Layer:
        return self.weight.numpy(force=True).T.copy(), self.bias.numpy(force=True).copy()

    def copy(self, layer: Layer) -> None:
        self.weight.detach().copy_(torch.tensor(layer[0].T))
        self.bias.detach().copy_(torch.tensor(layer[1]))


class Tied(nn.Module):
    """A dense layer whose weights are copies of fewer parameters.

    A suit's outputs treat the three other suits alike, so they need only that suit's inputs and the sum of all four.
    That takes a third of the whole matrix's multiplications.
    """

    picks: Tensor
    scales: Tensor
    bias_picks: Tensor

    def __init__(self, units: tuple[list[Unit], list[Unit]]) -> None:
        super().__init__()
        self._ties, self._families = ties_between(*units), families_of(units[1])
        copies = np.array([np.bincount(row)[row] for row in self._ties])  # Of each weight, among those into its output.
        self._scale = (copies**-0.75).astype(np.float32)
        distinct = (1 / copies).sum(axis=1).mean()
        self.weights = nn.Parameter(torch.randn(self._ties.max() + 1) * (2 / distinct) ** 0.5)
        self.biases = nn.Parameter(torch.zeros(self._families.max() + 1))
        (suited_in, plain_in), (suited_out, plain_out) = map(by_suit, units)
        outputs, pooled = np.r_[suited_out[0], plain_out], np.r_[suited_in[1], plain_in]
        blocks = [np.ix_(suited_out[0], suited_in[0]), np.ix_(outputs, pooled)]
        self._shapes = [self._ties[block].shape for block in blocks]
        for name, table in (("picks", self._ties), ("scales", self._scale)):
            self.register_buffer(name, torch.tensor(np.concatenate([table[block].ravel() for block in blocks])))
        self.register_buffer("bias_picks", torch.tensor(self._families[outputs]))

    def forward(self, suited: Tensor, plain: Tensor) -> Signal:
        (outputs, inputs), (all_outputs, _) = self._shapes
        numbers = self.weights.index_select(0, self.picks) * self.scales
        own, others = (
            numbers[: outputs * inputs].view(outputs, inputs),
            numbers[outputs * inputs :].view(all_outputs, -1),
        )
        own, biases = own - others[:outputs, :inputs], self.biases.index_select(0, self.bias_picks)
        rounded = (each.to(plain.dtype) for each in (own, others, biases))
        return _TiedProduct.apply(suited, plain, *rounded)  # type: ignore[no-untyped-call]

    def arrays(self) -> Layer:
        weights, biases = self.weights.numpy(force=True), self.biases.numpy(force=True)
        return (weights[self._ties] * self._scale).T.copy(), biases[self._families]

    def copy(self, layer: Layer) -> None:
        self.weights.detach().copy_(torch.tensor(shared_weights(layer[0].T / self._scale, self._ties)))
        self.biases.detach().copy_(torch.tensor(shared_weights(layer[1], self._families)))


class _TiedProduct(torch.autograd.Function):
    """The gradients are written out, since autograd's strided sums take longer than the products."""

    @staticmethod
    def forward(ctx: Any, suited: Tensor, plain: Tensor, own: Tensor, others: Tensor, biases: Tensor) -> Signal:
        pooled = _pooled(suited, plain)
        ctx.save_for_backward(suited, pooled, own, others)
        return _spread(linear(suited, own), linear(pooled, others, biases))

    @staticmethod
    def backward(ctx: Any, to_suits: Tensor, to_plain: Tensor) -> tuple[Tensor | None, ...]:
        suited, pooled, own, others = ctx.saved_tensors
        to_suits = to_suits.contiguous()
        common = _pooled(to_suits, to_plain)
        of_inputs = _spread(to_suits @ own, common @ others) if any(ctx.needs_input_grad[:2]) else (None, None)
        of_own = to_suits.flatten(0, 1).T @ suited.flatten(0, 1)
        return *of_inputs, of_own, common.T @ pooled, common.sum(dim=0)


def _pooled(suited: Tensor, plain: Tensor) -> Tensor:
    """The sum over the suits, and then the other units."""
    return torch.cat([(suited[0] + suited[1]).add_(suited[2] + suited[3]), plain], dim=1)


def _spread(suited: Tensor, common: Tensor) -> Signal:
    """Each suit gets the first of the `common` columns added, and the rest are the other units."""
    width = suited.shape[2]
    return suited.add_(common[:, :width].contiguous()), common.narrow_copy(1, width, common.shape[1] - width)


def suits_first(inputs: Tensor) -> Tensor:
    """Stored inputs have a row for each game. Those without suits stay as they are."""
    return inputs.movedim(0, -2).contiguous()


class Stack(nn.Module):
    """Layers with an activation between them. The first moves are all about as likely, and the first values near 0."""

    def __init__(self, layers: Iterable[Dense | Tied], activation: str = "relu", last_scale: float = 0.01) -> None:
        super().__init__()
        self.layers, self.activation = list(layers), activation
        for index, layer in enumerate(self.layers):
            self.add_module(str(2 * index), layer)  # Checkpoints number the layers so.
        for parameter in self.layers[-1].parameters():
            parameter.detach().mul_(last_scale)

    def signals(self, *inputs: Tensor) -> list[Signal]:
        """The inputs, each hidden layer, and the outputs."""
        signals, activate = [inputs], getattr(torch, f"{self.activation}_")
        for layer in self.layers[:-1]:
            signals.append(tuple(map(activate, layer(*signals[-1]))))
        return [*signals, self.layers[-1](*signals[-1])]

    def arrays(self) -> list[Layer]:
        return [layer.arrays() for layer in self.layers]

    def copy(self, layers: Sequence[Layer]) -> None:
        for own, other in zip(self.layers, layers, strict=True):
            own.copy(other)
