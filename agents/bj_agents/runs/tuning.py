"""Chooses a run's hyperparameters from `tuned.toml`, by its learner, budget and kind of env."""

import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import MISSING, fields, replace
from math import log
from pathlib import Path
from typing import Any

from bj_agents.base.settings import Settings, SizeError
from bj_gym.game.env_config import EnvConfig

TUNED = tomllib.loads((Path(__file__).parents[1] / "tuned.toml").read_text("utf-8"))


def tuned_settings(cls: type[Settings], given: Mapping[str, Any]) -> Settings:
    """Fill the settings missing from `given` with tuned values, halving sizes that do not fit."""
    draft = cls(**_tuned_values(cls.algorithm, TUNED[cls.algorithm]["steps"], ()) | dict(given))
    tuned = _tuned_values(cls.algorithm, draft.steps, _env_kinds(draft.env_config))
    settings = cls(**tuned | dict(given))
    while True:
        try:
            settings.check_trainable()
            return settings
        except SizeError as error:
            sizes = {name: vars(settings)[name] for name in error.names if name not in given}
            name = next((name for name in sizes if sizes[name] > 2), None)
            if name is None:
                raise
            settings = replace(settings, **{name: sizes[name] // 2})


def tunable_names(settings: Settings) -> list[str]:
    """The names of the settings that have their defaults in `tuned.toml`."""
    return [spec.name for spec in fields(settings) if spec.default is MISSING]


def names_at_tuned_values(settings: Settings, ignored_kind: str = "") -> list[str]:
    """The names of the settings that have the values which `tuned.toml` gives them today."""
    kinds = [kind for kind in _env_kinds(settings.env_config) if kind != ignored_kind]
    tuned = _tuned_values(settings.algorithm, settings.steps, kinds)
    default_steps = tuned.pop("steps")
    values = vars(replace(settings, **tuned)) | {"steps": default_steps}
    return [name for name in tunable_names(settings) if vars(settings)[name] == values[name]]


def _env_kinds(config: EnvConfig) -> list[str]:
    kinds = {
        "composition": config.composition,
        "casinos": len(config.casinos) > 1,
        "bets": config.bets and not config.rounds,
        "session": config.rounds,
    }
    return [kind for kind, applies in kinds.items() if applies]


def _tuned_values(algorithm: str, steps: int, env_kinds: Iterable[str]) -> dict[str, Any]:
    distances = [abs(log(budget / steps)) for budget in TUNED["budgets"]]
    column, table = distances.index(min(distances)), TUNED["all"] | TUNED[algorithm]
    rows = {name: row for name, row in table.items() if not isinstance(row, dict)}
    for kind in env_kinds:
        rows |= table.get(kind, {})
    return {name: row[column] if isinstance(row, list) else row for name, row in rows.items()}
