"""The compiled loops that play a network: a dense one's forward pass, and the choice of a move from any logits."""

import math
from typing import Any

import numpy as np

from cardzoo.agents.players.network.dense import Room, apply_layers
from cardzoo.envs.kit import Floats, Game, Words, inline_kernel, kernel, split
from cardzoo.envs.kit.intrinsics.primitives import state_at
from cardzoo.envs.kit.jit import driver
from cardzoo.envs.kit.sets import count_moves, nth_move
from cardzoo.envs.kit.state import PLAYING

# `driver` binds these for each game.
rules: Any = None
STATE: Any = None

MEAN, SCALE, LIMIT = range(3)  # The rows of a normalisation.


@kernel
def _normalise(normalisation: Floats, signal: Floats) -> None:
    for index in range(normalisation.shape[1]):
        scaled = (signal[index] - normalisation[MEAN, index]) * normalisation[SCALE, index]
        signal[index] = min(max(scaled, -normalisation[LIMIT, index]), normalisation[LIMIT, index])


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
    room: Room,
    actions: Words,
    logits: Floats,
) -> None:
    """`logits` may have no columns. A row with a forced move, or with none, leaves its own as they were."""
    signal, sums = room[0], room[1]
    for first in range(0, len(rows), len(signal)):
        last, choosing = min(first + len(signal), len(rows)), 0
        for index in range(first, last):
            s = state_at(states, rows[index], STATE)
            if s.status == PLAYING and count_moves(rules.legal(s)) > 1:
                observation = signal[choosing][: sizes[0]]
                for place in range(len(observation)):
                    observation[place] = 0
                rules.observe(s, s.player, observation)
                _normalise(normalisation, observation)
                choosing += 1
        apply_layers(numbers, sizes, tanh, room, choosing)
        chosen = 0
        for index in range(first, last):
            s = state_at(states, rows[index], STATE)
            actions[index] = 0
            if s.status != PLAYING:
                continue
            legal, scores = rules.legal(s), sums[chosen]
            actions[index] = best_move(legal, scores, 0.0 if greedy else 1.0, split(keys[index], s.steps))
            if count_moves(legal) > 1:
                for move in range(logits.shape[1]):
                    logits[index, move] = scores[move]
                chosen += 1


@driver
def apply_dense(inputs: Floats, numbers: Floats, sizes: Words, tanh: bool, room: Room, out: Floats) -> None:
    signal, sums = room[0], room[1]
    for first in range(0, len(inputs), len(signal)):
        rows = min(len(signal), len(inputs) - first)
        for row in range(rows):
            for index in range(inputs.shape[1]):
                signal[row, index] = inputs[first + row, index]
        apply_layers(numbers, sizes, tanh, room, rows)
        for row in range(rows):
            for index in range(out.shape[1]):
                out[first + row, index] = sums[row, index]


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
