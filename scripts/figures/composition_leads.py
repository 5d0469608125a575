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
ALGORITHMS = "ppo", "dqn"
SEEDS = {  # by rules and steps
    ("stardust", "1e7"): (0, 1, 2),
    ("stardust", "3e7"): (0, 1, 2),
    ("horseshoe", "1e7"): (0,),
    ("european", "1e7"): (0,),
}


def train(rules: str, steps: str, algorithm: str, seed: int) -> Path:
    folder = FOLDER / f"{rules}-{steps}-{algorithm}-{seed}"
    bj_agents.train(
        algorithm,
        folder,
        resume=True,
        rules=rules,
        steps=steps,
        seed=seed,
        composition=True,
        grades=1,
    )
    return folder


if __name__ == "__main__":
    with ProcessPoolExecutor() as pool:
        runs = {
            (case, name): [pool.submit(train, *case, name, seed) for seed in SEEDS[case]]
            for case, name in product(SEEDS, ALGORITHMS)
        }
    header("rules", "steps", *ALGORITHMS, "Hi-Lo table", "strongest classic table", "perfect play")
    for (rules, steps), seeds in SEEDS.items():
        agents = {name: [run.result() for run in runs[(rules, steps), name]] for name in ALGORITHMS}
        result = bj_gym.evaluate(agents)
        leads = [100 * entry.over_basic.ev for entry in result.entries[1:]]
        cells = [
            f"{fmean(each):.3f} ({', '.join(f'{lead:.3f}' for lead in each)})"
            for each in (leads[: len(seeds)], leads[len(seeds) :])
        ]
        references = (f"{100 * each.over_basic.ev:.3f} ({each.name})" for each in result.references)
        row(f"`{rules}`", steps, *cells, *references)
