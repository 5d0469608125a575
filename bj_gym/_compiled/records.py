"""Numpy record types, declared as annotated classes.

Compiled code reads `hand.total` from a numpy record. Declaring the record as a class gives that
one definition to numpy, to mypy and to the reader. The classes are never instantiated.
"""

from collections.abc import Sequence
from functools import cache
from typing import Annotated, Any, TypeAlias, get_type_hints

import numpy as np
from numpy.typing import NDArray

Int8 = Annotated[int, np.int8]
Int16 = Annotated[int, np.int16]
Int32 = Annotated[int, np.int32]
Index = Annotated[int, np.uint32]
"""Unsigned, so that numba need not allow for negative indices. Never subtract one from another."""
Float32 = Annotated[float, np.float32]

Array: TypeAlias = NDArray[Any]


@cache
def dtype_of(record: type) -> np.dtype[Any]:
    """The dtype of a class whose fields are scalars, records or `Annotated[Array, type, size]`."""
    # As `np.record`, the fields are attributes in plain Python too.
    return np.dtype((np.record, _struct(record)))


def _struct(record: type) -> np.dtype[Any]:
    members: list[tuple[Any, ...]] = []
    for name, hint in get_type_hints(record, include_extras=True).items():
        kind, *shape = getattr(hint, "__metadata__", (hint,))
        is_scalar = kind in (bool, float) or issubclass(kind, np.generic)
        members.append((name, kind if is_scalar else _struct(kind), tuple(shape)))
    return np.dtype(members, align=True)


def new_records(record: type, shape: int | tuple[int, ...] = 1) -> Array:
    """An array of zeroed records."""
    return np.zeros(shape, dtype_of(record))


def copy_records(records: Array, rows: Array | slice = slice(None)) -> Array:
    """Copy selected rows of a record array as raw bytes, ten times faster than numpy's copy."""
    selected = records.view((np.void, records.itemsize))[rows]
    return (selected.copy() if isinstance(rows, slice) else selected).view(records.dtype)


def join_records(parts: Sequence[Array]) -> Array:
    return np.concatenate([part.view(np.uint8) for part in parts]).view(parts[0].dtype)


def writable(state: dict[str, Any]) -> dict[str, Any]:
    """Copy the arrays in an unpickled state, because Ray delivers them read-only."""
    return {k: v.copy() if isinstance(v, np.ndarray) else v for k, v in state.items()}
