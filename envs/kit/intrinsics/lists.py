"""Handing a set to Python as a list. Python would need several times as long to unpack the words."""

from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import box, models, register_model

from cardzoo.envs.kit.intrinsics.primitives import primitive

_I64 = ir.IntType(64)


class _Members(types.Type):  # type: ignore[misc]
    """A tuple of words, which turns into a list as it leaves compiled code."""

    def __init__(self, words: int) -> None:
        self.dtype, self.count = types.int64, words
        super().__init__(f"members({words})")

    def __len__(self) -> int:
        return self.count


register_model(_Members)(models.UniTupleModel)


@box(_Members)  # type: ignore[untyped-decorator]
def _box_members(kind: _Members, value: Any, boxing: Any) -> Any:
    builder, python = boxing.builder, boxing.pyapi
    words, size = cgutils.unpack_tuple(builder, value, kind.count), _I64(0)
    for word in words:
        size = builder.add(size, builder.ctpop(word))
    listed, place = python.list_new(size), cgutils.alloca_once_value(builder, _I64(0))
    with cgutils.if_likely(builder, cgutils.is_not_null(builder, listed)):
        for index, word in enumerate(words):
            rest = cgutils.alloca_once_value(builder, word)
            with cgutils.for_range(builder, builder.ctpop(word)):
                members, at = builder.load(rest), builder.load(place)
                member = builder.add(builder.cttz(members, cgutils.false_bit), _I64(64 * index))
                python.list_setitem(listed, at, python.long_from_longlong(member))
                builder.store(builder.and_(members, builder.sub(members, _I64(1))), rest)
                builder.store(builder.add(at, _I64(1)), place)
    return listed


@primitive(lambda words: _Members(len(words))(words), lambda context, builder, signature, args: args[0])
def as_list(words: tuple[int, ...]) -> list[int]:
    """The members of a set, in order. Compiled code can only return the result."""
    return [64 * index + member for index, word in enumerate(words) for member in range(64) if int(word) >> member & 1]
