"""The compiled loops that play a network: a dense one's forward pass, and the choice of a move from any logits."""

import math
from typing import Any

import numpy as np

from cardzoo.envs.kit import Floats, Game, Words, inline_kernel, kernel, split
from cardzoo.envs.kit.intrinsics.primitives import state_at
from cardzoo.envs.kit.intrinsics.streaming import LINE
from cardzoo.envs.kit.intrinsics.sums import Places, list_active, sum_block
from cardzoo.envs.kit.jit import driver
from cardzoo.envs.kit.sets import count_moves, nth_move
from cardzoo.envs.kit.state import PLAYING

# `driver` binds these for each game.
rules: Any = None
STATE: Any = None

MEAN, SCALE, LIMIT = range(3)  # The rows of a normalisation.
_BLOCK = 64  # Outputs whose sums fit in the registers.


@kernel
def _normalise(normalisation: Floats, signal: Floats) -> None:
    for index in range(normalisation.shape[1]):
        scaled = (signal[index] - normalisation[MEAN, index]) * normalisation[SCALE, index]
        signal[index] = min(max(scaled, -normalisation[LIMIT, index]), normalisation[LIMIT, index])


@kernel
def apply_layer(numbers: Floats, inputs: Floats, outputs: Floats, active: Places) -> None:
    """One row at a time and in a fixed order, since matrix libraries round differently for each size of batch.

    Most inputs are zero, and are skipped. The outputs must fill whole cache lines.
    """
    found, in_lines, in_blocks = 0, len(inputs) // LINE * LINE, len(outputs) // _BLOCK * _BLOCK
    for start in range(0, in_lines, LINE):
        found = list_active(inputs, start, active, found)
    for index in range(in_lines, len(inputs)):
        active[np.uint64(found)] = index
        found += inputs[index] != 0
    for start in range(0, in_blocks, _BLOCK):
        sum_block(numbers, inputs, active[:found], outputs, start, _BLOCK)
    for start in range(in_blocks, len(outputs), LINE):
        sum_block(numbers, inputs, active[:found], outputs, start, LINE)


@kernel
def apply_layers(numbers: Floats, sizes: Words, tanh: bool, signal: Floats, sums: Floats, active: Places) -> None:
    """From the observation in `signal` to the logits in `sums`."""
    start = 0
    for layer in range(len(sizes) - 1):
        if layer and tanh:
            for index in range(sizes[layer]):
                signal[index] = math.tanh(sums[index])
        elif layer:
            for index in range(sizes[layer]):
                signal[index] = max(sums[index], np.float32(0))
        apply_layer(numbers[start:], signal[: sizes[layer]], sums[: sizes[layer + 1]], active)
        start += (sizes[layer] + 1) * sizes[layer + 1]


@inline_kernel
def best_move(legal: tuple[int, ...], logits: Floats, temperature: float, noise: int) -> int:
    """The legal move with the highest logit. With Gumbel noise added, that is a sample from their softmax."""
    best, best_logit = nth_move(legal, 0), -np.inf
    for index in range(count_moves(legal)):
        move = nth_move(legal, index)
        logit = np.float64(logits[move])
        if temperature:
            uniform = ((split(noise, move) & 0xFFFFFFFF) + 0.5) / 2**32
            logit -= temperature * math.log(-math.log(uniform))
        if logit > best_logit:
            best, best_logit = move, logit
    return best


@driver
def play_dense(
    states: Words,
    rows: Words,
    keys: Words,
    numbers: Floats,
    sizes: Words,
    normalisation: Floats,
    tanh: bool,
    greedy: bool,
    signal: Floats,
    sums: Floats,
    active: Places,
    actions: Words,
    logits: Floats,
) -> None:
    """`logits` may have no columns. A row with a forced move, or with none, leaves its own as they were."""
    for index in range(len(rows)):
        s = state_at(states, rows[index], STATE)
        actions[index] = 0
        if s.status != PLAYING:
            continue
        legal = rules.legal(s)
        if count_moves(legal) > 1:
            for place in range(sizes[0]):
                signal[place] = 0
            rules.observe(s, s.player, signal[: sizes[0]])
            _normalise(normalisation, signal)
            apply_layers(numbers, sizes, tanh, signal, sums, active)
            for move in range(logits.shape[1]):
                logits[index, move] = sums[move]
        actions[index] = best_move(legal, sums, 0.0 if greedy else 1.0, split(keys[index], s.steps))


@driver
def apply_dense(
    inputs: Floats, numbers: Floats, sizes: Words, tanh: bool, signal: Floats, sums: Floats, active: Places, out: Floats
) -> None:
    for row in range(len(inputs)):
        for index in range(inputs.shape[1]):
            signal[index] = inputs[row, index]
        apply_layers(numbers, sizes, tanh, signal, sums, active)
        for index in range(out.shape[1]):
            out[row, index] = sums[index]


@driver
def _play_logits(states: Words, keys: Words, logits: Floats, heat: Floats, actions: Words) -> None:
    for row in range(len(states)):
        s = state_at(states, row, STATE)
        noise = split(keys[row], s.steps)
        actions[row] = best_move(rules.legal(s), logits[row], heat[row], noise) if s.status == PLAYING else 0


def temperatures(game: Game, states: Words, greedy: bool, patience: int) -> Floats:
    """Each row's logits are divided by its temperature, and sampled from. At 0 the highest is played.

    Players without chance can go round in circles for ever. So in a game that has outlasted a policy's `patience`, the
    temperature rises by 1 with each further stretch of that many moves.
    """
    overdue = (
        np.maximum(states.view(game.state)["steps"][:, 0] / patience - 1, 0) if patience else np.zeros(len(states))
    )
    return (overdue + (not greedy)).astype(np.float32)


def moves_from(game: Game, states: Words, keys: Words, logits: Floats, greedy: bool, patience: int) -> Words:
    actions = np.empty(len(states), np.int64)
    _play_logits(game)(states, keys, logits, temperatures(game, states, greedy, patience), actions)
    return actions
