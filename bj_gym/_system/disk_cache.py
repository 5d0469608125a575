"""A disk cache for arrays that are slow to compute, stored next to the compiled code.

If a cache file cannot be read or written, the arrays are just computed again.
"""

import hashlib
import io
import os
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np

from bj_gym._compiled.cache import cache_folder
from bj_gym._compiled.records import Array
from bj_gym._inputs.files import write_file

MAX_BYTES = 200 * 2**20
_PACKAGE = Path(__file__).parent.parent
_SOURCES = (
    "game/*.py",
    "charts/*.py",
    "engine/*.py",
    "solver/*.py",
    "strategy/*.py",
    "evaluation/**/*.py",
)

Tables = dict[str, Array]


def disk_cached(cache_key: object, compute: Callable[[], Tables]) -> Tables:
    """Return the result of `compute()`, from the disk cache if it is there.

    The `repr` of `cache_key` must include everything that the result depends on.
    """
    folder = cache_folder()
    if folder is None:
        return compute()
    key = hashlib.sha256(f"{_source_hash()} {np.__version__} {cache_key!r}".encode()).hexdigest()
    path = folder.parent / "tables" / f"{key[:32]}.npz"
    # A zip file has checksums, so damage raises an exception, but its type varies.
    with suppress(Exception), path.open("rb") as file, np.load(file) as stored:
        if stored["key"] == key:
            arrays = {name: stored[name] for name in stored["names"].tolist()}
            with suppress(OSError):
                os.utime(path)
            return arrays
    arrays, content = compute(), io.BytesIO()
    np.savez_compressed(content, key=key, names=list(arrays), **arrays)  # type: ignore[arg-type]
    with suppress(OSError):
        write_file(path, content.getvalue())
        _evict_least_recently_used(path.parent)
    return arrays


@cache
def _source_hash() -> str:
    paths = sorted(path for pattern in _SOURCES for path in _PACKAGE.glob(pattern))
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()


def _evict_least_recently_used(folder: Path) -> None:
    files = [(path.stat(), path) for path in folder.iterdir()]
    bytes_left = MAX_BYTES
    for status, path in sorted(files, key=lambda file: -file[0].st_mtime):
        bytes_left -= status.st_size
        if bytes_left < 0:
            path.unlink(missing_ok=True)
