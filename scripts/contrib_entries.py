"""Trains sb3-contrib's models on a task, and saves them along the way for scripts/entries.py.

python scripts/contrib_entries.py goal 0      MaskablePPO
python scripts/contrib_entries.py memory 0    RecurrentPPO, for a short budget
"""

import sys
from typing import Any

import torch
from sb3_contrib import MaskablePPO, RecurrentPPO

import bj_agents
from bj_agents.networks import DecaySchedule
from bj_gym.benchmark.tasks import TASKS

task, seed = sys.argv[1], int(sys.argv[2])
torch.set_num_threads(1)
torch.distributions.Distribution.set_default_validate_args(False)
model: Any
if task == "goal":
    name, steps = "maskable", 3 * 10**7
    envs = bj_agents.make_vec_env(4096, seed=seed, infos=False, **TASKS[task].env_kwargs)
    net = {"net_arch": [64, 64], "activation_fn": torch.nn.ReLU}
    options: dict[str, Any] = {
        "gamma": 1,
        "gae_lambda": 0.7,
        "ent_coef": 0.03,
        "policy_kwargs": net,
    }
    model = MaskablePPO("MlpPolicy", envs, DecaySchedule(5e-3), 8, 4096, 1, seed=seed, **options)
else:
    name, steps = "recurrent_ppo", 10**6
    envs = bj_agents.make_vec_env(64, seed=seed, infos=False, **TASKS[task].env_kwargs)
    options = {"ent_coef": 0.05, "policy_kwargs": {"lstm_hidden_size": 32}}
    model = RecurrentPPO("MlpLstmPolicy", envs, 3e-3, 32, 1024, 1, seed=seed, **options)

milestones = [each for each in (10**6, 10**7) if each < steps]


def save_at_milestones(*_: object) -> bool:
    if milestones and model.num_timesteps >= milestones[0]:
        model.save(f"runs/{name}-{task}-{seed}@{milestones.pop(0):.0e}.zip")
    return True


model.learn(steps, save_at_milestones).save(f"runs/{name}-{task}-{seed}.zip")
