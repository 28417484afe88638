"""A policy's network, its file, and the compiled loop that plays it."""

import hashlib
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from cardzoo.agents.nn.archive import Arrays, read_archive, reading, write_archive
from cardzoo.envs.kit import Floats, Game, Words, inline_kernel, kernel, split
from cardzoo.envs.kit.intrinsics.primitives import state_at
from cardzoo.envs.kit.jit import driver
from cardzoo.envs.kit.sets import count_moves, nth_move
from cardzoo.envs.kit.state import PLAYING

# `driver` binds these for each game.
rules: Any = None
STATE: Any = None

Layer = tuple[NDArray[np.floating[Any]], NDArray[np.floating[Any]]]  # Weights (inputs, outputs) and biases.


def encoding_of(game: Game) -> str:
    """A fingerprint of what a network's inputs and outputs stand for."""
    layout = [(segment.name, int(segment.size)) for segment in game.observation.segments]
    return hashlib.sha256(repr((layout, game.actions)).encode()).hexdigest()[:16]


class _Header(msgspec.Struct):
    game: str
    encoding: str
    activation: str
    greedy: bool
    training: Any = {}
    cardzoo: Any = None

    def __post_init__(self) -> None:
        if self.activation not in ("relu", "tanh"):
            raise ValueError("its activation must be relu or tanh")


@dataclass(frozen=True, eq=False)
class Network:
    """Dense layers from an observation to one logit for each action."""

    game: str  # With its version.
    encoding: str
    layers: Sequence[Layer]
    activation: str = "relu"
    greedy: bool = False
    training: Mapping[str, Any] = field(default_factory=dict)  # How it was made. Its play does not depend on this.

    def save(self, path: Path) -> None:
        header = _Header(self.game, self.encoding, self.activation, self.greedy, self.training, version("cardzoo"))
        write_archive(path, "policy", header, layer_arrays(self.layers))

    @staticmethod
    def load(path: Path) -> "Network":
        header, arrays = read_archive(path, "policy", _Header)
        with reading(path, "policy"):
            layers = layers_in(arrays)
        return Network(header.game, header.encoding, layers, header.activation, header.greedy, header.training)

    def check_game(self, game: Game, name: str) -> None:
        if self.game != game.id:
            raise ValueError(f"{name} was trained for {self.game:.60}, so it cannot play {game.id}.")
        sizes = (len(self.layers[0][0]), len(self.layers[-1][1]))
        if self.encoding != encoding_of(game) or sizes != (game.observation.size, len(game.actions)):
            raise ValueError(f"{name} was trained on another encoding of {game.id}'s observations or actions. Retrain.")

    @cached_property
    def _packed(self) -> tuple[Floats, Words]:
        numbers = np.concatenate([part.ravel() for layer in self.layers for part in layer], dtype=np.float32)
        return numbers, np.array([len(self.layers[0][0]), *(len(biases) for _, biases in self.layers)])

    def choose(self, game: Game, states: Words, rows: Words, keys: Words, greedy: bool) -> Words:
        """The move of the seat on turn in each of the rows. The game must have passed `check_game`."""
        numbers, sizes = self._packed
        widest, actions = int(sizes.max()), np.empty(len(rows), np.int64)
        spare = (np.empty(widest, np.float32), np.empty(widest, np.float32), np.empty(widest, np.int64))
        _choose_rows(game)(states, rows, keys, numbers, sizes, self.activation == "tanh", greedy, *spare, actions)
        return actions


def layer_arrays(layers: Sequence[Layer], prefix: str = "") -> Arrays:
    names = ("weights", "biases")
    return {f"{prefix}{names[k]}_{index}": layer[k] for index, layer in enumerate(layers) for k in range(2)}


