"""The forward pass of a network that gives each legal move a logit from its own features."""

import numpy as np

from cardzoo.agents.players.network.dense import Packed, Room, apply_layer, apply_layers, make_room
from cardzoo.envs.core.features import Features
from cardzoo.envs.kit import Floats, Game, Words, kernel
from cardzoo.envs.kit.jit import driver

Scorer = tuple[Floats, Words, Floats, Words, Floats, Room]


def scorer_of(game: Game, trunk: Packed, head: Packed) -> Scorer:
    """The layers, and room to work in. For one thread."""
    return *trunk, *head, np.empty(head[1][1], np.float32), make_room(len(game.actions), trunk[1], head[1])


def score_moves(game: Game, scorer: Scorer, features: Features) -> Floats:
    """A logit for each of the moves."""
    scores, counts = np.empty(len(features.moves), np.float32), np.bincount(features.row)
    _score_rows(game)(scorer, features.position, features.moves, counts, scores)
    return scores


@driver
def _score_rows(scorer: Scorer, positions: Floats, moves: Floats, counts: Words, scores: Floats) -> None:
    start = 0
    for row in range(len(counts)):
        if counts[row]:
            score_position(scorer, positions[row], moves[start : start + counts[row]], scores[start:])
        start += counts[row]


@kernel
def score_position(scorer: Scorer, position: Floats, moves: Floats, scores: Floats) -> None:
    numbers, sizes, move_numbers, move_sizes, context, room = scorer
    signal, sums, width = room[0], room[1], move_sizes[1]
    for index in range(sizes[0]):
        signal[0, index] = position[index]
    apply_layers(numbers, sizes, False, room, 1)
    for index in range(width):
        context[index] = sums[0, index]
    apply_layer(move_numbers, moves, move_sizes[0], width, room)
    for move in range(len(moves)):
        for index in range(width):
            signal[move, index] = max(sums[move, index] + context[index], np.float32(0))
    apply_layers(move_numbers[(move_sizes[0] + 1) * width :], move_sizes[1:], False, room, len(moves))
    for move in range(len(moves)):
        scores[move] = sums[move, 0]
