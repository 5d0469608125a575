"""Records seeded trajectories, solver values and stored runs' play, or compares with a record.

python scripts/platforms/fingerprint.py write linux.npz
python scripts/platforms/fingerprint.py check linux.npz    # on another system
"""

import argparse
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np

import bj_agents
import bj_gym

STORED = Path(__file__).resolve().parents[2] / "tests" / "data"
TOLERANCES = {"cards": 0.0, "solver": 1e-12, "run": 0.0}
Figures = Iterator[tuple[str, Any]]


def trajectories() -> Figures:
    """With `composition`, the observations show every card that is dealt."""
    for rules in ("stardust", "european", "horseshoe"):
        envs = gym.make_vec("CasinoBlackjack-v0", 16, rules=rules, composition=True)
        envs.reset(seed=0)
        actions = np.random.default_rng(0).integers(6, size=(300, 16))
        yield f"cards {rules}", [np.column_stack(envs.step(each)[:3]) for each in actions]


def solver_values() -> Figures:
    for rules in ("stardust", "european", "horseshoe"):
        solution = bj_gym.solve(rules)
        hands = [solution.values(hand, up) for hand in ("8 8", "A 7", "T 6") for up in "26TA"]
        yield f"solver {rules}", [solution.ev, *(x for hand in hands for x in hand.values())]


def stored_runs() -> Figures:
    for record in sorted(STORED.glob("*/*/model.*")):
        agent = bj_agents.load(record.parent)
        envs = gym.make_vec(agent.env_id, 8, **agent.env_kwargs)
        observations, state, played = envs.reset(seed=0)[0], None, []
        for _ in range(20):
            actions, state = agent.predict(observations, state)
            observations = envs.step(actions)[0]
            played.append(actions)
        yield f"run {record.parent.parent.name} {record.parent.name}", played


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=["write", "check"])
    parser.add_argument("file", type=Path)
    args = parser.parse_args()
    figures = (each for part in (trajectories, solver_values, stored_runs) for each in part())
    if args.job == "write":
        np.savez(args.file, **dict(figures))
        return 0
    record, agreed = np.load(args.file), 0
    for name, found in figures:
        gap = np.abs(record[name] - np.asarray(found)).max()
        agreed += gap <= TOLERANCES[name.split()[0]]
        print(f"{name}: differs by {gap:g}", flush=True)
    print(f"{agreed} of {len(record)} agree")
    return int(agreed != len(record))


if __name__ == "__main__":
    sys.exit(main())
