"""Prints the regrets that PPO and DQN reach at their defaults, for docs/training.md.

Runs are kept in runs/defaults, so it can be stopped and taken up again.
"""

from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import product
from pathlib import Path
from statistics import fmean

import bj_agents
from markdown_table import header, row

FOLDER = Path("runs/defaults")
BUDGETS = "1e5", "3e5", "1e6", "3e6", "1e7"
CASINOS, SEEDS = ("stardust", "european", "horseshoe"), (0, 1, 2)


def regret(algorithm: str, reward: str, steps: str, case: tuple[str, int]) -> float:
    """In percent of a bet."""
    rules, seed = case
    folder = FOLDER / f"{algorithm}-{reward}-{steps}-{rules}-{seed}"
    agent = bj_agents.train(
        algorithm, folder, resume=True, rules=rules, steps=steps, seed=seed, reward=reward, grades=1
    )
    return 100 * float(agent.training["curve"][-1]["regret"])


if __name__ == "__main__":
    header("learner", "reward", *BUDGETS)
    with ProcessPoolExecutor() as pool:
        for reward, algorithm in product(("expected", "payout"), ("ppo", "dqn")):
            cases = list(product(CASINOS, SEEDS))
            jobs = [pool.map(partial(regret, algorithm, reward, steps), cases) for steps in BUDGETS]
            cells = (f"{fmean(x):.3f} ({min(x):.3f} to {max(x):.3f})" for x in map(list, jobs))
            row(algorithm, reward, *cells)
