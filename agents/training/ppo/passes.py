"""The forward and backward passes of `FeatureActor` and its critic, written out for the processor.

Torch takes a whole minibatch through one operation after another, and so mostly waits for memory. These loops take a
few decisions through all the layers, while their numbers are in the cache.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from cardzoo.agents.players.network.matrices import Flat
from cardzoo.agents.training.ppo.products import apply_matrix, apply_transposed
from cardzoo.envs.core.drivers import Flags
from cardzoo.envs.kit import Floats, Words, inline_kernel, kernel
from cardzoo.envs.kit.jit import network_driver

# The columns of a table of layers. A stride is a size in whole cache lines. READS and WRITES are places in the signals,
# and the next three in the weights. BACK is how many inputs need an error.
INPUTS, OUTPUTS, IN_STRIDE, OUT_STRIDE, READS, WRITES, FORWARD, BACKWARD, BIASES, BACK, RECTIFIED = range(11)
VALUE_LOSS, ENTROPY, DIVERGENCE = range(3)  # Sums over a minibatch.
_ONE = np.float32(1)


class Net(NamedTuple):
    """The layers are the trunk's, those for moves from `entry` on, and then the critic's."""

    table: Words
    entry: int
    critic: int
    weights: Flat  # As float32, or as uint32 for pairs of bfloat16. Each matrix is there twice, once transposed.
    biases: Floats


class Room(NamedTuple):
    """One thread's memory, for one chunk."""

    signals: Floats
    errors: Floats  # The loss's derivatives by the signals.
    left: Flat  # The factors of a product, in the type of the weights.
    right: Flat
    zeros: Floats
    rows: Words  # It has the size of a chunk.
    starts: Words  # Where each decision's moves begin.
    actions: Words  # For each move.
    log_probs: Floats
    probabilities: Floats


class Batch(NamedTuple):
    """The networks' inputs at many decisions."""

    position: Floats
    moves: Floats
    hidden: Floats
    masks: Flags
    first_moves: Words  # For each decision, its first row in `moves`.


@kernel
def _copy(target: Floats, at: int, source: Floats, start: int, size: int) -> None:
    for index in range(np.uint64(size)):
        target[np.uint64(at) + index] = source[np.uint64(start) + index]


@kernel
def _add(target: Floats, at: int, source: Floats, start: int, size: int, factor: Any) -> None:
    for index in range(np.uint64(size)):
        target[np.uint64(at) + index] += factor * source[np.uint64(start) + index]


@kernel
def _clear(target: Floats, at: int, size: int) -> None:
    for index in range(np.uint64(size)):
        target[np.uint64(at) + index] = 0


@inline_kernel
def _input(layer: Words, row: int) -> int:
    return layer[READS] + row * layer[IN_STRIDE]


@inline_kernel
def _output(layer: Words, row: int) -> int:
    return layer[WRITES] + row * layer[OUT_STRIDE]


@kernel
def _forward(weights: Flat, biases: Floats, layer: Words, signals: Floats, spare: Flat, rows: int) -> None:
    inputs, shape = signals[layer[READS] : _input(layer, rows)], (rows, layer[INPUTS], layer[OUT_STRIDE])
    for index in range(len(inputs) if layer[RECTIFIED] else 0):
        inputs[index] = max(inputs[index], np.float32(0))
    apply_matrix(inputs, weights[layer[FORWARD] :], biases[layer[BIASES] :], signals[layer[WRITES] :], shape, 0, spare)


