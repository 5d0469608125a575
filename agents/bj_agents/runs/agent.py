"""A trained agent, as loaded from its run folder."""

import os
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from bj_agents.base.learner import Learner
from bj_agents.runs.algorithms import new_learners
from bj_agents.runs.folder import Run
from bj_gym._compiled.records import Array
from bj_gym._inputs.errors import InputError
from bj_gym.game.env_config import OBSERVATION_ARGUMENTS, EnvConfig, read_config
from bj_gym.observation.encoding import Encoding, Observation, encoding_of
from bj_gym.policy.bound import BoundPolicy
from bj_gym.policy.from_observations import from_observations
from bj_gym.policy.from_views import from_table
from bj_gym.policy.protocol import State
from bj_gym.policy.source import Source

SHIPPED = Path(__file__).parents[1] / "pretrained"


class Agent:
    """A trained agent. Call `agent.predict` in `gym.make(agent.env_id, **agent.env_kwargs)`."""

    def __init__(self, run: Run, *learners: Learner, bets: bool = True) -> None:
        self._run, self._learner = run, learners[-1]
        self._env_steps = sum(learner.steps for learner in learners)
        self._budget = sum(learner.total_steps for learner in learners)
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
        per_run_keys = "seed", "grades", "checkpoint_seconds"
        return Source(
            self.name,
            self._bind,
            kind="run",
            identity=("seed", settings.seed),
            training_setup={k: v for k, v in settings.to_dict().items() if k not in per_run_keys},
            env_kwargs={k: v for k, v in self.env_kwargs.items() if k != "other_players"},
            fixed_observations=True,
            reference=reference,
            steps=self._env_steps,
            trained_in=(settings.env_config,),
            run=self.training,
            unfinished=""
            if self._run.finished
            else f"an unfinished run, stopped at {self._env_steps:,} of its {self._budget:,} steps",
            values=self.values if hasattr(self._learner, "values") else None,
            worth=self.worth,
        )

    @property
    def training(self) -> dict[str, Any]:
        """The run's settings, seconds and learning curves, and whether it finished."""
        run = self._run
        return {
            "settings": run.settings.to_dict(),
            "finished": run.finished,
            "seconds": run.seconds,
            "env_steps": self._env_steps,
            "curve": [asdict(point) for point in run.curve],
            "lead_curve": [asdict(point) for point in run.lead_curve],
        }

    def predict(
        self,
        observation: Observation,
        state: Any = None,
        episode_start: Any = None,
        deterministic: bool = True,
        action_masks: Any = None,
    ) -> tuple[Any, State]:
        """Return a legal action (an array of them for a batch) and the next state, as in SB3.

        `action_masks` is accepted for sb3-contrib and ignored: the observation contains the mask.
        """
        return self._policy.predict(observation, state, episode_start, deterministic)

    @cached_property
    def _policy(self) -> BoundPolicy:
        return from_observations(self._respond, self.name, self.config)

    def _bind(self, config: EnvConfig, deterministic: bool) -> BoundPolicy:
        for name in OBSERVATION_ARGUMENTS:
            trained, requested = self.config.kwargs.get(name), config.kwargs.get(name)
            if trained != requested:
                raise InputError(
                    f"this agent was trained with {name}={trained!r}, not {requested!r}; "
                    "leave env_kwargs out, or pass agent.env_kwargs"
                )
        if table := self._learner.policy_table:
            return from_table(table, self.name, config)
        return from_observations(self._respond, self.name, config)

    def _respond(
        self, batch: Observation, _: Encoding, state: State, starts: Any, deterministic: bool
    ) -> tuple[Array, State]:
        if state is not None and starts is not None:
            state = tuple(part * np.logical_not(starts).reshape(1, -1, 1) for part in state)
        probs, state = self._learner.action_probs(batch, state, deterministic)
        return probs.argmax(axis=1) if deterministic or state else probs, state

    def values(self, observations: Observation) -> Array:
        """Return the agent's estimates of the return, in bets, for a batch of observations.

        The shape is [observation] for PPO's critic and [observation, action] for DQN, where an
        illegal action has the value of standing.
        """
        if not hasattr(self._learner, "values"):
            raise InputError(f"{self.name} has no value estimates; use dqn, or ppo without bets")
        return self._learner.values(self._encoding.as_batch(observations)[0])  # type: ignore[no-any-return]

    def worth(self, observations: Observation, state: State = None) -> tuple[Array, State]:
        """Return the estimated profit of a unit bet on each next round, and the next state."""
        if not hasattr(self._learner, "worth") or not self.config.bets:
            raise InputError(
                f"{self.name} does not estimate a round's value; "
                "use a counter, recurrent or linear agent that bets"
            )
        return self._learner.worth(self._encoding.as_batch(observations)[0], state)  # type: ignore[no-any-return]

    @property
    def tags(self) -> tuple[float, ...] | None:
        """The count that a betting `linear` agent learned, ace to ten. None for other agents."""
        return getattr(self._learner, "tags", None) if self.config.bets else None

    def action_probs(self, observations: Observation) -> Array:
        """Return the probabilities [observation, action] that a stochastic `predict` samples."""
        return self._learner.action_probs(self._encoding.as_batch(observations)[0], None, False)[0]


def load(run_dir: str | os.PathLike[str], *, memory: str | type | None = None) -> Agent:
    """Load a trained agent. This reads weights only, and runs no pickled code.

    Arguments:
        run_dir: a run folder, or the name of an agent that ships, such as "pretrained-ppo".
        memory: for a run with a custom recurrent cell, its class or "FILE.py:CLASS".

    Returns:
        The `Agent`. For an unfinished run, it has the weights of the last checkpoint.
    """
    is_shipped = run_dir in os.listdir(SHIPPED) and not Path(run_dir).exists()  # noqa: PTH208
    run = Run.open(SHIPPED / run_dir if is_shipped else run_dir)
    learners = new_learners(run.settings, memory, trains=False)
    if not all(run.restore(learner) for learner in learners):
        raise InputError(
            f"the run {run.folder} has no checkpoint yet; continue it with "
            f"`bj-gym train {run.settings.algorithm} --resume --out {run.folder}`"
        )
    return Agent(run, *learners)
