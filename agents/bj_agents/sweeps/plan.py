"""Sweeps: a run for each casino, algorithm and seed, all trained in parallel."""

import os
from collections import Counter
from collections.abc import Callable, Collection, Mapping
from contextlib import closing, suppress
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

from bj_agents.base.settings import Settings
from bj_agents.runs.agent import load
from bj_agents.runs.folder import Run, contains_run
from bj_agents.runs.migration import migrate_config
from bj_agents.runs.registry import ALGORITHMS, make_settings, normalize_keys, read_algorithm
from bj_agents.sweeps.workers import RunProgress, check_ray, train_locally, train_on_ray
from bj_gym._inputs.errors import InputError
from bj_gym._inputs.settings import read_settings, resolve_path
from bj_gym._inputs.values import as_int, as_list, known_keys
from bj_gym._system.threads import cores
from bj_gym.rules import load_rules, nearest_casino

MAX_RUNS = 10_000


@dataclass(frozen=True)
class Sweep:
    jobs: dict[str, Settings]  # by the name of the run's folder
    given: dict[str, dict[str, Any]]  # the settings that the config file sets, by algorithm
    rounds: object = None  # rounds to simulate per policy in the report; not yet validated

    @classmethod
    def read(cls, path: str | os.PathLike[str]) -> "Sweep":
        keys = "casinos", "algorithms", "seeds", "rounds", "settings", *ALGORITHMS
        given = known_keys("sweep setting", read_settings(path), keys)
        casinos = given.get("casinos", "stardust")
        casinos = casinos.split(",") if isinstance(casinos, str) else as_list("casinos", casinos)
        algorithms = map(read_algorithm, as_list("algorithms", given.get("algorithms", ["ppo"])))
        seeds = given.get("seeds", [0])
        axes = (
            list(dict.fromkeys(load_rules(resolve_path(path, casino)) for casino in casinos)),
            list(dict.fromkeys(algorithms)),
            [seeds] if isinstance(seeds, int) else as_list("seeds", seeds),
        )
        size = len(axes[0]) * len(axes[1]) * len(axes[2])
        as_int("casinos x algorithms x seeds", size, 1, MAX_RUNS)
        name_counts: Counter[str] = Counter()
        jobs, by_algo = {}, {algorithm: _settings_of(given, algorithm) for algorithm in axes[1]}
        for rules in axes[0]:
            casino = nearest_casino(rules)
            name_counts[casino] += 1
            if name_counts[casino] > 1:
                casino += f"_{name_counts[casino]}"
            for algorithm, seed in product(*axes[1:]):
                settings = make_settings(
                    algorithm, by_algo[algorithm] | {"rules": rules, "seed": seed}
                )
                jobs[f"{casino}-{algorithm}-{settings.seed}"] = settings
        _check_one_table(jobs.values())
        return cls(jobs, by_algo, given.get("rounds"))

    def train(
        self,
        folder: Path,
        workers: object,
        ray_address: str | None,
        log: Callable[[str], None],
        progress: RunProgress | None = None,
    ) -> dict[str, str]:
        """Train the unfinished runs. Returns the cause of each failure, by run name."""
        count = cores() if workers is None else as_int("workers", workers, 1, 1024)
        if ray_address:
            check_ray(ray_address)
        jobs = {name: self._resumed_settings(folder / name, job) for name, job in self.jobs.items()}
        failures, pending = {}, {}

        def report(run: Path, failure: str | None) -> None:
            log(f"{run.name}: {f'failed: {failure}' if failure else 'finished'}")
            if failure:
                failures[run.name] = failure

        for name, settings in jobs.items():
            try:
                if not contains_run(folder / name):
                    Run.check_destination(folder / name, overwrite=False)
                # Loading now makes a damaged run fail here, and not later in the report.
                elif Run.open(folder / name).finished and load(folder / name):
                    log(f"{name}: already finished")
                    continue
                pending[folder / name] = settings
            except InputError as error:
                report(folder / name, str(error))
        if not pending:
            return failures
        log(f"training {len(pending)} of {len(self.jobs)} runs")
        if ray_address:
            outcomes = train_on_ray(pending, ray_address)
        else:
            outcomes = train_locally(pending, count, progress)
        with closing(outcomes):
            for run, failure in outcomes:
                report(run, failure)
                if not failure:  # The first load takes seconds, so do it while other runs train.
                    with suppress(InputError):
                        load(run)
        return failures

    def _resumed_settings(self, folder: Path, job: Settings) -> Settings:
        try:
            run = Run.open(folder)
        except InputError:
            return job  # The run is new, or it is damaged and will be reported later.
        run.check_is_run_of(job, self.given[job.algorithm])
        return run.settings


def _check_one_table(jobs: Collection[Settings]) -> None:
    """Reject runs that could not be compared, because they would train at different tables."""
    for name in ("shuffle", "other_players"):
        by_value = {getattr(job.env_config, name): job.algorithm for job in jobs}
        if len(by_value) > 1:
            tables = " and ".join(f"{who} has {name}={value}" for value, who in by_value.items())
            raise InputError(
                f"a sweep compares its runs at one table, but {tables}; give them the same "
                f"{name}, or put them in separate sweeps"
            )


def _settings_of(given: Mapping[str, Any], algorithm: str) -> dict[str, Any]:
    """Return the [settings] table, overridden by the table named after the algorithm."""
    settings: dict[str, Any] = {}
    for name in ("settings", algorithm):
        table = given.get(name, {})
        if not isinstance(table, Mapping):
            raise InputError(f"{name} must be a table of settings, under a line [{name}]")
        settings |= normalize_keys(algorithm, table)
        if settings.keys() & {"rules", "seed"}:
            raise InputError(f"[{name}] cannot set rules or seed; list casinos and seeds instead")
    if settings.keys() & {"task", "rounds"}:
        raise InputError("a sweep cannot set task or rounds for its runs; use `bj-gym train`")
    if ":" in str(settings.get("memory")):
        raise InputError("a sweep takes only built-in memories; use `bj-gym train` for your own")
    return migrate_config(algorithm, settings)
