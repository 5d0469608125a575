"""Brings the run records and config files of earlier releases up to date."""

from typing import Any

from bj_agents.base.settings import STEPS, STEPS_PER_ROUND, Settings, steps_of
from bj_agents.runs.tuning import TUNED, names_at_tuned_values, tunable_names
from bj_gym.game.env_config import BETTING_ARGUMENTS
from bj_gym.game.tasks import TASKS

_PLAYS_PER_ROUND = 1.32
"""Mean plays per round on stardust. Outside a task, format 1 counted plays or rounds as steps."""
_FORMAT_1_DEFAULTS: dict[str, dict[str, Any]] = {
    "ppo": {"average_fraction": 0, "bet_learning_rate": 0.003},
    "dqn": {"average_fraction": 0, "exploration_temperature": 0},
}
_LATER_SETTINGS: dict[str, dict[str, Any]] = {"dqn": {"linear_in_shoe": False}}
_FORMAT_1_STEPS = 24_000_000
"""The first release's default budget for PPO and DQN. Other default budgets were as today."""


def migrate_record(record: dict[str, Any]) -> dict[str, Any]:
    """Convert a run record from format 1 to format 2, without changing any stored setting.

    `step_scales` convert the step counts in the model files to env steps. `budgets` give the number
    of env steps for which each model file was to be trained.
    """
    stored = record["settings"]
    settings = _FORMAT_1_DEFAULTS.get(stored["algorithm"], {}) | stored
    scales, budgets = {}, {}
    if task := settings.get("task"):
        env = TASKS[task].env_kwargs
        settings = {name: env[name] for name in BETTING_ARGUMENTS if name in env} | settings
    elif settings.get("bets") and settings["algorithm"] == "ppo":
        scales = {"bettor.zip": 1 + _PLAYS_PER_ROUND}
        budgets = {"model.zip": settings["steps"], "bettor.zip": settings["bet_steps"]}
    elif settings.get("bets") and settings["algorithm"] in ("tabular", "linear"):
        scales, budgets = {"model.npz": 1 + 1 / _PLAYS_PER_ROUND}, {"model.npz": settings["steps"]}
    budgets = {name: round(steps * scales.get(name, 1)) for name, steps in budgets.items()}
    return record | {"settings": settings, "budgets": budgets, "step_scales": scales}


def tuned_in_format_1(settings: Settings) -> list[str]:
    """The settings that may have been defaults. Format 1 does not say which the user chose."""
    is_default = settings.steps in (_FORMAT_1_STEPS, TUNED[settings.algorithm]["steps"])
    return [name for name in tunable_names(settings) if name != "steps" or is_default]


def tuned_in_format_2(settings: Settings) -> list[str]:
    """The same for version 0.4, which had no tuned values of their own for the composition."""
    return names_at_tuned_values(settings, ignored_kind="composition")


def with_later_settings(stored: dict[str, Any]) -> dict[str, Any]:
    """Add the values that keep a run's behaviour, for tuned settings that are newer than it."""
    return _LATER_SETTINGS.get(stored["algorithm"], {}) | stored


def in_env_steps(settings: dict[str, Any], budgets: dict[str, int]) -> dict[str, Any]:
    """Restate the settings of a run that has `budgets`, so that a new run trains as much."""
    if "bettor.zip" not in budgets:
        return settings | {"steps": sum(budgets.values()) or settings["steps"]}
    rollout = STEPS_PER_ROUND * settings["n_envs"] * settings["n_steps"]  # Format 1 rounded up.
    playing = max(round(budgets["model.zip"] * (1 + 1 / _PLAYS_PER_ROUND)), rollout)
    betting = max(budgets["bettor.zip"], rollout)
    return settings | {"steps": playing + betting, "bet_steps": betting}


def migrate_config(algorithm: str, given: dict[str, Any]) -> dict[str, Any]:
    """Convert a config of version 0.3 or earlier, where `steps` did not include `bet_steps`."""
    steps = STEPS("steps", given.get("steps", TUNED[algorithm]["steps"]))
    bet_steps = steps_of("bet_steps", given["bet_steps"], steps) if "bet_steps" in given else 0
    if given.get("bets") and not given.get("task") and bet_steps >= steps:
        return given | {"steps": steps + bet_steps}
    return given
