"""The training loop around any learner: learning curves, checkpoints, Ctrl-C and resuming."""

import logging
import os
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

from bj_agents.base.learner import Learner
from bj_agents.runs.agent import Agent
from bj_agents.runs.algorithms import make_settings, new_learners, normalize_keys
from bj_agents.runs.folder import LOGS, LeadPoint, Point, Run, contains_run, locked
from bj_gym._inputs.errors import InputError
from bj_gym._system.extras import require
from bj_gym._system.signals import on_stop_signals
from bj_gym.evaluation.exact.grading import exact_regret
from bj_gym.evaluation.exact.value_fit import value_fit
from bj_gym.evaluation.learning_curve import LeadTracker, quick_grade
from bj_gym.evaluation.sessions import session_grade
from bj_gym.evaluation.shoes.limits import shoe_runs_out
from bj_gym.game.env_config import EnvConfig
from bj_gym.loading.binding import bind_as_trained, bind_in_casinos
from bj_gym.loading.options import PolicyOptions

_CASINOS_GRADED, _SHOES_GRADED, _LEADS_PER_GRADE = 3, 256, 4
_LOGGER = logging.getLogger("bj_gym")


class _Status(NamedTuple):
    steps: int
    total_steps: int
    regret: float | None


class Status(_Status):
    """A run's progress. The latest figures are None until they have been measured."""

    lead: float | None = None  # over basic strategy
    regret_label = "regret"


class SavedAndStopped(KeyboardInterrupt):
    """Raised after Ctrl-C or SIGTERM, once a checkpoint has been written."""


Progress = Callable[[Status], object]


def train(
    algorithm: str,
    out: str | os.PathLike[str],
    *,
    resume: bool = False,
    overwrite: bool = False,
    progress: Progress | None = None,
    **settings: Any,
) -> Agent:
    """Train an agent into a run folder. Ctrl-C saves a checkpoint, then raises as usual.

    Arguments:
        algorithm: "ppo", "dqn", "counter", "recurrent", "tabular" or "linear".
        out: the run folder.
        resume: True continues the run in `out` from its last checkpoint, with its stored settings.
            If `out` holds no run, a new one starts, and a warning is logged.
        overwrite: True replaces the run in `out`.
        progress: called between updates with a tuple of `steps`, `total_steps` and `regret`. Its
            attribute `lead` is the latest lead over basic strategy, or None.
        **settings: any of the algorithm's settings, such as `rules`, `seed` and `steps`.
            Hyperparameters that are not given are tuned for the budget of `steps`. `task` presets
            a benchmark task's env. `memory` is the recurrent cell of `recurrent` or `counter`: the
            name of a built-in cell, a class, or "FILE.py:CLASS".

    Returns:
        The trained `Agent`.
    """
    if resume and overwrite:
        raise InputError("choose either to resume or to overwrite, not both")
    require("train", "tensorboard", "filelock")
    folder = Path(out).expanduser()
    asked_to_resume, resume = resume, resume and contains_run(folder)
    if resume:
        run = Run.open(folder)
        run.check_settings(algorithm, settings)
        run_settings = run.settings
    else:
        run_settings = make_settings(algorithm, settings)
        Run.check_destination(folder, overwrite)
    learners = new_learners(run_settings, normalize_keys(algorithm, settings).get("memory"))
    with locked(folder):
        run = Run.open(folder) if resume else Run.create(folder, run_settings, overwrite)
        run.check_settings(algorithm, run_settings.to_dict())
        if resume:
            for learner in learners:
                run.restore(learner)
        elif asked_to_resume:
            _LOGGER.warning(f"There is no run in {folder} to resume, so a new one is starting.")
        if run.finished:
            _LOGGER.info(f"The run in {folder} had already finished, with its stored settings.")
        else:
            _Trainer(run, learners, progress).train()
    return Agent(run, *learners)


