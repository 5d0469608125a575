"""Scores stock PPO, with the tutorial's settings and a short budget, on the tasks named."""

import sys

from stable_baselines3 import PPO

import bj_agents
from bj_gym import score
from bj_gym.benchmark.tasks import TASKS

for task in sys.argv[1:]:
    envs = bj_agents.make_vec_env(512, seed=0, infos=False, **TASKS[task].env_kwargs)
    model = PPO("MlpPolicy", envs, 3e-3, 8, 1024, 2, ent_coef=0.05, seed=0).learn(1_000_000)
    found = score(task, model)
    print(
        f"{task}: {found.measure} {found.score:.4%}, standard error {found.stderr:.4%}", flush=True
    )
