"""A trained agent, as loaded from its run folder."""

import os
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from bj_agents.learner import Learner
from bj_agents.registry import new_learners
from bj_agents.runs import Run
from bj_gym._compiled.records import Array
from bj_gym._inputs.errors import InputError
from bj_gym.charts.table import PolicyTable
from bj_gym.config import read_config
from bj_gym.observation.encoding import Observation, encoding_of
from bj_gym.policy.protocol import State

SHIPPED = Path(__file__).with_name("pretrained")


class Agent:
    """Play it with `gym.make(agent.env_id, **agent.env_kwargs)` and `agent.predict`."""

    def __init__(self, run: Run, learner: Learner, *, bets: bool = True) -> None:
        self._run, self._learner = run, learner
        self.name = run.folder.resolve().name
        self.env_kwargs = run.settings.env_kwargs if bets else run.settings.play_arguments
        self.config = read_config(self.env_kwargs)
        self.env_id, self._encoding = self.config.env_id, encoding_of(self.config)
        self._rng = np.random.default_rng(run.settings.seed)

    @property
    def policy_table(self) -> PolicyTable | None:
        """A tabular agent's table, which `simulate` plays in compiled code."""
        return self._learner.policy_table

    @property
    def training(self) -> dict[str, Any]:
        """The run's settings, seconds and regret curve, and whether it finished."""
        run = self._run
        return {
            "settings": run.settings.to_dict(),
            "finished": run.finished,
            "seconds": run.seconds,
            "env_steps": self._learner.env_steps,
            "curve": [asdict(point) for point in run.curve],
        }

    def predict(
        self,
        observation: Observation,
        state: Any = None,
        episode_start: Any = None,
        deterministic: bool = True,
        action_masks: Any = None,
    ) -> tuple[Any, State]:
        """A legal action for one observation, or an array of them for a batch, as in SB3.

        `action_masks` is taken for sb3-contrib's sake: the observation already has the mask.
        """
        batch, is_one = self._encoding.as_batch(observation)
        if state is not None and episode_start is not None:
            goes_on = np.logical_not(episode_start).reshape(1, -1, 1)
            state = tuple(part * goes_on for part in state)
        probs, state = self._learner.action_probs(batch, state, deterministic)
        if not deterministic:
            probs = probs / self._rng.exponential(size=probs.shape)
        actions = probs.argmax(axis=1)
        return actions[0] if is_one else actions, state

    def worth(self, observations: Observation, state: State = None) -> tuple[Array, State]:
        """What it expects a unit bet on the next round to win, for a batch; and its next state."""
        if not hasattr(self._learner, "worth") or not self.config.bets:
            raise InputError(
                f"{self.name} has no worth for a round; recurrent and linear agents that bet do"
            )
        return self._learner.worth(self._encoding.as_batch(observations)[0], state)  # type: ignore[no-any-return]

    @property
    def tags(self) -> tuple[float, ...] | None:
        """Of a linear agent that bets: the count that it found, ace to ten."""
        return getattr(self._learner, "tags", None) if self._run.settings.bets else None

    def action_probs(self, observations: Observation) -> Array:
        """[observation, action]: what `predict` samples from when it is not deterministic."""
        return self._learner.action_probs(self._encoding.as_batch(observations)[0], None, False)[0]


def load(run_dir: str | os.PathLike[str]) -> Agent:
    """Open a trained agent. This reads weights only, and runs no pickled code.

    Arguments:
        run_dir: a run folder, or "pretrained-ppo", "pretrained-dqn" or "pretrained-counter".

    Returns:
        The `Agent`; of an unfinished run, as at its last checkpoint.
    """
    is_shipped = run_dir in os.listdir(SHIPPED) and not Path(run_dir).exists()  # noqa: PTH208
    run = Run.open(SHIPPED / run_dir if is_shipped else run_dir)
    learners = new_learners(run.settings)
    if not all(run.restore(learner) for learner in learners):
        raise InputError(
            f"the run {run.folder} has no model yet; go on with "
            f"`bj-gym train {run.settings.algorithm} --resume --out {run.folder}`"
        )
    return Agent(run, learners[-1])
