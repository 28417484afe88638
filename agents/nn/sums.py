"""The innermost loops of a dense layer, in LLVM's vectors. Numba's own code takes one input at a time."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numpy.typing import NDArray

from cardzoo.envs.kit import Floats
from cardzoo.envs.kit.intrinsics.primitives import check_bounds, primitive
from cardzoo.envs.kit.intrinsics.streaming import LINE
from cardzoo.envs.kit.intrinsics.writing import repeat

Places = NDArray[np.int32]
_I32, _I64 = ir.IntType(32), ir.IntType(64)


def _type_listing(inputs: Any, start: Any, active: Any, found: Any) -> Any:
    if inputs.layout == active.layout == "C" and active.dtype == types.int32:
        return types.int64(inputs, types.int64, active, types.int64)
    return None


def _lower_listing(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    def line_at(index: int, kind: Any) -> Any:
        array, first = context.make_array(signature.args[index])(context, builder, args[index]), args[index + 1]
        check_bounds(context, builder, builder.add(first, _I64(LINE - 1)), array.nitems)
        return builder.bitcast(builder.gep(array.data, [first]), ir.VectorType(kind, LINE).as_pointer())

    inputs = builder.load(line_at(0, ir.FloatType()), align=4)
    is_active, first = builder.fcmp_unordered("!=", inputs, inputs.type(None)), builder.trunc(args[1], _I32)
    places = builder.add(repeat(builder, first, LINE), ir.VectorType(_I32, LINE)(list(range(LINE))))
    kind = ir.FunctionType(places.type, [places.type, is_active.type, places.type])
    compress = cgutils.get_or_insert_function(builder.module, kind, f"llvm.experimental.vector.compress.v{LINE}i32")
    builder.store(builder.call(compress, [places, is_active, places.type(ir.Undefined)]), line_at(2, _I32), align=4)
    return builder.add(args[3], builder.zext(builder.ctpop(builder.bitcast(is_active, ir.IntType(LINE))), _I64))


@primitive(_type_listing, _lower_listing)
def list_active(inputs: Floats, start: int, active: Places, found: int) -> int:
    """Add the places of a cache line's nonzero inputs to the `found` ones. It may spoil a line after those."""
    places = start + np.flatnonzero(inputs[start : start + LINE])
    active[found : found + len(places)] = places
    return found + len(places)


def _type(numbers: Any, inputs: Any, active: Any, outputs: Any, start: Any, size: Any) -> Any:
    is_flat = all(isinstance(each, types.Array) and each.layout == "C" for each in (numbers, inputs, active, outputs))
    if is_flat and isinstance(size, types.IntegerLiteral):
        return types.none(numbers, inputs, active, outputs, types.int64, size)
    return None


def _lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    numbers, inputs, active, outputs = (
        context.make_array(kind)(context, builder, array) for kind, array in zip(signature.args, args[:4], strict=False)
    )
    start, size = args[4], signature.args[5].literal_value
    block = ir.VectorType(ir.FloatType(), size)

    def block_at(array: Any, first: Any) -> Any:
        check_bounds(context, builder, builder.add(first, _I64(size - 1)), array.nitems)
        return builder.bitcast(builder.gep(array.data, [first]), block.as_pointer())

    def weights_of(index: Any) -> Any:
        return builder.load(block_at(numbers, builder.add(builder.mul(index, outputs.nitems), start)), align=4)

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
    builder.store(builder.load(sums), block_at(outputs, start), align=4)
    return context.get_dummy_value()


@primitive(_type, _lower)
def sum_block(numbers: Floats, inputs: Floats, active: Places, outputs: Floats, start: int, size: int) -> None:
    """`size` of a layer's outputs, from its `active` inputs. `size` must be a constant.

    `numbers` has a row of weights for each input, and then the biases. Released policies rest on this order of adding.
    """
    rows = numbers[: (len(inputs) + 1) * len(outputs)].reshape(-1, len(outputs))[:, start : start + size]
    sums, products, in_fours = rows[-1], inputs[active, None] * rows[active], len(active) // 4 * 4
    for a, b, c, d in products[:in_fours].reshape(-1, 4, size):
        sums = sums + ((a + b) + (c + d))
    outputs[start : start + size] = sum(products[in_fours:], sums)
