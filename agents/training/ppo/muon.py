"""Muon for the weight matrices, and Adam for the rest. Importing this imports torch."""

from typing import Any

import torch
from torch import Tensor

_MOMENTUM = 0.9
_NEWTON_SCHULZ, _ITERATIONS = (3.4445, -4.7750, 2.0315), 5


class Muon(torch.optim.Adam):
    """A matrix's step is its momentum with all singular values made alike, at about the size of Adam's step.

    Torch's own takes matrices alone, and keeps another state than checkpoints hold.
    """

    def step(self, closure: Any = None) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        for weights in group["params"]:
            if weights.grad is not None and weights.ndim == 2 and min(weights.shape) > 8:
                blank = {"step": torch.zeros(()), "exp_avg": torch.zeros_like(weights)}
                momentum = self.state.setdefault(weights, blank)["exp_avg"].lerp_(weights.grad, 1 - _MOMENTUM)
                direction = _orthogonalised(weights.grad.lerp(momentum, _MOMENTUM))
                weights.detach().add_(direction, alpha=-0.2 * group["lr"] * max(weights.shape) ** 0.5)
                weights.grad = None  # So Adam passes it over.
        super().step()


def _orthogonalised(matrix: Tensor) -> Tensor:
    if len(matrix) > matrix.shape[1]:
        return _orthogonalised(matrix.T).T
    (a, b, c), matrix = _NEWTON_SCHULZ, matrix / (matrix.norm() + 1e-12)
    for _ in range(_ITERATIONS):
        gram = matrix @ matrix.T
        matrix = torch.addmm(matrix, torch.addmm(gram, gram, gram, beta=b, alpha=c), matrix, beta=a)
    return matrix
