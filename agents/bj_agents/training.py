"""The training loop around any learner: regret curve, checkpoints, Ctrl-C and resuming."""

import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from bj_agents.agent import Agent
from bj_agents.learner import Learner, new_learners
from bj_agents.runs import LOGS, RECORD, Point, Run
from bj_agents.settings import make_settings, read_algorithm, spelled
from bj_gym._inputs.errors import InputError
from bj_gym._inputs.extras import require
from bj_gym.evaluation.grading import grade


class Status(NamedTuple):
    steps: int
    total_steps: int
    regret: float | None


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
    """Train "ppo", "dqn" or "tabular" into the run folder `out`, and return the agent.

    With `resume`, a run that is there goes on from its last checkpoint, under its own settings.
    Ctrl-C saves a checkpoint and then raises `KeyboardInterrupt`.
    """
    if resume and overwrite:
        raise InputError("choose either to resume or to overwrite, not both")
    require("train", "tensorboard")
    folder = Path(out).expanduser()
    if resume and (folder / RECORD).exists():
        run = Run.open(folder)
        stored = (
            run.settings.to_dict() if read_algorithm(algorithm) == run.settings.algorithm else {}
        )
        run.check_settings(make_settings(algorithm, stored | spelled(algorithm, settings)))
        learners = new_learners(run.settings)
    else:
        checked = make_settings(algorithm, settings)
        learners = new_learners(checked)
        run = Run.create(folder, checked, overwrite)
    for learner in learners:
        run.restore(learner)
    if not run.finished:
        _Trainer(run, learners, progress).train()
    return Agent(run, learners[-1])


class _Trainer:
    def __init__(self, run: Run, learners: list[Learner], progress: Progress | None) -> None:
        from tensorboard.summary import Writer

        self._run, self._learners, self._progress = run, learners, progress
        self._player = learners[0]
        self._agent = Agent(run, self._player, bets=hasattr(self._player, "playbook"))
        self._writer = Writer(str(run.folder / LOGS))
        self._stop = threading.Event()
        self._saved = time.monotonic()
        self._began = self._saved - run.seconds

    def train(self) -> None:
        run = self._run
        with closing(self._writer), _catching_ctrl_c(self._stop):
            for learner in self._learners:
                if learner.steps < learner.total_steps:
                    learner.learn(
                        partial(self._tick, learner),
                        run.folder / LOGS / Path(learner.file_name).stem,
                    )
                if not run.curve or run.curve[-1].steps < self._player.steps:
                    self._grade()
                self._save(learner)
        run.finished = True
        run.write()
        self._report()

    def _tick(self, learner: Learner) -> None:
        if self._stop.is_set():
            self._save(learner)
            raise KeyboardInterrupt
        run, player = self._run, self._player
        interval = player.total_steps / run.settings.grades
        if player.steps // interval > (run.curve[-1].steps if run.curve else 0) // interval:
            self._grade()
        if time.monotonic() - self._saved >= run.settings.checkpoint_seconds:
            self._save(learner)
        self._report()

    def _grade(self) -> None:
        """For the record alone: nothing here reaches the learner or picks a model."""
        steps, regret = self._player.steps, grade(self._agent).regret
        self._run.curve.append(Point(steps, time.monotonic() - self._began, regret))
        self._writer.add_scalar("grade/regret", regret, steps)

    def _save(self, learner: Learner) -> None:
        self._run.seconds = time.monotonic() - self._began
        self._run.checkpoint(learner)
        self._saved = time.monotonic()

    def _report(self) -> None:
        if self._progress:
            steps = sum(min(learner.steps, learner.total_steps) for learner in self._learners)
            total = sum(learner.total_steps for learner in self._learners)
            curve = self._run.curve
            self._progress(Status(steps, total, curve[-1].regret if curve else None))


@contextmanager
def _catching_ctrl_c(stop: threading.Event) -> Iterator[None]:
    """Put off Ctrl-C and SIGTERM until the learner is between updates."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    kinds = signal.SIGINT, signal.SIGTERM
    previous = [signal.signal(kind, lambda *_: stop.set()) for kind in kinds]
    try:
        yield
    finally:
        for kind, handler in zip(kinds, previous, strict=True):
            signal.signal(kind, signal.SIG_DFL if handler is None else handler)
