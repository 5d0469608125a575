"""Sweeps: a run for each casino, algorithm and seed, and one comparison per casino."""

import os
from collections import Counter
from collections.abc import Callable, Collection, Mapping
from contextlib import closing
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

from bj_agents.agent import load
from bj_agents.registry import ALGORITHMS, beside, make_settings, read_algorithm, spelled
from bj_agents.runs import Run, holds_run
from bj_agents.settings import OWN_CELL, Settings
from bj_agents.workers import check_ray, train_locally, train_on_ray
from bj_gym._inputs.errors import InputError
from bj_gym._inputs.settings import read_settings
from bj_gym._inputs.values import as_int, as_list, known_keys
from bj_gym._system.threads import cores
from bj_gym.evaluation.comparison import ROUNDS, Comparison, compare
from bj_gym.evaluation.rollout.simulation import Progress, read_rounds
from bj_gym.rules import load_rules, nearest_casino

MAX_RUNS = 10_000


@dataclass(frozen=True)
class Sweep:
    jobs: dict[str, Settings]  # by the name of the run's folder
    given: dict[str, dict[str, Any]]  # the settings that the config names, by algorithm
    rounds: int  # simulated for each policy

    @classmethod
    def read(cls, path: str | os.PathLike[str]) -> "Sweep":
        keys = "casinos", "algorithms", "seeds", "rounds", "settings", *ALGORITHMS
        given = known_keys("sweep setting", read_settings(path), keys)
        casinos = given.get("casinos", "stardust")
        casinos = casinos.split(",") if isinstance(casinos, str) else as_list("casinos", casinos)
        algorithms = map(read_algorithm, as_list("algorithms", given.get("algorithms", ["ppo"])))
        seeds = given.get("seeds", [0])
        axes = (
            list(dict.fromkeys(load_rules(beside(path, casino)) for casino in casinos)),
            list(dict.fromkeys(algorithms)),
            [seeds] if isinstance(seeds, int) else as_list("seeds", seeds),
        )
        size = len(axes[0]) * len(axes[1]) * len(axes[2])
        as_int("casinos x algorithms x seeds", size, 1, MAX_RUNS)
        seen: Counter[str] = Counter()
        jobs, own = {}, {a: _table(given, "settings", a) | _table(given, a, a) for a in axes[1]}
        for rules in axes[0]:
            casino = nearest_casino(rules)
            seen[casino] += 1
            if seen[casino] > 1:
                casino += f"_{seen[casino]}"
            for algorithm, seed in product(*axes[1:]):
                settings = make_settings(algorithm, own[algorithm] | {"rules": rules, "seed": seed})
                settings.check_trainable()
                if getattr(settings, "memory", "").startswith(OWN_CELL):
                    raise InputError(
                        "a sweep takes the built-in memories; train your own by itself"
                    )
                jobs[f"{casino}-{algorithm}-{settings.seed}"] = settings
        return cls(jobs, own, read_rounds(given.get("rounds", ROUNDS)))

    @property
    def rounds_in_all(self) -> int:
        return self.rounds * (len(self.jobs) + len({job.rules for job in self.jobs.values()}))

    def train(
        self, folder: Path, workers: object, ray_address: str | None, say: Callable[[str], None]
    ) -> dict[str, str]:
        """Train what is not yet finished. Returns the cause of each failure, by run."""
        count = cores() if workers is None else as_int("workers", workers, 1, 1024)
        if ray_address:
            check_ray(ray_address)
        jobs = {name: self._as_begun(folder / name, job) for name, job in self.jobs.items()}
        failures, pending = {}, {}

        def report(run: Path, failure: str | None) -> None:
            say(f"{run.name}: {f'failed: {failure}' if failure else 'finished'}")
            if failure:
                failures[run.name] = failure

        for name, settings in jobs.items():
            try:
                if _is_finished(folder / name):
                    say(f"{name}: already finished")
                else:
                    pending[folder / name] = settings
            except InputError as error:
                report(folder / name, str(error))
        if pending:
            say(f"training {len(pending)} of {len(self.jobs)} runs")
            outcomes = (
                train_on_ray(pending, ray_address) if ray_address else train_locally(pending, count)
            )
            with closing(outcomes):
                for run, failure in outcomes:
                    report(run, failure)
        return failures

    def _as_begun(self, folder: Path, job: Settings) -> Settings:
        try:
            run = Run.open(folder)
        except InputError:
            return job  # It is new, or else it will fail by itself.
        given = self.given[job.algorithm] | {"rules": job.rules, "seed": job.seed}
        run.check_settings(job.algorithm, given)
        return run.settings

    def compare(
        self, folder: Path, failed: Collection[str], progress: Progress
    ) -> list[Comparison]:
        results = []
        for rules in dict.fromkeys(job.casino for job in self.jobs.values()):
            names = [n for n, job in self.jobs.items() if job.rules == rules and n not in failed]
            agents = [load(folder / name) for name in names]
            baseline = "hi-lo" if any("bets" in agent.env_kwargs for agent in agents) else "basic"
            results.append(compare([baseline, *agents], rules, self.rounds, progress=progress))
        return results


def _table(given: Mapping[str, Any], name: str, algorithm: str) -> dict[str, Any]:
    table = given.get(name, {})
    if not isinstance(table, Mapping):
        raise InputError(f"{name} must be a table of settings, under a line [{name}]")
    settings = spelled(algorithm, table)
    if settings.keys() & {"rules", "seed"}:
        raise InputError(f"[{name}] cannot set rules or seed; list casinos and seeds at the top")
    if "task" in settings:
        raise InputError("a sweep compares runs in casinos; for a task, use bj-gym train --task")
    return settings


def _is_finished(folder: Path) -> bool:
    if not holds_run(folder):
        Run.check_place(folder, overwrite=False)
        return False
    run = Run.open(folder)
    if run.finished:
        load(folder)  # A damaged run is a failure of its own, not of the whole report.
    return run.finished
