"""Writing past the caches. A plain store first reads its cache line from memory, only to overwrite it."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.np.arrayobj import populate_array

from cardzoo.envs.kit.intrinsics.primitives import Floats, check_bounds, primitive

LINE = 16  # Floats in a cache line.

_I64 = ir.IntType(64)
_LINE = ir.VectorType(ir.FloatType(), LINE)
_FLOATS = types.float32[::1]


def _lower_lines(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    size = signature.args[0].literal_value
    with builder.goto_entry_block():
        lines = builder.alloca(ir.ArrayType(_LINE, size // LINE + 1))
    array, data = context.make_array(_FLOATS)(context, builder), builder.bitcast(lines, _LINE.element.as_pointer())
    populate_array(array, data=data, shape=[_I64(size)], strides=[_I64(4)], itemsize=_I64(4), meminfo=None)
    return array._getvalue()


@primitive(lambda size: _FLOATS(size) if isinstance(size, types.IntegerLiteral) else None, _lower_lines)
def spare_floats(size: int) -> Floats:
    """An array on the stack that starts at a cache line and is not cleared. `size` must be a constant."""
    return np.empty(size, np.float32)


def _lower_stream(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    target, source = (context.make_array(signature.args[at])(context, builder, args[at]) for at in (0, 2))
    first, lines = args[1], args[3]
    with cgutils.for_range(builder, lines) as loop:
        addresses = []
        for array, line in ((target, builder.add(first, loop.index)), (source, loop.index)):
            check_bounds(context, builder, builder.add(builder.mul(line, _I64(LINE)), _I64(LINE - 1)), array.nitems)
            addresses.append(builder.gep(builder.bitcast(array.data, _LINE.as_pointer()), [line]))
        store = builder.store(builder.load(addresses[1], align=4), addresses[0], align=4 * LINE)
        store.set_metadata("nontemporal", builder.module.add_metadata([cgutils.int32_t(1)]))
    return context.get_dummy_value()


@primitive(lambda target, first, source, lines: types.none(target, types.int64, _FLOATS, types.int64), _lower_stream)
def stream_lines(target: Floats, first: int, source: Floats, lines: int) -> None:
    """Copy whole lines to the target, from its line `first` on. It must be contiguous, and start at a cache line.

    Other threads see them once this one has added to an atomic counter.
    """
    target.reshape(-1)[LINE * first : LINE * (first + lines)] = source[: LINE * lines]
