"""`FeatureActor` and its critic in compiled code. Torch keeps the weights and the optimiser."""

from collections.abc import Sequence

import numpy as np
import torch

from cardzoo.agents.players.network.matrices import Flat, aligned, in_lines
from cardzoo.agents.players.network.onnx_policy import MOVES, POSITION
from cardzoo.agents.training.ppo import passes
from cardzoo.agents.training.ppo.games import COUNTS, HIDDEN, MASKS
from cardzoo.agents.training.ppo.networks import Dense, FeatureActor, Inputs, Stack
from cardzoo.agents.training.ppo.passes import BACK, BACKWARD, BIASES, FORWARD, IN_STRIDE, OUT_STRIDE
from cardzoo.envs.kit import Floats, Words

CHUNK = 48  # Decisions that go through the layers together. It must be even.


class CompiledNetworks:
    """A copy of the weights, as `refresh` last found them, and the memory for one thread to work in."""

    def __init__(self, actor: FeatureActor, critic: Stack, bfloat16: bool) -> None:
        stacks, most_moves = (*actor.layers(), critic.layers), CHUNK * len(actor.game.actions)
        self._layers: list[Dense] = [layer for stack in stacks for layer in stack]
        table, signals, weights, biases = _lay_out(stacks, (CHUNK, most_moves, CHUNK), actor.shared_size)
        kind, entry = np.uint32 if bfloat16 else np.float32, len(stacks[0])
        self._net = passes.Net(table, entry, entry + len(stacks[1]), aligned(weights, kind), aligned(biases))
        self._gradients = aligned(weights), aligned(biases)
        widest = int(table[:, [IN_STRIDE, OUT_STRIDE]].max())
        self._room = passes.Room._make(
            (
                *(aligned(signals) for _ in range(2)),
                *(aligned(most_moves * widest, kind) for _ in range(2)),
                aligned(widest),
                *(np.zeros(size, np.int64) for size in (CHUNK, CHUNK + 1, most_moves + 1)),
                *(aligned(most_moves) for _ in range(2)),
            )
        )

    def refresh(self, backward: bool = False) -> None:
        net = self._net
        for layer, row in zip(self._layers, net.table.tolist(), strict=True):
            weights = layer.weight.detach()
            if net.weights.dtype == np.uint32:
                weights = weights.bfloat16().view(torch.uint16)
            _store(weights.numpy().T, net.weights[row[FORWARD] :], row[OUT_STRIDE])
            if backward and row[BACK]:
                _store(weights.numpy()[:, : row[BACK]], net.weights[row[BACKWARD] :], row[BACK])
            net.biases[row[BIASES] :][: len(weights)] = layer.bias.detach().numpy()

    def act(self, inputs: Inputs, chance: Floats) -> tuple[Words, Floats, Floats]:
        """As `ActorCritic.act`."""
        actions, log_probs = np.empty(len(chance), np.int64), np.empty_like(chance)
        values = np.empty((len(chance), len(self._layers[-1].bias)), np.float32)
        passes.act()(self._net, batch_of(inputs), self._room, chance, actions, log_probs, values)
        return actions, log_probs, values

    def differentiate(self, batch: passes.Batch, rows: Words, targets: passes.Targets, most_norm: float) -> Floats:
        """Set the clipped gradients of PPO's loss at some rows, and give the means of its `sums`."""
        sums = np.zeros(3, np.float32)
        self.refresh(backward=True)
        for totals in self._gradients:
            totals[:] = 0
        passes.differentiate()(self._net, batch, rows, targets, self._room, self._gradients, sums)
        gradients: list[tuple[torch.Tensor, Floats]] = []
        for layer, row in zip(self._layers, self._net.table.tolist(), strict=True):
            outputs, inputs = layer.weight.shape
            of_weights = self._gradients[0][row[BACKWARD] :][: outputs * row[IN_STRIDE]].reshape(outputs, -1)
            of_biases = self._gradients[1][row[BIASES] :][:outputs]
            if layer.weight.requires_grad:
                gradients += [(layer.weight, of_weights[:, :inputs]), (layer.bias, of_biases)]
        norm = sum(float(np.square(total).sum()) for _, total in gradients) ** 0.5 / len(rows)
        for parameter, total in gradients:
            parameter.grad = torch.from_numpy(total * (min(most_norm / (norm + 1e-6), 1) / len(rows)))
        return sums / np.float32(len(rows))


def batch_of(inputs: Inputs) -> passes.Batch:
    position, moves, hidden, masks, counts = (
        inputs[name].contiguous().numpy() for name in (POSITION, MOVES, HIDDEN, MASKS, COUNTS)
    )
    return passes.Batch(position, moves, hidden, masks, counts.cumsum() - counts)


def _lay_out(stacks: Sequence[Sequence[Dense]], rows: Sequence[int], shared: int) -> tuple[Words, int, int, int]:
    """The table of layers, and how many signals, weights and biases they have."""
    table, signals, weights, biases = [], 0, 0, 0
    for stack, count in zip(stacks, rows, strict=True):
        for index, layer in enumerate(stack):
            outputs, inputs = layer.weight.shape
            strides = in_lines(inputs), in_lines(outputs)
            size, reads, signals = strides[0] * strides[1], signals, signals + count * strides[0]
            back = strides[0] if index else in_lines(shared) if stack is stacks[-1] else 0
            table.append((inputs, outputs, *strides, reads, signals, weights, weights + size, biases, back, index > 0))
            weights, biases = weights + 2 * size, biases + strides[1]
        signals += count * strides[1]
    return np.array(table, np.int64), signals, weights, biases


def _store(matrix: Flat, words: Flat, stride: int) -> None:
    """As the right factor of a product. A word of bfloat16 pairs the numbers of two rows."""
    pair = words.itemsize // matrix.itemsize
    for half in range(pair):
        rows = matrix[half::pair]
        words[: len(rows) * stride].view(matrix.dtype).reshape(-1, stride, pair)[:, : rows.shape[1], half] = rows
