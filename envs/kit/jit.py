"""Compiling: `kernel` marks a rule, and `driver` a loop over rules that Python calls and the disk caches."""

import functools
import hashlib
import logging
import os
import sys
import tempfile
import threading
from collections.abc import Callable, Iterable
from pathlib import Path
from types import FunctionType, ModuleType
from typing import TYPE_CHECKING, Any, TypeVar, cast

import numba
from numba.core import types
from numba.core.compiler import Compiler
from numba.core.registry import CPUDispatcher

if TYPE_CHECKING:
    from cardzoo.envs.kit.spec import Game

Function = TypeVar("Function", bound=Callable[..., Any])

compile_log = logging.getLogger("cardzoo.compile")

# Kernels never allocate, so reference counting is off. They never divide by zero, so that is not checked.
_OPTIONS = {"nopython": True, "_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_decorating = threading.Lock()


def _hash_file(path: str | Path) -> bytes:
    return hashlib.sha256(Path(path).read_bytes()).digest()


# Files are hashed as they are imported. One that is edited later must not lend its new hash to the old code.
_KIT_HASHES = [_hash_file(path) for path in Path(__file__).parent.glob("*.py")]
_imported_hashes: dict[str, bytes] = {}


def _note_source(function: Callable[..., Any]) -> None:
    if not (path := function.__globals__.get("__file__")):
        raise ValueError(f"The kernel {function.__name__} must be in a .py file, so that its code can be cached.")
    _imported_hashes[function.__module__] = _hash_file(path)


class _Kernel(CPUDispatcher):  # type: ignore[misc]
    """Machine code when compiled code calls it, and plain Python otherwise."""

    def __call__(self, *args: Any) -> Any:
        return self.py_func(*args)

    def get_call_template(self, args: Iterable[Any], kws: dict[str, Any]) -> Any:
        # Numba would compile a fresh copy for each constant argument.
        return super().get_call_template(tuple(types.unliteral(arg) for arg in args), kws)


class _DistinctArrays(Compiler):  # type: ignore[misc]
    """Tells LLVM that a driver's arrays do not overlap. Otherwise each store to an observation reloads the state."""

    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        self.state.flags.noalias = True


_DRIVER_OPTIONS = {**_OPTIONS, "nogil": True, "pipeline_class": _DistinctArrays}


def kernel(function: Function) -> Function:
    """Mark a function as part of a game's compiled code. It may not allocate arrays, lists or strings."""
    _note_source(function)
    return cast(Function, _Kernel(function, targetoptions={**_OPTIONS, "no_cpython_wrapper": True}))


def inline_kernel(function: Function) -> Function:
    """Mark a kernel that is copied into each caller.

    It suits a hot function with one caller. A kernel that takes the states of several games must be one: its symbol
    does not name the game, so two cached games could otherwise end up sharing one copy.
    """
    _note_source(function)
    options = {**_OPTIONS, "no_cpython_wrapper": True, "forceinline": True}
    return cast(Function, _Kernel(function, targetoptions=options))


def driver(function: Callable[..., Any]) -> Callable[..., Any]:
    """Turn a loop that is written for any game into a factory: `loop(game)` is that game's compiled loop.

    Each copy has globals of its own: `rules` (the game's module), `STATE`, `ACTION_COUNT`, `OBSERVATION_SIZE`, and
    each further module or None that is passed by keyword. Passing kernels as arguments instead would defeat Numba's
    cache. The loop compiles at its first call and runs without the GIL. An array that it writes must overlap no other.
    """
    _note_source(function)

    @functools.cache
    def for_game(game: "Game", **modules: ModuleType | None) -> Any:
        sizes = {"ACTION_COUNT": len(game.actions), "OBSERVATION_SIZE": game.observation.size}
        constants = {"rules": game.rules, "STATE": game.state, **sizes, **modules}
        bound = FunctionType(function.__code__, {**function.__globals__, **constants}, function.__name__)
        if numba.config.DISABLE_JIT:
            return bound
        sources = [sys.modules[function.__module__], game.rules, *(m for m in modules.values() if m is not None)]
        digest = _digest(sources)
        bound.__qualname__ = f"{function.__name__}_{digest}"  # Keeps the symbols of different games apart.
        return _compile(bound, game.name, digest)

    return for_game


def without_dispatch(loop: Any, *examples: Any) -> Any:
    """A driver's loop for arguments typed like the examples. It saves the check of their types, so never vary them."""
    return loop if numba.config.DISABLE_JIT else loop.compile(tuple(map(numba.typeof, examples)))


def _compile(function: FunctionType, game_name: str, digest: str) -> Any:
    folder = _cache_folder(f"{game_name}-{digest}")
    if folder is None or not any(folder.glob(f"*/*.{function.__qualname__}-*.nbi")):
        compile_log.info("Compiling %s. This takes some seconds, once.", game_name)
    if folder is None:
        return numba.jit(**_DRIVER_OPTIONS)(function)
    with _decorating:
        usual, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
        try:
            return numba.jit(cache=True, **_DRIVER_OPTIONS)(function)
        finally:
            numba.config.CACHE_DIR = usual


def _cache_folder(name: str) -> Path | None:
    """A writable folder for compiled code, or None. Never a shared temporary one: Numba unpickles what it finds."""
    try:
        root = os.environ.get("NUMBA_CACHE_DIR") or os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
        folder = Path(root, "cardzoo", name)
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except (OSError, RuntimeError):
        return None
    return folder


def _digest(modules: list[ModuleType]) -> str:
    """Hash all that a driver's machine code depends on. Numba itself notices a change to the driver's file only."""
    hashes: dict[str, bytes] = {}
    pending = list(modules)
    while pending:
        module = pending.pop()
        if module.__name__ not in hashes:
            hashes[module.__name__] = _imported_hashes.get(module.__name__) or _hash_file(str(module.__file__))
            pending.extend(_kernel_sources(module))
    settings = f"{numba.__version__} {numba.config.BOUNDSCHECK} {[module.__name__ for module in modules]}"
    return hashlib.sha256(b"".join([settings.encode(), *sorted([*_KIT_HASHES, *hashes.values()])])).hexdigest()[:16]


def _kernel_sources(module: ModuleType) -> Iterable[ModuleType]:
    """The modules from which this one may take kernels or constants."""
    for value in list(vars(module).values()):
        if isinstance(value, _Kernel):
            yield sys.modules[value.py_func.__module__]
        elif isinstance(value, ModuleType) and not value.__name__.endswith(".scene"):
            is_part = value.__name__.startswith(f"{module.__name__}.")
            if is_part or any(isinstance(member, _Kernel) for member in list(vars(value).values())):
                yield value
