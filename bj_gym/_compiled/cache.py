"""The disk cache of compiled code."""

import hashlib
import os
import re
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba

_TESTED_VERSIONS = [(0, 68)]
_PACKAGE = Path(__file__).parent.parent
_CORE = [_PACKAGE / name for name in ("_compiled", "game", "engine", "observation")]
"""The folders whose constants are compiled in, even from files with no compiled code."""


@contextmanager
def numba_cache_dir(function: Callable[..., Any]) -> Iterator[None]:
    """Temporarily point numba's cache at our folder.

    numba reads the setting only when a function's caching is enabled, so other users of numba are
    not affected.
    """
    previous, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder_for(function))
    try:
        yield
    finally:
        numba.config.CACHE_DIR = previous


def folder_for(function: Callable[..., Any]) -> Path | None:
    """The cache folder for a compiled function.

    Functions in `bj_agents` get a subfolder of the engine's, so that an edit to either package
    invalidates them.
    """
    folder, package = cache_folder(), function.__module__.partition(".")[0]
    if folder is None or package == "bj_gym":
        return folder
    return folder / _digest(Path(function.__code__.co_filename).parent)


@cache
def _digest(package: Path) -> str:
    """Hash the settings and source files that can affect a package's compiled code.

    numba's own key misses edits to a callee in another file, and ignores NUMBA_BOUNDSCHECK.
    """
    settings = numba.__version__, numba.config.BOUNDSCHECK, uses_fast_linking()
    digest = hashlib.sha256(repr(settings).encode())
    for path in sorted(package.rglob("*.py")):
        source = path.read_bytes()
        is_core = path.parent in _CORE
        if is_core or b"_compiled.jit" in source:
            digest.update(source)
    return digest.hexdigest()[:16]


def supports_private_api() -> bool:
    """Whether this version of numba's private API is supported. Later ones use the public API."""
    return bool(numba.version_info.short <= max(_TESTED_VERSIONS))


def uses_fast_linking() -> bool:
    """Whether `linking.py` is enabled, which requires a tested version of numba."""
    return numba.version_info.short in _TESTED_VERSIONS and not os.environ.get("BJ_GYM_PLAIN_NUMBA")


@cache
def cache_folder() -> Path | None:
    """The folder for compiled code, or None if no location is writable.

    The folder's name is a hash of the source, so an edit invalidates the cache.
    """
    user_cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111
    for root in filter(None, (numba.config.CACHE_DIR, user_cache)):
        folder = Path(root, "bj-gym", _digest(_PACKAGE))
        try:
            folder.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()
        except OSError:
            continue
        with suppress(OSError):
            _delete_stale_caches(folder)
        return folder
    return None


def _delete_stale_caches(folder: Path) -> None:
    """Delete the cached code of other versions once it has been unused for 30 days."""
    os.utime(folder)
    for other in folder.parent.iterdir():
        is_code = re.fullmatch("[0-9a-f]{16}", other.name)
        if is_code and time.time() - other.stat().st_mtime > 30 * 86_400:
            shutil.rmtree(other)
