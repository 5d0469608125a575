"""Results as pandas frames and as HTML tables, for notebooks."""

from collections.abc import Iterable, Mapping, Sequence
from enum import Enum
from html import escape
from typing import TYPE_CHECKING, Any, TypeVar

from bj_gym._system.console import printable
from bj_gym._system.extras import require

if TYPE_CHECKING:
    from pandas import DataFrame


T = TypeVar("T")

_MAX_ROWS = 25
Rows = list[list[str]]
"""A header row, then the others."""


def frame_of(
    rows: Iterable[Mapping[str, Any]], columns: Sequence[str] | None = None
) -> "DataFrame":
    """Build a `DataFrame` from rows, with enum values such as actions shown by name."""
    require("pandas", "pandas")
    from pandas import DataFrame

    named = [
        {k: v.name.lower() if isinstance(v, Enum) else v for k, v in row.items()} for row in rows
    ]
    return DataFrame(named, columns=columns)


def html_table(rows: Sequence[Iterable[object]], caption: str = "") -> str:
    """Build an HTML table whose first row is the header. All text is escaped."""
    header, *others = rows or [()]
    lines = ["".join(f"<th>{html_text(name)}</th>" for name in header)]
    lines += ["".join(f"<td>{html_text(value)}</td>" for value in row) for row in others]
    body = "".join(f"<tr>{line}</tr>" for line in lines)
    return f"<table><caption>{html_text(caption)}</caption>{body}</table>"


def records_html(records: Sequence[Mapping[str, Any]], caption: str = "") -> str:
    """Build an HTML table of the first `_MAX_ROWS` records, with their keys as the header."""
    if len(records) > _MAX_ROWS:
        caption += f" (the first {_MAX_ROWS} rows of {len(records):,})"
    return html_table([*records[:1], *(record.values() for record in records[:_MAX_ROWS])], caption)


def fields_html(fields: Mapping[str, Any], caption: str) -> str:
    """Build an HTML table with a row for each field that holds numbers or text."""
    shown = {name: value for name, value in fields.items() if _is_plain(value)}
    return html_table([("field", "value"), *shown.items()], caption)


def _is_plain(value: object) -> bool:
    if isinstance(value, dict):
        return _is_plain(list(value.values()))
    if isinstance(value, tuple | list):
        return bool(value) and all(map(_is_plain, value))
    return isinstance(value, int | float | str) and value != ""


def html_text(value: object) -> str:
    if isinstance(value, Enum):
        return value.name.lower()
    if isinstance(value, float):
        return f"{value:.6g}"
    if isinstance(value, dict):
        return ", ".join(f"{html_text(key)}: {html_text(item)}" for key, item in value.items())
    if isinstance(value, tuple | list):
        return ", ".join(map(html_text, value))
    text = "" if value is None else str(value).replace("\n", " ")
    return escape(printable(text)).replace("+/-", "&plusmn;")


class Records(tuple[T, ...]):
    """A tuple of dataclass instances that displays as a table in notebooks."""

    def to_frame(self) -> "DataFrame":
        """A `DataFrame` with a row for each record and a column for each field."""
        return frame_of(map(vars, self))

    def _repr_html_(self) -> str:
        return records_html([vars(record) for record in self])
