"""Turns views into observations, in each of the three forms."""

from collections.abc import Callable
from copy import deepcopy
from functools import cache
from typing import Any

import numpy as np
from gymnasium import spaces

from bj_gym._compiled.records import Array, new_records
from bj_gym.actions import PLAYS
from bj_gym.cards import DECK, full_shoe
from bj_gym.counting import HI_LO, CountSystem
from bj_gym.observation.vector import HAND_SIZE, LIMIT, MOST_WAITING, Layout, write_vectors
from bj_gym.rules import MAX_HANDS
from bj_gym.view import count_buckets, counts, legal_masks, new_counter

FORMS = ("vector", "dict", "discrete")
MAX_COUNT = 10
"""The discrete form holds the floored true count to this, either way."""
SHARE_STEPS = 52
BANKROLL_STEPS = 10
MAX_BANKROLL = 1e12
_TOTALS = 31

Observation = Any
_Read = Callable[[Array], Array]


class Encoding:
    """One choice of what an observation shows. `bets` is empty in the env without bets."""

    def __init__(
        self,
        form: str,
        decks: int,
        count: CountSystem | None,
        composition: bool,
        bets: tuple[float, ...] = (),
        bankroll: float | None = None,
    ) -> None:
        self.form, self.decks, self.count, self.composition = form, decks, count, composition
        self.bets, self.bankroll = bets, bankroll
        self.actions = PLAYS + len(bets)
        self.layouts = new_records(Layout)
        self.layouts["counter"] = self.counters = new_counter(count or HI_LO, decks)
        self.layouts["bets"], self.layouts["largest_bet"] = len(bets), max(bets, default=1)
        self.layouts["first_bankroll"] = bankroll or 1
        self.layouts["shows_count"], self.layouts["has_more"] = (
            bool(count),
            bool(composition or bets),
        )
        self.size = HAND_SIZE + 3 * bool(count)
        for name, shown, width in (
            ("composition_at", composition, 10),
            ("betting_at", bets, 1 + len(bets)),
            ("bankroll_at", bankroll, 1),
        ):
            if shown:
                self.layouts[name] = self.size
                self.size += width

    def space(self) -> spaces.Space[Any]:
        if self.form == "dict":
            return spaces.Dict({name: deepcopy(space) for name, space, _ in self._named()})
        if self.form == "discrete":
            return spaces.MultiDiscrete([size for sizes, _ in self._columns() for size in sizes])
        low, high = np.zeros(self.size, np.float32), np.ones(self.size, np.float32)
        if self.count:
            low[HAND_SIZE + 1 : HAND_SIZE + 3], high[HAND_SIZE + 1 : HAND_SIZE + 3] = -LIMIT, LIMIT
        if self.bankroll:
            high[-1] = LIMIT
        return spaces.Box(low, high)

    def encode(self, views: Array) -> Observation:
        """A batch of observations."""
        if self.form == "dict":
            return {
                name: read(views).astype(space.dtype).reshape(len(views), *space.shape)
                for name, space, read in self._named()
            }
        if self.form == "discrete":
            return np.column_stack([read(views) for _, read in self._columns()]).astype(np.int64)
        vectors = np.empty((len(views), self.size), np.float32)
        write_vectors(np.ascontiguousarray(views), self.layouts, vectors)
        return vectors

    def encode_one(self, views: Array) -> Observation:
        return row_of_batch(self.encode(views), 0)

    def masks(self, views: Array) -> Array:
        return legal_masks(views["legal"], self.actions)

    def _named(self) -> list[tuple[str, Any, _Read]]:
        parts: list[tuple[str, Any, _Read]] = [
            ("total", _discrete(_TOTALS), lambda v: v["total"]),
            ("soft", _discrete(2), lambda v: v["soft"]),
            ("pair", _discrete(11), lambda v: v["pair"]),
            ("up_card", _discrete(11), lambda v: v["up"]),
            ("action_mask", _binary(self.actions), self.masks),
            ("cards", _discrete(22), lambda v: v["length"]),
            ("waiting", _discrete(MAX_HANDS), lambda v: v["waiting"]),
            ("waiting_value", _discrete(11), lambda v: v["waiting_value"]),
        ]
        if self.count:
            most = float(np.abs(self.count.tags) @ full_shoe(self.decks))
            most += abs(self.count.start(self.decks)) + 1
            parts += [
                ("depletion", _box(0, 1), lambda v: v["dealt"] / (self.decks * DECK)),
                ("running_count", _box(-most, most), lambda v: counts(v, self.counters)[0]),
                ("true_count", _box(-DECK * most, DECK * most), self._true_counts),
            ]
        if self.composition:
            parts.append(("composition", _box(0, 1, 10), _shares))
        if self.bets:
            parts.append(("bet", _box(0, max(self.bets)), lambda v: v["bet"]))
        if self.bankroll:
            parts.append(
                ("bankroll", _box(0, MAX_BANKROLL), lambda v: v["bankroll"].clip(0, MAX_BANKROLL))
            )
        return parts

    def _columns(self) -> list[tuple[list[int], _Read]]:
        columns: list[tuple[list[int], _Read]] = [
            ([_TOTALS], lambda v: v["total"]),
            ([2], lambda v: v["soft"]),
            ([11], lambda v: v["pair"]),
            ([11], lambda v: v["up"]),
            ([MOST_WAITING + 1], lambda v: np.minimum(v["waiting"], MOST_WAITING)),
            ([2] * self.actions, self.masks),
        ]
        if self.count:
            columns.append(
                ([2 * MAX_COUNT + 1], lambda v: count_buckets(self._true_counts(v), MAX_COUNT))
            )
        if self.composition:
            columns.append(([SHARE_STEPS + 1] * 10, lambda v: np.rint(_shares(v) * SHARE_STEPS)))
        if self.bets:
            columns.append(
                (
                    [len(self.bets) + 1],
                    lambda v: (v["bet"][:, None] == (0, *self.bets)).argmax(axis=1),
                )
            )
        if self.bankroll:
            step, top = self.bankroll / BANKROLL_STEPS, 2 * BANKROLL_STEPS
            columns.append(([top + 1], lambda v: (v["bankroll"] / step).clip(0, top)))
        return columns

    def _true_counts(self, views: Array) -> Array:
        return np.asarray(counts(views, self.counters)[1])


def row_of_batch(batch: Observation, index: int) -> Observation:
    """One observation of a batch."""
    if isinstance(batch, dict):
        return {name: values[index] for name, values in batch.items()}
    return batch[index]


def _shares(views: Array) -> Array:
    return np.asarray(views["unseen"] / np.maximum(views["unseen"].sum(axis=1, keepdims=True), 1))


# Spaces are slow to make, and `_named` runs at every step; `space` hands out copies.
_discrete, _binary = cache(spaces.Discrete), cache(spaces.MultiBinary)


@cache
def _box(low: float, high: float, size: int = 1) -> spaces.Box:
    return spaces.Box(np.float32(low), np.float32(high), (size,))
