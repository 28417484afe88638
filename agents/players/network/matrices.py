"""What the compiled passes over many positions share: the matrix product, its memory, and their way to be compiled."""

import functools
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numpy.typing import DTypeLike, NDArray

from cardzoo.envs.kit import kernel
from cardzoo.envs.kit.fingerprint import fingerprint
from cardzoo.envs.kit.intrinsics.products import add_product
from cardzoo.envs.kit.intrinsics.streaming import LINE
from cardzoo.envs.kit.jit import _DRIVER_OPTIONS, _DiskCache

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


def network_driver(function: Callable[..., Any]) -> Callable[[], Any]:
    """Like `driver`, for a loop that knows no game. So it is compiled once for all of them."""

    @functools.cache
    def compiled() -> Any:
        if numba.config.DISABLE_JIT:
            return function
        function.__qualname__ = f"{function.__name__}_{fingerprint(function, [])}"  # type: ignore[arg-type]
        loop = numba.jit(nogil=True, **_DRIVER_OPTIONS)(function)
        loop._cache = _DiskCache(function.__qualname__, "networks")  # noqa: SLF001
        return loop

    return compiled
