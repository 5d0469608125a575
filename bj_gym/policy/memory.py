"""What a policy with memory carries from step to step, at each of many tables."""

import copy
from collections.abc import Sequence
from typing import Any, cast

import numpy as np

from bj_gym._compiled.records import Array
from bj_gym._inputs.errors import InputError, shown
from bj_gym.policy.protocol import State


class Memory:
    def __init__(self, tables: int) -> None:
        self.state: Any = None
        self.starts = np.ones(tables, bool)  # the table's next step begins an episode
        self.asked = np.arange(tables)  # the tables of the next question; all of them, at first

    def recall(self) -> tuple[State, Array]:
        if self.state is None:
            return None, self.starts[self.asked]
        parts = tuple(part[:, self.asked] for part in _parts(self.state))
        state = parts if isinstance(self.state, tuple | list) else parts[0]
        return cast(State, state), self.starts[self.asked]

    def keep(self, state: State) -> None:
        self.starts[self.asked] = False
        if state is None:
            return
        for part in _parts(state):
            if not isinstance(part, np.ndarray) or part.shape[1:2] != self.asked.shape:
                raise InputError(
                    "a policy's state must be a tuple of numpy arrays with the tables "
                    f"along the second axis, as in SB3; for {len(self.asked)} tables it has "
                    f"{shown(getattr(part, 'shape', part))}"
                )
        if self.state is None:
            self.state = copy.deepcopy(state)
        if _sizes(state) != _sizes(self.state):
            raise InputError(
                f"a policy's state must keep its size, but went from {_sizes(self.state)} to "
                f"{_sizes(state)} for each table; pad a history to a fixed length"
            )
        for whole, part in zip(_parts(self.state), _parts(state), strict=True):
            whole[:, self.asked] = part


def _sizes(state: Any) -> list[tuple[int, ...]]:
    return [(part.shape[0], *part.shape[2:]) for part in _parts(state)]


def _parts(state: Any) -> Sequence[Array]:
    return state if isinstance(state, tuple | list) else (state,)
