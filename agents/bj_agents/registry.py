"""The learners, by name; and their settings, as users give them."""

import os
import pkgutil
from collections.abc import Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any, NamedTuple

from bj_agents.learner import Learner
from bj_agents.settings import (
    CounterSettings,
    DQNSettings,
    LinearSettings,
    PPOSettings,
    RecurrentSettings,
    Settings,
    ShoeSettings,
    TabularSettings,
)
from bj_agents.task_settings import task_settings
from bj_gym._inputs.errors import InputError
from bj_gym._inputs.settings import read_settings
from bj_gym._inputs.values import as_choice, known_keys
from bj_gym._system.extras import require

_SB3 = "stable_baselines3", "sb3_contrib", "tensorboard"


class Algorithm(NamedTuple):
    settings: type[Settings]
    stages: tuple[str, ...]  # as module:class; a second learns bets, given the first
    needs: tuple[str, ...] = ()


ALGORITHMS = {
    "ppo": Algorithm(PPOSettings, ("ppo:PPOLearner", "bettor:BetLearner"), _SB3),
    "dqn": Algorithm(DQNSettings, ("dqn:DQNLearner",), _SB3),
    "tabular": Algorithm(TabularSettings, ("tabular:TabularLearner",)),
    "linear": Algorithm(LinearSettings, ("linear:LinearLearner",)),
    "recurrent": Algorithm(RecurrentSettings, ("recurrent:RecurrentLearner",), ("torch",)),
    "counter": Algorithm(CounterSettings, ("counter:CounterLearner",), ("torch",)),
}


def new_learners(settings: Settings, memory: Any = None) -> list[Learner]:
    """The stages of a run, in order. They are imported here, so that no run waits for another's."""
    algorithm = ALGORITHMS[settings.algorithm]
    require("train", *algorithm.needs)
    first, *later = (pkgutil.resolve_name(f"bj_agents.{stage}") for stage in algorithm.stages)
    if isinstance(settings, ShoeSettings):
        return [first(settings, memory)]
    if memory is not None:
        raise InputError(f"{settings.algorithm} takes no memory; recurrent and counter do")
    player = first(settings)
    bets_apart = settings.bets and not settings.session
    return [player, *(stage(settings, player) for stage in later if bets_apart)]


def setting_names(algorithm: str) -> list[str]:
    return [each.name for each in fields(ALGORITHMS[algorithm].settings)]


def read_algorithm(name: object) -> str:
    return as_choice("algorithm", name, tuple(ALGORITHMS))


def spelled(algorithm: str, given: Mapping[str, Any]) -> dict[str, Any]:
    """`given`, under the names that the algorithm's settings have."""
    algorithm = read_algorithm(algorithm)
    return known_keys(f"{algorithm} setting", given, [*setting_names(algorithm), "algorithm"])


def make_settings(algorithm: str, given: Mapping[str, Any]) -> Settings:
    """Checked settings. `given` may repeat the algorithm, as config files do."""
    algorithm = read_algorithm(algorithm)
    values = spelled(algorithm, given)
    if (meant := read_algorithm(values.pop("algorithm", algorithm))) != algorithm:
        raise InputError(f"these settings are for {meant}, not {algorithm}")
    kind = ALGORITHMS[algorithm].settings
    return kind(**values) if values.get("task") is None else task_settings(kind, values)


def stored_settings(stored: Mapping[str, Any]) -> Settings:
    algorithm = read_algorithm(stored["algorithm"])
    return make_settings(algorithm, {**ALGORITHMS[algorithm].settings.if_not_stored, **stored})


def read_config_file(path: str | os.PathLike[str]) -> dict[str, Any]:
    """A config file's settings, unchecked but for the spelling of their names."""
    names = {name for algorithm in ALGORITHMS for name in setting_names(algorithm)}
    given = known_keys("setting", read_settings(path), ["algorithm", *sorted(names)])
    return given | ({"rules": beside(path, given["rules"])} if "rules" in given else {})


def beside(config: str | os.PathLike[str], rules: Any) -> Any:
    """A rules file that a config names is looked for next to the config first."""
    near = Path(config).parent / str(rules).strip()
    return near if near.suffix.lower() in (".toml", ".json") and os.path.isfile(near) else rules  # noqa: PTH113
