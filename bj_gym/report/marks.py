"""A class's marks, as the screen and the spreadsheet both give them."""

from collections.abc import Mapping, Sequence
from typing import Any

from bj_gym.report.data_files import Percent, as_csv


def verdict_of(row: Mapping[str, Any]) -> str:
    if row["status"] != "graded" or row["passed"] is None:
        return str(row["status"])
    return "passed" if row["passed"] else "failed"


def marks_csv(rows: Sequence[Mapping[str, Any]]) -> str:
    """With a byte-order mark, by which spreadsheets read names in any script."""
    shown = [
        {name: Percent(value) if isinstance(value, float) else value for name, value in row.items()}
        | {"status": verdict_of(row)}
        for row in rows
    ]
    return "\ufeff" + as_csv(shown)
