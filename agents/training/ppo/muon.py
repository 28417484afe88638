"""The Muon optimiser. Importing this imports torch."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from cardzoo.agents.players.network.matrices import Flat, aligned, in_lines
from cardzoo.agents.training.ppo.products import apply_matrix, apply_transposed, pair_rows
from cardzoo.envs.kit import Floats
from cardzoo.envs.kit.jit import network_driver

_MOMENTUM, _NEWTON_SCHULZ, _NEWTON_SCHULZ_STEPS = 0.9, (3.4445, -4.7750, 2.0315), 5


class Muon(torch.optim.Adam):
    """Muon for the weight matrices, and Adam for the rest. Torch's own Muon takes matrices alone.

    A matrix's step is its momentum with all singular values made alike, at about the size of Adam's step.
    """

    def __init__(self, *arguments: Any, bfloat16: bool, **keywords: Any) -> None:
        super().__init__(*arguments, **keywords)
        self._orthogonalise = _in_bfloat16 if bfloat16 else _in_torch

    def step(self, closure: Any = None) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        for weights in group["params"]:
            if weights.grad is not None and weights.ndim == 2 and min(weights.shape) > 8:
                if not self.state.get(weights):
                    self.state[weights] = {"step": torch.zeros(()), "exp_avg": torch.zeros_like(weights)}
                momentum = self.state[weights]["exp_avg"].lerp_(weights.grad, 1 - _MOMENTUM)
                matrix, is_wide = weights.grad.lerp(momentum, _MOMENTUM), weights.shape[0] < weights.shape[1]
                matrix /= matrix.norm() + 1e-12
                direction = self._orthogonalise(matrix.T).T if is_wide else self._orthogonalise(matrix)
                weights.detach().add_(direction, alpha=-0.2 * group["lr"] * max(weights.shape) ** 0.5)
                weights.grad = None  # So Adam passes it over.
        super().step()


def _in_torch(tall: Tensor) -> Tensor:
    a, b, c = _NEWTON_SCHULZ
    for _ in range(_NEWTON_SCHULZ_STEPS):
        gram = tall.T @ tall
        tall = torch.addmm(tall, tall, torch.addmm(gram, gram, gram, beta=b, alpha=c), beta=a)
    return tall


def _in_bfloat16(tall: Tensor) -> Tensor:
    rows, width = map(in_lines, tall.shape)
    numbers = aligned(5 * rows * width).reshape(5, -1)
    padded = torch.from_numpy(numbers[0].reshape(rows, width))[: tall.shape[0], : tall.shape[1]].copy_(tall)
    _iterate()(*numbers[:3], *numbers[3:].view(np.uint32), np.zeros(width, np.float32))
    return padded


@network_driver
def _iterate(tall: Floats, gram: Floats, factor: Floats, left: Flat, right: Flat, zeros: Floats) -> None:
    (a, b, c), width = _NEWTON_SCHULZ, len(zeros)
    rows, gram = len(tall) // width, gram[: width * width]
    for _ in range(_NEWTON_SCHULZ_STEPS):
        apply_transposed(tall, tall, zeros, gram, (width, rows, width), 0, (left, right))
        apply_transposed(gram, gram, zeros, factor, (width, width, width), 0, (left, right))
        for index in range(len(gram)):
            factor[index] = np.float32(b) * gram[index] + np.float32(c) * factor[index]
        for row in range(width):
            factor[row * (width + 1)] += a
        for pair in range(width // 2):
            pair_rows(factor[2 * pair * width :][: 2 * width], right[pair * width :])
        apply_matrix(tall, right, zeros, tall, (rows, width, width), 0, left)  # It reads a rounded copy of `tall`.
