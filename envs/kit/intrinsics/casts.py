"""A defined result for a float that no integer can hold."""

from functools import partial
from typing import Any

from numba.core import types
from numba.core.compiler import Compiler

NOT_A_NUMBER = -(2**63)


class DefinedCasts(Compiler):  # type: ignore[misc]
    """Turns NaN and infinity into NOT_A_NUMBER. LLVM may otherwise drop the store, and a score of NaN would be 0."""

    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        context = self.state.targetctx  # A copy, for this function alone.
        context.cast = partial(_cast, context.cast)


def _cast(usual: Any, builder: Any, value: Any, source: Any, target: Any) -> Any:
    result = usual(builder, value, source, target)
    if not isinstance(source, types.Float) or target != types.int64:
        return result
    above = builder.fcmp_ordered(">", value, value.type(-(2.0**63)))
    below = builder.fcmp_ordered("<", value, value.type(2.0**63))
    return builder.select(builder.and_(above, below), result, result.type(NOT_A_NUMBER))
