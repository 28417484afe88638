"""Operations on a row of 32 small counts, with sets of its slots held in a word.

Each is a plain Python definition and the few vector instructions that equal it. Written as loops they compile to
scalar code, which would take most of the time of a move.
"""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numpy.typing import NDArray

from cardzoo.envs.kit.intrinsics.primitives import Floats, Function, check_bounds, primitive
from cardzoo.envs.kit.intrinsics.writing import repeat

SLOTS = 32
EVERY_SLOT = (1 << SLOTS) - 1
LEAST = -128
Row: TypeAlias = NDArray[np.int8]

_ROW = types.int8[::1]
_BYTE, _SET = ir.IntType(8), ir.IntType(SLOTS)
_BYTES, _FLAGS, _FLOATS = (ir.VectorType(kind, SLOTS) for kind in (_BYTE, ir.IntType(1), ir.FloatType()))


def _compiled_as(emit: Callable[..., Any], signature: Any) -> Callable[[Function], Function]:
    """`emit(builder, *arguments)` gets each array as the address of its first 32 entries."""

    def lower(context: Any, builder: Any, _: Any, args: Any) -> Any:
        values = list(args)
        for index, kind in enumerate(signature.args):
            if isinstance(kind, types.Array):
                array = context.make_array(kind)(context, builder, args[index])
                check_bounds(context, builder, array.nitems.type(SLOTS - 1), array.nitems)
                values[index] = builder.bitcast(array.data, (_BYTES if kind == _ROW else _FLOATS).as_pointer())
        result = emit(builder, *values)
        return context.get_dummy_value() if signature.return_type == types.none else result

    def register(function: Function) -> Function:
        def typer(*_: Any) -> Any:
            return signature

        typer.__wrapped__ = function  # type: ignore[attr-defined]  # Numba reads the parameters' names from it.
        return primitive(typer, lower)(function)

    return register


def _repeat(builder: Any, value: Any) -> Any:
    return repeat(builder, value, SLOTS)


def _select(builder: Any, slots: Any, inside: Any, outside: Any) -> Any:
    return builder.select(builder.bitcast(builder.trunc(slots, _SET), _FLAGS), inside, outside)


def _members(slots: int) -> list[int]:
    return [slot for slot in range(SLOTS) if int(slots) >> slot & 1]


def _emit_above(builder: Any, row: Any, value: Any) -> Any:
    flags = builder.icmp_signed(">", builder.load(row, align=1), _repeat(builder, builder.trunc(value, _BYTE)))
    return builder.zext(builder.bitcast(flags, _SET), value.type)


@_compiled_as(_emit_above, types.int64(_ROW, types.int64))
def above(row: Row, value: int) -> int:
    """The slots that hold more than the value, which must fit a byte."""
    return sum(1 << slot for slot in range(SLOTS) if row[slot] > value)


def _emit_greatest(builder: Any, row: Any, slots: Any) -> Any:
    kind = ir.FunctionType(_BYTE, [_BYTES])
    reduce = cgutils.get_or_insert_function(builder.module, kind, f"llvm.vector.reduce.smax.v{SLOTS}i8")
    chosen = _select(builder, slots, builder.load(row, align=1), _BYTES([LEAST] * SLOTS))
    return builder.sext(builder.call(reduce, [chosen]), slots.type)


@_compiled_as(_emit_greatest, types.int64(_ROW, types.int64))
def greatest(row: Row, slots: int) -> int:
    """The most that one of the slots holds; `LEAST` without any."""
    return int(row[_members(slots)].max(initial=LEAST))


def _emit_fill(builder: Any, row: Any, slots: Any, value: Any) -> None:
    filled = _select(builder, slots, _repeat(builder, builder.trunc(value, _BYTE)), builder.load(row, align=1))
    builder.store(filled, row, align=1)


@_compiled_as(_emit_fill, types.none(_ROW, types.int64, types.int64))
def fill(row: Row, slots: int, value: int) -> None:
    row[_members(slots)] = value


def _emit_count_down(builder: Any, row: Any, slots: Any) -> None:
    before = builder.load(row, align=1)
    builder.store(_select(builder, slots, builder.sub(before, _BYTES([1] * SLOTS)), before), row, align=1)


@_compiled_as(_emit_count_down, types.none(_ROW, types.int64))
def count_down(row: Row, slots: int) -> None:
    row[_members(slots)] -= 1


def _emit_write_rest(builder: Any, out: Any, row: Any, slots: Any, whole: Any) -> None:
    rest = builder.sub(_repeat(builder, builder.trunc(whole, _BYTE)), builder.load(row, align=1))
    part = builder.fdiv(ir.FloatType()(1), builder.sitofp(whole, ir.FloatType()))
    shares = builder.fmul(builder.sitofp(_select(builder, slots, rest, _BYTES(None)), _FLOATS), _repeat(builder, part))
    builder.store(shares, out, align=1)


@_compiled_as(_emit_write_rest, types.none(types.float32[::1], _ROW, types.int64, types.int64))
def write_rest(out: Floats, row: Row, slots: int, whole: int) -> None:
    """Write the first 32 floats of `out`: 1 - row / whole for the slots, and 0 for the others."""
    out[:SLOTS] = 0
    out[_members(slots)] = (int(whole) - row[_members(slots)]) * (1 / np.float32(whole))