@kernel
def _backward(weights: Flat, layer: Words, room: Room, rows: int, adds: bool, gradients: tuple[Floats, Floats]) -> None:
    """From the errors of the layer's outputs to its gradients, and to those of its inputs. It `adds` to the latter."""
    width, even, back = layer[OUT_STRIDE], rows + (rows & 1), layer[BACK]
    inputs, errors = room.signals[layer[READS] : _input(layer, even)], room.errors[layer[WRITES] : _output(layer, even)]
    _clear(errors, rows * width, (even - rows) * width)
    for row in range(rows):
        _add(gradients[1], layer[BIASES], errors, row * width, width, _ONE)
    of_weights, shape = gradients[0][layer[BACKWARD] :], (layer[OUTPUTS], even, layer[IN_STRIDE])
    apply_transposed(errors, inputs, of_weights, of_weights, shape, layer[IN_STRIDE], (room.left, room.right))
    if back:
        out, shape = room.errors[layer[READS] :], (rows, layer[OUTPUTS], back)
        start = out if adds else room.zeros
        apply_matrix(errors[: rows * width], weights[layer[BACKWARD] :], start, out, shape, adds * back, room.left)
        for index in range(rows * back if layer[RECTIFIED] else 0):
            out[index] *= inputs[index] > 0


@kernel
def _gather(net: Net, batch: Batch, rows: Words, room: Room) -> None:
    trunk, entry, critic, moves = net.table[0], net.table[net.entry], net.table[net.critic], 0
    signals, hidden = room.signals, batch.hidden.shape[1]
    for index in range(len(rows)):
        row, first = rows[index], moves
        _copy(signals, _input(trunk, index), batch.position[row], 0, trunk[INPUTS])
        _copy(signals, _input(critic, index) + critic[INPUTS] - hidden, batch.hidden[row], 0, hidden)
        for action in range(batch.masks.shape[1]):
            room.actions[np.uint64(moves)] = action
            moves += batch.masks[row, action]
        for move in range(first, moves):
            _copy(signals, _input(entry, move), batch.moves[batch.first_moves[row] + move - first], 0, entry[INPUTS])
        room.starts[index + 1] = moves


@kernel
def _evaluate(net: Net, batch: Batch, rows: Words, room: Room) -> None:
    """The moves' probabilities, and the critic's values."""
    _gather(net, batch, rows, room)
    signals, starts, context = room.signals, room.starts, net.table[net.entry - 1]
    for number in range(len(net.table)):
        layer, count = net.table[number], starts[len(rows)] if net.entry <= number < net.critic else len(rows)
        if number == net.critic:
            _prepare_critic(net, len(rows), room)
        _forward(net.weights, net.biases, layer, signals, room.left, count)
        for index in range(len(rows) if number == net.entry else 0):
            for move in range(starts[index], starts[index + 1]):
                _add(signals, _output(layer, move), signals, _output(context, index), layer[OUT_STRIDE], _ONE)


@kernel
def _prepare_critic(net: Net, rows: int, room: Room) -> None:
    """It reads the position's last hidden layer, and the moves', weighed by their probabilities."""
    context, score, signals = net.table[net.entry - 1], net.table[net.critic - 1], room.signals
    for index in range(rows):
        first, last, best, total = room.starts[index], room.starts[index + 1], np.float32(-np.inf), np.float32(0)
        for move in range(first, last):
            best = max(best, signals[_output(score, move)])
        for move in range(first, last):
            room.probabilities[move] = math.exp(signals[_output(score, move)] - best)
            total += room.probabilities[move]
        pooled, log_total = _input(net.table[net.critic], index) + context[INPUTS], best + math.log(total)
        _copy(signals, pooled - context[INPUTS], signals, _input(context, index), context[INPUTS])
        _clear(signals, pooled, score[INPUTS])
        for move in range(first, last):
            room.probabilities[move] /= total
            room.log_probs[move] = signals[_output(score, move)] - log_total
            _add(signals, pooled, signals, _input(score, move), score[INPUTS], room.probabilities[move])


@network_driver
def act(net: Net, batch: Batch, room: Room, chance: Floats, actions: Words, log_probs: Floats, values: Floats) -> None:
    """Draw a move at each decision, by a number from 0 to 1. Give its log-probability, and the values."""
    rows = room.rows
    for start in range(0, len(actions), len(rows)):
        count = min(len(rows), len(actions) - start)
        for index in range(count):
            rows[index] = start + index
        _evaluate(net, batch, rows[:count], room)
        for index in range(count):
            drawn, total = room.starts[index], np.float32(0)
            for move in range(room.starts[index], room.starts[index + 1] - 1):
                total += room.probabilities[move]
                drawn += total <= chance[start + index]
            actions[start + index], log_probs[start + index] = room.actions[drawn], room.log_probs[drawn]
            _copy(values[start + index], 0, room.signals, _output(net.table[-1], index), values.shape[1])


