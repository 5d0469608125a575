"""Prints the leads that PPO and DQN reach with the composition, for docs/training.md.

Runs are kept in runs/composition, so it can be stopped and taken up again.
"""

from concurrent.futures import ProcessPoolExecutor
from itertools import product
from pathlib import Path
from statistics import fmean

import bj_agents
import bj_gym
from markdown_table import header, row

FOLDER = Path("runs/composition")
CASES = [("stardust", "1e7"), ("stardust", "3e7"), ("horseshoe", "1e7"), ("european", "1e7")]
ALGORITHMS, SEEDS = ("ppo", "dqn"), (0, 1, 2)


def train(job: tuple[tuple[str, str], str, int]) -> Path:
    (rules, steps), algorithm, seed = job
    folder = FOLDER / f"{rules}-{steps}-{algorithm}-{seed}"
    settings = {"rules": rules, "steps": steps, "seed": seed, "composition": True, "grades": 1}
    bj_agents.train(algorithm, folder, resume=True, overwrite=False, progress=None, **settings)
    return folder


if __name__ == "__main__":
    with ProcessPoolExecutor() as pool:
        runs = iter(list(pool.map(train, product(CASES, ALGORITHMS, SEEDS))))
    header("rules", "steps", *ALGORITHMS, "Hi-Lo table", "strongest classic table", "perfect play")
    for rules, steps in CASES:
        result = bj_gym.evaluate({name: [next(runs) for _ in SEEDS] for name in ALGORITHMS})
        leads = [100 * entry.over_basic.ev for entry in result.entries[1:]]
        cells = [
            f"{fmean(seeds):+.3f} ({', '.join(f'{lead:.3f}' for lead in seeds)})"
            for seeds in (leads[: len(SEEDS)], leads[len(SEEDS) :])
        ]
        references = (f"{100 * each.over_basic.ev:+.3f}" for each in result.references)
        row(f"`{rules}`", steps, *cells, *references)
        print([each.label for each in result.references], result.entries[1].over_basic.stderr)
