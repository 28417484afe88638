"""Products of float32 matrices. They are rounded to bfloat16 on the way if the spare words are uint32."""

import numpy as np

from cardzoo.agents.players.network.matrices import Flat, multiply
from cardzoo.envs.kit import Floats, inline_kernel, kernel

Shape = tuple[int, int, int]  # The rows, the inner size and the columns, in numbers.


@inline_kernel
def is_paired(words: Flat) -> bool:
    return words.dtype.type(0.5) == 0  # True of an integer type, and known when compiling.


@kernel
def _pair_columns(numbers: Floats, words: Flat) -> None:
    """Round a matrix to bfloat16. Each word pairs two neighbours in a row."""
    bits, halves = numbers.view(np.uint32), words.view(np.uint16)
    for index in range(len(bits)):
        halves[index] = np.uint32(bits[index] + np.uint32(0x8000)) >> np.uint32(16)


@kernel
def pair_rows(numbers: Floats, words: Flat) -> None:
    """The same, but each word pairs a row of the first half with one of the second."""
    half = len(numbers) // 2
    low, high = numbers[:half].view(np.uint32), numbers[half:].view(np.uint32)
    for index in range(half):
        first, second = np.uint32(low[index] + np.uint32(0x8000)), np.uint32(high[index] + np.uint32(0x8000))
        words[index] = first >> np.uint32(16) | second & np.uint32(0xFFFF0000)


@kernel
def apply_matrix(
    numbers: Floats, weights: Flat, start: Floats, out: Floats, shape: Shape, step: int, spare: Flat
) -> None:
    """`out = start + numbers @ weights`. The inner size is in numbers, and `step` leads to the next row of `start`."""
    stride, shift = len(numbers) // shape[0], is_paired(weights)
    if shift:
        _pair_columns(numbers, spare)
    shape = shape[0], shape[1] + shift >> shift, shape[2]
    multiply(spare if shift else numbers.view(weights.dtype), weights, start, out, shape, (stride >> shift, 1, step))


@kernel
def apply_transposed(
    left: Floats, right: Floats, start: Floats, out: Floats, shape: Shape, step: int, spare: tuple[Flat, Flat]
) -> None:
    """`out = start + left.T @ right`. The inner size must be even."""
    factors, shift = (left.view(spare[0].dtype), right.view(spare[0].dtype)), is_paired(spare[0])
    if shift:
        factors = spare
        pair_rows(left, spare[0])
        pair_rows(right, spare[1])
    steps = 1, len(left) // shape[1], step
    multiply(factors[0], factors[1], start, out, (shape[0], shape[1] >> shift, shape[2]), steps)
