"""Trying moves in worlds. The heuristic, random play or a bot plays on, and an evaluator may cut that short."""

from dataclasses import dataclass
from types import ModuleType
from typing import Any

import numpy as np

from cardzoo.agents.arena.bots import Bot
from cardzoo.agents.arena.compiled_play import MOVE, POSITION, choose, noted, traced
from cardzoo.agents.arena.loop import Arena
from cardzoo.agents.players.network.agent import plays_true_states
from cardzoo.agents.players.network.move_scores import Scorer, score_position
from cardzoo.agents.players.network.network import Network
from cardzoo.agents.players.search.evaluators import Evaluator, engine_at
from cardzoo.agents.players.search.value import UNFINISHED, hand_is_over, hand_values, value_of
from cardzoo.envs.core.drivers import Doubles
from cardzoo.envs.core.faults import located
from cardzoo.envs.core.features import describe
from cardzoo.envs.core.transitions import checked_apply, copy_scores, reward_since
from cardzoo.envs.core.variant import Variant
from cardzoo.envs.kit import MAX_PLAYERS, Floats, Words, scratch, split
from cardzoo.envs.kit.intrinsics.primitives import copy_state, is_built_in, spare_state, state_at
from cardzoo.envs.kit.jit import driver
from cardzoo.envs.kit.sets import count_moves, nth_move

# `driver` binds these for each game.
rules: Any = None
policy: Any = None
featuring: Any = None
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


@dataclass(frozen=True)
class NetworkPlayouts:
    """A network on features makes its likeliest move for every seat, in one compiled loop."""

    variant: Variant
    network: Network
    depth: int
    evaluator: Evaluator | None  # For the hands that are still on at that depth.

    def evaluate(self, positions: Words, seat: int, seeds: Words) -> Doubles:
        game, (values, earned) = self.variant.game, np.empty((2, len(positions)))
        actions = len(game.actions)
        shapes = (game.features.position.size, (actions, game.features.move.size), actions)
        room = np.empty(actions, np.int64), *(np.empty(shape, np.float32) for shape in shapes)
        with located(self.variant, positions):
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
            checked_apply(rules, s, nth_move(legal, best))
            if hand_is_over(s, scores):
                break
        values[row], earned[row] = value_of(s, seat, scores), reward_since(s, seat, scores)


@dataclass(frozen=True)
class PolicyPlayouts:
    """A bot moves for every seat. All the playouts advance together, so it is asked in batches."""

    variant: Variant
    policy: Bot
    depth: int
    evaluator: Evaluator | None  # For the hands that are still on at that depth.

    def evaluate(self, positions: Words, seat: int, seeds: Words) -> Doubles:
        self.variant.field(positions, "max_steps")[:] += self.depth  # Search never plays to run the clock down.
        engine = engine_at(self.variant, positions, seeds)
        rows, scores = engine.rows, engine.field("scores").copy()
        bot, arena, values = self.policy, Arena(engine, [self.policy], 0), np.full(len(rows), UNFINISHED)
        for _ in range(self.depth):
            # All moves that are tried in a world share its seed, so that a network's own chance cancels too.
            moves = bot.choose(engine.game, engine.states, rows, seeds[rows]) if plays_true_states(bot) else None
            arena.step(rows, moves)
            values[rows] = hand_values(self.variant, engine.states, rows, scores)[:, seat]
            if not len(rows := rows[values[rows] == UNFINISHED]):
                return values
        if self.evaluator:
            values[rows] = arena.earned[rows, seat] + self.evaluator.evaluate(engine.states[rows], seat, seeds[rows])
        return values
