"""Trains Stable-Baselines3's PPO, and compares it with the advice tables. Copy it and edit it."""

import argparse
from pathlib import Path

import torch
from stable_baselines3 import PPO

import bj_agents
import bj_gym

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--rules", default="stardust", help="a casino's name, or a rules file")
parser.add_argument("--steps", type=float, default=4e6, help="the number of env steps")
parser.add_argument("--seed", type=int, default=0)
parser.add_argument("--out", type=Path, default="ppo.zip", help="the file for the model")
args = parser.parse_args()
if args.out.suffix != ".zip" or args.out.exists() or not 1 <= args.steps < 1e12:
    parser.error("--out must name a new .zip file, and --steps must be at least 1")

torch.set_num_threads(1)  # The network is too small to gain from more.
try:
    envs = bj_agents.make_vec_env(1024, rules=args.rules, reward="expected", infos=False)
    model = PPO(
        "MlpPolicy",
        envs,
        n_steps=8,
        batch_size=2048,
        n_epochs=2,
        learning_rate=lambda remaining: 0.005 * max(remaining, 0),
        gamma=1,
        gae_lambda=0.8,
        ent_coef=0.1,
        policy_kwargs={"activation_fn": torch.nn.ReLU},
        seed=args.seed,
    )
except ValueError as error:
    parser.error(str(error))

model.learn(int(args.steps))
model.save(args.out)

print(f"First-round regret: {bj_gym.grade(model).regret:.3%} of a bet")
print(bj_gym.evaluate({"ppo": model}))