class _Trainer:
    def __init__(self, run: Run, learners: list[Learner], progress: Progress | None) -> None:
        from tensorboard.summary import Writer

        self._run, self._learners, self._progress = run, learners, progress
        self._player = learners[0]
        self._agent = Agent(run, self._player, bets=len(learners) == 1)
        self._writer = Writer(str(run.folder / LOGS))
        self._graded_in = PolicyOptions(self._agent.config.casinos[:_CASINOS_GRADED])
        self._tracker, self._has_leads = LeadTracker(), not run.settings.env_config.bets
        self._regret_label = regret_label(run.settings.env_config)
        self._stop = threading.Event()
        self._last_save_time = time.monotonic()
        self._start_time = self._last_save_time - run.seconds

    def train(self) -> None:
        run = self._run
        with closing(self._writer), on_stop_signals(self._stop.set):
            for learner in self._learners:
                if learner.steps < learner.total_steps:
                    learner.learn(self._callback, run.folder / LOGS / Path(learner.file_name).stem)
                if self._has_leads and _last_steps(run.lead_curve) < self._player.steps:
                    self._measure_lead()
                if not run.curve or run.curve[-1].steps < self._player.steps:
                    self._grade()
                self._save()
        run.finished = True
        run.write()
        self._report()

    def _callback(self) -> None:
        """Handle a pending stop signal, and grade, checkpoint and report when each is due."""
        if self._stop.is_set():
            if not self._player.steps and self._run.old_logs is not None:
                raise KeyboardInterrupt  # Do not replace the old run with an untrained one.
            self._save()
            raise SavedAndStopped
        run, player = self._run, self._player
        if self._has_leads and self._is_due(run.lead_curve, _LEADS_PER_GRADE * run.settings.grades):
            self._measure_lead()
        if self._is_due(run.curve, run.settings.grades):
            self._grade()
        is_due = time.monotonic() - self._last_save_time >= run.settings.checkpoint_seconds
        if player.steps and is_due:
            self._save()
        self._report()

    def _is_due(self, curve: Sequence[Point | LeadPoint], points: int) -> bool:
        interval = self._player.total_steps / points
        return self._player.steps // interval > _last_steps(curve) // interval

    def _measure_lead(self) -> None:
        """Add a point to the lead curve. It never reaches the learner or selects a model."""
        lead = self._tracker.lead(bind_as_trained(self._agent, self._graded_in))
        self._run.lead_curve.append(LeadPoint(self._player.steps, lead.ev, lead.stderr))
        self._writer.add_scalar("grade/lead", lead.ev, self._player.steps)

    def _grade(self) -> None:
        """Add a point to the regret curve. It never reaches the learner or selects a model."""
        steps, policies = self._player.steps, bind_in_casinos(self._agent, self._graded_in)
        if policies[0].remembers and shoe_runs_out(policies[0].config):
            return  # The shoe runs out mid-round too often to grade, so the run has no curve.
        fits = [fit for fit in map(value_fit, policies) if fit]
        if self._agent.config.rounds:
            regrets = [session_grade(policies[0], self._agent.config).regret]
        elif fits and fits[0].regret is not None:
            regrets = [fit.regret for fit in fits]
        elif policies[0].remembers:
            regrets = [quick_grade(p, _SHOES_GRADED, with_bets=False).regret for p in policies]
        else:
            regrets = list(map(exact_regret, policies))
        if None in regrets:
            return  # The session is too large to solve.
        metrics = {"regret": fmean(regret or 0 for regret in regrets)}
        if fits:
            metrics["value_bias"] = fmean(fit.bias for fit in fits)
            metrics["value_rmse"] = fmean(fit.rmse for fit in fits)
        self._run.curve.append(Point(steps, time.monotonic() - self._start_time, **metrics))
        for name, value in metrics.items():
            self._writer.add_scalar(f"grade/{name}", value, steps)

    def _save(self) -> None:
        self._run.seconds = time.monotonic() - self._start_time
        self._run.checkpoint(self._learners)
        self._last_save_time = time.monotonic()

    def _report(self) -> None:
        if self._progress:
            steps = sum(min(learner.steps, learner.total_steps) for learner in self._learners)
            total = sum(learner.total_steps for learner in self._learners)
            curve, leads = self._run.curve, self._run.lead_curve
            status = Status(steps, total, curve[-1].regret if curve else None)
            status.lead, status.regret_label = leads[-1].lead if leads else None, self._regret_label
            self._progress(status)


def _last_steps(curve: Sequence[Point | LeadPoint]) -> int:
    return curve[-1].steps if curve else 0


def regret_label(config: EnvConfig) -> str:
    """What the regret curve of a run in this env measures."""
    if config.rounds:
        return "session regret"
    return "whole-shoe regret" if config.show_cards else config.regret_label
