"""The forward pass of a network that gives each legal move a logit from its own features."""

import numpy as np

from cardzoo.agents.nn.forward import apply_layer, apply_layers
from cardzoo.envs.kit import Floats, Game, Words, kernel
from cardzoo.envs.kit.intrinsics.sums import Places
from cardzoo.envs.kit.jit import driver

Packed = tuple[Floats, Words]  # Layers' numbers, and their sizes.
Scorer = tuple[Floats, Words, Floats, Words, Floats, Floats, Floats, Places]


def scorer_of(trunk: Packed, head: Packed) -> Scorer:
    """The layers, and room to work in. For one thread."""
    widest = max(trunk[1].max(), head[1].max())
    signal, sums, context = (np.empty(widest, np.float32) for _ in range(3))
    return *trunk, *head, signal, sums, context, np.empty(widest, np.int32)


def score_moves(game: Game, scorer: Scorer, positions: Floats, moves: Floats, counts: Words) -> Floats:
    """A logit for each of the moves, of which each position has `counts`."""
    scores = np.empty(len(moves), np.float32)
    _score_rows(game)(scorer, positions, moves, counts, scores)
    return scores


@driver
def _score_rows(scorer: Scorer, positions: Floats, moves: Floats, counts: Words, scores: Floats) -> None:
    start = 0
    for row in range(len(positions)):
        if counts[row]:
            score_position(scorer, positions[row], moves[start : start + counts[row]], scores[start:])
        start += counts[row]


@kernel
def score_position(scorer: Scorer, position: Floats, moves: Floats, scores: Floats) -> None:
    numbers, sizes, move_numbers, move_sizes, signal, sums, context, active = scorer
    width = move_sizes[1]
    later_layers = move_numbers[(move_sizes[0] + 1) * width :]
    for index in range(sizes[0]):
        signal[index] = position[index]
    apply_layers(numbers, sizes, False, signal, context, active)
    for move in range(len(moves)):
        apply_layer(move_numbers, moves[move], sums[:width], active)
        for index in range(width):
            signal[index] = max(sums[index] + context[index], np.float32(0))
        apply_layers(later_layers, move_sizes[1:], False, signal, sums, active)
        scores[move] = sums[0]
