"""A network on features in 16-bit integers, from the states to the moves in one compiled call.

Signals and weights have a fixed binary point. Integer sums are exact in any order, so several positions can go through
each layer together, and a move still depends neither on the batch nor on the processor.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from cardzoo.agents.players.network.dense import Layer
from cardzoo.agents.players.network.forward import best_move
from cardzoo.agents.players.network.matrices import Flat, aligned, in_lines, multiply
from cardzoo.envs.core.features import describe
from cardzoo.envs.kit import Floats, Game, Words, inline_kernel, kernel, split
from cardzoo.envs.kit.intrinsics.primitives import state_at
from cardzoo.envs.kit.jit import driver
from cardzoo.envs.kit.sets import count_moves, nth_move
from cardzoo.envs.kit.state import PLAYING

# `driver` binds these for each game.
rules: Any = None
featuring: Any = None
STATE: Any = None

_SIGNAL_BITS, _WEIGHT_BITS, _MOST = 9, 12, 2**15 - 1  # Bits after the point. Released policies rest on these.
_SUM_BITS = _SIGNAL_BITS + _WEIGHT_BITS
LARGEST_SIGNAL, LARGEST_WEIGHT = _MOST / 2**_SIGNAL_BITS, _MOST / 2**_WEIGHT_BITS
_POSITIONS, _MOVES = 24, 128  # That wait for the network at most, but for the last position's moves.
_PAIRS, _COLUMNS, _WEIGHTS, _BIASES = range(4)  # The columns of a table of layers.


class Layers(NamedTuple):
    table: Words
    entry: int  # The first layer for moves.
    words: Flat  # Pairs of weights, and biases.


Player = tuple[Layers, bool, int]  # With whether it is greedy, and its patience.


class Room(NamedTuple):
    """One thread's memory."""

    position: Floats  # One position's features.
    moves: Floats
    actions: Words
    positions: Flat  # The features of those that wait, as rows of pairs.
    all_moves: Flat
    waiting: Words  # For each, its index among the rows.
    starts: Words  # And its first move.
    signal: Flat
    sums: Flat
    context: Flat
    logits: Floats


def fits_integers(layers: Sequence[Layer]) -> bool:
    return all(np.abs(weights).max() <= LARGEST_WEIGHT >= np.abs(biases).max() / 8 for weights, biases in layers)


