"""A Q table in a .npy, .npz or .json file. Reading one runs no code."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from bj_gym._inputs.errors import InputError, short_repr, slug
from bj_gym._inputs.files import read_text
from bj_gym._inputs.settings import each_key_once

_MAX_BYTES = 5 * 10**6
_NAMES = "q", "qtable", "qvalues", "policy"


def load_array_file(path: Path) -> object:
    try:
        if path.stat().st_size > _MAX_BYTES:
            raise InputError(f"it has more than {_MAX_BYTES:,} bytes")
        with path.open("rb") as file:
            stored = np.load(file, allow_pickle=False)
            if isinstance(stored, np.ndarray):
                return stored
            if sum(part.file_size for part in stored.zip.infolist()) > _MAX_BYTES:
                raise InputError(f"it unpacks to more than {_MAX_BYTES:,} bytes")
            return _the_table(dict(stored))
    except Exception as error:  # zip, zlib and numpy each fail in their own way
        cause = " ".join(str(error).split())[:200]
        if "pickle" in cause:
            cause = (
                "it is no plain array, and opening pickled objects would run code; save an array, "
                "or json.dump({str(state): list(values) for state, values in q.items()}, file)"
            )
        raise InputError(f"cannot read {path} as a Q table: {cause}") from None


def json_table(path: Path) -> object | None:
    """None if the file is not JSON, or is a chart of ours."""
    text = read_text(path, _MAX_BYTES)
    try:
        stored = json.loads(text, object_pairs_hook=each_key_once)
    except (json.JSONDecodeError, RecursionError) as error:
        if "{" in text or "[" in text:
            raise InputError(f"{path} is not valid JSON: {error}") from None
        return None
    if isinstance(stored, dict) and "chart" in stored:
        return None
    table = _the_table(stored) if isinstance(stored, dict) else stored
    if isinstance(table, dict):
        return dict(_by_state(table, 3))
    try:
        return np.array(table, float)
    except (ValueError, TypeError):
        raise InputError(f"{path} holds neither a chart nor a Q table's array or states") from None


def _the_table(parts: dict[str, Any]) -> Any:
    """The parts themselves if their names are states; or else the one that is the table."""
    if not parts or all(
        re.search(r"\d", name.removeprefix("arr_")[1:]) or name.isdigit() for name in parts
    ):
        return parts
    tables = [name for name in parts if slug(name) in _NAMES] or list(parts)
    if len(tables) > 1:
        raise InputError(f"any of {short_repr(tables)} may be the table; name that one alone q")
    return parts[tables[0]]


def _by_state(table: dict[str, Any], depth: int) -> Iterator[tuple[str, Any]]:
    """Keys may be nested, as total, then up card, then usable ace."""
    for key, entry in table.items():
        if depth > 1 and key.isdigit() and isinstance(entry, dict):
            yield from ((f"{key},{rest}", each) for rest, each in _by_state(entry, depth - 1))
        else:
            yield key, entry
