"""Trains and scores the benchmark's baselines, and writes each row to the package's data file.

    scripts/reproduce baselines                       # all of them
    scripts/reproduce row memory recurrent-gru 1e7 0  # one row; leave words off for more

Runs are kept in runs/baselines, so it can be stopped and taken up again. Several copies may run at
once, one to a core, and will share the rows between them.
"""

import argparse
import json
import time
from collections.abc import Iterator
from dataclasses import asdict, replace
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

from filelock import FileLock, Timeout

import bj_agents
import bj_gym
from bj_agents.recurrence.cells import CELLS
from bj_agents.runs.algorithms import algorithms_for
from bj_agents.runs.tuning import TUNED
from bj_gym._inputs.files import write_file
from bj_gym.benchmark.baselines import DATA, Baseline, read_rows, rows_as_json
from bj_gym.game.tasks import TASKS

FOLDER = Path("runs/baselines")
SEEDS = 0, 1, 2
SHOES = 16_384
STRONGEST_COUNTERS = "hi-opt-2-aces", "omega-2-aces"
BEST = {  # the learners that are also run for 1e8 steps
    "play": ("ppo", "dqn"),
    "play-payout": ("ppo", "dqn"),
    "shoe": ("ppo", "dqn"),
    "casinos": ("dqn",),
    "count": ("ppo",),
    "memory-short": ("recurrent-diagonal",),
    "memory": ("recurrent-diagonal",),
    "memory-long": ("recurrent-diagonal",),
    "memory-payout": ("counter",),
    "goal": ("ppo",),
}


class Job(NamedTuple):
    task: str
    learner: str  # an algorithm, and after a hyphen any memory but the default
    budget: int
    seed: int | None


def jobs() -> Iterator[Job]:
    """The quickest come first."""
    for task in TASKS:
        yield Job(task, "basic", 0, None)
        if TASKS[task].is_share:
            yield Job(task, "hi-lo", 0, None)
        if TASKS[task].env_kwargs.get("show_cards"):
            yield from (Job(task, name, 0, None) for name in STRONGEST_COUNTERS)
    yield from (Job("shoe", name, 0, None) for name in ("hi-lo", "perfect"))
    yield Job("casinos", "stardust-chart", 0, None)
    yield Job("goal", "basic-best-bets", 0, None)
    runs = []
    for budget, task in product((10**6, 10**7), TASKS):
        learners = [*algorithms_for(task), *BEST[task]]
        if task == "memory-short":
            learners += [f"recurrent-{memory}" for memory in list(CELLS)[1:]]
        runs += [(task, learner, budget) for learner in dict.fromkeys(learners)]
    runs += [(task, learner, 10**8) for task in TASKS for learner in BEST[task]]
    runs += [
        (task, "recurrent", TUNED["recurrent"]["steps"]) for task in ("memory", "memory-payout")
    ]
    yield from (Job(task, name, budget, seed) for task, name, budget in runs for seed in SEEDS)


def train(job: Job, run: Path) -> tuple[Any, float]:
    """The agent, and the processor time of all its sittings."""
    clock = run.with_name(f"{run.name}.seconds")
    began = time.process_time() - (float(clock.read_bytes()) if clock.exists() else 0)
    algorithm, _, memory = job.learner.partition("-")
    settings: dict[str, Any] = {"task": job.task, "steps": job.budget, "seed": job.seed}
    settings["grades"] = 4  # Their time is part of a row's seconds.
    if memory:
        settings["memory"] = memory
    try:
        agent = bj_agents.train(algorithm, run, resume=True, **settings)
    finally:
        seconds = time.process_time() - began
        write_file(clock, str(seconds).encode())
    return agent, seconds


def computed(name: str, task: str) -> Any:
    """A player that is not learned."""
    if name in STRONGEST_COUNTERS:
        rules, bets = (TASKS[task].env_kwargs[key] for key in ("rules", "bets"))
        return bj_gym.count_strategy(
            rules, name.removesuffix("-aces"), bets=bets, side_count="aces"
        )
    if name == "stardust-chart":
        return bj_gym.basic_strategy("stardust")
    return name.removesuffix("-best-bets")


def make_row(job: Job, run: Path) -> Baseline:
    policy, seconds = train(job, run) if job.budget else (computed(job.learner, job.task), 0.0)
    scored = bj_gym.score(job.task, policy, shoes=SHOES if TASKS[job.task].is_share else None)
    if job.learner == "basic-best-bets":
        scored = replace(scored, score=scored.grade.best - scored.grade.with_best_bets)
    is_reference = any(note.startswith("a reference") for note in scored.notes)
    if scored.notes[is_reference:]:
        raise SystemExit(f"{run} is no fair entry: {scored.notes}")
    return Baseline(
        **job._asdict(),
        kind="reference" if is_reference or not job.budget else "entry",
        steps=policy.training["env_steps"] if job.budget else 0,
        score=round(scored.score, 8),
        stderr=round(scored.stderr, 8),
        seconds=round(seconds, 1),
        version=bj_gym.__version__,
    )


def publish(row: Baseline, data: Path) -> None:
    with FileLock(FOLDER / ".lock"):
        before = read_rows(data) if data.exists() else ()
        rows = {Job(r.task, r.learner, r.budget, r.seed): r for r in (*before, row)}
        write_file(data, rows_as_json(rows[job] for job in sorted(rows)))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("task", nargs="?", choices=TASKS)
    parser.add_argument("learner", nargs="?")
    parser.add_argument("budget", nargs="?", type=float)
    parser.add_argument("seed", nargs="?", type=int)
    parser.add_argument("--out", type=Path, default=DATA, help="another file for the rows")
    args = parser.parse_args()
    asked = {name: value for name in Job._fields if (value := getattr(args, name)) is not None}
    chosen = [job for job in jobs() if asked.items() <= job._asdict().items()]
    if not chosen:
        parser.error("there is no such row; bj_gym.baselines() lists them")
    for job in chosen:
        run = (
            FOLDER / job.task / f"{job.learner}-{job.budget:.2g}-{job.seed or 0}".replace("+0", "")
        )
        kept = run.with_name(f"{run.name}.json")
        run.parent.mkdir(parents=True, exist_ok=True)
        try:
            with FileLock(f"{run}.lock", blocking=False):
                if not kept.exists():
                    write_file(kept, json.dumps(asdict(make_row(job, run))).encode())
        except Timeout:
            continue  # Another copy is making it.
        publish(row := Baseline(**json.loads(kept.read_bytes())), args.out)
        print(row, flush=True)


if __name__ == "__main__":
    main()
