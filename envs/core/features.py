"""Features: numbers for the position as the seat to move knows it, and for each of its legal moves."""

from typing import Any, NamedTuple

import numpy as np

from cardzoo.envs.core.faults import GameError
from cardzoo.envs.kit import Floats, Game, State, Words, inline_kernel, lowest, without_lowest
from cardzoo.envs.kit.intrinsics.primitives import state_at
from cardzoo.envs.kit.jit import driver
from cardzoo.envs.kit.sets import count_moves
from cardzoo.envs.kit.state import PLAYING, TRUNCATED

# `driver` binds these for each game.
rules: Any = None
featuring: Any = None
STATE: Any = None


class Features(NamedTuple):
    """The features of some games. A game that is over has no moves."""

    position: Floats
    """A row for each game, laid out as `game.features.position`."""
    moves: Floats
    """A row for each legal move, in order of game and action, laid out as `game.features.move`."""
    row: Words
    """For each move, its game's row in `position`."""
    action: Words
    """For each move, its action's number."""


def features_at(game: Game, states: Words, rows: Words, forced: bool = True) -> Features:
    """The features in some rows of states. Without `forced`, a row with one legal move is left blank, to save time."""
    counts = np.empty(len(rows), np.int64)
    total = _count_rows(game)(states, rows, 1 if forced else 2, counts)
    found = Features(
        np.empty((len(rows), game.features.position.size), np.float32),
        np.empty((total, game.features.move.size), np.float32),
        np.empty(total, np.int64),
        np.empty(total, np.int64),
    )
    _describe_rows(game)(states, rows, counts, *found)
    if not game.built_in:
        _check_finite(game, found)
    return found


def hidden_features_at(game: Game, states: Words, rows: Words) -> Floats:
    """What the seat to move cannot see. It has no columns in a game that declares none."""
    hidden = np.zeros((len(rows), game.features.hidden.size), np.float32)
    if hidden.size:
        _reveal_rows(game)(states, rows, hidden)
    return hidden


def _check_finite(game: Game, found: Features) -> None:
    for values, layout in ((found.position, game.features.position), (found.moves, game.features.move)):
        if not np.isfinite(values).all():
            name = next(name for name, part in layout.items() if not np.isfinite(values[:, part]).all())
            raise GameError(f"In {game.id}, the features' segment {name!r} is NaN or infinite. Never divide by zero.")


@inline_kernel
def describe(rules: Any, featuring: Any, s: State, actions: Words, position: Floats, moves: Floats) -> int:
    """Write one state's features and legal actions, and return how many moves it has. There must be room for them.

    A truncated game keeps its position, which a critic needs to value it. A finished one may have no seat to move, so
    it gets zeros, unless the position is the observation.
    """
    count = 0
    if s.status == PLAYING:
        legal = rules.legal(s)
        for word in range(len(legal)):
            rest = legal[word]
            while rest:
                actions[count] = 64 * word + lowest(rest)
                count, rest = count + 1, without_lowest(rest)
    _clear(position)
    for move in range(count):
        _clear(moves[move])
    if featuring is None:
        rules.observe(s, s.player, position)
        for move in range(count):
            moves[move, actions[move]] = 1
    elif s.status == PLAYING or s.status == TRUNCATED:
        featuring.write_features(s, actions[:count], position, moves[:count])
    return count


@inline_kernel
def _clear(numbers: Floats) -> None:
    for index in range(len(numbers)):
        numbers[index] = 0


@driver
def _count_rows(states: Words, rows: Words, fewest: int, counts: Words) -> int:
    """A row that is to be left blank gets a count of -1."""
    total = 0
    for index in range(len(rows)):
        s = state_at(states, rows[index], STATE)
        moves = count_moves(rules.legal(s)) if s.status == PLAYING else 0
        counts[index] = -1 if 0 < moves < fewest else moves
        total += max(counts[index], 0)
    return total


@driver
def _describe_rows(
    states: Words, rows: Words, counts: Words, position: Floats, moves: Floats, row: Words, action: Words
) -> None:
    start = 0
    for index in range(len(rows)):
        if counts[index] < 0:
            _clear(position[index])
            continue
        s, end = state_at(states, rows[index], STATE), start + counts[index]
        describe(rules, featuring, s, action[start:end], position[index], moves[start:end])
        for move in range(start, end):
            row[move] = index
        start = end


@driver
def _reveal_rows(states: Words, rows: Words, hidden: Floats) -> None:
    for index in range(len(rows)):
        featuring.write_hidden_features(state_at(states, rows[index], STATE), hidden[index])
