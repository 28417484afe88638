"""Large result arrays without the cost of fresh memory."""

import ctypes
import math
import weakref
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from cardzoo.envs.core.drivers import CACHE_LINE

_MOST_KEPT = 3
_WORTH_RECYCLING = 2**16  # Bytes. The allocator recycles smaller blocks by itself.


class _Block:
    def __init__(self, size: int) -> None:
        self.user: Callable[[], NDArray[Any] | None] = lambda: None  # A weak reference to the array on this memory.
        memory = np.empty(size + CACHE_LINE, np.uint8)
        # NumPy does not look through this wrapper, so every view of an array on it keeps that array alive.
        self.memory: Any = (ctypes.c_char * size).from_buffer(memory.data, -memory.ctypes.data % CACHE_LINE)


class Recycler:
    """Hands out arrays of one shape, and uses an array's memory again once nobody holds it or any view of it.

    The system maps fresh memory in page by page, which takes several times as long as stepping the games.
    """

    def __init__(self, shape: tuple[int, ...], dtype: DTypeLike) -> None:
        self._shape, self._dtype = shape, np.dtype(dtype)
        self._bytes = math.prod(shape) * self._dtype.itemsize
        self._blocks: list[_Block] = []

    def empty(self) -> NDArray[Any]:
        if self._bytes < _WORTH_RECYCLING:
            return np.empty(self._shape, self._dtype)
        for block in self._blocks:
            if block.user() is None:
                break
        else:
            block = _Block(self._bytes)
            self._blocks = [block, *self._blocks[: _MOST_KEPT - 1]]
        array = np.ndarray(self._shape, self._dtype, block.memory)
        block.user = weakref.ref(array)
        return array

    def __reduce__(self) -> tuple[Any, ...]:
        return Recycler, (self._shape, self._dtype)
