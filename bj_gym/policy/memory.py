"""`Memory`: the recurrent state of a policy that plays at many tables at once."""

from collections.abc import Sequence
from typing import Any, cast

import numpy as np

from bj_gym._compiled.records import Array
from bj_gym._inputs.errors import InputError, short_repr
from bj_gym._inputs.tensors import as_array, as_tensor, is_tensor
from bj_gym.policy.protocol import State


class Memory:
    """Stores a policy's recurrent state for each table, and returns it in its original form."""

    def __init__(self, tables: int) -> None:
        self.starts = np.ones(tables, bool)  # whether each table's next step begins an episode
        self._parts: list[Array] = []
        self._is_tuple = True
        self._templates: list[Any] = []  # empty tensors that record each part's dtype and device

    def get_state(self, tables: Array) -> tuple[State, Array]:
        """The stored state of these tables, and their episode-start flags."""
        parts = tuple(part[:, tables] for part in self._parts)
        parts = tuple(map(as_tensor, parts, self._templates)) or parts
        return cast(State, (parts or None) if self._is_tuple else parts[0]), self.starts[tables]

    def set_state(self, tables: Array, state: State) -> None:
        """Store the state that the policy returned for these tables."""
        self.starts[tables] = False
        if state is None:
            return
        self._is_tuple = isinstance(state, tuple | list)
        parts = cast(Sequence[Array], state if self._is_tuple else [state])
        if all(map(is_tensor, parts)):
            self._templates, parts = (
                [x.new_zeros(0) for x in cast(Any, parts)],
                [*map(as_array, parts)],
            )
        for part in parts:
            if not isinstance(part, np.ndarray) or part.shape[1:2] != tables.shape:
                raise InputError(
                    "a policy's state must be a tuple of arrays or tensors whose second axis "
                    f"is the batch, as in SB3; for a batch of {len(tables)} it has "
                    f"{short_repr(getattr(part, 'shape', part))}"
                )
        if not self._parts:
            self._parts = [np.zeros_like(part[:, :1]).repeat(len(self.starts), 1) for part in parts]
        if _sizes(parts) != _sizes(self._parts):
            raise InputError(
                f"a policy's state must keep its size, but went from {_sizes(self._parts)} to "
                f"{_sizes(parts)} for each table; pad a history to a fixed length"
            )
        for stored, part in zip(self._parts, parts, strict=True):
            stored[:, tables] = part


def _sizes(parts: Sequence[Array]) -> list[tuple[int, ...]]:
    """The shape of each part of a state, without the axis of tables."""
    return [(part.shape[0], *part.shape[2:]) for part in parts]
