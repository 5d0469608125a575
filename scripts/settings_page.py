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


def shown(value: Any) -> str:
    if isinstance(value, tuple):
        return ", ".join(map(shown, value))
    if isinstance(value, int | float) and not isinstance(value, bool):
        return re.sub(r"e\+0?", "e", f"{value:.3g}") if value >= 10**5 else f"{value:g}"
    return str(value).lower()


def field_table(listed: Iterable[Field[Any]], tuned: Mapping[str, Any]) -> str:
    rows = []
    for each in listed:
        value = tuned.get(each.name, "by learner") if each.default is MISSING else each.default
        default = "by budget" if isinstance(value, list) else shown(value)
        rows.append([f"`{each.name}`", default, each.metadata["meaning"]])
    return table(["setting", "default", "meaning"], rows)


def budget_table(tuned: Mapping[str, Any]) -> str:
    """The values that depend on the budget, and then those of each kind of env."""
    named = [(f"`{name}`", row) for name, row in tuned.items() if isinstance(row, list)]
    for kind, overrides in tuned.items():
        if isinstance(overrides, dict):
            named += [(f"{kind}: `{name}`", row) for name, row in overrides.items()]
    budgets = TUNED["budgets"]
    rows = [
        [name, *map(shown, row if isinstance(row, list) else [row] * len(budgets))]
        for name, row in named
    ]
    return table(["budget", *map(shown, budgets)], rows) if rows else ""


def section(name: str) -> str:
    shared = fields(Settings)
    if name == "shared":
        return f"{field_table(shared, TUNED['all'])}\n\n{budget_table(TUNED['all'])}"
    own = [x for x in fields(settings_class(name)) if x not in shared or x.name == "steps"]
    return f"{field_table(own, TUNED[name])}\n\n{budget_table(TUNED[name])}".strip()


def filled(text: str) -> str:
    return fill_marked(text, section)


if __name__ == "__main__":
    PAGE.write_text(filled(PAGE.read_text("utf-8")), "utf-8")
