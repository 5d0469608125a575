"""Results as pandas frames, for notebooks."""

from collections.abc import Iterable, Mapping, Sequence
from enum import Enum
from typing import TYPE_CHECKING, Any, TypeVar

from bj_gym._system.extras import require

if TYPE_CHECKING:
    from pandas import DataFrame

T = TypeVar("T")


def frame_of(
    rows: Iterable[Mapping[str, Any]], columns: Sequence[str] | None = None
) -> "DataFrame":
    """Actions go by their names."""
    require("pandas", "pandas")
    from pandas import DataFrame

    named = [
        {k: v.name.lower() if isinstance(v, Enum) else v for k, v in row.items()} for row in rows
    ]
    return DataFrame(named, columns=columns)


class Records(tuple[T, ...]):
    """A tuple of dataclasses."""

    def to_frame(self) -> "DataFrame":
        """A row for each, and a column for each field."""
        return frame_of(map(vars, self))
