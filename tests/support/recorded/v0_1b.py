"""What the second release of version 0.1 stored, and the figures that it gave."""

import json
from dataclasses import asdict

import gymnasium as gym
import numpy as np

import bj_agents
import bj_gym
from bj_gym.cli import main
from places import DATA
from recorded.v0_1a import trajectory

STORED = DATA / "v0_1b"
NET = {"steps": 30_000, "n_envs": 64, "batch_size": 256, "net_arch": (8,), "grades": 1}
RUNS = {
    "ppo": ("ppo", NET | {"bets": (1, 8), "bet_steps": 5000}),
    "dqn": ("dqn", NET | {"reward": "payout"}),
    "casinos": ("ppo", NET | {"rules": ["caesars", "european"], "observe_rules": True}),
    "tabular": ("tabular", {"steps": 100_000, "grades": 1}),
    "memory": ("linear", {"steps": 20_000, "show_cards": True, "bets": (1, 8)}),
    "composition": ("linear", {"steps": 20_000, "composition": True, "grades": 1}),
}
ENVS = {
    "shown": ("CasinoBlackjackBetting-v0", {"show_cards": True, "count": None}),
    "shown dict": ("CasinoBlackjackBetting-v0", {"show_cards": True, "observation": "dict"}),
    "pool": ("CasinoBlackjack-v0", {"rules": "test-pool", "observe_rules": True}),
    "early": ("CasinoBlackjack-v0", {"rules": {"surrender": "early", "peek": "ace"}}),
    "infinite": ("CasinoBlackjack-v0", {"rules": "sutton-barto", "reward": "expected"}),
}
FILES = {
    "ramp.csv": "My ramp\ncount;bet\n+1;2\n3;6.5\n",
    "indices.txt": "My indices\ninsurance +3\n16vT 0\n10,10 vs 5: +5  # rare\nA8 v 6 double 1\n",
    "drills.json": '{"format": 1, "misses": {"hard 16 v T?": 2}}',
}


def run_results(name):
    agent = bj_agents.load(STORED / name)
    env = gym.make_vec(agent.env_id, 16, **agent.env_kwargs)
    obs, state, actions = env.reset(seed=3)[0], None, []
    for _ in range(30):
        chosen, state = agent.predict(obs, state)
        actions += chosen.tolist()
        obs = env.step(chosen)[0]
    played = bj_gym.simulate(agent, "stardust", 10_000, seed=5, deterministic=False)
    return {"actions": "".join(map(str, actions)), "simulate": played.ev}


def textbook_rounds():
    env, obs = gym.make("TextbookBlackjack-v0"), []
    env.reset(seed=2)
    for action in np.random.default_rng(0).integers(2, size=60):
        state, reward, done, _, _ = env.step(action)
        obs.append([*state, reward])
        if done:
            env.reset()
    return obs


def program_results():
    counter = bj_gym.count_strategy(ramp=STORED / "ramp.csv", indices=STORED / "indices.txt")
    cautious = bj_gym.per_hand(lambda hand: {"hit": 0.7, "stand": 0.3} if hand.total < 15 else 0)
    table = np.random.default_rng(0).random((32, 11, 2, 2))
    return {
        "ramp": str(counter.ramp),
        "indices": str([asdict(index) for index in counter.indices]),
        "own counter": bj_gym.simulate(counter, rounds=100_000).ev,
        "chart.csv": bj_gym.grade(STORED / "chart.csv", "horseshoe").ev,
        "counter.json": bj_gym.simulate(STORED / "counter.json", rounds=100_000).ev,
        "counter.csv": len(bj_gym.count_strategy(indices=STORED / "counter.csv").indices),
        "per_hand": bj_gym.simulate(cautious, rounds=5000, seed=3, deterministic=False).ev,
        "table": bj_gym.grade(table).ev,
        "values": bj_gym.policy_values("mimic", "sutton-barto").v[16, 10, 0],
        "probe": bj_gym.probe("basic", "T 6", "T", true_count=2, shoes=20).values[0],
        "perfect": bj_gym.simulate("perfect", {"max_hands": 1}, 100).ev,
        "pool": bj_gym.grade("mimic", bj_gym.casino_pool("test")[:2]).regret,
        "score": bj_gym.score("play", "never-bust").score,
        "textbook": str(textbook_rounds()),
    }


def record():
    for name, (algorithm, settings) in RUNS.items():
        bj_agents.train(algorithm, STORED / name, **settings)
    for name, text in FILES.items():
        (STORED / name).write_text(text, "utf-8")
    main(["chart", "--rules", "horseshoe", "--out", str(STORED / "chart.csv")])
    for suffix in ("csv", "json"):
        out = str(STORED / f"counter.{suffix}")
        main(["chart", "--count", "hi-lo", "--ramp", "1:2,3:8", "--out", out])
    found = {name: trajectory(*ENVS[name]) for name in ENVS}
    np.savez_compressed(STORED / "trajectories.npz", **{k: v[1] for k, v in found.items()})
    figures = {
        "spaces": {name: spaces for name, (spaces, _) in found.items()},
        "runs": {name: run_results(name) for name in RUNS},
        "programs": program_results(),
        "env_spec": gym.make("TextbookBlackjack-v0", rules="caesars").spec.to_json(),
    }
    (STORED / "results.json").write_text(json.dumps(figures, indent=1) + "\n", "utf-8")
