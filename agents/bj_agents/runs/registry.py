"""The learners, by name; and their settings, as users give them."""

from collections.abc import Mapping
from dataclasses import fields, replace
from pkgutil import resolve_name
from typing import Any

from bj_agents.base.learner import Learner
from bj_agents.base.settings import Settings
from bj_agents.runs.tuning import tuned_settings
from bj_gym._inputs.errors import InputError, slug
from bj_gym._inputs.values import as_choice, as_int, known_keys
from bj_gym._system.extras import require
from bj_gym.config import read_config
from bj_gym.tasks import TASKS, task_name

_SB3 = "stable_baselines3", "sb3_contrib", "tensorboard"
ALGORITHMS = {
    "ppo": ("ppo:PPOSettings", "ppo:PPOLearner", _SB3),
    "dqn": ("dqn:DQNSettings", "dqn:DQNLearner", _SB3),
    "counter": ("counter:CounterSettings", "counter:CounterLearner", ("torch",)),
    "recurrent": ("recurrent:RecurrentSettings", "recurrent:RecurrentLearner", ("torch",)),
    "tabular": ("tabular:TabularSettings", "tabular:TabularLearner", ()),
    "linear": ("linear:LinearSettings", "linear:LinearLearner", ()),
}
"""Each one's settings, its learner and the libraries that it needs. They are imported on use."""
_WHO_TAKES = {
    "count": "ppo, dqn or tabular",
    "composition": "ppo, dqn or linear",
    "bets": "ppo, counter or tabular",
}
"""Parts of the env that only some learners can use. The others may be told to leave them off."""


def read_algorithm(name: object) -> str:
    return as_choice("algorithm", name, tuple(ALGORITHMS))


def settings_class(algorithm: str) -> type[Settings]:
    name, _, libraries = ALGORITHMS[algorithm]
    require("train", *libraries)
    return resolve_name(f"bj_agents.{name}")  # type: ignore[no-any-return]


def setting_names(algorithm: str) -> list[str]:
    """The names that a user may give."""
    return [*_WHO_TAKES, *(each.name for each in fields(settings_class(algorithm)))]


def new_learners(settings: Settings, memory: Any = None) -> list[Learner]:
    """The stages of a run, in order."""
    _, name, _ = ALGORITHMS[settings.algorithm]
    learner = resolve_name(f"bj_agents.{name}")
    if hasattr(settings, "memory"):
        return [learner(settings, memory)]
    if memory is not None:
        raise InputError(f"{settings.algorithm} takes no memory; recurrent and counter do")
    player = learner(settings)
    if getattr(settings, "has_bet_stage", False):
        return [player, resolve_name("bj_agents.ppo:BetLearner")(settings, player)]
    return [player]


def normalize_keys(algorithm: str, given: Mapping[str, Any]) -> dict[str, Any]:
    """`given`, under the names of the algorithm's fields. It may repeat the algorithm."""
    algorithm = read_algorithm(algorithm)
    values = known_keys(f"{algorithm} setting", given, [*setting_names(algorithm), "algorithm"])
    if (meant := read_algorithm(values.pop("algorithm", algorithm))) != algorithm:
        raise InputError(f"these settings are for {meant}, not {algorithm}")
    for name, learners in _WHO_TAKES.items():
        is_foreign = name not in settings_class(algorithm).__dataclass_fields__
        if is_foreign and slug(values.pop(name, None)) not in ("none", "false", "no", "off", "0"):
            raise InputError(f"{algorithm} takes no {name}; for that, train {learners}")
    return values


def make_settings(algorithm: str, given: Mapping[str, Any]) -> Settings:
    """A new run's settings, checked: those in `given`, its task's env, and tuned values."""
    kind, values = settings_class(read_algorithm(algorithm)), normalize_keys(algorithm, given)
    if values.get("task") is None:
        return tuned_settings(kind, values)
    task = task_name(values["task"])
    as_int(f"steps, on the task {task},", values.get("steps", 1), 1, TASKS[task].steps)
    preset = _task_preset(kind, task)
    settings = tuned_settings(kind, values | preset)
    for name in preset.keys() & values.keys():
        if replace(settings, **{name: values[name]}) != settings:
            raise InputError(f"the task {task} sets {name} itself; leave out one of the two")
    return settings


def _task_preset(kind: type[Settings], task: str) -> dict[str, Any]:
    """The value that the task's env has, for each of the learner's env settings."""
    if kind.algorithm not in TASKS[task].learners:
        suitable = " or ".join(TASKS[task].learners)
        raise InputError(f"{kind.algorithm} does not suit the task {task}; train {suitable}")
    config = read_config(TASKS[task].env_kwargs)
    env = vars(config) | {"bets": None} | config.kwargs
    return {each.name: env[each.name] for each in fields(kind) if each.name in env}
