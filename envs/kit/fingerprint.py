"""A hash of all that a compiled loop is made of, which tells when stored code is out of date.

Numba itself notices a change only in the file of the function that it caches. This goes by the code and the constants
that are in memory, so a file that is edited after its import cannot lend its new hash to the old code.
"""

import enum
import hashlib
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numba
import numpy as np

_KIT = Path(__file__).parent
# These emit code of their own, which no kernel's bytecode shows. An intrinsic counts by its file, where it is used.
_EMITTERS = {
    f"cardzoo.envs.kit.intrinsics.{path.stem}": hashlib.sha256(path.read_bytes()).hexdigest()
    for path in _KIT.glob("intrinsics/*.py")
}
_SHARED = ("jit.py", "intrinsics/casts.py", "intrinsics/primitives.py", "intrinsics/writing.py")  # The rest use them.
_COMPILER = hashlib.sha256(b"".join((_KIT / name).read_bytes() for name in _SHARED))
_KNOWN_BY_VERSION = ("builtins", "numpy", "numba", "cardzoo.envs.kit.intrinsics")


def fingerprint(driver: FunctionType, modules: Sequence[ModuleType]) -> str:
    """`modules` are those that the driver is bound to, and may hand to any kernel."""
    settings = sys.version, numba.__version__, np.__version__, numba.config.BOUNDSCHECK, _COMPILER.hexdigest()
    parts = {repr((*settings, [module.__name__ for module in modules]))}
    seen, pending = set(), [driver]
    while pending:
        if (function := pending.pop()) not in seen:
            seen.add(function)
            own, callees = _read(function, tuple(modules))
            parts.add(own)
            pending += callees
    return hashlib.sha256("".join(sorted(parts)).encode()).hexdigest()[:16]


@cache  # Numba compiles a kernel once, so a constant that is changed later must not change the hash either.
def _read(function: FunctionType, modules: tuple[ModuleType, ...]) -> tuple[str, list[FunctionType]]:
    """A function's code and the constants that it may read, as text, and the functions that it may call."""
    callees: list[FunctionType] = []
    names = sorted(set(_names(function.__code__)))
    scopes: list[Mapping[str, Any]] = [function.__globals__, *map(vars, modules)]
    given = function.__code__, function.__defaults__, *(cell.cell_contents for cell in function.__closure__ or ())
    members = [(name, _frozen(value, callees)) for name, value in _members(names, scopes)]
    return repr((function.__module__, function.__qualname__, _frozen(given, callees), members)), callees


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)


def _members(names: Iterable[str], scopes: list[Mapping[str, Any]]) -> Iterator[tuple[str, Any]]:
    """Whatever the names may mean: a global, or a member at any depth, as in `package.constants.K`."""
    entered = set()
    for scope in scopes:  # The list grows on the way.
        for name, value in ((name, scope[name]) for name in names if name in scope):
            yield name, value
            is_scope = isinstance(value, ModuleType | type) and value not in entered
            if is_scope and not _is_library(getattr(value, "__module__", value.__name__)):
                entered.add(value)
                scopes.append(vars(value))


def _is_library(module: str) -> bool:
    return f"{module}.".startswith(tuple(f"{name}." for name in _KNOWN_BY_VERSION))


def _frozen(value: Any, callees: list[FunctionType]) -> Any:
    """What compiled code keeps of a value. Functions are added to `callees`."""
    if isinstance(value, np.ndarray):
        return str(value.dtype), value.shape, hashlib.sha256(value.tobytes()).hexdigest()
    if isinstance(value, tuple):
        return getattr(value, "_fields", ()), [_frozen(member, callees) for member in value]
    if isinstance(value, frozenset):
        return sorted(map(repr, value))
    if isinstance(value, CodeType):
        return value.co_code, value.co_names, value.co_argcount, _frozen(value.co_consts, callees)
    if isinstance(function := getattr(value, "py_func", value), FunctionType):
        if not _is_library(function.__module__):
            callees.append(function)
        is_inline = getattr(value, "targetoptions", {}).get("forceinline")
        return function.__module__, function.__qualname__, is_inline, _EMITTERS.get(function.__module__)
    if isinstance(value, ModuleType | type):
        return value.__name__
    is_constant = isinstance(value, int | float | complex | str | bytes | enum.Enum | np.generic | np.dtype)
    return repr(value) if is_constant else None
