"""The interface that the training loop and a loaded agent need from a learner."""

from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO, Protocol

from bj_gym._compiled.records import Array
from bj_gym.charts.table import PolicyTable
from bj_gym.policy.protocol import State

StepCallback = Callable[[], None]


class Learner(Protocol):
    file_name: str
    steps: int  # env steps taken so far, bets included
    total_steps: int  # this learner's part of the run's budget

    @property
    def policy_table(self) -> PolicyTable | None:
        """The policy as a lookup table, or None if it is not tabular."""

    def learn(self, callback: StepCallback, log_folder: Path) -> None:
        """Train up to `total_steps`, calling `callback` whenever it is safe to checkpoint."""

    def action_probs(
        self, observations: Array, state: State, deterministic: bool
    ) -> tuple[Array, State]:
        """Return probabilities [observation, action], 0 if illegal, and the next recurrent state.

        An episode begins with a state of None, or of zeros.
        """

    def save(self) -> bytes: ...

    def restore(self, file: BinaryIO) -> None: ...
