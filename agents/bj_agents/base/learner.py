"""What the training loop and a loaded agent need from a learner."""

from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO, Protocol

from bj_gym._compiled.records import Array
from bj_gym.charts.table import PolicyTable
from bj_gym.policy.protocol import State

StepCallback = Callable[[], None]


class Learner(Protocol):
    file_name: str
    steps: int  # the env steps that it has taken, bets included
    total_steps: int  # its part of the run's budget

    @property
    def policy_table(self) -> PolicyTable | None:
        """What it plays, if that is a lookup table."""

    def learn(self, tick: StepCallback, log_folder: Path) -> None:
        """Learn within `total_steps`, calling `tick` whenever the state is fit to save."""

    def action_probs(
        self, observations: Array, state: State, deterministic: bool
    ) -> tuple[Array, State]:
        """[observation, action] for a batch, with illegal actions at 0; and the next state.

        An episode begins with a state of None, or of zeros.
        """

    def save(self) -> bytes: ...

    def restore(self, file: BinaryIO) -> None: ...
