"""The base of the learners that observe the dealt cards: `recurrent` and `counter`."""

import io
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, BinaryIO, ClassVar

import gymnasium
import numpy as np
import torch
from torch import nn

from bj_agents.base.settings import RATE, Settings, bets_setting, check_budget, tuned
from bj_agents.base.torch_tools import check_finite, torch_threads
from bj_agents.recurrence.checks import StateLayout, find_cell, memory_name
from bj_gym._compiled.records import Array
from bj_gym._inputs.errors import InputError
from bj_gym._inputs.values import number, setting, whole
from bj_gym.game.actions import PLAYS, STAND
from bj_gym.game.wagers import DEFAULT_BETS
from bj_gym.policy.protocol import State

Env = gymnasium.vector.VectorEnv[Array, Array, Array]


@dataclass(frozen=True, kw_only=True)
class ShoeSettings(Settings):
    """The settings that `recurrent` and `counter` share."""

    fixed_env: ClassVar[dict[str, Any]] = {"show_cards": True}

    bets: tuple[float, ...] = bets_setting(DEFAULT_BETS)
    memory: str = setting("lstm", memory_name, "a built-in recurrent cell, or FILE.py:CLASS")
    threads: int = setting(1, whole(1, 256), "the number of torch threads; affects the result")
    n_envs: int = tuned(whole(1, 16_384), "the number of tables, each playing a shoe per rollout")
    batch_size: int = tuned(whole(1, 4096), "the number of shoes in a minibatch")
    memory_units: int = tuned(whole(1, 1024), "the number of units in the recurrent cell")
    learning_rate: float = tuned(RATE, "the initial learning rate, which decays to 0")
    epsilon: float = tuned(number(0, 1), "the probability of exploring with a random legal action")
    exploration_temperature: float = tuned(number(1e-6, 10), "the softmax exploration temperature")

    def check_trainable(self) -> None:
        super().check_trainable()
        if not self.bets:
            raise InputError(f"{self.algorithm} needs bets to choose from, such as bets=(1, 8)")
        check_budget(self.steps, self.n_envs, "one step at each of n_envs tables", "n_envs")


class ShoeLearner(ABC):
    """A learner with a recurrent cell, which reaches the game only through `gymnasium.make_vec`."""

    file_name = "model.npz"
    policy_table = None
    net: nn.Module

    def __init__(self, settings: ShoeSettings, memory: Any) -> None:
        self._settings, self.steps = settings, 0
        # All tables step together, so round the budget down to a multiple of n_envs.
        self.total_steps = max(settings.steps // settings.n_envs, 1) * settings.n_envs
        self._cell = find_cell(settings.memory, memory)
        self._state_layout = StateLayout(self._cell, settings.memory_units)
        self._layout = self._make_env(1).unwrapped.layout  # type: ignore[attr-defined]
        self._bets = np.array(settings.bets)

    @abstractmethod
    def _values(self, observations: Array, state: State) -> tuple[Array, State]:
        """Return Q-values [table, play] and a state. With no hand, STAND has a round's value."""

    def _make_env(self, tables: int) -> Env:
        arguments: dict[str, Any] = self._settings.env_kwargs | {"reward": self._settings.reward}
        return gymnasium.make_vec("CasinoBlackjackBetting-v0", tables, **arguments)

    def _legal(self, observations: Array) -> Array:
        return np.asarray(observations[:, self._layout["legal_plays"]] > 0)

    def _shoe_steps(
        self, env: Env, rng: np.random.Generator, choose: Callable[[Array], Array]
    ) -> Iterator[tuple[Array, Array]]:
        """Play until each table finishes a shoe or the budget ends, yielding (rewards, dones).

        The bet is always the smallest, since a round's reward is proportional to the bet.
        """
        observations, _ = env.reset(seed=int(rng.integers(2**63)))
        in_first_shoe = np.ones(env.num_envs, bool)
        while in_first_shoe.any() and self.steps < self.total_steps:
            plays, may_stand = choose(observations), self._legal(observations)[:, STAND]
            actions = np.where(may_stand, plays, PLAYS + self._bets.argmin())
            observations, rewards, dones, _, _ = env.step(actions)
            self.steps += env.num_envs
            in_first_shoe &= ~dones
            yield rewards / self._bets.min(), dones

    def _explore(self, values: Array, legal: Array, rng: np.random.Generator) -> Array:
        """Sample a softmax of the Q-values or, with probability epsilon, a random legal play."""
        noise = -np.log(rng.standard_exponential(values.shape, np.float32) + 1e-30)
        at_random = rng.random((len(values), 1)) < self._settings.epsilon
        scores = np.where(legal & at_random, 0, values / self._settings.exploration_temperature)
        return np.asarray((scores + noise).argmax(axis=1))

    @torch_threads(1)
    def worth(self, observations: Array, state: State) -> tuple[Array, State]:
        """Return the expected profit of a unit bet on the next round, and the next state."""
        no_hand = np.zeros_like(observations)
        no_hand[:, self._layout["shown"]] = observations[:, self._layout["shown"]]
        values, state = self._values(no_hand, state)
        return values[:, STAND], state

    @torch_threads(1)
    def action_probs(
        self, observations: Array, state: State, deterministic: bool
    ) -> tuple[Array, State]:
        legal, (values, state) = self._legal(observations), self._values(observations, state)
        bets = np.where(values[:, STAND] > 0, self._bets.argmax(), self._bets.argmin())
        plays = np.where(legal, values, -np.inf).argmax(axis=1)
        actions = np.where(legal[:, STAND], plays, PLAYS + bets)
        return np.eye(PLAYS + len(self._bets))[actions], state

    def save(self, **extra: Any) -> bytes:
        check_finite(self.net)
        file = io.BytesIO()
        weights = {name: tensor.numpy() for name, tensor in self.net.state_dict().items()}
        np.savez_compressed(file, steps=self.steps, **weights, **extra)
        return file.getvalue()

    def restore(self, file: BinaryIO) -> None:
        with np.load(file) as stored:
            names = self.net.state_dict()
            self.net.load_state_dict({name: torch.from_numpy(stored[name]) for name in names})
            self.steps = int(stored["steps"])
        check_finite(self.net)
