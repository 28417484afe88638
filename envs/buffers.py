"""Large result arrays without the cost of fresh memory."""

import math
import weakref
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

_CACHE_LINE = 64
_MOST_KEPT = 3
_WORTH_RECYCLING = 2**16  # Bytes. The allocator recycles smaller blocks by itself.


class Recycler:
    """Hands out arrays of one shape, and uses an array's memory again once nobody holds it or any view of it.

    The system maps fresh memory in page by page, which takes several times as long as stepping the games.
    """

    def __init__(self, shape: tuple[int, ...], dtype: DTypeLike) -> None:
        self._shape, self._dtype = shape, np.dtype(dtype)
        self._bytes = math.prod(shape) * self._dtype.itemsize
        self._blocks: list[tuple[weakref.ref[NDArray[Any]], memoryview]] = []

    def empty(self) -> NDArray[Any]:
        if self._bytes < _WORTH_RECYCLING:
            return np.empty(self._shape, self._dtype)
        if free := [index for index, (user, _) in enumerate(self._blocks) if user() is None]:
            _, block = self._blocks.pop(free[0])
        else:
            memory = np.empty(self._bytes + _CACHE_LINE, np.uint8)
            block = memory[-memory.ctypes.data % _CACHE_LINE :][: self._bytes].data
        flat = np.frombuffer(block, self._dtype)  # Every view of the result has this as its base, and keeps it alive.
        self._blocks = [(weakref.ref(flat), block), *self._blocks[: _MOST_KEPT - 1]]
        return flat.reshape(self._shape)

    def __reduce__(self) -> tuple[Any, ...]:
        return Recycler, (self._shape, self._dtype)
