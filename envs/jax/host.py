"""Calling compiled loops on the host from inside a JAX program, once for a whole batch."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import jax
import numpy as np
from jax.experimental.buffer_callback import buffer_callback

Spec = tuple[tuple[int, ...], Any]  # The shape and the type of one game's array.


def on_host(
    fill: Callable[..., None], inputs: Sequence[jax.Array], outputs: Sequence[Spec], edited: jax.Array | None = None
) -> list[jax.Array]:
    """The outputs that `fill(*inputs, *outputs)` writes. It gets NumPy arrays, with a row for each game of a `vmap`.

    If `edited` is given, the first output begins as a copy of it.
    """
    given = [*inputs, *([] if edited is None else [edited])]
    specs = [*((each.shape, each.dtype) for each in inputs), *outputs]
    results = [jax.ShapeDtypeStruct(*spec) for spec in outputs]  # type: ignore[no-untyped-call]
    rank = len(outputs[0][0])
    fill(*(np.zeros((0, *shape), kind) for shape, kind in specs))  # Compile here, and not in one of JAX's threads.

    def in_place(_context: Any, made: Sequence[Any], *arrays: Any) -> None:
        made = [np.asarray(each) for each in made]
        games = math.prod(made[0].shape[: made[0].ndim - rank])
        # Numba would compile each loop again for inputs that are read-only.
        arrays = (*(np.array(each, order="C") for each in map(np.asarray, arrays[: len(inputs)])), *made)
        fill(*(array.reshape(games, *shape) for array, (shape, _) in zip(arrays, specs, strict=True)))

    def with_copies(*arrays: Any) -> list[Any]:
        batch = arrays[0].shape[: arrays[0].ndim - given[0].ndim]
        made = [np.empty((*batch, *shape), kind) for shape, kind in outputs]
        if edited is not None:
            made[0][...] = arrays[-1]
        in_place(None, made, *arrays)
        return made

    # On the processor the loops write into JAX's own buffers. From any other device the arrays have to be copied.
    aliases = None if edited is None else {len(inputs): 0}
    return jax.lax.platform_dependent(
        *given,
        cpu=buffer_callback(in_place, results, vmap_method="broadcast_all", input_output_aliases=aliases),
        default=lambda *arrays: jax.pure_callback(with_copies, results, *arrays, vmap_method="broadcast_all"),
    )
