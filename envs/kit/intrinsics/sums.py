"""The innermost loops of a dense layer, in LLVM's vectors. Numba's own code takes one input at a time."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numpy.typing import NDArray

from cardzoo.envs.kit.intrinsics.primitives import Floats, check_bounds, primitive
from cardzoo.envs.kit.intrinsics.streaming import LINE
from cardzoo.envs.kit.intrinsics.writing import repeat

Places = NDArray[np.int32]
_I8, _I32, _I64 = ir.IntType(8), ir.IntType(32), ir.IntType(64)
# For each byte, the places of its set bits. Only the newest processors have an instruction for that.
_SET_BITS = b"".join(bytes(bit for bit in range(8) if byte >> bit & 1).ljust(8, b"\0") for byte in range(256))


def _type_listing(inputs: Any, start: Any, active: Any, found: Any) -> Any:
    if inputs.layout == active.layout == "C" and active.dtype == types.int32:
        return types.int64(inputs, types.int64, active, types.int64)
    return None


def _lower_listing(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    def eight_at(index: int, first: Any, kind: Any) -> Any:
        array = context.make_array(signature.args[index])(context, builder, args[index])
        check_bounds(context, builder, builder.add(first, _I64(7)), array.nitems)
        return builder.bitcast(builder.gep(array.data, [first]), ir.VectorType(kind, 8).as_pointer())

    table, found = context.insert_const_bytes(builder.module, _SET_BITS), args[3]
    table = builder.bitcast(table, ir.VectorType(_I8, 8).as_pointer())
    for first in (builder.add(args[1], _I64(offset)) for offset in range(0, LINE, 8)):
        inputs = builder.load(eight_at(0, first, ir.FloatType()), align=4)
        flags = builder.zext(builder.bitcast(builder.fcmp_unordered("!=", inputs, inputs.type(None)), _I8), _I64)
        places = builder.zext(builder.load(builder.gep(table, [flags]), align=1), ir.VectorType(_I32, 8))
        places = builder.add(places, repeat(builder, builder.trunc(first, _I32), 8))
        builder.store(places, eight_at(2, found, _I32), align=4)
        found = builder.add(found, builder.ctpop(flags))
    return found


@primitive(_type_listing, _lower_listing)
def list_active(inputs: Floats, start: int, active: Places, found: int) -> int:
    """Add the places of a cache line's nonzero inputs to the `found` ones. It may spoil a line after those."""
    places = start + np.flatnonzero(inputs[start : start + LINE])
    active[found : found + len(places)] = places
    return found + len(places)


def _type(panel: Any, inputs: Any, active: Any, outputs: Any, size: Any) -> Any:
    is_flat = all(isinstance(each, types.Array) and each.layout == "C" for each in (panel, inputs, active, outputs))
    if is_flat and isinstance(size, types.IntegerLiteral):
        return types.none(panel, inputs, active, outputs, size)
    return None


def _lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    panel, inputs, active, outputs = (
        context.make_array(kind)(context, builder, array) for kind, array in zip(signature.args, args[:4], strict=False)
    )
    size = signature.args[4].literal_value

    def vector_at(array: Any, first: Any) -> Any:
        check_bounds(context, builder, builder.add(first, _I64(size - 1)), array.nitems)
        return builder.bitcast(builder.gep(array.data, [first]), ir.VectorType(ir.FloatType(), size).as_pointer())

    def weights_of(index: Any) -> Any:
        return builder.load(vector_at(panel, builder.mul(index, _I64(size))), align=4)

    def product(place: Any) -> Any:
        index = builder.zext(builder.load(builder.gep(active.data, [place])), _I64)
        return builder.fmul(repeat(builder, builder.load(builder.gep(inputs.data, [index])), size), weights_of(index))

    sums, in_fours = (
        cgutils.alloca_once_value(builder, weights_of(inputs.nitems)),
        builder.and_(active.nitems, _I64(-4)),
    )
    with cgutils.for_range_slice(builder, _I64(0), in_fours, _I64(4)) as (first, _):
        a, b, c, d = (product(builder.add(first, _I64(step))) for step in range(4))
        builder.store(builder.fadd(builder.load(sums), builder.fadd(builder.fadd(a, b), builder.fadd(c, d))), sums)
    with cgutils.for_range_slice(builder, in_fours, active.nitems, _I64(1)) as (place, _):
        builder.store(builder.fadd(builder.load(sums), product(place)), sums)
    builder.store(builder.load(sums), vector_at(outputs, _I64(0)), align=4)
    return context.get_dummy_value()


@primitive(_type, _lower)
def sum_panel(panel: Floats, inputs: Floats, active: Places, outputs: Floats, size: int) -> None:
    """The first `size` of the outputs, from the `active` inputs. `size` must be a constant.

    The panel has `size` weights for each input, and then the biases. Released policies rest on this order of adding.
    """
    rows = panel[: (len(inputs) + 1) * size].reshape(-1, size)
    sums, products, in_fours = rows[-1], inputs[active, None] * rows[active], len(active) // 4 * 4
    for a, b, c, d in products[:in_fours].reshape(-1, 4, size):
        sums = sums + ((a + b) + (c + d))
    outputs[:size] = sum(products[in_fours:], sums)