class Targets(NamedTuple):
    """What PPO's loss needs of each decision of a minibatch, and its settings."""

    actions: Words
    log_probs: Floats
    advantages: Floats
    returns: Floats
    clip_range: float
    entropy_weight: float
    value_weight: float


@kernel
def _differentiate_loss(net: Net, targets: Targets, start: int, rows: int, room: Room, sums: Floats) -> None:
    """The errors of the logits and of the values, for the sum of the decisions' losses."""
    score, sides = net.table[net.critic - 1], targets.returns.shape[1]
    for index in range(rows):
        row, first, last, entropy, made = start + index, room.starts[index], room.starts[index + 1], 0.0, 0
        for move in range(first, last):
            entropy -= room.probabilities[move] * room.log_probs[move]
            made += move * (room.actions[move] == targets.actions[row])
        log_ratio, advantage = room.log_probs[made] - targets.log_probs[row], targets.advantages[row]
        ratio = math.exp(log_ratio)
        is_clipped = (ratio - 1 if advantage > 0 else 1 - ratio) > targets.clip_range
        push = 0.0 if is_clipped else advantage * ratio
        for move in range(first, last):
            share = push + targets.entropy_weight * (room.log_probs[move] + entropy)
            room.errors[_output(score, move)] = room.probabilities[move] * share - push * (move == made)
        for side in range(sides):
            miss = room.signals[_output(net.table[-1], index) + side] - targets.returns[row, side]
            room.errors[_output(net.table[-1], index) + side] = 2 * targets.value_weight * miss / sides
            sums[VALUE_LOSS] += miss * miss / sides
        sums[ENTROPY] += entropy
        sums[DIVERGENCE] += ratio - 1 - log_ratio


@kernel
def _join_errors(net: Net, number: int, rows: int, room: Room) -> None:
    """The last layer of the trunk and of the moves shares its inputs with the critic. The context feeds each move."""
    layer, critic, errors, starts = net.table[number], net.table[net.critic], room.errors, room.starts
    for index in range(rows):
        of_critic = critic[READS] + index * critic[BACK]
        if number < net.entry:
            _copy(errors, _input(layer, index), errors, of_critic, layer[INPUTS])
            _clear(errors, _output(layer, index), layer[OUTPUTS])
            for move in range(starts[index], starts[index + 1]):
                _add(errors, _output(layer, index), errors, _output(net.table[net.entry], move), layer[OUTPUTS], _ONE)
        else:
            of_critic += net.table[net.entry - 1, INPUTS]
            for move in range(starts[index], starts[index + 1]):
                _clear(errors, _input(layer, move), layer[INPUTS])
                _add(errors, _input(layer, move), errors, of_critic, layer[INPUTS], room.probabilities[move])


@network_driver
def differentiate(
    net: Net, batch: Batch, rows: Words, targets: Targets, room: Room, gradients: tuple[Floats, Floats], sums: Floats
) -> None:
    """Add the rows' gradients, which lie as the transposed weights and the biases do, and the `sums` for the log."""
    for start in range(0, len(rows), len(room.rows)):
        chunk = rows[start : start + len(room.rows)]
        _evaluate(net, batch, chunk, room)
        _differentiate_loss(net, targets, start, len(chunk), room, sums)
        for number in range(len(net.table) - 1, -1, -1):
            is_last = number + 1 in (net.entry, net.critic)
            if is_last:
                _join_errors(net, number, len(chunk), room)
            count = room.starts[len(chunk)] if net.entry <= number < net.critic else len(chunk)
            _backward(net.weights, net.table[number], room, count, is_last, gradients)
