"""Results as pandas frames and as HTML tables, for notebooks."""

from collections.abc import Iterable, Mapping, Sequence
from enum import Enum
from html import escape
from itertools import islice
from typing import TYPE_CHECKING, Any, TypeVar

from bj_gym._system.console import printable
from bj_gym._system.extras import require

if TYPE_CHECKING:
    from pandas import DataFrame

T = TypeVar("T")
_MOST_ROWS = 25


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


def html_table(rows: Sequence[Mapping[str, Any]], caption: str = "") -> str:
    """The first rows, under the keys of the first. All text is escaped."""
    if len(rows) > _MOST_ROWS:
        caption += f" (the first {_MOST_ROWS} rows of {len(rows):,})"
    lines = ["".join(f"<th>{_cell(name)}</th>" for name in row) for row in rows[:1]]
    for row in islice(rows, _MOST_ROWS):
        lines.append("".join(f"<td>{_cell(value)}</td>" for value in row.values()))
    body = "".join(f"<tr>{line}</tr>" for line in lines)
    return f"<table><caption>{_cell(caption)}</caption>{body}</table>"


def fields_html(fields: Mapping[str, Any], caption: str) -> str:
    """A row for each field that is a figure or some text."""
    shown = {name: value for name, value in fields.items() if _is_plain(value)}
    return html_table([{"field": name, "value": value} for name, value in shown.items()], caption)


def _is_plain(value: object) -> bool:
    if isinstance(value, dict):
        return _is_plain(list(value.values()))
    if isinstance(value, tuple | list):
        return bool(value) and all(map(_is_plain, value))
    return isinstance(value, int | float | str) and value != ""


def _cell(value: object) -> str:
    if isinstance(value, Enum):
        return value.name.lower()
    if isinstance(value, float):
        return f"{value:.6g}"
    if isinstance(value, dict):
        return ", ".join(f"{_cell(key)}: {_cell(each)}" for key, each in value.items())
    if isinstance(value, tuple | list):
        return ", ".join(map(_cell, value))
    return "" if value is None else escape(printable(str(value)))


class Records(tuple[T, ...]):
    """A tuple of dataclasses."""

    def to_frame(self) -> "DataFrame":
        """A row for each, and a column for each field."""
        return frame_of(map(vars, self))

    def _repr_html_(self) -> str:
        return html_table([vars(each) for each in self])
