"""Trying moves in worlds: the heuristic or random play goes on from each, and an evaluator may cut that short."""

from dataclasses import dataclass
from types import ModuleType
from typing import Any

import numpy as np

from cardzoo.agents.arena.compiled_play import MOVE, POSITION, choose, noted, traced
from cardzoo.agents.players.search.evaluators import Evaluator
from cardzoo.agents.players.search.value import UNFINISHED, hand_is_over, value_of
from cardzoo.envs.core.drivers import Doubles
from cardzoo.envs.core.transitions import checked_apply, copy_scores, reward_since
from cardzoo.envs.core.variant import Variant
from cardzoo.envs.kit import MAX_PLAYERS, Words, scratch, split
from cardzoo.envs.kit.intrinsics.primitives import copy_state, is_built_in, spare_state, state_at
from cardzoo.envs.kit.jit import driver

# `driver` binds these for each game.
rules: Any = None
policy: Any = None
STATE: Any = None

HORIZON = 1000  # Moves, after which a playout is given up.


@dataclass(frozen=True)
class Playouts:
    variant: Variant
    policy: ModuleType | None
    depth: int = HORIZON
    evaluator: Evaluator | None = None  # For the hands that are still on at that depth.

    def try_moves(self, worlds: Words, seeds: Words, moves: Words) -> Doubles:
        """The mover's values, worlds by moves."""
        values = np.empty(len(worlds) * len(moves))
        room = len(values) if self.evaluator else 0
        leaves, places = np.empty((room, worlds.shape[1]), np.int64), np.empty(room, np.int64)
        loop = _try_moves(self.variant.game, policy=self.policy)
        with traced(self.variant) as trace:
            cut = loop(worlds, seeds, moves, self.depth, values, leaves, places, trace)
        if self.evaluator and cut:
            seat, places = int(self.variant.field(worlds, "player")[0]), places[:cut]
            values[places] += self.evaluator.evaluate(leaves[:cut], seat, seeds[places // len(moves)])
        return values.reshape(len(worlds), len(moves))


@driver
def _try_moves(
    worlds: Words,
    seeds: Words,
    moves: Words,
    depth: int,
    values: Doubles,
    leaves: Words,
    places: Words,
    trace: Words,
) -> int:
    """Return how many playouts were cut short. If there is room in `leaves`, they go there, with their `places`."""
    s, scores, cut = state_at(worlds, 0, STATE), scratch(MAX_PLAYERS), 0
    copy_scores(s, scores)
    trial = spare_state(s) if is_built_in(rules) else state_at(trace, POSITION, STATE)
    for world in range(len(worlds)):
        for index in range(len(moves)):
            copy_state(trial, state_at(worlds, world, STATE))
            move, place = moves[index], world * len(moves) + index
            for ply in range(depth + 1):
                # Not `advance`: search ignores the step limit, so that it never plays to run the clock down.
                checked_apply(rules, trial, noted(rules, move, trace[MOVE]))
                if ply == depth or hand_is_over(trial, scores):
                    break
                move = choose(rules, policy, trial, split(~seeds[world], ply))
            values[place] = value_of(trial, s.player, scores)
            if values[place] == UNFINISHED and len(leaves):
                copy_state(state_at(leaves, cut, STATE), trial)
                values[place], places[cut] = reward_since(trial, s.player, scores), place
                cut += 1
    return cut
