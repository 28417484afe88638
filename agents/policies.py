"""Compiled policies: random play, and each game's heuristic.

A policy is a module with a kernel `heuristic(s, noise)` that returns a legal move for `s.player`, reading only what
that seat knows. `noise` is a random word. None stands for random play.
"""

import importlib
import importlib.util
from functools import cache
from types import ModuleType
from typing import Any

from cardzoo.envs.core.transitions import advance, reward_since, shuffle_for_deal
from cardzoo.envs.kit import MAX_PLAYERS, Game, State, Words, inline_kernel, scratch, split
from cardzoo.envs.kit.chance import random_move
from cardzoo.envs.kit.intrinsics.primitives import spare_state, state_at
from cardzoo.envs.kit.jit import driver
from cardzoo.envs.kit.state import PLAYING

# `driver` binds these for each game.
rules: Any = None
policy: Any = None
STATE: Any = None


@cache
def heuristic_of(game: Game) -> ModuleType | None:
    """The game's heuristic: in its own module, or in `agents.heuristics`. Where it has none, random play stands in."""
    if hasattr(game.rules, "heuristic"):
        return game.rules
    name = f"cardzoo.agents.heuristics.{(game.parent or game).name}"
    return importlib.import_module(name) if importlib.util.find_spec(name) else None


@inline_kernel
def choose(rules: Any, policy: Any, s: State, noise: int) -> int:
    if policy is None:
        return random_move(rules.legal(s), noise)
    return policy.heuristic(s, noise)


@inline_kernel
def play_out(rules: Any, policy: Any, s: State, seed: int) -> None:
    while s.status == PLAYING:
        advance(rules, s, choose(rules, policy, s, split(seed, s.steps)))


@driver
def choose_rows(worlds: Words, keys: Words, actions: Words) -> None:
    for row in range(len(worlds)):
        s = state_at(worlds, row, STATE)
        actions[row] = choose(rules, policy, s, split(keys[row], s.steps)) if s.status == PLAYING else 0


@driver
def play_many_out(states: Words, seed: int, playouts: int, rewards: Any) -> None:
    """Play copies of the first state to their ends, and add each seat's rewards for the whole game to `rewards`."""
    no_scores = scratch(MAX_PLAYERS)
    for playout in range(playouts):
        s = spare_state(state_at(states, 0, STATE))
        play_out(rules, policy, s, split(seed, playout))
        for seat in range(s.players):
            rewards[seat] += reward_since(s, seat, no_scores)


@driver
def play_deals_out(blank: Words, key: int, first_deal: int, deals: int) -> int:
    """Deal and play whole games, and return how many decisions they took. This is what `cardzoo speed` times."""
    decisions = 0
    for deal in range(first_deal, first_deal + deals):
        s = spare_state(state_at(blank, 0, STATE))
        shuffle_for_deal(s, key, deal)
        rules.reset(s)
        play_out(rules, policy, s, split(s.seed, -3))
        decisions += s.steps
    return decisions
