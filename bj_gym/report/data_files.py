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
    """Dataclasses by their fields, actions by their names, and an infinite error as null."""
    return json.dumps(_plain(result), indent=2)


def _plain(value: Any) -> Any:
    if is_dataclass(value) and not isinstance(value, type):
        kept = (each.name for each in fields(value) if each.metadata.get("json", True))
        value = {name: getattr(value, name) for name in kept}
    if isinstance(value, np.ndarray):
        value = value.tolist()
    if isinstance(value, dict):
        return {_plain(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return value.name.lower() if isinstance(value, Enum) else value


def chart_rows(codes: Codes) -> list[dict[str, Any]]:
    """A record for each cell. Cards go by value: 1 is an ace."""
    return [
        {"hand_type": kind, "hand": number, "up_card": up, "action": codes[row, up]}
        for row, (kind, number) in SHOWN_ROWS.items()
        for up in UP_CARDS
    ]


class Percent(float):
    """In a CSV file it is written as on the screen, which a spreadsheet reads as its number."""


def as_csv(rows: list[dict[str, Any]]) -> str:
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]) if rows else [], lineterminator="\n")
    writer.writeheader()
    writer.writerows({name: _cell(value) for name, value in row.items()} for row in rows)
    return text.getvalue()


def _cell(value: object) -> object:
    """Text that a spreadsheet would take for a formula gets a quote before it."""
    if isinstance(value, Percent):
        return f"{value:.4%}"
    if isinstance(value, dict):
        return json.dumps(value)
    if isinstance(value, str):
        is_formula = value.lstrip().startswith(tuple("=+-@"))
        return f"'{printable(value)}" if is_formula else printable(value)
    return value
