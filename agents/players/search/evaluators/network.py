"""Playouts in which a network on features makes its likeliest move for every seat, in one compiled loop."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from cardzoo.agents.players.network.move_scores import Scorer, score_position
from cardzoo.agents.players.network.network import Network
from cardzoo.agents.players.search.evaluators import Evaluator
from cardzoo.agents.players.search.value import UNFINISHED, hand_is_over, value_of
from cardzoo.envs.core.drivers import Doubles
from cardzoo.envs.core.features import describe
from cardzoo.envs.core.transitions import copy_scores, reward_since
from cardzoo.envs.core.variant import Variant
from cardzoo.envs.kit import MAX_PLAYERS, Floats, Words, scratch
from cardzoo.envs.kit.intrinsics.primitives import state_at
from cardzoo.envs.kit.jit import driver
from cardzoo.envs.kit.sets import count_moves, nth_move

# `driver` binds these for each game.
rules: Any = None
featuring: Any = None
STATE: Any = None


@dataclass(frozen=True)
class NetworkPlayouts:
    variant: Variant
    network: Network
    depth: int
    evaluator: Evaluator | None  # For the hands that are still on at that depth.

    def evaluate(self, positions: Words, seat: int, seeds: Words) -> Doubles:
        game, (values, earned) = self.variant.game, np.empty((2, len(positions)))
        actions = len(game.actions)
        shapes = (game.features.position.size, (actions, game.features.move.size), actions)
        room = np.empty(actions, np.int64), *(np.empty(shape, np.float32) for shape in shapes)
        _play_out(game)(positions, seat, self.depth, self.network.scorer(game), *room, values, earned)
        if self.evaluator and len(rows := np.flatnonzero(values == UNFINISHED)):
            values[rows] = earned[rows] + self.evaluator.evaluate(positions[rows], seat, seeds[rows])
        return values


@driver
def _play_out(
    states: Words,
    seat: int,
    depth: int,
    scorer: Scorer,
    actions: Words,
    position: Floats,
    moves: Floats,
    logits: Floats,
    values: Doubles,
    earned: Doubles,
) -> None:
    scores = scratch(MAX_PLAYERS)
    for row in range(len(states)):
        s = state_at(states, row, STATE)
        copy_scores(s, scores)
        for _ in range(depth):
            legal = rules.legal(s)
            choices, best = count_moves(legal), 0
            if choices > 1:
                describe(rules, featuring, s, actions, position, moves)
                score_position(scorer, position, moves[:choices], logits)
                for move in range(1, choices):
                    best = move if logits[move] > logits[best] else best
            rules.apply(s, nth_move(legal, best))
            if hand_is_over(s, scores):
                break
        values[row], earned[row] = value_of(s, seat, scores), reward_since(s, seat, scores)
