"""Filling a row of features."""

from typing import Any

from cardzoo.envs.kit.intrinsics.primitives import Floats, State
from cardzoo.envs.kit.jit import inline_kernel, kernel

MATCH_SIZE = 10


@inline_kernel
def put(out: Floats, start: int, values: tuple[Any, ...]) -> None:
    """Write the values from `out[start]` on. They must all be of one type, such as all flags or all floats."""
    for index in range(len(values)):
        out[start + index] = values[index]


@inline_kernel
def put_steps(out: Floats, start: int, amount: int, size: int) -> None:
    """Write `size` flags from `out[start]` on: whether the amount is at least 1, at least 2, and so on."""
    for index in range(size):
        out[start + index] = amount > index


@kernel
def put_match(out: Floats, start: int, s: State, hand: int) -> None:
    """What each of two sides still needs, on scales around the usual score of a `hand`. A single hand is all zeros."""
    if s.target:
        for side in range(2):
            needs = max(s.target - s.scores[(s.player + side) % 2], 0)
            for scale in range(5):
                out[start + 5 * side + scale] = max(1 - needs / (hand * 2.0 ** (scale - 2)), 0)
