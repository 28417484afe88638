"""Worlds that fit how a known opponent has played.

No game can take a move back. So the seat remembers its own earlier turns. It draws worlds for one of them, makes the
moves that were made since, and keeps the worlds that lead to what it knows now. A world's weight is
how likely the opponent was to make its moves there.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from cardzoo.agents.arena.bots import Bot
from cardzoo.agents.players.search.evaluators import engine_at
from cardzoo.agents.players.search.playouts import moves_of
from cardzoo.agents.players.search.worlds import LEAST_POOL, Sampler, picked, redrawn
from cardzoo.envs import Turns
from cardzoo.envs.core.faults import located
from cardzoo.envs.core.seeds import split_all
from cardzoo.envs.core.transitions import advance, redraw
from cardzoo.envs.core.turns import decisions_of
from cardzoo.envs.kit import Words, split
from cardzoo.envs.kit.intrinsics.primitives import copy_state, state_at
from cardzoo.envs.kit.jit import driver
from cardzoo.envs.kit.sets import is_among
from cardzoo.envs.kit.state import PLAYING

# `driver` binds these for each game.
rules: Any = None
STATE: Any = None

_MEMORY, _TURNS_KEPT = "cardzoo.search.turns", 12
_POOL = 4  # Worlds that are weighed, for each that is picked.
_MOST_DRAWS = 100  # For each world that fits. A turn at which fewer fit is too long ago.
_TRIAL_WORLDS = 8
_SURPRISE = 0.02  # The weight that is left after a move that the opponent would not have made.


def remember(turns: Turns) -> None:
    due = decisions_of(turns)
    for row, steps in enumerate(due.variant.field(due.worlds, "steps").tolist()):
        earlier = [turn for turn in due.memories[row].get(_MEMORY, ()) if turn[0] < steps]
        due.memories[row][_MEMORY] = (*earlier[-_TURNS_KEPT:], (steps, due.worlds[row, None].copy()))


class InferringSampler:
    """Where no earlier turn is near enough, `otherwise` samples."""

    def __init__(self, opponent: Bot, otherwise: Callable[[Turns], Sampler], turns: Turns) -> None:
        self._opponent, self._otherwise = opponent, otherwise(turns)
        self._turns, self._due = turns, decisions_of(turns)
        self._windows: dict[int, tuple[Words, Words] | None] = {}

    def sample(self, row: int, seeds: Words) -> Words:
        if row not in self._windows:
            self._windows[row] = self._longest_window(row, int(seeds[0]))
        window, size = self._windows[row], max(_POOL * len(seeds), LEAST_POOL)
        if window is None or not len(pool := self._fitting(row, *window, size, int(seeds[0]))):
            return self._otherwise.sample(row, seeds)
        variant, keys = self._due.variant, split_all(~seeds[:1], np.arange(len(pool)))
        engine, weights, own = engine_at(variant, pool, keys), np.ones(len(pool)), self._due.seats[row]
        for move in window[1].tolist():
            if variant.sides[engine.field("player")[0]] != variant.sides[own]:
                weights *= np.where(moves_of(self._opponent, engine, engine.rows, keys) == move, 1, _SURPRISE)
            engine.play(engine.rows, np.full(len(pool), move))
        return picked(engine.states, weights, seeds)

    def _longest_window(self, row: int, seed: int) -> tuple[Words, Words] | None:
        """The world of an earlier turn, and the moves since. One of those must be an opponent's."""
        variant, history, found = self._due.variant, self._turns[row].history, None
        now, own = int(variant.field(self._due.worlds, "steps")[row]), variant.sides[self._due.seats[row]]
        for steps, world in reversed(self._due.memories[row].get(_MEMORY, ())):
            since = history[steps - now :] if steps < now else ()
            if any(variant.sides[move.seat] != own for move in since):
                moves = np.array([variant.game.actions.index(move.action) for move in since])
                if len(self._fitting(row, world, moves, _TRIAL_WORLDS, ~seed)) < _TRIAL_WORLDS:
                    break
                found = world, moves
        return found

    def _fitting(self, row: int, start: Words, moves: Words, count: int, seed: int) -> Words:
        variant = self._due.variant
        known = redrawn(variant, self._due.worlds[row, None], np.zeros(1, np.int64))
        found, trial = np.empty((count, start.shape[1]), np.int64), np.empty_like(start)
        with located(variant, trial):
            return found[: _draw_fitting(variant.game)(start, moves, known, seed, count * _MOST_DRAWS, trial, found)]


@driver
def _draw_fitting(start: Words, moves: Words, known: Words, seed: int, draws: int, trial: Words, found: Words) -> int:
    """Two states agree in all that a seat knows if they are the same once the rest is redrawn from one seed."""
    count, later = 0, state_at(trial, 0, STATE)
    for draw in range(draws):
        s, made = state_at(found, count, STATE), 0
        copy_state(s, state_at(start, 0, STATE))
        redraw(rules, s, s.player, split(seed, draw))
        copy_state(later, s)
        while made < len(moves) and later.status == PLAYING and is_among(rules.legal(later), moves[made]):
            advance(rules, later, moves[made])
            made += 1
        if made == len(moves) and later.status == PLAYING:
            redraw(rules, later, s.player, 0)
            differences = 0
            for word in range(known.shape[1]):
                differences |= trial[0, word] ^ known[0, word]
            count += differences == 0
            if count == len(found):
                break
    return count
