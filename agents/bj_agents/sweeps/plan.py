"""Sweeps: a run for each casino, algorithm, point of a grid and seed, all trained in parallel."""

import math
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
from bj_agents.runs.algorithms import ALGORITHMS, make_settings, normalize_keys, read_algorithm
from bj_agents.runs.folder import Run, contains_run
from bj_agents.runs.migration import migrate_config
from bj_agents.sweeps.grid import check_sweepable, folder_part, grid_points, read_grid
from bj_agents.sweeps.workers import RunProgress, check_ray, train_locally, train_on_ray
from bj_gym._inputs.errors import InputError
from bj_gym._inputs.settings import read_settings, resolve_path
from bj_gym._inputs.values import as_int, as_list, known_keys
from bj_gym._system.threads import cores
from bj_gym.game.rule_loading import load_rules, nearest_casino
from bj_gym.game.tasks import task_name

MAX_RUNS = 10_000


@dataclass(frozen=True)
class Sweep:
    jobs: dict[str, Settings]  # by the name of the run's folder
    given: dict[str, dict[str, Any]]  # the settings that the config file sets, for each run
    rounds: object = None  # rounds to simulate per policy in the report; not yet validated
    grid: tuple[str, ...] = ()  # the names of the settings that vary

    @classmethod
    def read(cls, path: str | os.PathLike[str]) -> "Sweep":
        keys = "casinos", "task", "algorithms", "seeds", "rounds", "settings", "grid", *ALGORITHMS
        given = known_keys("sweep setting", read_settings(path), keys)
        places, grid = _places(path, given), read_grid(given.get("grid", {}))
        names = as_list("algorithms", given.get("algorithms", ["ppo"]))
        algorithms, seeds = dict.fromkeys(map(read_algorithm, names)), given.get("seeds", [0])
        seeds = [seeds] if isinstance(seeds, int) else as_list("seeds", seeds)
        size = len(places) * len(algorithms) * len(seeds) * math.prod(map(len, grid.values()))
        as_int(f"casinos x algorithms{' x the grid' * bool(grid)} x seeds", size, 1, MAX_RUNS)
        jobs: dict[str, Settings] = {}
        chosen, varied = {}, dict[str, None]()
        for (place, env), algorithm in product(places.items(), algorithms):
            fixed = _settings_of(given, algorithm)
            for point, seed in product(grid_points(algorithm, grid, fixed), seeds):
                values = migrate_config(algorithm, fixed | point | env)
                settings = make_settings(algorithm, values | {"seed": seed})
                parts = [folder_part(settings, name) for name in point]
                name = "-".join([place, algorithm, *parts, str(settings.seed)])
                if jobs.setdefault(name, settings) != settings:
                    raise InputError(f"two points of the grid would share the folder {name}")
                chosen[name], varied = values, varied | dict.fromkeys(point)
        _check_one_table(jobs.values(), varied)
        return cls(jobs, chosen, given.get("rounds"), tuple(varied))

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
        run.check_is_run_of(job, self.given[folder.name])
        return run.settings


def _places(path: str | os.PathLike[str], given: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    """The setting that selects each casino, or the task, by its name in the runs' folders."""
    if "task" in given:
        if others := given.keys() & {"casinos", "rounds"}:
            raise InputError(f"a task has its own rules and score; leave out {min(others)}")
        return {(task := task_name(given["task"])): {"task": task}}
    casinos = given.get("casinos", "stardust")
    casinos = casinos.split(",") if isinstance(casinos, str) else as_list("casinos", casinos)
    places, uses = {}, Counter[str]()
    for rules in dict.fromkeys(load_rules(resolve_path(path, casino)) for casino in casinos):
        uses[name := nearest_casino(rules)] += 1
        places[name if uses[name] == 1 else f"{name}_{uses[name]}"] = {"rules": rules}
    return places


def _check_one_table(jobs: Collection[Settings], varied: Collection[str]) -> None:
    """Reject learners that would train at different tables, unless the grid asks for that."""
    for name in sorted({"shuffle", "other_players"} - set(varied)):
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
        check_sweepable(name, settings)
    return settings
