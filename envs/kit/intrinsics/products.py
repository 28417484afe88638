"""A matrix product in LLVM's vectors, for matrices that are small enough to stay in the cache.

It works on 32-bit *words*. The type of the factors says what a word holds: float32 is itself, uint32 is a pair of
bfloat16, and int32 is a pair of int16. Processors multiply a pair as fast as one float32.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numpy.typing import NDArray

from cardzoo.envs.kit.intrinsics.primitives import check_bounds, primitive
from cardzoo.envs.kit.intrinsics.streaming import LINE
from cardzoo.envs.kit.intrinsics.writing import repeat

_I16, _I32, _I64 = ir.IntType(16), ir.IntType(32), ir.IntType(64)
_TILE_ROWS = 6  # A tile's sums stay in registers: so many rows, of up to four vectors each.


class _BFloat(ir.Type):  # type: ignore[misc]
    def _to_string(self) -> str:
        return "bfloat"


def _add_floats(builder: Any, sums: Any, left: Any, right: Any) -> Any:
    kind = ir.FunctionType(sums.type, [sums.type] * 3)
    fused = cgutils.get_or_insert_function(builder.module, kind, f"llvm.fmuladd.v{sums.type.count}f32")
    return builder.call(fused, [builder.bitcast(left, sums.type), builder.bitcast(right, sums.type), sums])


def _add_bfloats(builder: Any, sums: Any, left: Any, right: Any) -> Any:
    halves = ir.VectorType(_BFloat(), 2 * sums.type.count)
    kind = ir.FunctionType(sums.type, [sums.type, halves, halves])
    fused = cgutils.get_or_insert_function(builder.module, kind, "llvm.x86.avx512bf16.dpbf16ps.512")
    return builder.call(fused, [sums, *(builder.bitcast(each, fused.args[1].type) for each in (left, right))])


def _add_bfloats_slowly(builder: Any, sums: Any, left: Any, right: Any) -> Any:
    for take, amount in ((builder.and_, -(2**16)), (builder.shl, 16)):
        halves = (take(each, each.type([amount] * each.type.count)) for each in (left, right))
        sums = _add_floats(builder, sums, *halves)
    return sums


def _add_integers(builder: Any, sums: Any, left: Any, right: Any) -> Any:
    """LLVM knows this pattern, and picks the processor's own instruction for it."""
    count = 2 * sums.type.count
    halves, widened = ir.VectorType(_I16, count), ir.VectorType(_I32, count)
    products = builder.mul(*(builder.sext(builder.bitcast(each, halves), widened) for each in (left, right)))
    even, odd = (builder.shuffle_vector(products, products, sums.type(list(range(k, count, 2)))) for k in (0, 1))
    return builder.add(sums, builder.add(even, odd))


def _type(left: Any, right: Any, start: Any, out: Any, shape: Any, steps: Any) -> Any:
    is_flat = all(each.ndim == 1 and each.layout == "C" for each in (left, right, start, out))
    sums = types.int32 if left.dtype == types.int32 else types.float32
    if is_flat and left.dtype == right.dtype and left.dtype.bitwidth == 32 and start.dtype == out.dtype == sums:
        return types.none(left, right, start, out, *[types.UniTuple(types.int64, 3)] * 2)
    return None


def _lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    left, right, start, out = (context.make_array(signature.args[k])(context, builder, args[k]) for k in range(4))
    (rows, inner, columns), (row_step, inner_step, start_step) = (cgutils.unpack_tuple(builder, k) for k in args[4:])
    features = context.codegen().magic_tuple()[2].split(",")
    lanes, most = (16, 4) if "+avx512f" in features else (8, 2) if "+avx" in features else (4, 4)
    bfloats = _add_bfloats if "+avx512bf16" in features else _add_bfloats_slowly
    add = {types.float32: _add_floats, types.uint32: bfloats, types.int32: _add_integers}[signature.args[0].dtype]
    words, sums = ir.VectorType(_I32, lanes), ir.VectorType(context.get_data_type(signature.args[3].dtype), lanes)

    def at(array: Any, row: Any, step: Any, column: Any, kind: Any) -> Any:
        index = builder.add(builder.mul(row, step), column)
        check_bounds(context, builder, builder.add(index, _I64(getattr(kind, "count", 1) - 1)), array.nitems)
        return builder.bitcast(builder.gep(array.data, [index]), kind.as_pointer())

    def fill_tile(top: Any, places: list[Any]) -> None:
        # A tile that reaches past the last row works that row out again.
        last, below = builder.sub(rows, _I64(1)), [builder.add(top, _I64(k)) for k in range(_TILE_ROWS)]
        own = [builder.select(builder.icmp_signed("<", row, last), row, last) for row in below]
        first = [[builder.load(at(start, row, start_step, place, sums), align=4) for place in places] for row in own]
        tile = [[cgutils.alloca_once_value(builder, value) for value in line] for line in first]
        with cgutils.for_range(builder, inner) as loop:
            factors = [builder.load(at(right, loop.index, columns, place, words), align=4) for place in places]
            for row, line in zip(own, tile, strict=True):
                word = builder.load(at(left, row, row_step, builder.mul(loop.index, inner_step), _I32))
                word = repeat(builder, word, lanes)
                for total, factor in zip(line, factors, strict=True):
                    builder.store(add(builder, builder.load(total), word, factor), total)
        for row, line in zip(own, tile, strict=True):
            for total, place in zip(line, places, strict=True):
                builder.store(builder.load(total), at(out, row, columns, place, sums), align=4)

    done = _I64(0)
    for vectors in (count for count in (4, 2, 1) if count <= most and count * lanes >= LINE):
        end = builder.and_(columns, _I64(-vectors * lanes))
        with (
            cgutils.for_range_slice(builder, done, end, _I64(vectors * lanes)) as (column, _),
            cgutils.for_range_slice(builder, _I64(0), rows, _I64(_TILE_ROWS)) as (top, _),
        ):
            fill_tile(top, [builder.add(column, _I64(lanes * k)) for k in range(vectors)])
        done = end
    return context.get_dummy_value()


def _numbers_in(words: NDArray[Any]) -> NDArray[Any]:
    """With one more axis, for the numbers in a word."""
    words = np.ascontiguousarray(words)[..., None]
    if words.dtype == np.uint32:
        return (words.view(np.uint16).astype(np.uint32) << 16).view(np.float32)
    return words.view(np.int16).astype(np.int32) if words.dtype == np.int32 else words


@primitive(_type, _lower)
def add_product(
    left: NDArray[Any],
    right: NDArray[Any],
    start: NDArray[Any],
    out: NDArray[Any],
    shape: tuple[int, int, int],
    steps: tuple[int, int, int],
) -> None:
    """`out = start + left @ right`, on flat arrays. `start` may be `out`. Sums of integers wrap around.

    `shape` is the rows, the inner size in words, and the columns, which must fill whole cache lines. `steps` lead to
    the next row of `left`, to the next word in that row, and to the next row of `start`.
    """
    (rows, inner, columns), row = shape, np.arange(shape[0])[:, None]
    factors = left[row * steps[0] + np.arange(inner) * steps[1]], right[: inner * columns].reshape(inner, columns)
    product = np.einsum("rkh,kch->rc", *map(_numbers_in, factors))
    out[: rows * columns] = (start[row * steps[2] + np.arange(columns)] + product).ravel()
