"""What the first release of version 0.1 stored, and the figures that it gave."""

import json
from itertools import product

import gymnasium as gym
import numpy as np

import bj_agents
import bj_gym
from places import DATA

STORED = DATA / "v0_1a"
RUNS = "ppo", "dqn", "tabular", "composition", "tabular-counter"
SETTINGS = {
    "defaults": {},
    "everything": {
        "rules": "european",
        "count": "halves",
        "composition": True,
        "reward": "expected",
        "episode": "shoe",
        "other_players": 2,
    },
    "bare": {"rules": "horseshoe", "count": None},
}
ENVS = {
    f"{env_id} {form} {name}": (env_id, {"observation": form} | SETTINGS[name])
    for env_id, form, name in product(
        ("CasinoBlackjack-v0", "CasinoBlackjackBetting-v0"),
        ("vector", "dict", "discrete"),
        SETTINGS,
    )
}
for form in ("vector", "dict", "discrete"):
    ENVS[f"CasinoBlackjackBetting-v0 {form} bankroll"] = (
        "CasinoBlackjackBetting-v0",
        {"observation": form, "count": "ko", "bets": (1, 5), "bankroll": 12, "utility": "log"},
    )


def trajectory(env_id, arguments):
    """The spaces, and a row of numbers for each of 120 steps of legal play, fond of splits.

    The releases paid no advance, so on real payouts the reward is noted as they paid it: the
    step's money. Whenever a round is over, the rewards so far must come to the same.
    """
    env, rng, rows = gym.make(env_id, **arguments), np.random.default_rng(0), []
    (obs, info), reward, done = env.reset(seed=7), 0, False
    config, advance = env.unwrapped.config, 0
    for _ in range(120):
        parts = [obs[key] for key in sorted(obs)] if isinstance(obs, dict) else [obs]
        parts += [reward, done, *(info[key] for key in sorted(info))]
        rows.append(np.concatenate([np.ravel(part) for part in parts]))
        scores = (rng.random(env.action_space.n) + (np.arange(env.action_space.n) == 3)) + 1
        if done:
            (obs, info), reward, done = env.reset(), 0, False
        else:
            obs, reward, done, _, info = env.step((scores * info["action_mask"]).argmax())
            if (config.reward, config.utility) == ("payout", "linear"):
                advance, reward = advance + reward - info["payout"], info["payout"]
                assert advance == 0 or not (done or info["action_mask"][6:].any())
    return f"{env.observation_space} {env.action_space}", np.array(rows, float)


def run_results(name):
    """What a stored run plays, and what that is worth."""
    agent = bj_agents.load(STORED / name)
    env = gym.make_vec(agent.env_id, 32, **agent.env_kwargs)
    obs, actions = env.reset(seed=3)[0], ""
    for _ in range(40):
        chosen = agent.predict(obs)[0]
        actions += "".join(map(str, chosen))
        obs = env.step(chosen)[0]
    played = bj_gym.simulate(agent, rounds=20_000, seed=5)
    return {"actions": actions, "grade": bj_gym.grade(agent).ev, "simulate": played.ev}


def program_results():
    """Figures that programs get from the public functions."""
    results = {
        f"simulate {name}": bj_gym.simulate(name, "caesars", 200_000, 1, other_players=1).ev
        for name in ("basic", "composition", "never-bust", "random")
    }
    results |= {f"grade {name}": bj_gym.grade(name).ev for name in ("basic", "mimic", "random")}
    paired = bj_gym.compare(["basic", "mimic"], "european", 100_000, 2)
    return results | {"compare": paired.entries[1].lead.ev}


def record():
    found = {name: trajectory(*ENVS[name]) for name in ENVS}
    np.savez_compressed(STORED / "trajectories.npz", **{k: v[1] for k, v in found.items()})
    figures = {
        "spaces": {name: spaces for name, (spaces, _) in found.items()},
        "runs": {name: run_results(name) for name in RUNS},
        "programs": program_results(),
        "env_spec": gym.make("CasinoBlackjack-v0", rules=bj_gym.Rules(decks=2)).spec.to_json(),
    }
    (STORED / "results.json").write_text(json.dumps(figures, indent=1) + "\n", "utf-8")
