"""Trains one model on one of the benchmark's tasks, and scores it. Finished work is kept.

    python scripts/entries.py memory recurrent 1 --curve

With --curve, the run is also scored as it stood at 1e6, 1e7 and 1e8 steps. A poor policy's share
takes long to pin down, so those shares are from a fixed number of shoes.
"""

import argparse
import json
import shutil
from pathlib import Path
from typing import Any

import torch
from sb3_contrib import MaskablePPO, RecurrentPPO
from stable_baselines3 import PPO

import bj_agents
import bj_gym
from bj_agents.networks import DecaySchedule
from bj_agents.registry import read_config_file
from bj_agents.training import MILESTONES, Status
from bj_gym.benchmark.scoring import SEED
from bj_gym.benchmark.tasks import TASKS

OURS: dict[tuple[str, str], dict[str, Any]] = {
    ("play", "ppo"): {},
    ("play", "dqn"): {},
    ("play", "tabular"): {},
    ("play-payout", "ppo"): {"reward": "payout"},
    ("play-payout", "dqn"): {"reward": "payout", "shuffle": "round"},
    ("casinos", "ppo"): read_config_file("configs/all_casinos.toml"),
    ("count", "ppo"): read_config_file("configs/counter_ppo.toml"),
    ("count", "tabular"): read_config_file("configs/counter_tabular.toml"),
    ("memory", "recurrent"): {},
    ("memory", "linear"): read_config_file("configs/counter_memory.toml"),
    ("memory-payout", "counter"): {},
    ("memory-payout", "counter-1e7"): {"algorithm": "counter", "steps": 1e7},
    ("memory-short", "counter"): {"rules": TASKS["memory-short"].env_kwargs["rules"]},
    ("memory-long", "counter"): {"rules": TASKS["memory-long"].env_kwargs["rules"]},
    ("memory-payout", "recurrent"): {"reward": "payout"},
    ("memory-payout", "linear"): {"reward": "payout", "show_cards": True, "bets": (1, 2, 4, 8)},
    ("memory-short", "recurrent"): {
        "steps": 6e7,
        "rules": TASKS["memory-short"].env_kwargs["rules"],
    },
    ("memory-long", "recurrent"): {"steps": 8e7, "rules": TASKS["memory-long"].env_kwargs["rules"]},
}
SB3_STEPS = {"stock-ppo": 10**6, "recurrent-ppo": 10**6, "maskable-ppo": 15 * 10**6}
ROUGH_SHOES = 4096


def train_ours(task: str, name: str, seed: int, folder: Path) -> None:
    run, milestones = folder / "end", list(MILESTONES)

    def copy_at_milestones(status: Status) -> None:
        if milestones and status.steps >= milestones[0]:
            copy = folder / f"{milestones.pop(0):.0e}"
            if not copy.exists():
                shutil.copytree(run, copy)

    settings: dict[str, Any] = {"algorithm": name, "seed": seed} | OURS[task, name]
    bj_agents.train(out=run, resume=True, progress=copy_at_milestones, **settings)


def sb3_model(task: str, name: str, seed: int) -> Any:
    tables = {"stock-ppo": 512, "recurrent-ppo": 64, "maskable-ppo": 4096}[name]
    envs = bj_agents.make_vec_env(tables, seed=seed, infos=False, **TASKS[task].env_kwargs)
    if name == "stock-ppo":
        return PPO("MlpPolicy", envs, 3e-3, 8, 1024, 2, ent_coef=0.05, seed=seed)
    options: dict[str, Any]
    if name == "recurrent-ppo":
        options = {"ent_coef": 0.05, "policy_kwargs": {"lstm_hidden_size": 32}}
        return RecurrentPPO("MlpLstmPolicy", envs, 3e-3, 32, 1024, 1, seed=seed, **options)
    net = {"net_arch": [64, 64], "activation_fn": torch.nn.ReLU}
    options = {"gamma": 1, "gae_lambda": 0.7, "ent_coef": 0.03, "policy_kwargs": net}
    return MaskablePPO("MlpPolicy", envs, DecaySchedule(5e-3), 8, 4096, 1, seed=seed, **options)


def train_sb3(task: str, name: str, seed: int, folder: Path) -> None:
    if (folder / "end.zip").exists():
        return
    model = sb3_model(task, name, seed)
    milestones = [steps for steps in MILESTONES if steps < SB3_STEPS[name]]

    def save_at_milestones(*_: object) -> bool:
        if milestones and model.num_timesteps >= milestones[0]:
            model.save(folder / f"{milestones.pop(0):.0e}.zip")
        return True

    model.learn(SB3_STEPS[name], save_at_milestones).save(folder / "end.zip")


def score_of(task: str, saved: Path, is_rough: bool) -> dict[str, Any]:
    arguments = TASKS[task].env_kwargs
    if is_rough and "bets" in arguments and "goal" not in arguments:
        own = None if saved.is_dir() else arguments
        rough = bj_gym.grade_shoe(saved, seed=SEED, env_kwargs=own, shoes=ROUGH_SHOES)
        return {"score": rough.share, "stderr": rough.share_stderr}
    found = bj_gym.score(task, saved)
    row = {"score": found.score, "stderr": found.stderr, "notes": found.notes}
    return row | {"grade": repr(found.grade)}


def keep_score(task: str, name: str, saved: Path) -> None:
    """Print the score of a run folder or a model file, and keep it beside that."""
    kept, is_end = saved.with_suffix(".json"), saved.stem == "end"
    if not kept.exists():
        row = score_of(task, saved, is_rough=not is_end or name in SB3_STEPS)
        if saved.is_dir():
            row["steps"] = bj_agents.load(saved).training["env_steps"]
        else:
            row["steps"] = SB3_STEPS[name] if is_end else float(saved.stem)
        kept.write_text(json.dumps(row))
    print(saved, kept.read_text(), flush=True)


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("task", choices=TASKS)
parser.add_argument("name", choices=sorted({name for _, name in OURS} | set(SB3_STEPS)))
parser.add_argument("seed", type=int)
parser.add_argument("--curve", action="store_true")
args = parser.parse_args()

torch.set_num_threads(1)
torch.distributions.Distribution.set_default_validate_args(False)
folder = Path("runs/entries", args.task, f"{args.name}-{args.seed}")
folder.mkdir(parents=True, exist_ok=True)
train = train_sb3 if args.name in SB3_STEPS else train_ours
train(args.task, args.name, args.seed, folder)
for saved in sorted(folder.glob("*" if args.curve else "end*"), reverse=True):
    if saved.suffix != ".json":
        keep_score(args.task, args.name, saved)
