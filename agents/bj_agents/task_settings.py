"""What `task=` sets: the task's own env, and the settings that suit the budget."""

from collections.abc import Mapping
from dataclasses import fields
from math import log
from typing import Any

from bj_agents.settings import Settings
from bj_gym._inputs.errors import InputError
from bj_gym._inputs.values import as_int
from bj_gym.benchmark.tasks import TASKS, task_name
from bj_gym.config import read_config

LEARNERS = {
    "play": ("ppo", "dqn"),
    "play-payout": ("ppo", "dqn"),
    "casinos": ("ppo", "dqn"),
    "count": ("ppo",),
    "memory-short": ("recurrent",),
    "memory": ("recurrent",),
    "memory-long": ("recurrent",),
    "memory-payout": ("counter", "recurrent"),
    "goal": ("ppo",),
}
_NEEDS = {
    "ppo": "has no memory",
    "dqn": "has no memory and learns no bets",
    "recurrent": "needs to be shown the cards",
    "counter": "needs to be shown the cards and paid real money",
    "tabular": "reads the engine, and not the task's env",
    "linear": "reads the engine, and not the task's env",
}

# By budget. They were chosen on seeds 10 and above. A run takes those of the nearest budget.
_PPO = {"rate_power": 1, "n_steps": 4, "gae_lambda": 0.3, "average_fraction": 0.7}
_TUNED: dict[str, dict[float, dict[str, Any]]] = {
    "ppo": {
        1e6: _PPO | {"learning_rate": 0.012, "n_envs": 1024, "batch_size": 1024},
        1e7: _PPO | {"learning_rate": 0.012},
        1e8: {},
    },
    "dqn": {
        1e6: {"learning_rate": 6e-3, "n_envs": 512, "batch_size": 1024},
        1e7: {"learning_rate": 6e-3, "n_envs": 2048, "batch_size": 2048},
        1e8: {},
    },
    "recurrent": {
        1e6: {"n_envs": 128, "batch_size": 16},
        1e7: {"n_envs": 512, "batch_size": 64, "learning_rate": 8e-3},
        1e8: {"n_envs": 4096},
    },
    "counter": {1e6: {"n_envs": 512}, 1e7: {}},
}


def task_settings(kind: type[Settings], given: Mapping[str, Any]) -> Settings:
    """`given`, and the rest from its task. Whatever would change the task's env is refused."""
    task, algorithm = task_name(given["task"]), kind.algorithm
    if algorithm not in LEARNERS[task]:
        raise InputError(
            f"{algorithm} does not suit the task {task}, as it {_NEEDS[algorithm]}; "
            f"train {' or '.join(LEARNERS[task])}"
        )
    config, most = read_config(TASKS[task].env_kwargs), TASKS[task].steps
    whole_env: dict[str, Any] = {"reward": config.reward, "shuffle": config.shuffle, "bets": None}
    whole_env |= {"observe_rules": False, "other_players": 0} | config.kwargs
    names = {each.name for each in fields(kind)}
    env = {name: value for name, value in whole_env.items() if name in names}
    env["task"] = task
    steps = as_int(f"steps, on the task {task},", given.get("steps", kind.steps), 1, most)
    settings = kind(**env | _tuned(algorithm, task, steps) | dict(given))
    wanted = kind(**env)
    for name in env:
        if getattr(settings, name) != getattr(wanted, name):
            raise InputError(f"the task {task} sets {name} itself; leave out one of the two")
    return settings


def _tuned(algorithm: str, task: str, steps: int) -> dict[str, Any]:
    nearest = min(_TUNED[algorithm], key=lambda budget: abs(log(budget / steps)))
    tuned = _TUNED[algorithm][nearest] | {"grades": 4}
    if algorithm == "dqn":
        tuned["target_update_interval"] = min(max(steps // 125, 1), 200_000)
    if task == "casinos":
        tuned["net_arch"] = (128, 64)
    if task == "count":
        tuned["bet_steps"] = max(steps * 3 // 10, 1)
    if task == "count" and nearest == 1e7:
        tuned |= {"n_envs": 1024, "batch_size": 1024, "bet_learning_rate": 6e-3}
        tuned["bet_steps"] = steps // 2
    if task == "goal":
        tuned |= {"learning_rate": 6e-3, "rate_power": 1, "ent_coef": 0.03, "gae_lambda": 0.5}
        tuned["average_fraction"] = 0.3
    if task == "goal" and nearest > 1e6:
        tuned |= {"learning_rate": 0.012, "n_steps": 16, "gae_lambda": 0.85}
    return tuned