def layers_in(arrays: Arrays, prefix: str = "") -> list[Layer]:
    """The layers that `layer_arrays` stored, checked so that the compiled loop can trust their shapes."""
    layers: list[Layer] = []
    while not layers or f"{prefix}weights_{len(layers)}" in arrays:
        weights, biases = arrays[f"{prefix}weights_{len(layers)}"], arrays[f"{prefix}biases_{len(layers)}"]
        fits = weights.ndim == 2 and weights.size and biases.shape == weights.shape[1:]
        if not fits or (layers and len(weights) != len(layers[-1][1])):
            raise ValueError(f"the shapes of layer {len(layers)} do not fit")
        if weights.dtype.kind != "f" or biases.dtype.kind != "f":
            raise ValueError(f"layer {len(layers)} is not made of floats")
        if float(max(np.abs(weights).max(), np.abs(biases).max())) > float(np.finfo(np.float32).max):
            raise ValueError(f"layer {len(layers)} has numbers too large for float32")
        layers.append((weights, biases))
    return layers


@kernel
def _apply_layer(numbers: Floats, inputs: Floats, outputs: Floats, active: Words) -> None:
    """One row at a time and in a fixed order, since matrix libraries round differently for each size of batch.

    Most inputs are zero, and are skipped. The rest go four at a time, which spares loads and stores of the sums.
    """
    width, found = len(outputs), 0
    for index in range(len(inputs)):
        active[found] = index
        found += inputs[index] != 0
    biases = numbers[len(inputs) * width :]
    for out in range(width):
        outputs[out] = biases[out]
    for first in range(0, found - 3, 4):
        a, b, c, d = active[first], active[first + 1], active[first + 2], active[first + 3]
        xa, xb, xc, xd = inputs[a], inputs[b], inputs[c], inputs[d]
        wa, wb, wc, wd = numbers[a * width :], numbers[b * width :], numbers[c * width :], numbers[d * width :]
        for out in range(width):
            outputs[out] += (xa * wa[out] + xb * wb[out]) + (xc * wc[out] + xd * wd[out])
    for rest in range(found - found % 4, found):
        x, weights = inputs[active[rest]], numbers[active[rest] * width :]
        for out in range(width):
            outputs[out] += x * weights[out]


@kernel
def _apply_layers(numbers: Floats, sizes: Words, tanh: bool, signal: Floats, sums: Floats, active: Words) -> None:
    """From the observation in `signal` to the logits in `sums`."""
    start = 0
    for layer in range(len(sizes) - 1):
        if layer and tanh:
            for index in range(sizes[layer]):
                signal[index] = math.tanh(sums[index])
        elif layer:
            for index in range(sizes[layer]):
                signal[index] = max(sums[index], np.float32(0))
        _apply_layer(numbers[start:], signal[: sizes[layer]], sums[: sizes[layer + 1]], active)
        start += (sizes[layer] + 1) * sizes[layer + 1]


@inline_kernel
def _best_move(legal: tuple[int, ...], logits: Floats, greedy: bool, noise: int) -> int:
    """The legal move with the highest logit. With Gumbel noise added, that is a sample from their softmax."""
    best, best_logit = nth_move(legal, 0), -np.inf
    for index in range(count_moves(legal)):
        move = nth_move(legal, index)
        logit = np.float64(logits[move])
        if not greedy:
            uniform = ((split(noise, move) & 0xFFFFFFFF) + 0.5) / 2**32
            logit -= math.log(-math.log(uniform))
        if logit > best_logit:
            best, best_logit = move, logit
    return best


@driver
def _choose_rows(
    states: Words,
    rows: Words,
    keys: Words,
    numbers: Floats,
    sizes: Words,
    tanh: bool,
    greedy: bool,
    signal: Floats,
    sums: Floats,
    active: Words,
    actions: Words,
) -> None:
    for index in range(len(rows)):
        s = state_at(states, rows[index], STATE)
        actions[index] = 0
        if s.status != PLAYING:
            continue
        legal = rules.legal(s)
        if count_moves(legal) > 1:
            for place in range(sizes[0]):
                signal[place] = 0
            rules.observe(s, s.player, signal[: sizes[0]])
            _apply_layers(numbers, sizes, tanh, signal, sums, active)
        actions[index] = _best_move(legal, sums, greedy, split(keys[index], s.steps))
