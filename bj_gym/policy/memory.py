"""What a policy with memory carries from step to step, at each of many tables."""

from collections.abc import Sequence
from typing import Any, cast

import numpy as np

from bj_gym._compiled.records import Array
from bj_gym._inputs.errors import InputError, short_repr
from bj_gym._inputs.tensors import as_array, as_tensor, is_tensor
from bj_gym.policy.protocol import State


class Memory:
    def __init__(self, tables: int) -> None:
        self.starts = np.ones(tables, bool)  # the table's next step begins an episode
        self._parts: list[Array] = []
        self._is_tuple = True
        self._tensors: list[Any] = []  # if the state was tensors, one like each part

    def recall(self, tables: Array) -> tuple[State, Array]:
        parts = tuple(part[:, tables] for part in self._parts)
        parts = tuple(map(as_tensor, parts, self._tensors)) or parts
        return cast(State, (parts or None) if self._is_tuple else parts[0]), self.starts[tables]

    def keep(self, tables: Array, state: State) -> None:
        self.starts[tables] = False
        if state is None:
            return
        self._is_tuple = isinstance(state, tuple | list)
        parts = cast(Sequence[Array], state if self._is_tuple else [state])
        if all(map(is_tensor, parts)):
            self._tensors, parts = (
                [x.new_zeros(0) for x in cast(Any, parts)],
                [*map(as_array, parts)],
            )
        for part in parts:
            if not isinstance(part, np.ndarray) or part.shape[1:2] != tables.shape:
                raise InputError(
                    "a policy's state must be a tuple of arrays or tensors with the tables "
                    f"along the second axis, as in SB3; for {len(tables)} tables it has "
                    f"{short_repr(getattr(part, 'shape', part))}"
                )
        if not self._parts:
            self._parts = [np.zeros_like(part[:, :1]).repeat(len(self.starts), 1) for part in parts]
        if _sizes(parts) != _sizes(self._parts):
            raise InputError(
                f"a policy's state must keep its size, but went from {_sizes(self._parts)} to "
                f"{_sizes(parts)} for each table; pad a history to a fixed length"
            )
        for whole, part in zip(self._parts, parts, strict=True):
            whole[:, tables] = part


def _sizes(parts: Sequence[Array]) -> list[tuple[int, ...]]:
    return [(part.shape[0], *part.shape[2:]) for part in parts]
