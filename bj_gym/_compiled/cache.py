"""The disk cache of compiled code."""

import hashlib
import os
import pickle
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import FunctionCache


class Cache(FunctionCache):  # type: ignore[misc]
    """A file that is damaged, or cannot be written, costs a compilation and nothing more."""

    def __init__(self, function: Callable[..., Any]) -> None:
        # numba reads the folder only here, so other users of numba are not affected.
        previous, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(cache_folder())
        try:
            super().__init__(function)
        finally:
            numba.config.CACHE_DIR = previous

    def _index_key(self, signature: Any, codegen: Any) -> Any:
        return signature, codegen.magic_tuple()  # The folder's name stands for the source.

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


@cache
def cache_folder() -> Path | None:
    """The first writable place, under a name that changes with anything that is compiled in.

    numba's own key misses edits to a callee in another file, and ignores NUMBA_BOUNDSCHECK.
    """
    digest = hashlib.sha256(f"{numba.__version__} {numba.config.BOUNDSCHECK}".encode())
    package = Path(__file__).parent.parent
    for path in sorted(package.rglob("*.py")):
        source = path.read_bytes()
        is_core = path.parent == package or path.parent.name in (
            "_compiled",
            "engine",
            "observation",
        )
        if is_core or b"_compiled.jit" in source:
            digest.update(source)
    user_cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111
    for root in filter(None, (numba.config.CACHE_DIR, user_cache)):
        folder = Path(root, "bj-gym", digest.hexdigest()[:16])
        try:
            folder.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()
        except OSError:
            continue
        return folder
    return None
