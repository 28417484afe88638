"""Counters that threads share, each operation as a plain Python definition and as the LLVM code that equals it.

Only the compiled forms are atomic. Whatever a thread wrote before it added to a counter, a thread that sees the sum
sees too.
"""

from typing import Any

from llvmlite import ir
from numba.core import cgutils, types

from cardzoo.envs.kit.intrinsics.primitives import Words, check_bounds, primitive


def _address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    counters = context.make_array(signature.args[0])(context, builder, args[0])
    check_bounds(context, builder, args[1], counters.nitems)
    return builder.gep(counters.data, [args[1]])


def _lower_add(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return builder.atomic_rmw("add", _address(context, builder, signature, args), args[2], "seq_cst")


@primitive(lambda counters, index, amount: types.int64(types.int64[::1], types.int64, types.int64), _lower_add)
def atomic_add(counters: Words, index: int, amount: int) -> int:
    """Add to a counter, and return what it held before."""
    counters[index] += amount
    return int(counters[index]) - amount


def _lower_read(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return builder.load_atomic(_address(context, builder, signature, args), "seq_cst", 8)


@primitive(lambda counters, index: types.int64(types.int64[::1], types.int64), _lower_read)
def atomic_read(counters: Words, index: int) -> int:
    """What a counter holds now. A loop would read a plain `counters[index]` only once."""
    return int(counters[index])


def _lower_pause(context: Any, builder: Any, *_: Any) -> Any:
    if context.codegen().magic_tuple()[0].startswith("x86_64"):
        kind = ir.FunctionType(ir.VoidType(), [])
        builder.call(cgutils.get_or_insert_function(builder.module, kind, "llvm.x86.sse2.pause"), [])
    return context.get_dummy_value()


@primitive(lambda: types.none(), _lower_pause)
def pause() -> None:
    """Tell the processor that this thread is only waiting."""
