"""A table of action values, or of actions, by the textbook's (total, up card, usable ace)."""

from collections.abc import Callable, Mapping
from itertools import product
from typing import Any

import numpy as np

from bj_gym._compiled.records import Array
from bj_gym._inputs.errors import InputError, shown
from bj_gym.actions import HIT, STAND
from bj_gym.charts.cells import ORDERS, plays_of
from bj_gym.charts.table import PolicyTable
from bj_gym.observation.encoding import Observation
from bj_gym.policy.protocol import Adapter, Answer, Question
from bj_gym.situations import ROWS, row_of


class QTable(Adapter):
    """It stands or hits, whichever is worth more; and stands on a tie, as `argmax` does."""

    name, reads_observations = "Q table", False
    table: PolicyTable

    def __init__(self, entries: Mapping[Any, Any] | Array) -> None:
        look_up = (
            _from_array(entries) if isinstance(entries, np.ndarray) else _from_mapping(entries)
        )
        orders = np.zeros((ROWS, 10), int)
        pairs = [(12, 1, 1), *((2 * value, 0, value) for value in range(2, 11))]
        totals = [(total, soft, 0) for soft in (0, 1) for total in range(12 if soft else 4, 22)]
        for (total, soft, pair), up in product(totals + pairs, range(1, 11)):
            state = total, up, soft
            orders[row_of(total, bool(soft), pair), up - 1] = ORDERS.index(
                (_play(look_up(state), state),)
            )
        self.table = PolicyTable(plays_of(orders)[None])

    @property
    def env_kwargs(self) -> dict[str, Any]:
        return {"rules": "sutton-barto"}

    def answer(self, observations: Observation, question: Question) -> Answer:
        return self.table.read(observations, question.encoding), None


def _from_array(entries: Array) -> Callable[[tuple[int, int, int]], object]:
    totals, ups, *rest = (*entries.shape, 0, 0)[: max(entries.ndim, 3)]
    if totals < 22 or ups != 11 or rest not in ([2], [2, 2]):
        raise InputError(
            "a Q table's array is indexed by [total, up card, usable ace, action], so its shape is "
            f"(32, 11, 2, 2), or (32, 11, 2) for actions; not {entries.shape}"
        )
    return entries.__getitem__


def _from_mapping(entries: Mapping[Any, Any]) -> Callable[[tuple[int, int, int]], object]:
    by_state: dict[Any, Any] = {}
    for key, entry in entries.items():
        parts = key if isinstance(key, tuple) else ()
        flat = (*parts[0], parts[1]) if len(parts) == 2 and isinstance(parts[0], tuple) else parts
        if len(flat) not in (3, 4):
            raise InputError(
                "a Q table's keys are (total, up card, usable ace), alone or with an "
                f"action; not {shown(key)}"
            )
        by_state[flat[:3]] = (
            entry if len(flat) == 3 else by_state.get(flat[:3], {}) | {flat[3]: entry}
        )
    new = getattr(entries, "default_factory", None)
    is_by_action = any(len(key) != 3 for key in entries)

    def look_up(state: tuple[int, int, int]) -> object:
        if new and is_by_action:
            return {STAND: new(), HIT: new()} | by_state.get(state, {})
        if state in by_state or new:
            return by_state[state] if state in by_state else new()  # type: ignore[misc]
        if state[0] >= 12:
            raise InputError(f"the Q table has nothing for the state {state}")
        return HIT  # The book leaves out these totals, on which no card can bust.

    return look_up


def _play(entry: Any, state: tuple[int, int, int]) -> int:
    if isinstance(entry, Mapping):
        entry = [
            entry.get(play, 0.0 if hasattr(entry, "default_factory") else -np.inf)
            for play in (STAND, HIT)
        ]
    found = np.asarray(entry)
    if found.dtype.kind in "fiub" and not np.isnan(found).any():
        if found.shape == (2,):
            return int(found.argmax())
        if not found.shape and found.item() in (STAND, HIT):
            return int(found)
    raise InputError(
        f"a Q table gives two values or one action, 0 or 1; for {state} it has {shown(entry)}"
    )
