"""Compiled policies: random play, and each game's heuristic.

A policy is a module with a kernel `heuristic(s, noise)` that returns a legal move for `s.player`, reading only what
that seat knows. `noise` is a random word. None stands for random play. A policy that reads its noise may add
a kernel `heuristic_probabilities(s, out)`, which writes each action's probability into the zeroed `out`.
"""

import dis
import importlib
import importlib.util
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from types import ModuleType
from typing import Any

import numpy as np

from cardzoo.envs.core.drivers import Doubles
from cardzoo.envs.core.faults import GameError, locate
from cardzoo.envs.core.transitions import advance, reward_since, shuffle_for_deal
from cardzoo.envs.core.variant import Variant
from cardzoo.envs.kit import MAX_PLAYERS, Game, State, Words, inline_kernel, scratch, split
from cardzoo.envs.kit.chance import random_move
from cardzoo.envs.kit.family import lineage
from cardzoo.envs.kit.intrinsics.primitives import copy_state, is_built_in, spare_state, state_at
from cardzoo.envs.kit.jit import brief_driver, driver
from cardzoo.envs.kit.state import PLAYING

POSITION, MOVE = range(2)  # The rows of a trace.

# `driver` binds these for each game.
rules: Any = None
policy: Any = None
STATE: Any = None


@cache
def heuristic_of(game: Game) -> ModuleType | None:
    """The game's heuristic: in its own module, or in `players.heuristics`. None where it has none."""
    for each in lineage(game):  # A variant keeps its parent's.
        name = f"cardzoo.agents.players.heuristics.{each.name}"
        if hasattr(each.rules, "heuristic"):
            return each.rules
        if each.built_in and importlib.util.find_spec(name):
            return importlib.import_module(name)
    return None


@cache
def reads_noise(policy: ModuleType) -> bool:
    """Whether the heuristic's code so much as mentions its second argument. If not, it always plays the same move."""
    code = getattr(policy.heuristic, "py_func", policy.heuristic).__code__
    # One instruction may name two variables.
    operands = (step.argval for step in dis.get_instructions(code) if step.opcode in dis.haslocal + dis.hasfree)
    mentioned = {name for operand in operands for name in (operand if isinstance(operand, tuple) else [operand])}
    return code.co_argcount < 2 or code.co_varnames[1] in mentioned


@inline_kernel
def choose(rules: Any, policy: Any, s: State, noise: int) -> int:
    if policy is None:
        return random_move(rules.legal(s), noise)
    return policy.heuristic(s, noise)


@contextmanager
def traced(variant: Variant) -> Iterator[Words]:
    """A trace for playouts: in a user's game they keep their position and their move there, for a fault to be shown.

    Our own games play on the stack, and leave the trace alone.
    """
    trace = np.zeros((2, variant.blank.shape[1]), np.int64)
    try:
        yield trace
    except GameError as error:
        raise locate(error, variant, trace[POSITION, None], actions=trace[MOVE, :1]) from None


@inline_kernel
def noted(rules: Any, move: int, last_move: Words) -> int:
    if not is_built_in(rules):
        last_move[0] = move
    return move


@inline_kernel
def play_out(rules: Any, policy: Any, s: State, seed: int, last_move: Words) -> None:
    while s.status == PLAYING:
        advance(rules, s, noted(rules, choose(rules, policy, s, split(seed, s.steps)), last_move))


@driver
def choose_rows(worlds: Words, keys: Words, actions: Words) -> None:
    for row in range(len(worlds)):
        s = state_at(worlds, row, STATE)
        actions[row] = choose(rules, policy, s, split(keys[row], s.steps)) if s.status == PLAYING else 0


@brief_driver
def choose_one(world: Words, key: int) -> int:
    s = state_at(world, 0, STATE)
    return choose(rules, policy, s, split(key, s.steps)) if s.status == PLAYING else 0


@driver
def weigh_rows(worlds: Words, probabilities: Doubles) -> None:
    """`probabilities` comes zeroed."""
    for row in range(len(worlds)):
        s = state_at(worlds, row, STATE)
        if s.status == PLAYING:
            policy.heuristic_probabilities(s, probabilities[row])


@driver
def play_many_out(states: Words, seed: int, playouts: int, rewards: Any, trace: Words) -> None:
    """Play copies of the first state to their ends, and add each seat's rewards for the whole game to `rewards`."""
    no_scores = scratch(MAX_PLAYERS)
    start = state_at(states, 0, STATE)
    s = spare_state(start) if is_built_in(rules) else state_at(trace, POSITION, STATE)
    for playout in range(playouts):
        copy_state(s, start)
        play_out(rules, policy, s, split(seed, playout), trace[MOVE])
        for seat in range(s.players):
            rewards[seat] += reward_since(s, seat, no_scores)


@driver
def play_deals_out(blank: Words, key: int, first_deal: int, deals: int) -> int:
    """Deal and play whole games, and return how many decisions they took. This is what `cardzoo speed` times."""
    decisions, last_move = 0, scratch(1)
    for deal in range(first_deal, first_deal + deals):
        s = spare_state(state_at(blank, 0, STATE))
        shuffle_for_deal(s, key, deal)
        rules.reset(s)
        play_out(rules, policy, s, split(s.seed, -3), last_move)
        decisions += s.steps
    return decisions
