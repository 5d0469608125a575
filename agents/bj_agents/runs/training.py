"""The training loop around any learner: regret curve, checkpoints, Ctrl-C and resuming."""

import os
import threading
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

from bj_agents.base.learner import Learner
from bj_agents.runs.agent import Agent
from bj_agents.runs.folder import LOGS, Point, Run, contains_run, locked
from bj_agents.runs.registry import make_settings, new_learners, normalize_keys
from bj_gym._inputs.errors import InputError
from bj_gym._system.extras import require
from bj_gym._system.signals import on_stop_signals
from bj_gym.evaluation.exact.value_fit import value_fit
from bj_gym.evaluation.learning_curve import quick_grade
from bj_gym.evaluation.sessions import session_grade
from bj_gym.evaluation.shoes.limits import shoe_runs_out
from bj_gym.loading.binding import bind_in_casinos
from bj_gym.loading.options import PolicyOptions

_CASINOS_GRADED, _SHOES_GRADED = 3, 256


class Status(NamedTuple):
    steps: int
    total_steps: int
    regret: float | None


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
        overwrite: True replaces the run in `out`.
        progress: called between updates with a tuple of `steps`, `total_steps` and `regret`.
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
    resume = resume and contains_run(folder)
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
        if not run.finished:
            _Trainer(run, learners, progress).train()
    return Agent(run, *learners)


class _Trainer:
    def __init__(self, run: Run, learners: list[Learner], progress: Progress | None) -> None:
        from tensorboard.summary import Writer

        self._run, self._learners, self._progress = run, learners, progress
        self._player = learners[0]
        self._agent = Agent(run, self._player, bets=len(learners) == 1)
        self._writer = Writer(str(run.folder / LOGS))
        self._stop = threading.Event()
        self._last_save_time = time.monotonic()
        self._start_time = self._last_save_time - run.seconds

    def train(self) -> None:
        run = self._run
        with closing(self._writer), on_stop_signals(self._stop.set):
            for learner in self._learners:
                if learner.steps < learner.total_steps:
                    learner.learn(self._callback, run.folder / LOGS / Path(learner.file_name).stem)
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
        interval = player.total_steps / run.settings.grades
        if player.steps // interval > (run.curve[-1].steps if run.curve else 0) // interval:
            self._grade()
        is_due = time.monotonic() - self._last_save_time >= run.settings.checkpoint_seconds
        if player.steps and is_due:
            self._save()
        self._report()

    def _grade(self) -> None:
        """Add a point to the regret curve. It never reaches the learner or selects a model."""
        steps, casinos = self._player.steps, self._agent.config.casinos[:_CASINOS_GRADED]
        policies = bind_in_casinos(self._agent, PolicyOptions(casinos))
        if policies[0].remembers and shoe_runs_out(policies[0].config):
            return  # The shoe runs out mid-round too often to grade, so the run has no curve.
        fits = [fit for fit in map(value_fit, policies) if fit]
        if self._agent.config.rounds:
            regrets = [session_grade(policies[0], self._agent.config).regret]
        elif fits and fits[0].regret is not None:
            regrets = [fit.regret for fit in fits]
        else:
            regrets = [quick_grade(p, _SHOES_GRADED, with_bets=False).regret for p in policies]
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
            curve = self._run.curve
            self._progress(Status(steps, total, curve[-1].regret if curve else None))