def rounded(trunk: Sequence[Layer], head: Sequence[Layer]) -> Layers:
    """The layers must pass `fits_integers`."""
    table, parts, start = [], [], 0
    for weights, biases in (*trunk, *head):
        (inputs, outputs), pairs, columns = weights.shape, -(-len(weights) // 2), in_lines(len(biases))
        halves, first = np.zeros((2 * pairs, columns), np.int16), np.zeros(columns, np.int32)
        halves[:inputs, :outputs] = np.rint(weights.astype(np.float64) * 2**_WEIGHT_BITS)
        first[:outputs] = np.rint(biases.astype(np.float64) * 2**_SUM_BITS)
        parts += [halves.reshape(pairs, 2, columns).swapaxes(1, 2).ravel().view(np.int32), first]
        table.append((pairs, columns, start, start + pairs * columns))
        start += (pairs + 1) * columns
    return Layers(np.array(table, np.int64), len(trunk), np.concatenate(parts, out=aligned(start, np.int32)))


def make_room(game: Game, *networks: Layers) -> Room:
    actions, width = len(game.actions), max(int(layers.table[:, _COLUMNS].max()) for layers in networks)
    position, move = (-(-layout.size // 2) for layout in (game.features.position, game.features.move))
    signal, sums, context = aligned(3 * (_MOVES + actions) * width, np.int32, np.empty).reshape(3, -1)
    return Room(
        np.empty(2 * position, np.float32),
        np.empty((actions, 2 * move), np.float32),
        np.empty(actions, np.int64),
        np.empty(_POSITIONS * position, np.int32),
        np.empty((_MOVES + actions) * move, np.int32),
        np.zeros(_POSITIONS + 1, np.int64),
        np.zeros(_POSITIONS + 1, np.int64),
        signal,
        sums,
        context,
        np.empty(actions, np.float32),
    )


@kernel
def _round(numbers: Floats, words: Flat) -> None:
    halves, most = words.view(np.int16), np.float32(_MOST)
    for index in range(len(numbers)):
        halves[index] = np.int32(np.rint(min(most, max(-most, numbers[index] * np.float32(2**_SIGNAL_BITS)))))


@kernel
def _rectify(sums: Flat, words: Flat) -> None:
    halves = words.view(np.int16)
    for index in range(len(sums)):
        nearest: Any = np.int32((sums[index] >> _WEIGHT_BITS - 1) + 1) >> 1
        halves[index] = min(max(nearest, 0), _MOST)


@kernel
def _add(sums: Flat, context: Flat) -> None:
    for index in range(len(context)):
        sums[index] += context[index]


@kernel
def _score(layers: Layers, room: Room, positions: int) -> None:
    """Each waiting move's logit ends up at the start of its row of the sums."""
    signal, step, rows = room.positions, len(room.position) // 2, positions
    for number in range(len(layers.table)):
        layer = layers.table[number]
        if number == layers.entry:
            signal, step, rows = room.all_moves, room.moves.shape[1] // 2, room.starts[positions]
        elif number:
            signal, step = room.signal, layers.table[number - 1, _COLUMNS] // 2
            _rectify(room.sums[: rows * 2 * step], signal)
        width, out = layer[_COLUMNS], room.context if number + 1 == layers.entry else room.sums
        weights, biases = layers.words[layer[_WEIGHTS] :], layers.words[layer[_BIASES] :]
        multiply(signal, weights, biases, out, (rows, layer[_PAIRS], width), (step, 1, 0))
        for place in range(positions if number == layers.entry else 0):
            for move in range(room.starts[place], room.starts[place + 1]):
                _add(out[move * width :], room.context[place * width :][:width])


@inline_kernel
def choose_moves(
    game: tuple[Any, Any, Any],
    states: Words,
    rows: Words,
    keys: Words,
    player: Player,
    room: Room,
    actions: Words,
    logits: Floats,
) -> None:
    """`game` is a driver's `rules`, `featuring` and `STATE`.

    `logits` may have no columns. A row with a forced move, or with none, leaves its own as they were.
    """
    (rules, featuring, record), (layers, greedy, patience), waiting = game, player, 0
    for index in range(len(rows)):
        s, first = state_at(states, rows[index], record), room.starts[waiting]
        actions[index] = 0
        if s.status == PLAYING:
            legal = rules.legal(s)
            actions[index] = nth_move(legal, 0)
            if count_moves(legal) > 1:
                count = describe(rules, featuring, s, room.actions, room.position, room.moves)
                _round(room.position, room.positions[waiting * len(room.position) // 2 :])
                for move in range(count):
                    _round(room.moves[move], room.all_moves[(first + move) * room.moves.shape[1] // 2 :])
                room.waiting[waiting], room.starts[waiting + 1] = index, first + count
                waiting += 1
        if waiting < _POSITIONS and room.starts[waiting] < _MOVES and index + 1 < len(rows):
            continue
        _score(layers, room, waiting)
        for place in range(waiting):
            chosen = room.waiting[place]
            s, own = state_at(states, rows[chosen], record), logits[chosen] if logits.shape[1] else room.logits
            legal, step = rules.legal(s), layers.table[-1, _COLUMNS]
            for move in range(count_moves(legal)):
                own[nth_move(legal, move)] = room.sums[(room.starts[place] + move) * step] / 2**_SUM_BITS
            late = max(s.steps / patience - 1, 0) if patience else 0
            heat: Any = np.float32(late + (not greedy))  # As in `temperatures`.
            actions[chosen] = best_move(legal, own, heat, split(keys[chosen], s.steps))
        waiting = 0


@driver
def play_integers(
    states: Words, rows: Words, keys: Words, player: Player, room: Room, actions: Words, out: Floats
) -> None:
    choose_moves((rules, featuring, STATE), states, rows, keys, player, room, actions, out)
