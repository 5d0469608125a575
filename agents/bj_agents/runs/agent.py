"""A trained agent, as loaded from its run folder."""

import os
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from bj_agents.base.learner import Learner
from bj_agents.runs.folder import Run
from bj_agents.runs.registry import new_learners
from bj_gym._compiled.records import Array
from bj_gym._inputs.errors import InputError
from bj_gym.config import OBSERVATION_ARGUMENTS, EnvConfig, read_config
from bj_gym.observation.encoding import Encoding, Observation, encoding_of
from bj_gym.policy.bound import BoundPolicy
from bj_gym.policy.observing import from_observations
from bj_gym.policy.protocol import State
from bj_gym.policy.source import Source
from bj_gym.policy.viewing import from_table

SHIPPED = Path(__file__).parents[1] / "pretrained"


class Agent:
    """Play it with `gym.make(agent.env_id, **agent.env_kwargs)` and `agent.predict`."""

    def __init__(self, run: Run, *learners: Learner, bets: bool = True) -> None:
        self._run, self._learner = run, learners[-1]
        self._env_steps = sum(learner.steps for learner in learners)
        self.name = run.folder.resolve().name
        self.env_kwargs = run.settings.env_kwargs if bets else run.settings.play_kwargs
        self.config = read_config(self.env_kwargs)
        self.env_id, self._encoding = self.config.env_id, encoding_of(self.config)

    @property
    def policy_source(self) -> Source:
        settings = self._run.settings
        reference = ""
        if settings.reads_engine:
            reference = (
                "a reference: its learner reads the engine, and not only the task's observations"
            )
        elif getattr(settings, "memory", None) == "sum":
            reference = "a reference: the sum of the cards is built into its memory"
        of_one_run = "seed", "grades", "checkpoint_seconds"
        return Source(
            self.name,
            self._bound_to,
            kind="run",
            identity=("seed", settings.seed),
            recipe={k: v for k, v in settings.to_dict().items() if k not in of_one_run},
            env_kwargs={k: v for k, v in self.env_kwargs.items() if k != "other_players"},
            fixed_observations=True,
            reference=reference,
            steps=self._env_steps,
            trained_in=(settings.env_config,),
            run=self.training,
            values=self.values if hasattr(self._learner, "values") else None,
            worth=self.worth,
        )

    @property
    def training(self) -> dict[str, Any]:
        """The run's settings, seconds and regret curve, and whether it finished."""
        run = self._run
        return {
            "settings": run.settings.to_dict(),
            "finished": run.finished,
            "seconds": run.seconds,
            "env_steps": self._env_steps,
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
        return self._player.predict(observation, state, episode_start, deterministic)

    @cached_property
    def _player(self) -> BoundPolicy:
        return from_observations(self._answer, self.name, self.config)

    def _bound_to(self, config: EnvConfig, deterministic: bool) -> BoundPolicy:
        for name in OBSERVATION_ARGUMENTS:
            own, asked = self.config.kwargs.get(name), config.kwargs.get(name)
            if own != asked:
                raise InputError(
                    f"this agent was trained with {name}={own!r}, not {asked!r}; "
                    "leave env_kwargs out, or pass agent.env_kwargs"
                )
        if table := self._learner.policy_table:
            return from_table(table, self.name, config)
        return from_observations(self._answer, self.name, config)

    def _answer(
        self, batch: Observation, _: Encoding, state: State, starts: Any, deterministic: bool
    ) -> tuple[Array, State]:
        if state is not None and starts is not None:
            state = tuple(part * np.logical_not(starts).reshape(1, -1, 1) for part in state)
        probs, state = self._learner.action_probs(batch, state, deterministic)
        return probs.argmax(axis=1) if deterministic or state else probs, state

    def values(self, observations: Observation) -> Array:
        """Its estimates of the return, in bets, for a batch of observations.

        They are [observation] from PPO's critic, and [observation, action] from DQN, where an
        illegal action has the value of standing.
        """
        if not hasattr(self._learner, "values"):
            raise InputError(f"{self.name} has no value estimates; dqn, and ppo without bets, do")
        return self._learner.values(self._encoding.as_batch(observations)[0])  # type: ignore[no-any-return]

    def worth(self, observations: Observation, state: State = None) -> tuple[Array, State]:
        """What it expects a unit bet on the next round to win, for a batch; and its next state."""
        if not hasattr(self._learner, "worth") or not self.config.bets:
            raise InputError(
                f"{self.name} has no worth for a round; counter, recurrent and linear ones do"
            )
        return self._learner.worth(self._encoding.as_batch(observations)[0], state)  # type: ignore[no-any-return]

    @property
    def tags(self) -> tuple[float, ...] | None:
        """Of a linear agent that bets: the count that it found, ace to ten."""
        return getattr(self._learner, "tags", None) if self.config.bets else None

    def action_probs(self, observations: Observation) -> Array:
        """[observation, action]: what `predict` samples from when it is not deterministic."""
        return self._learner.action_probs(self._encoding.as_batch(observations)[0], None, False)[0]


def load(run_dir: str | os.PathLike[str], *, memory: str | type | None = None) -> Agent:
    """Open a trained agent. This reads weights only, and runs no pickled code.

    Arguments:
        run_dir: a run folder, or "pretrained-ppo", "pretrained-dqn" or "pretrained-counter".
        memory: for a run with your own cell, its class or its place, such as "cell.py:Cell".

    Returns:
        The `Agent`; of an unfinished run, as at its last checkpoint.
    """
    is_shipped = run_dir in os.listdir(SHIPPED) and not Path(run_dir).exists()  # noqa: PTH208
    run = Run.open(SHIPPED / run_dir if is_shipped else run_dir)
    learners = new_learners(run.settings, memory)
    if not all(run.restore(learner) for learner in learners):
        raise InputError(
            f"the run {run.folder} has no model yet; go on with "
            f"`bj-gym train {run.settings.algorithm} --resume --out {run.folder}`"
        )
    return Agent(run, *learners)
