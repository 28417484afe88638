"""Filling segments of an observation, each as a plain Python definition and as the vector code that equals it."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numpy.typing import NDArray

from cardzoo.envs.kit.intrinsics.primitives import Floats, check_bounds, primitive

_I64 = ir.IntType(64)


def _type_write_bits(out: Any, start: Any, words: Any, size: Any) -> Any:
    if isinstance(size, types.IntegerLiteral) and isinstance(out, types.Array) and out.layout == "C":
        return types.none(out, types.int64, words if isinstance(words, types.BaseTuple) else types.int64, size)
    return None


def repeat(builder: Any, value: Any, lanes: int) -> Any:
    """LLVM code for a vector with the value in every lane."""
    first = builder.insert_element(ir.VectorType(value.type, lanes)(None), value, cgutils.int32_t(0))
    return builder.shuffle_vector(first, first, ir.VectorType(cgutils.int32_t, lanes)(None))


def _write_in_pieces(
    context: Any, builder: Any, out_type: Any, out: Any, start: Any, size: int, values: Callable[[int, Any], Any]
) -> Any:
    """Store `values(offset, vector type)` in pieces of a power of two, which map onto vector registers."""
    out = context.make_array(out_type)(context, builder, out)
    check_bounds(context, builder, start, out.nitems)
    check_bounds(context, builder, builder.add(start, _I64(size - 1)), out.nitems)
    done = 0
    while done < size:
        vector = ir.VectorType(context.get_data_type(out_type.dtype), min(16, 2 ** int(math.log2(size - done))))
        target = builder.gep(out.data, [builder.add(start, _I64(done))])
        builder.store(values(done, vector), builder.bitcast(target, vector.as_pointer()), align=1)
        done += vector.count
    return context.get_dummy_value()


def _lower_write_bits(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    out_type, _, words_type, size_type = signature.args
    size = size_type.literal_value
    words = cgutils.unpack_tuple(builder, args[2]) if isinstance(words_type, types.BaseTuple) else [args[2]]
    words += [_I64(0)] * (size // 64)

    def ones_and_zeros(done: int, vector: Any) -> Any:
        lanes = vector.count
        piece = builder.trunc(builder.lshr(words[done // 64], _I64(done % 64)), ir.IntType(lanes))
        flags = builder.bitcast(piece, ir.VectorType(ir.IntType(1), lanes))
        return builder.select(flags, vector([vector.element(1)] * lanes), vector(None))

    return _write_in_pieces(context, builder, out_type, args[0], args[1], size, ones_and_zeros)


@primitive(_type_write_bits, _lower_write_bits)
def write_bits(out: NDArray[Any], start: int, words: int | tuple[int, ...], size: int) -> None:
    """Write a set as `size` ones and zeros from `out[start]` on. In a kernel, `size` must be a constant."""
    words = words if isinstance(words, tuple) else (words,)
    words += (0,) * (size // 64)
    out[start : start + size] = [int(words[member // 64]) >> member % 64 & 1 for member in range(size)]


def _type_write_scaled(out: Any, start: Any, counts: Any, size: Any, scale: Any) -> Any:
    if isinstance(size, types.IntegerLiteral) and out.layout == counts.layout == "C":
        return types.none(out, types.int64, counts, size, out.dtype)
    return None


def _lower_write_scaled(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    out_type, _, counts_type, size_type, _ = signature.args
    size, scale = size_type.literal_value, args[4]
    counts = context.make_array(counts_type)(context, builder, args[2])
    check_bounds(context, builder, _I64(size - 1), counts.nitems)

    def scaled(done: int, vector: Any) -> Any:
        whole = ir.VectorType(context.get_data_type(counts_type.dtype), vector.count)
        piece = builder.load(builder.bitcast(builder.gep(counts.data, [_I64(done)]), whole.as_pointer()), align=1)
        scales = repeat(builder, scale, vector.count)
        return builder.fmul((builder.sitofp if counts_type.dtype.signed else builder.uitofp)(piece, vector), scales)

    return _write_in_pieces(context, builder, out_type, args[0], args[1], size, scaled)


@primitive(_type_write_scaled, _lower_write_scaled)
def write_scaled(out: Floats, start: int, counts: NDArray[Any], size: int, scale: float) -> None:
    """Write the first `size` counts times `scale` from `out[start]` on. In a kernel, `size` must be a constant."""
    out[start : start + size] = counts[:size] * np.float32(scale)


def _type_write_fractions(out: Any, start: Any, amounts: Any, wholes: Any) -> Any:
    numbers = types.UniTuple(types.int64, len(amounts))
    return types.none(out, types.int64, numbers, numbers) if out.layout == "C" else None


def _lower_write_fractions(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    def fractions(done: int, vector: Any) -> Any:
        amounts, wholes = (_pack(builder, cgutils.unpack_tuple(builder, arg)[done:], vector.count) for arg in args[2:])
        ones = wholes.type([1] * vector.count)
        amounts = builder.select(builder.icmp_signed("<", amounts, wholes), amounts, wholes)
        wholes = builder.select(builder.icmp_signed(">", wholes, ones), wholes, ones)
        return builder.fdiv(builder.sitofp(amounts, vector), builder.sitofp(wholes, vector))

    return _write_in_pieces(context, builder, signature.args[0], args[0], args[1], len(signature.args[2]), fractions)


def _pack(builder: Any, numbers: list[Any], lanes: int) -> Any:
    vector = ir.VectorType(cgutils.int32_t, lanes)(None)
    for lane in range(lanes):
        vector = builder.insert_element(vector, builder.trunc(numbers[lane], cgutils.int32_t), cgutils.int32_t(lane))
    return vector


@primitive(_type_write_fractions, _lower_write_fractions)
def write_fractions(out: Floats, start: int, amounts: tuple[int, ...], wholes: tuple[int, ...]) -> None:
    """Write each amount as a fraction of its whole from `out[start]` on: at most 1, and 0 of a whole of 0."""
    out[start : start + len(amounts)] = np.minimum(amounts, wholes) / np.maximum(wholes, 1)


def _type_write_nibbles(out: Any, start: Any, word: Any, size: Any, scale: Any) -> Any:
    if isinstance(size, types.IntegerLiteral) and out.layout == "C":
        return types.none(out, types.int64, types.int64, size, out.dtype)
    return None


def _lower_write_nibbles(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    def scaled(done: int, vector: Any) -> Any:
        whole = ir.VectorType(cgutils.int32_t, vector.count)
        word = builder.trunc(builder.lshr(args[2], _I64(4 * done)), cgutils.int32_t)
        shifted = builder.lshr(repeat(builder, word, vector.count), whole([4 * lane for lane in range(vector.count)]))
        nibbles = builder.sitofp(builder.and_(shifted, whole([15] * vector.count)), vector)
        return builder.fmul(nibbles, repeat(builder, args[4], vector.count))

    return _write_in_pieces(
        context, builder, signature.args[0], args[0], args[1], signature.args[3].literal_value, scaled
    )


@primitive(_type_write_nibbles, _lower_write_nibbles)
def write_nibbles(out: Floats, start: int, word: int, size: int, scale: float) -> None:
    """Like `write_scaled`, for up to 15 counts that take four bits of a word each."""
    write_scaled(out, start, np.array([word >> 4 * index & 15 for index in range(size)]), size, scale)
