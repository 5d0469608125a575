"""What version 0.3 stored, and the figures that it gave."""

import json
import shutil
import signal
from contextlib import suppress
from pathlib import Path

import gymnasium as gym
from stable_baselines3 import PPO

import bj_agents
import bj_gym
from places import DATA
from recorded.v0_2 import run_results

STORED = DATA / "v0_3"
NET = {"steps": 20_000, "n_envs": 64, "batch_size": 256, "net_arch": (8,), "grades": 1}
MEMORY = {"steps": 20_000, "n_envs": 64, "memory_units": 4, "grades": 1}
BETS = {"bets": (1, 8)}
CHANGED = {"rules": {"base": "stardust", "hit_soft_17": True}}
RUNS = {  # The last item is the number of steps after which the run was stopped.
    "goal": ("ppo", NET | {"task": "goal"}, 10_000),
    "count": ("ppo", NET | {"task": "count"}, 16_000),
    "ppo-bets": ("ppo", NET | BETS | {"bet_steps": 30_000}, 30_000),
    "ppo-bets-finished": ("ppo", NET | BETS | {"bet_steps": 30_000}, None),
    "dqn": ("dqn", NET | CHANGED, 10_000),
    "tabular-bets": ("tabular", BETS | {"steps": 600_000, "grades": 1}, 200_000),
    "recurrent": ("recurrent", MEMORY | {"net_arch": (8,), "memory": "gru"}, 5000),
    "counter": ("counter", MEMORY | {"task": "memory-payout"}, 5000),
}


def results(name):
    steps = {"env_steps": bj_agents.load(STORED / name).training["env_steps"]}
    if name == "goal":
        return steps | {"score": bj_gym.score("goal", STORED / name).score}
    return steps | run_results(STORED / name)


def record_run(name, algorithm, settings, stop_after):
    def stop(status):
        if stop_after and status.steps > stop_after:
            signal.raise_signal(signal.SIGINT)

    with suppress(KeyboardInterrupt):
        bj_agents.train(algorithm, STORED / name, progress=stop, **settings)
    shutil.rmtree(STORED / name / "tensorboard")
    (STORED / name / ".lock").unlink(missing_ok=True)


def record():
    for name, run in RUNS.items():
        record_run(name, *run)
    shutil.copytree(Path(bj_gym.__file__).parents[1] / "configs", STORED / "configs")
    env = gym.make("CasinoBlackjack-v0", rules="european", count="zen")
    PPO("MlpPolicy", env, policy_kwargs={"net_arch": [8]}, seed=0).learn(1).save(STORED / "stock")
    figures = {
        "runs": {name: results(name) for name in RUNS},
        "stock.zip": bj_gym.grade(STORED / "stock.zip").ev,
    }
    (STORED / "results.json").write_text(json.dumps(figures, indent=1) + "\n", "utf-8")
