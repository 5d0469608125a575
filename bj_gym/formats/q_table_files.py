"""Loads a Q table from a .npy, .npz or .json file, without running any code from it."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from bj_gym._inputs.errors import InputError, short_repr, slug
from bj_gym._inputs.files import read_text
from bj_gym._inputs.settings import reject_duplicate_keys

_MAX_BYTES = 5 * 10**6
_TABLE_NAMES = "q", "qtable", "qvalues", "policy"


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
            return _select_table(dict(stored))
    except Exception as error:  # zip, zlib and numpy each fail in their own way
        cause = " ".join(str(error).split())[:200]
        if "pickle" in cause:
            cause = (
                "it holds pickled objects, and loading those would run code; save a plain array, "
                "or json.dump({str(state): list(values) for state, values in q.items()}, file)"
            )
        raise InputError(f"cannot read {path} as a Q table: {cause}") from None


def json_table(path: Path) -> object | None:
    """The Q table in a JSON file, or None if the file is not JSON or holds a bj-gym chart."""
    text = read_text(path, _MAX_BYTES)
    try:
        stored = json.loads(text, object_pairs_hook=reject_duplicate_keys)
    except (json.JSONDecodeError, RecursionError) as error:
        if "{" in text or "[" in text:
            raise InputError(f"{path} is not valid JSON: {error}") from None
        return None
    if isinstance(stored, dict) and "chart" in stored:
        return None
    table = _select_table(stored) if isinstance(stored, dict) else stored
    if isinstance(table, dict):
        return dict(_flatten_keys(table, 3))
    try:
        return np.array(table, float)
    except (ValueError, TypeError):
        raise InputError(f"{path} holds neither a chart nor a Q table's array or states") from None


def _select_table(parts: dict[str, Any]) -> Any:
    """Pick the Q table from a file's named parts, or return them all if the names are states."""
    if not parts or all(
        re.search(r"\d", name.removeprefix("arr_")[1:]) or name.isdigit() for name in parts
    ):
        return parts
    tables = [name for name in parts if slug(name) in _TABLE_NAMES] or list(parts)
    if len(tables) > 1:
        raise InputError(f"any of {short_repr(tables)} may be the table; name the Q table 'q'")
    return parts[tables[0]]


def _flatten_keys(table: dict[str, Any], depth: int) -> Iterator[tuple[str, Any]]:
    """Flatten keys that are nested by total, up card and usable ace into "16,10,0" form."""
    for key, entry in table.items():
        if depth > 1 and key.isdigit() and isinstance(entry, dict):
            yield from ((f"{key},{rest}", value) for rest, value in _flatten_keys(entry, depth - 1))
        else:
            yield key, entry
