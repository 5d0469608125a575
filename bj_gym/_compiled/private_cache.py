"""A subclass of numba's private `FunctionCache`, used only if `supports_private_api()`."""

import pickle
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from numba.core.caching import FunctionCache

from bj_gym._compiled.cache import numba_cache_dir


class Cache(FunctionCache):  # type: ignore[misc]
    """A disk cache that falls back to compiling if a file is damaged or cannot be written."""

    def __init__(self, function: Callable[..., Any]) -> None:
        with numba_cache_dir(function):
            super().__init__(function)

    def _index_key(self, signature: Any, codegen: Any) -> Any:
        # The folder's name already has a hash of the source.
        return signature, codegen.magic_tuple()

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            return super().load_overload(signature, context)
        except Exception:  # Unpickling can raise anything.
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError, EOFError, pickle.UnpicklingError):
            super().save_overload(signature, compiled)
