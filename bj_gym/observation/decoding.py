"""Recovers the features, and the hand, from observations of any form."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np

from bj_gym._compiled.jit import entry, specialised
from bj_gym._compiled.records import Array, Float32, Int16, dtype_of
from bj_gym._inputs.errors import InputError
from bj_gym.game.view import View
from bj_gym.observation.features import FEATURES, Feature, OneHot

_HAND = "total", "soft", "pair", "up_card"
_TOTAL, _SOFT, _PAIR, _UP = range(len(_HAND))
_FLOAT32, _VIEW = np.dtype(np.float32), dtype_of(View)


class _Column:
    """What one number of an observation adds to one number of a feature."""

    weight: Float32
    offset: Float32
    target: Int16  # negative if the form cannot be decoded here
    action: Annotated[int, np.int8]  # the action that it marks as legal, or negative


@dataclass(slots=True)
class Decoded(Mapping[str, Array]):
    """Feature values by name, each of shape [observation, width]."""

    hands: Array  # views, with only the fields that a chart needs
    numbers: Array
    places: Mapping[str, slice]

    def __getitem__(self, name: str) -> Array:
        return self.numbers[:, self.places[name]]

    def __iter__(self) -> Iterator[str]:
        return iter(self.places)

    def __len__(self) -> int:
        return len(self.places)


class Decoder:
    def __init__(self, form: str, widths: Mapping[str, int], units: Mapping[str, float]) -> None:
        """`widths` has the features that the observations show, in their order."""
        self._form, self._places, self._size = form, dict[str, slice](), 0
        by_name = {feature.name: feature for feature in FEATURES}
        for name in dict.fromkeys([*_HAND, *widths]):
            column = by_name[name].discrete
            if form != "discrete" or (column and column.lowest is not None):
                self._places[name] = slice(self._size, self._size + widths[name])
                self._size += widths[name]
        shown = [by_name[name] for name in widths]
        if form == "dict":
            shown.sort(key=lambda feature: feature.mask)
        self._keys = [*(feature.name for feature in shown if not feature.mask), "action_mask"]
        columns, actions = [], iter(range(sum(widths[f.name] for f in shown if f.mask)))
        for feature in shown:
            for terms in self._columns_of(feature, widths[feature.name], units[feature.name]):
                columns.append((*terms, next(actions) if feature.mask else -1))
        self._columns = np.array(columns, dtype_of(_Column))

    def _columns_of(self, feature: Feature, width: int, unit: float) -> list[tuple[Any, ...]]:
        if feature.name not in self._places:
            return [(0, 0, -1)] * width
        first, vector = self._places[feature.name].start, feature.vector
        if self._form == "vector" and isinstance(vector, OneHot):
            return [(value, 0, first) for value in range(vector.first, vector.last + 1)]
        weight = unit if self._form == "vector" else 1
        offset = feature.discrete.lowest if self._form == "discrete" and feature.discrete else 0
        return [(weight, offset, first + i) for i in range(width)]

    def __call__(self, batch: Any) -> Decoded:
        if self._form == "dict":
            rows = len(batch["action_mask"])
            parts = [np.asarray(batch[key]) for key in self._keys]
            batch = np.concatenate([x if x.ndim > 1 else x.reshape(rows, 1) for x in parts], axis=1)
        batch = np.ascontiguousarray(batch, _FLOAT32)
        if batch.shape[1:] != self._columns.shape:
            raise InputError(
                f"these observations have the wrong size, {batch.shape[-1]} numbers each"
            )
        hands, numbers = np.zeros(len(batch), _VIEW), np.zeros((len(batch), self._size))
        if not _decode_rows(batch, self._columns, hands, numbers):
            raise InputError("an observation shows no possible hand; pass it as the env gave it")
        return Decoded(hands, numbers, self._places)


@specialised
@entry
def _decode_rows(batch: Array, columns: Array, hands: Array, numbers: Array) -> bool:
    """Returns False if a hand is out of range, since compiled code uses hands as indices."""
    for index in range(len(batch)):
        hand, row = hands[index], numbers[index]
        for place in range(len(columns)):
            column, number = columns[place], batch[index, place]
            if column.target >= 0:
                row[column.target] += number * column.weight + column.offset
            if column.action >= 0 and number > 0:
                hand.legal |= 1 << column.action
        # Rounding removes float32 error, so that whole counts are exactly whole again.
        for place in range(len(row)):
            row[place] = np.rint(row[place] * 1e5) / 1e5
        if row[_PAIR] > 0:  # The vector says only whether there is a pair.
            row[_PAIR] = 1 if row[_SOFT] else row[_TOTAL] // 2
        is_hand = 0 <= row[_TOTAL] <= 31 and 0 <= row[_UP] <= 10 and 0 <= row[_PAIR] <= 10
        if not is_hand or (row[_SOFT] and row[_TOTAL] > 21):
            return False
        hand.total, hand.soft = row[_TOTAL], row[_SOFT] != 0
        hand.pair, hand.up = row[_PAIR], row[_UP]
    return True
