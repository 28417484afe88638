"""The few operations that Numba lacks, each as a plain Python definition and as the LLVM code that equals it.

A *word* is an int64 that holds a set of up to 64 things, or a seed.
"""

from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar

import numpy as np
from llvmlite import ir
from numba import config
from numba.core import cgutils, types
from numba.extending import lower_builtin, type_callable
from numba.np.arrayobj import populate_array
from numpy.typing import NDArray

Function = TypeVar("Function", bound=Callable[..., Any])
State: TypeAlias = Any
"""One record of a game's `state_record`. Its fields are attributes, as in `s.player`."""
Words: TypeAlias = NDArray[np.int64]
"""An array of 64-bit integers, such as the numbers of cards."""
Floats: TypeAlias = NDArray[np.float32]
"""An array of 32-bit floats, such as an observation."""

_I64 = ir.IntType(64)
_ALL = 2**64 - 1
# SplitMix64's constants.
GAMMA = 0x9E3779B97F4A7C15
ROUNDS = ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB))


def primitive(typer: Callable[..., Any], lower: Callable[..., Any]) -> Callable[[Function], Function]:
    """Give a Python function its type in compiled code, and the LLVM code that takes its place there."""

    def register(function: Function) -> Function:
        type_callable(function)(lambda _context: typer)
        lower_builtin(function, types.VarArg(types.Any))(lower)
        return function

    return register


def _on_words(emit: Callable[..., Any], *, arguments: int) -> Callable[[Function], Function]:
    def one(a: Any) -> Any:
        return types.int64(types.int64)

    def two(a: Any, b: Any) -> Any:
        return types.int64(types.int64, types.int64)

    return primitive(one if arguments == 1 else two, lambda context, builder, _, args: emit(context, builder, *args))


def _signed(word: int) -> int:
    return word - 2**64 if word >> 63 else word


@_on_words(lambda _, builder, word: builder.ctpop(word), arguments=1)
def count(word: int) -> int:
    """How many members the set has."""
    return (int(word) & _ALL).bit_count()


@_on_words(lambda _, builder, word: builder.cttz(word, cgutils.false_bit), arguments=1)
def lowest(word: int) -> int:
    """The set's lowest member; 64 if it has none."""
    return (int(word) & -int(word)).bit_length() - 1 if word else 64


@_on_words(lambda _, builder, word: builder.sub(_I64(63), builder.ctlz(word, cgutils.false_bit)), arguments=1)
def highest(word: int) -> int:
    """The set's highest member; -1 if it has none."""
    return (int(word) & _ALL).bit_length() - 1


@_on_words(lambda _, builder, member: builder.shl(_I64(1), member), arguments=1)
def bit(member: int) -> int:
    """The set of one member."""
    return _signed(1 << int(member))


@_on_words(lambda _, builder, word: builder.and_(word, builder.sub(word, _I64(1))), arguments=1)
def without_lowest(word: int) -> int:
    """The set without its lowest member."""
    return _signed(int(word) & (int(word) - 1) & _ALL)


def _emit_nth(context: Any, builder: Any, word: Any, n: Any) -> Any:
    if "+bmi2" in context.codegen().magic_tuple()[2]:
        # One instruction, where the loop costs a mispredicted branch.
        deposit = cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(_I64, [_I64] * 2), "llvm.x86.bmi.pdep.64"
        )
        return builder.cttz(builder.call(deposit, [builder.shl(_I64(1), n), word]), cgutils.false_bit)
    rest = cgutils.alloca_once_value(builder, word)
    with cgutils.for_range(builder, n):
        value = builder.load(rest)
        builder.store(builder.and_(value, builder.sub(value, _I64(1))), rest)
    return builder.cttz(builder.load(rest), cgutils.false_bit)


@_on_words(_emit_nth, arguments=2)
def nth(word: int, n: int) -> int:
    """The set's n-th lowest member, from 0."""
    for _ in range(n):
        word = without_lowest(word)
    return lowest(word)


def _emit_split(_: Any, builder: Any, seed: Any, index: Any) -> Any:
    word = builder.add(seed, builder.mul(builder.add(index, _I64(1)), _I64(_signed(GAMMA))))
    for shift, factor in ROUNDS:
        word = builder.mul(builder.xor(word, builder.lshr(word, _I64(shift))), _I64(_signed(factor)))
    return builder.xor(word, builder.lshr(word, _I64(31)))


