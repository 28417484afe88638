"""A tied layer takes a short cut, forwards and backwards. It must give what its whole matrix gives."""

import numpy as np
import pytest
import torch

from cardzoo.agents.training.ppo.layers import Tied, suits_first
from cardzoo.agents.training.ppo.symmetry import SYMMETRIES, by_suit


@pytest.fixture(params=SYMMETRIES)
def units(request):
    return SYMMETRIES[request.param].hidden(48), SYMMETRIES[request.param].hidden(40)


def split(rows, units):
    suited, plain = by_suit(units)
    return suits_first(rows[:, suited]), rows[:, plain]


def test_a_tied_layer_gives_what_its_saved_matrix_gives(units):
    torch.manual_seed(1)
    layer, inputs = Tied(units), torch.randn(5, len(units[0]))
    layer.biases.detach().normal_()
    weights, biases = map(torch.tensor, layer.arrays())
    for found, expected in zip(
        layer(*split(inputs, units[0])), split(inputs @ weights + biases, units[1]), strict=True
    ):
        np.testing.assert_allclose(found.detach(), expected, atol=1e-5)


def test_its_gradients_agree_with_finite_differences(units):
    torch.manual_seed(1)
    layer = Tied(units).double()
    inputs = split(torch.randn(2, len(units[0]), dtype=torch.float64), units[0])

    def outputs(weights, biases, *inputs):
        return torch.func.functional_call(layer, {"weights": weights, "biases": biases}, inputs)

    arguments = [each.detach().requires_grad_() for each in (layer.weights, layer.biases, *inputs)]
    assert torch.autograd.gradcheck(outputs, arguments, fast_mode=True)
