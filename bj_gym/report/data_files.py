"""Results as JSON and as CSV."""

import csv
import io
import json
import math
from dataclasses import fields, is_dataclass
from enum import Enum
from typing import Any

import numpy as np

from bj_gym._system.console import printable
from bj_gym.charts.cells import SHOWN_ROWS, UP_CARDS
from bj_gym.charts.html import Codes


def to_json(result: Any) -> str:
    """Serialise a result. Dataclasses become objects, enums names, and non-finite floats null."""
    return json.dumps(_jsonable(result), indent=2)


def _jsonable(value: Any) -> Any:
    if is_dataclass(value) and not isinstance(value, type):
        names = (field.name for field in fields(value) if field.metadata.get("json", True))
        value = {name: getattr(value, name) for name in names}
    if isinstance(value, np.ndarray):
        value = value.tolist()
    if isinstance(value, dict):
        return {_jsonable(key): _jsonable(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_jsonable(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return value.name.lower() if isinstance(value, Enum) else value


def chart_rows(codes: Codes) -> list[dict[str, Any]]:
    """A record for each cell. Cards are given by value, and 1 is an ace."""
    return [
        {"hand_type": kind, "hand": number, "up_card": up, "action": codes[row, up]}
        for row, (kind, number) in SHOWN_ROWS.items()
        for up in UP_CARDS
    ]


class Percent(float):
    """A fraction that is written to CSV as a percentage, which spreadsheets read as a number."""


def as_csv(rows: list[dict[str, Any]]) -> str:
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]) if rows else [], lineterminator="\n")
    writer.writeheader()
    writer.writerows({name: _cell(value) for name, value in row.items()} for row in rows)
    return text.getvalue()


def _cell(value: object) -> object:
    """Format a CSV cell. Text that a spreadsheet would run as a formula is escaped by a quote."""
    if isinstance(value, Percent):
        return f"{value:.4%}"
    if isinstance(value, dict):
        return json.dumps(value)
    if isinstance(value, str):
        is_formula = value.lstrip().startswith(tuple("=+-@"))
        return f"'{printable(value)}" if is_formula else printable(value)
    return value
