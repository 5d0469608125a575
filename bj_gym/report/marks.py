"""Formats a class's marks for the terminal and for CSV."""

from collections.abc import Mapping, Sequence
from typing import Any

from bj_gym.report.data_files import Percent, as_csv


def verdict_of(row: Mapping[str, Any]) -> str:
    if row["status"] != "graded" or row["passed"] is None:
        return str(row["status"])
    return "passed" if row["passed"] else "failed"


def marks_csv(rows: Sequence[Mapping[str, Any]]) -> str:
    """The marks as CSV, with a byte-order mark so that spreadsheets read non-ASCII names."""
    shown = [
        {name: Percent(value) if isinstance(value, float) else value for name, value in row.items()}
        | {"status": verdict_of(row)}
        for row in rows
    ]
    return "\ufeff" + as_csv(shown)
