"""What version 0.2 stored, and the figures that it gave."""

import hashlib
import json
import os
import shutil
import tempfile
from pathlib import Path

import gymnasium as gym
import minari
import numpy as np
from stable_baselines3 import DQN, PPO

import bj_agents
import bj_gym
from bj_gym.cli import main
from places import DATA
from recorded.v0_1a import trajectory

STORED = DATA / "v0_2"
NET = {"steps": 30_000, "n_envs": 64, "batch_size": 256, "net_arch": (8,), "grades": 1}
SMALL = {"decks": 1, "max_hands": 2}
RUNS = {
    "ppo": ("ppo", NET | {"shuffle": "round", "mask": False}),
    "dqn": ("dqn", NET | {"reward": "payout", "count": "ko"}),
    "tabular": ("tabular", {"steps": 100_000, "grades": 1, "rules": "caesars"}),
    "linear": ("linear", {"steps": 20_000, "composition": True, "grades": 1}),
    "recurrent": (
        "recurrent",
        {"steps": 20_000, "n_envs": 64, "net_arch": (8,), "memory_units": 4, "grades": 1},
    ),
}
SHIPPED = "pretrained-ppo", "pretrained-dqn", "pretrained-counter"
MODELS = {"stock-ppo.zip": PPO, "stock-dqn.zip": DQN}
SESSION = {"rules": {"decks": "inf", "max_hands": 1}, "bankroll": 8, "goal": 16, "rounds": 5}
ENVS = {
    "memory-payout": ("bj_gym/memory-payout-v0", {}),
    "play-payout": ("bj_gym/play-payout-v0", {}),
    "goal": ("bj_gym/goal-v0", {}),
    "no peek": ("CasinoBlackjack-v0", {"rules": {"peek": "never", "resplit_aces": True}}),
    "session": ("CasinoBlackjackBetting-v0", {"bankroll": 30, "rounds": 8, "observation": "dict"}),
}


def load_run(name):
    if name != "linear":
        return bj_agents.load(STORED / name)
    with tempfile.TemporaryDirectory() as folder:  # Its model is the same file as an earlier run's.
        shutil.copy(STORED / name / "run.json", folder)
        shutil.copy(DATA / "v0_1b" / "composition" / "model.npz", folder)
        return bj_agents.load(folder)


def run_results(name):
    agent = load_run(name)
    env = gym.make_vec(agent.env_id, 16, **agent.env_kwargs)
    obs, state, actions = env.reset(seed=3)[0], None, []
    for _ in range(30):
        chosen, state = agent.predict(obs, state)
        actions += chosen.tolist()
        obs = env.step(chosen)[0]
    played = bj_gym.simulate(agent, rounds=10_000, seed=5)
    return {"actions": "".join(map(str, actions)), "simulate": played.ev}


def replies(prompts):
    """One of the forms that the manual showed, and a play, by each prompt's own hand."""
    forms = "{}.", "[{}]", "<action>{}</action>", "I would {}", "<think>Stand?</think>{}"
    for prompt in prompts:
        total = int(prompt.split("Your hand is ")[1].split()[1].strip(".,"))
        plays = prompt.split("Legal plays: ")[1].split(".")[0].split(", ")
        yield forms[total % 5].format("hit" if total < 16 and "hit" in plays else "stand")


def digest(dataset):
    """Of all observations and actions."""
    found = hashlib.sha256()
    for episode in dataset:
        for part in (episode.observations, episode.actions, episode.infos["action_prob"]):
            found.update(np.round(part, 5).astype(float).tobytes())
        found.update(np.float64(episode.rewards.sum()).tobytes())
    return found.hexdigest()


def record_dataset(name):
    return bj_gym.record("hi-lo", name, SMALL, shoes=3, epsilon=0.2, bets=(1, 4))


def program_results():
    # With that release's own indices, since a few of them were wrong and are now corrected.
    ramp = bj_gym.count_strategy(SMALL, ramp={1: 2, 3: 4}, indices=STORED / "indices.txt")
    shoe = bj_gym.grade_shoe(ramp, shoes=500)
    long_session = SESSION | {"rules": SMALL, "sessions": 2000}
    return {
        "grade_shoe": shoe.ev,
        "share": shoe.share,
        "ceiling": bj_gym.ceiling(SMALL, (1, 4), shoes=500).ev,
        "session": bj_gym.grade_session("basic", **SESSION).value,
        "simulated session": bj_gym.grade_session(ramp, **long_session).value,
        "cvar": bj_gym.return_distribution("basic", SMALL, samples=5000).cvar(0.05),
        "per_prompt": bj_gym.grade(bj_gym.per_prompt(replies), SMALL).ev,
        "weights": bj_gym.card_weights(STORED / "pretrained-counter", shoes=30).correlation,
        "goal": bj_gym.score("goal", "basic").score,
    } | {name: bj_gym.grade(STORED / name).ev for name in MODELS}


def record():
    for name, (algorithm, settings) in RUNS.items():
        bj_agents.train(algorithm, STORED / name, **settings)
        shutil.rmtree(STORED / name / "tensorboard")
        (STORED / name / ".lock").unlink(missing_ok=True)
    (STORED / "linear" / "model.npz").unlink()
    for name in SHIPPED:
        shutil.copytree(Path(bj_agents.__file__).parent / "pretrained" / name, STORED / name)
    for name, kind in MODELS.items():
        env, net = gym.make("CasinoBlackjack-v0"), {"net_arch": [8]}
        kind("MlpPolicy", env, policy_kwargs=net, seed=0).learn(500).save(STORED / name)
    indices = bj_gym.count_strategy(SMALL).indices
    (STORED / "indices.txt").write_text("".join(f"{index}\n" for index in indices), "utf-8")
    main(["record", "basic", "--rules", "sutton-barto", "--prompts", str(STORED / "prompts.jsonl")])
    os.environ["MINARI_DATASETS_PATH"] = str(STORED / "minari")
    record_dataset("blackjack/hi-lo-v0")
    found = {name: trajectory(*ENVS[name]) for name in ENVS}
    np.savez_compressed(STORED / "trajectories.npz", **{k: v[1] for k, v in found.items()})
    figures = {
        "spaces": {name: spaces for name, (spaces, _) in found.items()},
        "runs": {name: run_results(name) for name in (*RUNS, *SHIPPED)},
        "programs": program_results(),
        "dataset": digest(minari.load_dataset("blackjack/hi-lo-v0")),
        "env_spec": gym.make("bj_gym/memory-short-v0").spec.to_json(),
    }
    (STORED / "results.json").write_text(json.dumps(figures, indent=1) + "\n", "utf-8")
