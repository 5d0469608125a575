"""Trains Stable-Baselines3's DQN, and compares it with the advice tables. Copy it and edit it."""

import argparse
from pathlib import Path

import torch
from stable_baselines3 import DQN
from stable_baselines3.common.vec_env import VecEnvWrapper
from stable_baselines3.common.vec_env.base_vec_env import VecEnvObs, VecEnvStepReturn

import bj_agents
import bj_gym


class QuarterRewards(VecEnvWrapper):
    """Keeps the errors in the quadratic part of DQN's Huber loss."""

    def reset(self) -> VecEnvObs:
        return self.venv.reset()

    def step_wait(self) -> VecEnvStepReturn:
        observations, rewards, dones, infos = self.venv.step_wait()
        return observations, rewards / 4, dones, infos


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--rules", default="stardust", help="a casino's name, or a rules file")
parser.add_argument("--steps", type=float, default=2e6, help="the number of env steps")
parser.add_argument("--seed", type=int, default=0)
parser.add_argument("--out", type=Path, default="dqn.zip", help="the file for the model")
args = parser.parse_args()
if args.out.suffix != ".zip" or args.out.exists() or not 1 <= args.steps < 1e12:
    parser.error("--out must name a new .zip file, and --steps must be at least 1")

torch.set_num_threads(1)  # The network is too small to gain from more.
try:
    envs = bj_agents.make_vec_env(256, rules=args.rules, reward="expected", infos=False)
    model = DQN(
        "MlpPolicy",
        QuarterRewards(envs),
        batch_size=512,
        train_freq=1,
        learning_rate=lambda remaining: 0.003 * max(remaining, 0),
        gamma=1,
        target_update_interval=20_000,
        seed=args.seed,
    )
except ValueError as error:
    parser.error(str(error))

model.learn(int(args.steps))
model.save(args.out)

print(f"First-round regret: {bj_gym.grade(model).regret:.3%} of a bet")
print(bj_gym.evaluate({"dqn": model}))
