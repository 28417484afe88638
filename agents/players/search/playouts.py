"""Trying moves in worlds. The heuristic, random play or a bot plays on, and an evaluator may cut that short."""

from dataclasses import dataclass
from types import ModuleType
from typing import Any

import numpy as np

from cardzoo.agents.arena.bots import Bot
from cardzoo.agents.arena.compiled_play import MOVE, POSITION, choose, heuristic_of, noted, traced
from cardzoo.agents.arena.loop import Arena, ask
from cardzoo.agents.players.network.agent import plays_true_states
from cardzoo.agents.players.network.integers import Player, Room, choose_moves, make_room
from cardzoo.agents.players.network.move_scores import Scorer, score_position
from cardzoo.agents.players.network.network import Network
from cardzoo.agents.players.search.evaluators import Evaluator, engine_at
from cardzoo.agents.players.search.value import UNFINISHED, hand_is_over, hand_values, value_of
from cardzoo.envs.core.drivers import Doubles
from cardzoo.envs.core.engine import Engine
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
_SAME, _NETWORK, _COMPILED = range(3)  # Who moves for the other sides.
_NO_LOGITS = np.empty((0, 0), np.float32)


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
class IntegerPlayouts:
    """A network in integers moves, in one compiled loop. All the playouts advance together, and share its layers."""

    variant: Variant
    player: Player
    depth: int
    evaluator: Evaluator | None  # For the hands that are still on at that depth.
    opponent: Player | str | None = None  # For the other sides: another network, "heuristic" or "random".

    def evaluate(self, positions: Words, seat: int, seeds: Words) -> Doubles:
        game, (values, earned) = self.variant.game, np.empty((2, len(positions)))
        players = self.player, self.opponent if isinstance(self.opponent, tuple) else self.player
        rival = _SAME if self.opponent is None else _COMPILED if isinstance(self.opponent, str) else _NETWORK
        loop = _play_together(game, policy=heuristic_of(game) if self.opponent == "heuristic" else None)
        room = make_room(game, players[0][0], players[1][0]), np.empty((4, len(positions)), np.int64), _NO_LOGITS
        with located(self.variant, positions):
            loop(positions, seat, seeds, self.depth, players, rival, *room, values, earned)
        if self.evaluator and len(rows := np.flatnonzero(values == UNFINISHED)):
            values[rows] = earned[rows] + self.evaluator.evaluate(positions[rows], seat, seeds[rows])
        return values


@driver
def _play_together(
    states: Words,
    seat: int,
    seeds: Words,
    depth: int,
    players: tuple[Player, Player],
    rival: int,
    room: Room,
    lists: Words,
    no_logits: Floats,
    values: Doubles,
    earned: Doubles,
) -> None:
    scores, plies_left, due, keys, moves = scratch(MAX_PLAYERS), lists[0], lists[1], lists[2], lists[3]
    copy_scores(state_at(states, 0, STATE), scores)  # No hand is over yet, so all have the same.
    for row in range(len(states)):
        plies_left[row] = depth
    unfinished = len(states) if depth else 0
    while unfinished:
        for is_rival in range(2):
            count, asks = 0, is_rival == 0 or rival == _NETWORK
            for row in range(len(states)):
                s = state_at(states, row, STATE)
                if plies_left[row] and is_rival == (rival != _SAME) & (s.player % s.sides != seat % s.sides):
                    due[count], keys[count] = row, split(seeds[row], plies_left[row])
                    count += 1
            rows = due[: count if asks else 0]
            choose_moves((rules, featuring, STATE), states, rows, keys, players[is_rival], room, moves, no_logits)
            for index in range(count):
                row, s = due[index], state_at(states, due[index], STATE)
                checked_apply(rules, s, moves[index] if asks else choose(rules, policy, s, keys[index]))
                plies_left[row] = 0 if hand_is_over(s, scores) else plies_left[row] - 1
                unfinished -= plies_left[row] == 0
    for row in range(len(states)):
        s = state_at(states, row, STATE)
        values[row], earned[row] = value_of(s, seat, scores), reward_since(s, seat, scores)


@dataclass(frozen=True)
class PolicyPlayouts:
    """A bot moves, or for the other sides an `opponent`. All playouts advance together, to ask them in batches."""

    variant: Variant
    policy: Bot
    depth: int
    evaluator: Evaluator | None  # For the hands that are still on at that depth.
    opponent: Bot | None = None

    def evaluate(self, positions: Words, seat: int, seeds: Words) -> Doubles:
        self.variant.field(positions, "max_steps")[:] += self.depth  # Search never plays to run the clock down.
        engine, sides = engine_at(self.variant, positions, seeds), np.array(self.variant.sides)
        rows, scores = engine.rows, engine.field("scores").copy()
        arena, values = Arena(engine, []), np.full(len(rows), UNFINISHED)
        for _ in range(self.depth):
            is_rival = (sides[engine.field("player")[rows]] != sides[seat]) & (self.opponent is not None)
            for bot, due in ((self.policy, rows[~is_rival]), (self.opponent, rows[is_rival])):
                if bot is not None and len(due):
                    # All moves that are tried in a world share its seed, so that a network's own chance cancels too.
                    arena.step(due, moves_of(bot, engine, due, seeds[due]))
            values[rows] = hand_values(self.variant, engine.states, rows, scores)[:, seat]
            if not len(rows := rows[values[rows] == UNFINISHED]):
                return values
        if self.evaluator:
            values[rows] = arena.earned[rows, seat] + self.evaluator.evaluate(engine.states[rows], seat, seeds[rows])
        return values


def moves_of(bot: Bot, engine: Engine, rows: Words, keys: Words) -> Words:
    return bot.choose(engine.game, engine.states, rows, keys) if plays_true_states(bot) else ask(bot, engine, rows)
