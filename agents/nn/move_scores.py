"""The forward pass of a network that gives each legal move a logit from its own features."""

import numpy as np

from cardzoo.agents.nn.forward import apply_layer, apply_layers
from cardzoo.envs.kit import Floats, Game, Words
from cardzoo.envs.kit.jit import driver

Packed = tuple[Floats, Words]  # Layers' numbers, and their sizes.


def score_moves(game: Game, trunk: Packed, head: Packed, positions: Floats, moves: Floats, counts: Words) -> Floats:
    """A logit for each of the moves, of which each position has `counts`."""
    widest, scores = max(trunk[1].max(), head[1].max()), np.empty(len(moves), np.float32)
    spare = (*(np.empty(widest, np.float32) for _ in range(3)), np.empty(widest, np.int64))
    _score_rows(game)(*trunk, *head, positions, moves, counts, *spare, scores)
    return scores


@driver
def _score_rows(
    numbers: Floats,
    sizes: Words,
    move_numbers: Floats,
    move_sizes: Words,
    positions: Floats,
    moves: Floats,
    counts: Words,
    signal: Floats,
    sums: Floats,
    context: Floats,
    active: Words,
    scores: Floats,
) -> None:
    start, width = 0, move_sizes[1]
    later_layers = move_numbers[(move_sizes[0] + 1) * width :]
    for row in range(len(positions)):
        if counts[row]:
            for index in range(sizes[0]):
                signal[index] = positions[row, index]
            apply_layers(numbers, sizes, False, signal, context, active)
        for move in range(start, start + counts[row]):
            apply_layer(move_numbers, moves[move], sums[:width], active)
            for index in range(width):
                signal[index] = max(sums[index] + context[index], np.float32(0))
            apply_layers(later_layers, move_sizes[1:], False, signal, sums, active)
            scores[move] = sums[0]
        start += counts[row]
