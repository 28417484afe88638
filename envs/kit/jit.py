"""Compiling: `kernel` marks a rule, and `driver` a loop over rules that Python calls and the disk caches."""

import functools
import hashlib
import logging
import pickle
from collections.abc import Callable, Iterable
from types import FunctionType, ModuleType
from typing import Any, cast

import numba
from numba.core import serialize, types
from numba.core.caching import NullCache
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import CompileResult
from numba.core.registry import CPUDispatcher

from cardzoo.envs.kit import cache
from cardzoo.envs.kit.fingerprint import fingerprint
from cardzoo.envs.kit.intrinsics.casts import DefinedCasts
from cardzoo.envs.kit.intrinsics.primitives import Function
from cardzoo.envs.kit.spec import Game, driver_constants

compile_log = logging.getLogger("cardzoo.compile")

# Kernels never allocate, so reference counting is off. They never divide by zero, so that is not checked.
_OPTIONS = {"nopython": True, "_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


class _Kernel(CPUDispatcher):  # type: ignore[misc]
    """Machine code when compiled code calls it, and plain Python otherwise."""

    def __call__(self, *args: Any) -> Any:
        return self.py_func(*args)

    def get_call_template(self, args: Iterable[Any], kws: dict[str, Any]) -> Any:
        # Numba would compile a fresh copy for each constant argument.
        template, signature, args, kws = super().get_call_template(tuple(map(types.unliteral, args)), kws)
        # It would also offer a variant's state the copy that was compiled for the parent's, with a warning.
        template.cases = [case for case in template.cases if case.args == tuple(args)] or template.cases
        return template, signature, args, kws


class _Library(JITCodeLibrary):  # type: ignore[misc]
    """It runs LLVM's passes once. Numba's further rounds are for reference counts, which we do not have."""

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        passes, builder = self._codegen._module_pass_manager()
        passes.run(self._final_module, builder)


class _KernelLibrary(_Library):
    """Each driver gets its own copy of a kernel's LLVM code, so the kernel needs no machine code."""

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _KernelCompiler(DefinedCasts):
    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        self.state.library = _KernelLibrary(self.state.targetctx.codegen(), "kernel")
        # Numba never calls this, but knows the kernel by it. Any built-in function that is unique will do.
        self.state.targetctx.get_executable = lambda *_: [].clear


class _DriverCompiler(DefinedCasts):
    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        self.state.library = _Library(self.state.targetctx.codegen(), "driver")
        self.state.library.enable_object_caching()
        # A driver's arrays do not overlap. Unless LLVM knows that, each store to an observation reloads the state.
        self.state.flags.noalias = True


def kernel(function: Function) -> Function:
    """Mark a function as part of a game's compiled code. It may not allocate arrays, lists or strings."""
    options = {**_OPTIONS, "no_cpython_wrapper": True}
    return cast(Function, _Kernel(function, targetoptions=options, pipeline_class=_KernelCompiler))


def inline_kernel(function: Function) -> Function:
    """Mark a kernel that is copied into each caller.

    It suits a hot function with one caller. A kernel that takes the states of several games must be one: its symbol
    does not name the game, so two cached games could otherwise end up sharing one copy.
    """
    options = {**_OPTIONS, "no_cpython_wrapper": True, "forceinline": True}
    return cast(Function, _Kernel(function, targetoptions=options, pipeline_class=_KernelCompiler))


def driver(function: Callable[..., Any], *, nogil: bool = True) -> Callable[..., Any]:
    """Turn a loop that is written for any game into a factory: `loop(game)` is that game's compiled loop.

    Each copy has globals of its own: those of `driver_constants`, such as `rules` (the game's module), and each further
    module or None that is passed by keyword. Passing kernels as arguments instead would defeat Numba's cache. The loop
    compiles at its first call and runs without the GIL. An array that it writes must overlap no other.
    """

    @functools.cache
    def for_game(game: Game, **modules: ModuleType | None) -> Any:
        constants: dict[str, Any] = driver_constants(game) | modules
        bound = FunctionType(function.__code__, {**function.__globals__, **constants}, function.__name__)
        if numba.config.DISABLE_JIT:
            return bound
        name = fingerprint(bound, [constants["rules"], *filter(None, modules.values())])
        # This keeps the symbols of different games apart. The hash does not see what `action_count` reads.
        return _cached_loop(bound, f"{name}_{len(game.actions)}", constants["rules"].GAME.name, nogil)

    return for_game


def network_driver(function: Any) -> Callable[[], Any]:
    """Like `driver`, for a loop that knows no game. So it is compiled once for all of them."""
    if numba.config.DISABLE_JIT:
        return lambda: function
    return functools.cache(lambda: _cached_loop(function, fingerprint(function, []), "networks", nogil=True))


def _cached_loop(function: FunctionType, suffix: str, folder: str, nogil: bool) -> Any:
    function.__qualname__ = f"{function.__name__}_{suffix}"
    loop = numba.jit(nogil=nogil, pipeline_class=_DriverCompiler, **_OPTIONS)(function)
    loop._cache = _DiskCache(function.__qualname__, folder)
    return loop


def brief_driver(function: Callable[..., Any]) -> Callable[..., Any]:
    """A driver that keeps the GIL, because handing it over would take as long as the work."""
    return driver(function, nogil=False)


def without_dispatch(loop: Any, *examples: Any) -> Any:
    """A driver's loop for arguments typed like the examples. It saves the check of their types, so never vary them."""
    return loop if numba.config.DISABLE_JIT else loop.compile(tuple(map(numba.typeof, examples)))


class _DiskCache(NullCache):  # type: ignore[misc]
    """In place of Numba's own, which has no checksum, raises when the disk is full, and can mix up processors."""

    def __init__(self, loop_name: str, game_name: str) -> None:
        self._loop_name, self._game_name = loop_name, game_name

    def _file_name(self, argument_types: Any, codegen: Any) -> str:
        target = hashlib.sha256(repr((str(argument_types), codegen.magic_tuple())).encode()).hexdigest()[:16]
        return f"{self._game_name}/{self._loop_name}_{target}"

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        target_context.refresh()
        if (content := cache.load(self._file_name(sig, target_context.codegen()))) is None:
            compile_log.info("Compiling %s. This takes some seconds, once.", self._game_name)
            return None
        return CompileResult._rebuild(target_context, *pickle.loads(content))

    def save_overload(self, sig: Any, cres: Any) -> None:
        if not cres.library.has_dynamic_globals:  # Such code holds addresses in this process.
            cache.store(self._file_name(sig, cres.codegen), serialize.dumps(cres._reduce()))
