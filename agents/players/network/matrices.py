"""What the compiled passes over many positions share: the matrix product and its memory."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from cardzoo.envs.kit import kernel
from cardzoo.envs.kit.intrinsics.products import add_product
from cardzoo.envs.kit.intrinsics.streaming import LINE

Flat = NDArray[Any]


def in_lines(size: int) -> int:
    """A number of words, rounded up to whole cache lines."""
    return -(-size // LINE) * LINE


def aligned(size: int, kind: DTypeLike = np.float32, make: Callable[..., Flat] = np.zeros) -> Flat:
    """32-bit words that start at a cache line."""
    words = make(size + LINE, kind)
    return words[-words.ctypes.data // 4 % LINE :][:size]


@kernel
def multiply(
    left: Flat, right: Flat, start: Flat, out: Flat, shape: tuple[int, int, int], steps: tuple[int, int, int]
) -> None:
    """`add_product`, whose code is long, in one copy."""
    add_product(left, right, start, out, shape, steps)
