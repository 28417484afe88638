"""Fitting a dense network to examples that are each seen once. Importing this imports torch."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

from cardzoo.agents.players.network.dense import Layer
from cardzoo.envs.core.seeds import derive_seed
from cardzoo.envs.kit import Floats

Loss = Callable[[Tensor, Tensor], Tensor]

LEARNING_RATE, BATCH_SIZE = 2e-3, 256
_LEAST_SPREAD = 0.15  # Otherwise a rare input would get huge weights.


def contrastive_loss(log_odds: Tensor, hands: Tensor) -> Tensor:
    """For picking the first world by its weight. Decoys are uniform, so the best weight is the ratio to uniform."""
    return -(hands * log_odds[:, None]).sum(dim=2).log_softmax(dim=1)[:, 0].mean()


def squared_loss(values: Tensor, targets: Tensor) -> Tensor:
    return nn.functional.mse_loss(values, targets)


class Fitter:
    """`sample` sets the inputs' scales, and `unit` the outputs'."""

    def __init__(self, sizes: list[int], sample: Floats, unit: float, loss: Loss, seed: int) -> None:
        self._generator, self._unit, self._loss = torch.Generator().manual_seed(derive_seed("order", seed)), unit, loss
        self._mean = torch.from_numpy(sample.mean(axis=0))
        self._scale = torch.from_numpy(1 / np.maximum(sample.std(axis=0), np.float32(_LEAST_SPREAD)))
        with torch.random.fork_rng(devices=[]):  # The caller's generator is left alone.
            torch.default_generator.manual_seed(derive_seed("weights", seed))
            self._layers = [nn.Linear(*shape) for shape in pairwise(sizes)]
        with torch.no_grad():
            # An input that never varies, such as an option, then gets no weights to go wrong where it does.
            self._layers[0].weight *= torch.from_numpy(np.ptp(sample, axis=0) > 0)
            self._layers[-1].weight.zero_()
            self._layers[-1].bias.zero_()
        self._mean = torch.where(torch.from_numpy(np.ptp(sample, axis=0) > 0), self._mean, torch.from_numpy(sample[0]))
        self._model = nn.Sequential(*[part for layer in self._layers for part in (layer, nn.ReLU())][:-1])
        self._optimiser = torch.optim.Adam(self._model.parameters(), LEARNING_RATE, fused=True)

    def _forward(self, inputs: Tensor) -> Tensor:
        return self._model((inputs - self._mean) * self._scale) * self._unit

    @torch.no_grad()
    def predict(self, inputs: Floats) -> Floats:
        return self._forward(torch.from_numpy(inputs)).numpy()

    def fit(self, inputs: Floats, labels: Floats, share_left: float) -> None:
        """One pass. The learning rate falls with the share of the run that is left."""
        self._optimiser.param_groups[0]["lr"] = LEARNING_RATE * share_left
        order = torch.randperm(len(inputs), generator=self._generator)
        for rows in order.tensor_split(max(len(inputs) // BATCH_SIZE, 1)):
            self._optimiser.zero_grad()
            loss = self._loss(self._forward(torch.from_numpy(inputs)[rows]), torch.from_numpy(labels)[rows])
            torch.autograd.backward(loss / self._unit**2)
            self._optimiser.step()

    @torch.no_grad()
    def layers(self) -> list[Layer]:
        """With the scales folded in, so that the zeros of an input stay zeros, which play skips."""
        layers = [(layer.weight.T.clone(), layer.bias.clone()) for layer in self._layers]
        first = layers[0][0] * self._scale[:, None]
        layers[0] = first, layers[0][1] - self._mean @ first
        halved: list[Layer] = [(weights.half().numpy(), biases.numpy()) for weights, biases in layers[:-1]]
        return [*halved, ((layers[-1][0] * self._unit).numpy(), (layers[-1][1] * self._unit).numpy())]
