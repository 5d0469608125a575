"""A sweep's `[grid]` table: the settings that it varies."""

import re
from collections.abc import Iterator, Mapping
from itertools import product
from typing import Any

from bj_agents.base.settings import Settings
from bj_agents.runs.algorithms import normalize_keys
from bj_gym._inputs.errors import InputError, slug


def read_grid(table: object) -> dict[str, list[Any]]:
    if not isinstance(table, Mapping):
        raise InputError("grid must be a table of lists, under a line [grid]")
    for name, values in table.items():
        if not (isinstance(values, list) and values):
            raise InputError(f"[grid] needs a list of values for {name}, as in {name} = [1, 2]")
        if slug(name) == "algorithm":
            raise InputError("[grid] cannot set algorithm; list algorithms instead")
    return dict(table)


def grid_points(
    algorithm: str, grid: Mapping[str, list[Any]], fixed: Mapping[str, Any]
) -> Iterator[dict[str, Any]]:
    """Each combination of the grid's values, by the algorithm's names for its settings."""
    for values in product(*grid.values()):
        point = normalize_keys(algorithm, dict(zip(grid, values, strict=True)))
        check_sweepable("grid", point)
        if both := point.keys() & fixed.keys():
            raise InputError(f"{min(both)} is in [grid] and in another table; keep one of them")
        yield point


def check_sweepable(table: str, settings: Mapping[str, Any]) -> None:
    if settings.keys() & {"rules", "seed"}:
        raise InputError(f"[{table}] cannot set rules or seed; list casinos and seeds instead")
    if "task" in settings:
        raise InputError(f"[{table}] cannot set task; set it at the top of the file")
    if "rounds" in settings:
        raise InputError(
            'a sweep cannot set rounds for its runs; use task = "goal" or `bj-gym train`'
        )
    if ":" in str(settings.get("memory")):
        raise InputError("a sweep takes only built-in memories; use `bj-gym train` for your own")


def value_text(settings: Settings, name: str) -> str:
    """A setting's value, written in one way however the user wrote it."""
    value = getattr(settings, name, None)
    parts = value if isinstance(value, tuple) else [value]
    return ",".join(str(part).lower().removesuffix(".0") for part in parts)


def folder_part(settings: Settings, name: str) -> str:
    return re.sub(r"[^\w.,=-]", "_", f"{name}={value_text(settings, name)}")
