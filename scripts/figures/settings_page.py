"""Writes the tables of docs/settings.md, from the learners' fields and from `tuned.toml`."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import MISSING, Field, fields
from pathlib import Path
from typing import Any

from bj_agents.base.settings import Settings
from bj_agents.runs.registry import settings_class
from bj_agents.runs.tuning import TUNED
from markdown_table import fill_marked, table

PAGE = Path(__file__).resolve().parents[1] / "docs" / "settings.md"


def format_value(value: Any) -> str:
    if isinstance(value, tuple):
        return ", ".join(map(format_value, value))
    if isinstance(value, int | float) and not isinstance(value, bool):
        return re.sub(r"e\+0?", "e", f"{value:.3g}") if value >= 10**5 else f"{value:g}"
    return str(value).lower()


def field_table(setting_fields: Iterable[Field[Any]], tuned: Mapping[str, Any]) -> str:
    rows = []
    for field in setting_fields:
        value = tuned.get(field.name, "by learner") if field.default is MISSING else field.default
        default = "by budget" if isinstance(value, list) else format_value(value)
        rows.append([f"`{field.name}`", default, field.metadata["meaning"]])
    return table(["setting", "default", "meaning"], rows)


def budget_table(tuned: Mapping[str, Any]) -> str:
    """Return the table of values that depend on the budget or on the kind of env."""
    labelled = [(f"`{name}`", row) for name, row in tuned.items() if isinstance(row, list)]
    for kind, overrides in tuned.items():
        if isinstance(overrides, dict):
            labelled += [(f"{kind}: `{name}`", row) for name, row in overrides.items()]
    budgets = TUNED["budgets"]
    rows = [
        [name, *map(format_value, row if isinstance(row, list) else [row] * len(budgets))]
        for name, row in labelled
    ]
    return table(["budget", *map(format_value, budgets)], rows) if rows else ""


def section(name: str) -> str:
    shared = fields(Settings)
    if name == "shared":
        return f"{field_table(shared, TUNED['all'])}\n\n{budget_table(TUNED['all'])}"
    specific = [x for x in fields(settings_class(name)) if x not in shared or x.name == "steps"]
    return f"{field_table(specific, TUNED[name])}\n\n{budget_table(TUNED[name])}".strip()


def filled(text: str) -> str:
    return fill_marked(text, section)


if __name__ == "__main__":
    PAGE.write_text(filled(PAGE.read_text("utf-8")), "utf-8")
