"""Brings the run records and config files of earlier releases up to date."""

from typing import Any

from bj_agents.base.settings import STEPS
from bj_agents.runs.tuning import TUNED
from bj_gym.config import BETTING_ARGUMENTS
from bj_gym.tasks import TASKS

_PLAYS_PER_ROUND = 1.32
"""Measured on stardust. Outside a task, format 1 counted either plays or rounds as its steps."""
_BEFORE_THEY_WERE_SETTINGS: dict[str, dict[str, Any]] = {
    "ppo": {"average_fraction": 0, "bet_learning_rate": 0.003},
    "dqn": {"average_fraction": 0, "exploration_temperature": 0},
}


def migrate_record(record: dict[str, Any]) -> dict[str, Any]:
    """A run's record of format 1, as format 2. No stored setting changes its value.

    `step_scales` turn the step counts in its model files into env steps, and `budgets` are the env
    steps that each of those files was to be trained for.
    """
    stored = record["settings"]
    settings = _BEFORE_THEY_WERE_SETTINGS.get(stored["algorithm"], {}) | stored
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


def migrate_config(algorithm: str, given: dict[str, Any]) -> dict[str, Any]:
    """Up to version 0.3, `bet_steps` came on top of `steps`, and so could be the larger."""
    steps = STEPS("steps", given.get("steps", TUNED[algorithm]["steps"]))
    bet_steps = STEPS("bet_steps", given["bet_steps"]) if "bet_steps" in given else 0
    if given.get("bets") and not given.get("task") and bet_steps >= steps:
        return given | {"steps": steps + bet_steps}
    return given
