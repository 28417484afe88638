"""Dense layers in compiled code, and how their numbers lie in memory.

Each row's sums are made in a fixed order, since matrix libraries round differently for each size of batch.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cardzoo.agents.players.network.matrices import aligned, in_lines
from cardzoo.envs.kit import Floats, Words, kernel
from cardzoo.envs.kit.intrinsics.streaming import LINE
from cardzoo.envs.kit.intrinsics.sums import Places, list_active, sum_panel

Layer = tuple[NDArray[np.floating[Any]], NDArray[np.floating[Any]]]  # Weights (inputs, outputs) and biases.
Packed = tuple[Floats, Words]  # Layers' numbers, and their sizes.
# For each of some rows: a layer's inputs, its sums, the places of the inputs that are not zero, and how many they are.
Room = tuple[Floats, Floats, Places, Words]

ROWS_AT_ONCE = 96
_PANEL = 32  # Outputs whose weights lie together. So few stay in the nearest cache while many rows use them.


def pack(layers: Sequence[Layer]) -> Packed:
    """Layers are widened with idle units, so that each input's weights fill whole cache lines."""
    sizes, panels = np.array([len(layers[0][0]), *(in_lines(len(biases)) for _, biases in layers)]), []
    for (weights, biases), inputs, width in zip(layers, sizes, sizes[1:], strict=False):
        layer = np.zeros((inputs + 1, width), np.float32)
        layer[: len(weights), : len(biases)], layer[-1, : len(biases)] = weights, biases
        panels += [layer[:, start : start + _PANEL].ravel() for start in range(0, width, _PANEL)]
    return np.concatenate(panels, out=aligned(sum(map(len, panels)))), sizes


def make_room(rows: int, *sizes: Words) -> Room:
    """For one thread, and for layers of these sizes."""
    shape = rows, max(max(each.tolist()) for each in sizes)
    return np.empty(shape, np.float32), np.empty(shape, np.float32), np.empty(shape, np.int32), np.empty(rows, np.int64)


@kernel
def apply_layer(numbers: Floats, signal: Floats, inputs: int, outputs: int, room: Room) -> None:
    """From each row of `signal` to that row of the room's sums. Most inputs are zero, and are skipped."""
    _, sums, active, counts = room
    in_lines = inputs // LINE * LINE
    for row in range(len(signal)):
        found = 0
        for start in range(0, in_lines, LINE):
            found = list_active(signal[row], start, active[row], found)
        for index in range(in_lines, inputs):
            active[row, np.uint64(found)] = index
            found += signal[row, index] != 0
        counts[row] = found
    for start in range(0, outputs, _PANEL):
        panel = numbers[start * (inputs + 1) :]
        for row in range(len(signal)):
            given, places, out = signal[row][:inputs], active[row][: counts[row]], sums[row][start:]
            if outputs - start >= _PANEL:
                sum_panel(panel, given, places, out, _PANEL)
            else:
                sum_panel(panel, given, places, out, LINE)


@kernel
def apply_layers(numbers: Floats, sizes: Words, tanh: bool, room: Room, rows: int) -> None:
    """From the first rows of the room's signal to those of its sums."""
    signal, sums, start = room[0], room[1], 0
    for layer in range(len(sizes) - 1):
        for row in range(rows if layer else 0):
            _activate(sums[row], signal[row][: sizes[layer]], tanh)
        apply_layer(numbers[start:], signal[:rows], sizes[layer], sizes[layer + 1], room)
        start += (sizes[layer] + 1) * sizes[layer + 1]


@kernel
def _activate(sums: Floats, signal: Floats, tanh: bool) -> None:
    if tanh:
        for index in range(len(signal)):
            signal[index] = math.tanh(sums[index])
    else:
        for index in range(len(signal)):
            signal[index] = max(sums[index], np.float32(0))
