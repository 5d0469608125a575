"""Measures a sweep's finished runs, with the seeds of each combination averaged."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

from bj_agents.base.settings import Settings
from bj_agents.runs.folder import Run
from bj_agents.sweeps.grid import value_text
from bj_agents.sweeps.plan import Sweep
from bj_gym.benchmark.scoring import Score, score
from bj_gym.cli.output import total_progress_bar
from bj_gym.evaluation.contenders import Contender
from bj_gym.evaluation.evaluating import Evaluation, run_evaluation
from bj_gym.evaluation.leads import ROUNDS, Lead
from bj_gym.game.rule_loading import rules_name
from bj_gym.game.tasks import LEAD
from bj_gym.loading.options import PolicyOptions

Row = dict[str, Any]


class Combination(NamedTuple):
    """The runs that differ only in their seeds."""

    settings: Settings
    point: dict[str, str]  # its values in the grid
    runs: list[str]  # the names of their folders

    @property
    def name(self) -> str:
        values = (f"{name}={value}" for name, value in self.point.items())
        return " ".join([self.settings.algorithm, *values])

    def row(self, place: Row, measure: str, mean: Lead | Score, each: Iterable[float]) -> Row:
        scores = list(each)
        return {
            **place,
            "algorithm": self.settings.algorithm,
            **self.point,
            "seeds": len(self.runs),
            "measure": measure,
            "mean": fmean(scores),
            "interval_low": mean.interval[0],
            "interval_high": mean.interval[1],
            "lowest_seed": min(scores),
            "highest_seed": max(scores),
        }


def combinations(plan: Sweep, folder: Path, failed: Collection[str]) -> list[Combination]:
    found: dict[Settings, Combination] = {}
    for name in plan.jobs:
        if name not in failed:  # A run of an earlier release may have other tuned values.
            setup = replace(Run.open(folder / name).settings, seed=0)
            point = {key: value_text(setup, key) for key in plan.grid}
            found.setdefault(setup, Combination(setup, point, [])).runs.append(name)
    return list(found.values())


def score_runs(plan: Sweep, folder: Path, failed: Collection[str]) -> tuple[list[Score], list[Row]]:
    """The score of each combination on the sweep's task."""
    scores, rows = [], []
    for each in combinations(plan, folder, failed):
        runs = [folder / name for name in each.runs]
        scores.append(result := score(str(each.settings.task), runs, name=each.name))
        seeds = (run.score for run in result.each)
        rows.append(each.row({"task": result.task}, result.measure, result, seeds))
    return scores, rows


def evaluate_runs(
    plan: Sweep, folder: Path, rounds: int | None = None, failed: Collection[str] = ()
) -> tuple[list[Evaluation], list[Row]]:
    """An evaluation for each of the sweep's tables, and the lead of each combination."""
    tables: dict[Any, list[Combination]] = {_table_of(job): [] for job in plan.jobs.values()}
    for each in combinations(plan, folder, failed):
        tables[_table_of(each.settings)].append(each)
    results, rows = [], list[Row]()
    total = (rounds or ROUNDS) * (len(plan.jobs) + len(tables))
    with total_progress_bar(total, "evaluating") as progress:
        for (rules, _, _), group in tables.items():
            players = [_contender(each, folder) for each in group] or [Contender(None, ["basic"])]
            results.append(run_evaluation(players, PolicyOptions(rules), rounds, progress=progress))
            rows += _lead_rows(results[-1], group)
    return results, rows


def _lead_rows(result: Evaluation, group: Iterable[Combination]) -> Iterator[Row]:
    means = {entry.name: row.lead for row in result.standings for entry in row.entries}
    entries = iter(result.entries[1:])  # Basic strategy comes first.
    for each in group:
        seeds = [next(entries) for _ in each.runs]
        leads = (seed.over_basic.ev for seed in seeds)
        yield each.row({"casino": rules_name(result.rules)}, LEAD, means[seeds[0].name], leads)


def _table_of(settings: Settings) -> tuple[Any, str, int]:
    return settings.rules, settings.env_config.shuffle, settings.env_config.other_players


def _contender(combination: Combination, folder: Path) -> Contender:
    names = combination.runs
    if names[1:]:
        return Contender(combination.name, [folder / name for name in names], True, names)
    return Contender(combination.name if combination.point else None, [folder / names[0]])
