"""The innermost loop of a dense layer, in LLVM's vectors. Numba's own code would store the sums after each input."""

from typing import Any

from llvmlite import ir
from numba.core import cgutils, types

from cardzoo.envs.kit import Floats, Words
from cardzoo.envs.kit.intrinsics.primitives import check_bounds, primitive
from cardzoo.envs.kit.intrinsics.writing import repeat

_I64 = ir.IntType(64)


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
        index = builder.load(builder.gep(active.data, [place]))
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
def sum_block(numbers: Floats, inputs: Floats, active: Words, outputs: Floats, start: int, size: int) -> None:
    """`size` of a layer's outputs, from its `active` inputs. `size` must be a constant.

    `numbers` has a row of weights for each input, and then the biases. Released policies rest on this order of adding.
    """
    rows = numbers[: (len(inputs) + 1) * len(outputs)].reshape(-1, len(outputs))[:, start : start + size]
    sums, products, in_fours = rows[-1], inputs[active, None] * rows[active], len(active) // 4 * 4
    for a, b, c, d in products[:in_fours].reshape(-1, 4, size):
        sums = sums + ((a + b) + (c + d))
    outputs[start : start + size] = sum(products[in_fours:], sums)