@_on_words(_emit_split, arguments=2)
def split(seed: int, index: int) -> int:
    """The index-th random 64-bit integer of a seed's stream (SplitMix64). It can serve as another seed."""
    word = (int(seed) + (int(index) + 1) * GAMMA) & _ALL
    for shift, factor in ROUNDS:
        word = (word ^ word >> shift) * factor & _ALL
    return _signed(word ^ word >> 31)


def _of_game(kind: Any, read: Callable[[Any], Any]) -> Callable[[Function], Function]:
    """A fact about the `GAME` of a module, which is a constant in compiled code."""

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return context.get_constant(kind, read(signature.args[0].pymod.GAME))

    return primitive(lambda rules: kind(rules), lower)


@_of_game(types.boolean, lambda game: game.built_in)
def is_built_in(rules: Any) -> bool:
    return rules.GAME.built_in


@_of_game(types.int64, lambda game: len(game.actions))
def action_count(rules: Any) -> int:
    return len(rules.GAME.actions)


def check_bounds(context: Any, builder: Any, index: Any, length: Any) -> None:
    if config.BOUNDSCHECK:
        cgutils.do_boundscheck(context, builder, index, length)


def _lower_prefetch(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, args[0])
    offset = builder.add(builder.mul(args[1], builder.extract_value(array.strides, 0)), args[2])
    address = builder.gep(builder.bitcast(array.data, cgutils.voidptr_t), [offset])
    kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
    to_write, keep_near, is_data = map(cgutils.int32_t, (1, 3, 1))
    hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    builder.call(hint, [address, to_write, keep_near, is_data])
    return context.get_dummy_value()


@primitive(lambda array, row, byte: types.none(array, types.int64, types.int64), _lower_prefetch)
def prefetch(array: NDArray[Any], row: int, byte: int) -> None:
    """Tell the processor that a byte of a row will soon be written. A row past the end does no harm."""


def _type_scratch(size: Any) -> Any:
    return types.int64[::1](size) if isinstance(size, types.IntegerLiteral) else None


def _lower_scratch(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    size = signature.args[0].literal_value
    data = builder.bitcast(_stack_words(builder, size), _I64.as_pointer())
    cgutils.memset(builder, data, _I64(8 * size), 0)
    array = context.make_array(signature.return_type)(context, builder)
    populate_array(array, data=data, shape=[_I64(size)], strides=[_I64(8)], itemsize=_I64(8), meminfo=None)
    return array._getvalue()


def _stack_words(builder: Any, size: int) -> Any:
    with builder.goto_entry_block():
        return builder.alloca(ir.ArrayType(_I64, size))


@primitive(_type_scratch, _lower_scratch)
def scratch(size: int) -> Words:
    """An array of zeros on the stack: `size` must be a constant, and the kernel must not return the array."""
    return np.zeros(size, np.int64)


def _lower_state_at(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    states = context.make_array(signature.args[0])(context, builder, args[0])
    check_bounds(context, builder, args[1], builder.extract_value(states.shape, 0))
    row = builder.gep(states.data, [builder.mul(args[1], _I64(signature.return_type.size // 8))])
    return builder.bitcast(row, context.get_value_type(signature.return_type))


@primitive(lambda states, row, record: record.dtype(states, types.int64, record), _lower_state_at)
def state_at(states: Words, row: int, record: np.dtype[Any]) -> State:
    """One row of an array of states, in place. States travel as plain words, which are fast to copy and to pass."""
    return states[row].view(record)[0]


def _lower_copy_state(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    cgutils.raw_memcpy(builder, args[0], args[1], _I64(signature.args[0].size), 1)
    return context.get_dummy_value()


@primitive(lambda target, source: types.none if target == source else None, _lower_copy_state)
def copy_state(target: State, source: State) -> None:
    """Overwrite one state with another."""
    for name in source.dtype.names:
        target[name] = source[name]


def _lower_spare_state(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    record = signature.return_type
    spare = builder.bitcast(_stack_words(builder, record.size // 8), context.get_value_type(record))
    cgutils.raw_memcpy(builder, spare, args[0], _I64(record.size), 1)
    return spare


@primitive(lambda s: s, _lower_spare_state)
def spare_state(s: State) -> State:
    """A copy of a state on the stack. The kernel must not return it."""
    return np.array([s])[0]
