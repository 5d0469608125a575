"""What the training loop and a loaded agent need from a learner."""

from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO, Protocol

from bj_gym._compiled.records import Array
from bj_gym.charts.table import PolicyTable
from bj_gym.policy.protocol import State

Tick = Callable[[], None]
PLAYS_A_ROUND = 1.32
"""Measured on stardust. It turns a learner's own count of rounds or plays into env steps."""


class Learner(Protocol):
    file_name: str
    total_steps: int

    @property
    def policy_table(self) -> PolicyTable | None:
        """What it plays, if that is a lookup table."""

    @property
    def steps(self) -> int:
        """Steps learned from so far."""

    @property
    def env_steps(self) -> int:
        """As the benchmark counts them: every bet and play, of this learner and any before it."""

    def learn(self, tick: Tick, log_folder: Path) -> None:
        """Learn until `total_steps`, calling `tick` whenever the state is fit to save."""

    def action_probs(
        self, observations: Array, state: State, deterministic: bool
    ) -> tuple[Array, State]:
        """[observation, action] for a batch, with illegal actions at 0; and the next state.

        An episode begins with a state of None, or of zeros.
        """

    def save(self) -> bytes: ...

    def restore(self, file: BinaryIO) -> None: ...
