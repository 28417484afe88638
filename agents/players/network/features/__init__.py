"""What `ppo-v1` reads in place of the observation: features of the position, and of each legal move.

A game's module has the layouts POSITION and MOVE, and `describe(s, position, moves, spare)`, which fills a row of
`moves` for each legal move in order. It reads only what the seat to move knows, and plays no game out. Policy files
rest on these numbers, so they never change. HIDDEN and `reveal(s, out)` are for the critic alone.
"""

import hashlib
import importlib
from functools import cache
from types import ModuleType
from typing import Any

import numpy as np

from cardzoo.envs.core.drivers import Flags
from cardzoo.envs.kit import Floats, Game, Words
from cardzoo.envs.kit.intrinsics.primitives import state_at
from cardzoo.envs.kit.jit import driver
from cardzoo.envs.kit.sets import count_moves, nth_move

# `driver` binds these for each game.
rules: Any = None
features: Any = None
STATE: Any = None

GAMES = ("belote-v0", "dominoes-v0", "three_up_three_down-v0")
SPARE = 96  # Numbers that `describe` may work in.


@cache
def features_of(game: Game) -> ModuleType:
    if not (game := game.parent or game).built_in or game.id not in GAMES:
        raise ValueError(f"Only {', '.join(GAMES)} have features for their moves, not {game.id}.")
    return importlib.import_module(f"{__name__}.{game.name}")


def features_fingerprint(game: Game) -> str:
    module = features_of(game)
    layouts = [[(part.name, part.size) for part in layout.segments] for layout in (module.POSITION, module.MOVE)]
    return hashlib.sha256(repr(layouts).encode()).hexdigest()[:16]


def describe(game: Game, states: Words, rows: Words) -> tuple[Floats, Floats, Flags]:
    """The rows' positions, their moves one after another, and the masks of those. A forced move is left out."""
    module, masks = features_of(game), np.zeros((len(rows), len(game.actions)), np.bool_)
    counts = np.empty(len(rows), np.int64)
    _list_choices(game)(states, rows, masks, counts)
    positions = np.zeros((len(rows), module.POSITION.size), np.float32)
    moves = np.zeros((counts.sum(), module.MOVE.size), np.float32)
    _describe_rows(game, features=module)(states, rows, counts, positions, moves, np.empty(SPARE, np.float32))
    return positions, moves, masks


def reveal(game: Game, states: Words, rows: Words) -> Floats:
    module = features_of(game)
    hidden = np.zeros((len(rows), module.HIDDEN.size), np.float32)
    _reveal_rows(game, features=module)(states, rows, hidden)
    return hidden


@driver
def _list_choices(states: Words, rows: Words, masks: Flags, counts: Words) -> None:
    for index in range(len(rows)):
        s = state_at(states, rows[index], STATE)
        legal = rules.legal(s)
        counts[index] = count_moves(legal) if count_moves(legal) > 1 and not s.winners else 0
        for move in range(counts[index]):
            masks[index, nth_move(legal, move)] = True


@driver
def _describe_rows(states: Words, rows: Words, counts: Words, positions: Floats, moves: Floats, spare: Floats) -> None:
    start = 0
    for index in range(len(rows)):
        s = state_at(states, rows[index], STATE)
        if not s.winners:
            features.describe(s, positions[index], moves[start : start + counts[index]], spare)
        start += counts[index]


@driver
def _reveal_rows(states: Words, rows: Words, hidden: Floats) -> None:
    for index in range(len(rows)):
        features.reveal(state_at(states, rows[index], STATE), hidden[index])
