"""The registry of learners, and the parsing of the settings that users give them."""

from collections.abc import Mapping
from dataclasses import fields, replace
from pkgutil import resolve_name
from typing import Any, NamedTuple

from bj_agents.base.learner import Learner
from bj_agents.base.settings import Settings
from bj_agents.runs.tuning import tuned_settings
from bj_gym._inputs.errors import InputError, slug
from bj_gym._inputs.values import as_choice, as_int, known_keys
from bj_gym._system.extras import require
from bj_gym.game.env_config import read_config
from bj_gym.game.tasks import TASKS, task_name


class Algorithm(NamedTuple):
    """A built-in learner. Its classes are named, so that its libraries are imported lazily."""

    settings: str
    learner: str
    libraries: tuple[str, ...] = ()
    tasks: tuple[str, ...] = ()  # the benchmark's tasks that it can train on


_SB3 = "stable_baselines3", "sb3_contrib", "tensorboard"
_TORCH = ("torch",)
_FLAT_BET = "play", "play-payout", "shoe", "casinos"
_MEMORY = "memory-short", "memory", "memory-long", "memory-payout"
ALGORITHMS = {
    "ppo": Algorithm("ppo:PPOSettings", "ppo:PPOLearner", _SB3, (*_FLAT_BET, "count", "goal")),
    "dqn": Algorithm("dqn:DQNSettings", "dqn:DQNLearner", _SB3, _FLAT_BET),
    "counter": Algorithm(
        "counter:CounterSettings", "counter:CounterLearner", _TORCH, ("memory-payout",)
    ),
    "recurrent": Algorithm(
        "recurrent:RecurrentSettings", "recurrent:RecurrentLearner", _TORCH, _MEMORY
    ),
    "tabular": Algorithm("tabular:TabularSettings", "tabular:TabularLearner"),
    "linear": Algorithm("linear:LinearSettings", "linear:LinearLearner"),
}
_SUPPORTED_BY = {
    "count": "ppo, dqn or tabular",
    "composition": "ppo, dqn or linear",
    "bets": "ppo, counter or tabular",
}
"""Env settings that only some learners support. The other learners accept only "off" values."""


def read_algorithm(name: object) -> str:
    return as_choice("algorithm", name, tuple(ALGORITHMS))


def settings_class(algorithm: str) -> type[Settings]:
    declared = ALGORITHMS[algorithm]
    require("train", *declared.libraries)
    return resolve_name(f"bj_agents.{declared.settings}")  # type: ignore[no-any-return]


def algorithms_for(task: str) -> list[str]:
    return [name for name, declared in ALGORITHMS.items() if task in declared.tasks]


def setting_names(algorithm: str) -> list[str]:
    """Return the setting names that a user may give for this algorithm."""
    return [*_SUPPORTED_BY, *(field.name for field in fields(settings_class(algorithm)))]


def new_learners(settings: Settings, memory: Any = None, *, trains: bool = True) -> list[Learner]:
    """Create a run's learners in training order: the player, then any separate betting net.

    Unless `trains`, the learners can only play.
    """
    declared = ALGORITHMS[settings.algorithm]
    learner = resolve_name(f"bj_agents.{declared.learner}")
    if hasattr(settings, "memory"):
        return [learner(settings, memory)]
    if memory is not None:
        raise InputError(f"{settings.algorithm} takes no memory; only recurrent and counter do")
    player = learner(settings, trains) if declared.libraries == _SB3 else learner(settings)
    if getattr(settings, "has_bet_stage", False):
        return [player, resolve_name("bj_agents.ppo:BetLearner")(settings, player, trains)]
    return [player]


def normalize_keys(algorithm: str, given: Mapping[str, Any]) -> dict[str, Any]:
    """Return `given` keyed by the algorithm's field names, without its `algorithm` entry."""
    algorithm = read_algorithm(algorithm)
    values = known_keys(f"{algorithm} setting", given, [*setting_names(algorithm), "algorithm"])
    if (named := read_algorithm(values.pop("algorithm", algorithm))) != algorithm:
        raise InputError(f"these settings are for {named}, not {algorithm}")
    for name, learners in _SUPPORTED_BY.items():
        unsupported = name not in settings_class(algorithm).__dataclass_fields__
        if unsupported and slug(values.pop(name, None)) not in ("none", "false", "no", "off", "0"):
            raise InputError(f"{algorithm} takes no {name}; for that, train {learners}")
    return values


def make_settings(algorithm: str, given: Mapping[str, Any]) -> Settings:
    """Build and validate a new run's settings from `given`, its task's env and `tuned.toml`."""
    cls, values = settings_class(read_algorithm(algorithm)), normalize_keys(algorithm, given)
    if values.get("task") is None:
        return tuned_settings(cls, values)
    task = task_name(values["task"])
    as_int(f"steps, on the task {task},", values.get("steps", 1), 1, TASKS[task].steps)
    preset = _task_preset(cls, task)
    settings = tuned_settings(cls, values | preset)
    for name in preset.keys() & values.keys():
        if replace(settings, **{name: values[name]}) != settings:
            raise InputError(f"the task {task} sets {name} itself; leave out {name} or the task")
    return settings


def _task_preset(cls: type[Settings], task: str) -> dict[str, Any]:
    """Return the values that the task's env prescribes for the learner's env settings."""
    if cls.algorithm not in (suitable := algorithms_for(task)):
        names = " or ".join(suitable)
        raise InputError(f"{cls.algorithm} does not suit the task {task}; train {names}")
    config = read_config(TASKS[task].env_kwargs)
    env = vars(config) | {"bets": None} | config.kwargs
    return {field.name: env[field.name] for field in fields(cls) if field.name in env}
