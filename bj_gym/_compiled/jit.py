"""The decorators for compiled code."""

import gc
import sys
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event
from numba.extending import intrinsic, overload, register_jitable

from bj_gym._compiled.cache import (
    cache_folder,
    numba_cache_dir,
    supports_private_api,
    uses_fast_linking,
)

if supports_private_api():
    from numba.core.typing.templates import infer_global

    from bj_gym._compiled.private_cache import Cache

F = TypeVar("F", bound=Callable[..., Any])

# No kernel allocates, so reference counting (the "NRT") is switched off: it costs more than a card.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_KERNELS: list[Any] = []  # numba's types hold only weak references to them

unsigned = cast(Callable[[int], int], np.uint32)
"""Cast an index to unsigned, so that numba skips its check for negative indices."""


def widened(field: int) -> int:
    """Cast a narrow integer field to int64, to avoid compiling a kernel once for each width."""
    return int(field)


if supports_private_api():
    infer_global(widened, numba.typeof(np.int64))
else:
    overload(widened)(lambda field: lambda field: np.int64(field))


def kernel(function: F) -> F:
    """Decorate a function that compiled code calls. Called from Python, it is not compiled."""
    return _register(function, forceinline=False)


def inlined(function: F) -> F:
    """Decorate a small, frequently called kernel, so that it is inlined into each caller."""
    return _register(function, forceinline=True)


def rarely_called() -> None:
    """Call this first in a kernel to prevent it from being inlined into its callers.

    numba then removes that kernel's dead code, and wrongly counts a store to an array in a nested
    record as dead. Pass the nested record to another kernel, which makes the store.
    """


@overload(rarely_called, inline="always")  # type: ignore[untyped-decorator]
def _compile_rarely_called() -> Any:
    return lambda: _forbid_inlining()


@intrinsic  # type: ignore[untyped-decorator]
def _forbid_inlining(typing_context: Any) -> Any:
    def mark(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.function.attributes.add("noinline")
        return context.get_dummy_value()

    return numba.types.none(), mark


def _register(function: F, **options: Any) -> F:
    """Register a kernel. Unlike numba's `register_jitable`, all callers share one compilation."""
    if not supports_private_api():
        register_jitable(error_model="numpy", **options)(function)
    elif not numba.config.DISABLE_JIT:
        if uses_fast_linking():
            from bj_gym._compiled import linking

            options |= {"no_cpython_wrapper": True, "pipeline_class": linking.KernelCompiler}
            compiled = _compile(function, linking.KernelCache, **options)
            linking.share_integer_widths(compiled)
        else:
            compiled = _compile(function, Cache, **options)
        infer_global(function, numba.typeof(compiled))
        _KERNELS.append(compiled)
    return function


def _compile(function: Callable[..., Any], cache: "type[Cache]", **options: Any) -> Any:
    compiled = numba.njit(**_OPTIONS, **options)(function)
    if cache_folder() and not numba.config.DISABLE_JIT:
        compiled._cache = cache(function)
    return compiled


def brief_entry(function: F) -> F:
    """Decorate an entry point that holds the GIL, so that only one thread runs it at a time."""
    return entry(function, nogil=False)


def entry(function: F, *, nogil: bool = True) -> F:
    """Decorate a compiled entry point for Python to call. It is cached, and releases the GIL."""
    if not supports_private_api():
        with numba_cache_dir(function):
            compile_plainly = numba.njit(
                nogil=nogil, error_model="numpy", cache=bool(cache_folder())
            )
            return cast(F, compile_plainly(function))
    options: dict[str, Any] = {"nogil": nogil}
    if uses_fast_linking():
        from bj_gym._compiled.linking import EntryCompiler

        options["pipeline_class"] = EntryCompiler
    return cast(F, _compile(function, Cache, **options))


def specialised(function: F) -> F:
    """Wrap an entry point whose argument types never change, to skip numba's type dispatch.

    Nothing checks the types after the first call, so callers must build every array themselves.
    """
    compiled: Any = function if numba.config.DISABLE_JIT else None

    def call(*arguments: Any) -> Any:
        nonlocal compiled
        if compiled is None:
            compiled = cast(Any, function).compile(tuple(map(numba.typeof, arguments)))
        return compiled(*arguments)

    return cast(F, call)


class _CompileListener(event.Listener):  # type: ignore[misc]
    """Tells an interactive user, once, that compiling has begun, and pauses garbage collection."""

    def __init__(self) -> None:
        self._has_notified = False
        self._paused_for: object = None

    def on_start(self, compiling: Any) -> None:
        module = compiling.data["dispatcher"].py_func.__module__ or ""
        if not module.startswith(("bj_gym", "bj_agents")):
            return
        # Collections would repeatedly scan numba's many objects, and free nothing.
        if gc.isenabled():
            gc.disable()
            self._paused_for = compiling.data
        is_interactive = (sys.stderr and sys.stderr.isatty()) or "ipykernel" in sys.modules
        if is_interactive and not self._has_notified:
            self._has_notified = True
            cache_note = (
                "the result is cached" if cache_folder() else "set NUMBA_CACHE_DIR to cache it"
            )
            print(
                f"bj-gym: compiling to machine code, which takes some seconds; {cache_note}",
                file=sys.stderr,
            )

    def on_end(self, compiling: Any) -> None:
        if compiling.data is self._paused_for:
            self._paused_for = None
            gc.enable()


event.register("numba:compile", _CompileListener())
