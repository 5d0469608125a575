"""Writes the tables of docs/settings.md, from the learners' fields and from `tuned.toml`."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import MISSING, Field, fields
from pathlib import Path
from typing import Any

from bj_agents.base.settings import Settings
from bj_agents.runs.algorithms import ALGORITHMS, settings_class
from bj_agents.runs.tuning import TUNED
from markdown_table import fill_marked, table

PAGE = Path(__file__).resolve().parents[2] / "docs" / "settings.md"


def format_value(value: Any) -> str:
    if isinstance(value, tuple):
        return ", ".join(map(format_value, value))
    if isinstance(value, int | float) and not isinstance(value, bool):
        return re.sub(r"e\+0?", "e", f"{value:.3g}") if value >= 10**5 else f"{value:g}"
    return str(value).lower()


def format_default(field: Field[Any], tuned: Mapping[str, Any]) -> str:
    value = tuned.get(field.name, "by learner") if field.default is MISSING else field.default
    return "by budget" if isinstance(value, list) else format_value(value)


def field_table(setting_fields: Iterable[Field[Any]], tuned: Mapping[str, Any]) -> str:
    rows = [
        [f"`{field.name}`", format_default(field, tuned), field.metadata["meaning"]]
        for field in setting_fields
    ]
    return table(["setting", "default", "meaning"], rows) if rows else ""


def added_fields(learner: str) -> list[Field[Any]]:
    """The settings that a learner adds to those of all learners, or redefines."""
    return [field for field in fields(settings_class(learner)) if field not in fields(Settings)]


def shared_settings() -> dict[tuple[str, str], list[str]]:
    """The learners that share each setting, by the setting's name and meaning."""
    learners = defaultdict(list)
    for learner in ALGORITHMS:
        for field in added_fields(learner):
            learners[field.name, field.metadata["meaning"]].append(learner)
    return {setting: names for setting, names in learners.items() if len(names) > 1}


def shared_section() -> str:
    rows = [
        [f"`{name}`", ", ".join(learners), meaning]
        for (name, meaning), learners in shared_settings().items()
    ]
    return (
        f"Every learner has these settings:\n\n{field_table(fields(Settings), TUNED['all'])}\n\n"
        "Only some learners have the next settings. Each learner's section gives its defaults.\n\n"
        + table(["setting", "learners", "meaning"], rows)
    )


def learner_section(learner: str) -> str:
    """The learner's defaults for the shared settings, and the table of its own settings."""
    tuned, described, added = TUNED[learner], shared_settings(), added_fields(learner)
    own = [field for field in added if (field.name, field.metadata["meaning"]) not in described]
    shared = [field for field in fields(Settings) if field.name == "steps"]
    shared += [field for field in added if field not in own]
    defaults = ", ".join(f"`{field.name}` ({format_default(field, tuned)})" for field in shared)
    return f"Defaults of the shared settings: {defaults}.\n\n{field_table(own, tuned)}".strip()


def section(name: str) -> str:
    return shared_section() if name == "shared" else learner_section(name)


def filled(text: str) -> str:
    return fill_marked(text, section)


if __name__ == "__main__":
    PAGE.write_text(filled(PAGE.read_text("utf-8")), "utf-8")
