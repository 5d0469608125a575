"""The compiled code that writes the discrete and dict forms, made from the table of features."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from bj_gym._compiled.jit import entry, inlined, widened
from bj_gym._compiled.records import Array
from bj_gym.game.env_config import EnvConfig
from bj_gym.game.true_count import Counts, read_counts
from bj_gym.game.view import View
from bj_gym.observation.features import FEATURES, Feature, features_of
from bj_gym.observation.vector_form import READERS, Layout, clip, compiled_as

Encode = Callable[[Any, Array], Any]
Writer = Callable[[View, Counts, Layout, Array, Array], int]
"""Writes some features of one view, given the env's constants, and returns how many numbers."""

WHOLE = [feature for feature in FEATURES if not (callable(feature.values) or feature.mask)]
REAL = [feature for feature in FEATURES if callable(feature.values)]
MASKS = [feature for feature in FEATURES if feature.mask]


def constants_of(config: EnvConfig, shown: Iterable[Feature]) -> Array:
    """[feature, constant]: what each feature's encoding needs to know about the env."""
    rows: dict[int, Any] = {}
    for feature in shown:
        if config.observation == "discrete" and feature.discrete:
            rows[FEATURES.index(feature)] = feature.discrete.constants(config)
        elif callable(feature.values):
            rows[FEATURES.index(feature)] = feature.values(config)
    constants = np.full((len(FEATURES), max(map(len, rows.values()), default=0)), np.nan)
    for place, row in rows.items():
        constants[place, : len(row)] = row
    return constants


@inlined
def _unchanged(value: Any, _: Array) -> Any:
    return value


@inlined
def _within(value: float, ends: Array) -> float:
    return clip(value, ends[0], ends[1])


def _append(before: Writer, name: str, feature: Feature, encode: Encode) -> Writer:
    read, place = READERS[feature.name], FEATURES.index(feature)

    def write(view: View, counts: Counts, layout: Layout, constants: Array, out: Array) -> int:
        at, width = before(view, counts, layout, constants, out), widened(layout.widths[place])
        for i in range(width):
            out[at + i] = encode(read(view, counts, i), constants[place])
        return at + width

    return compiled_as(f"{name}_{feature.name}", write)


def _writer(name: str, features: Iterable[Feature], encode: Callable[[Feature], Encode]) -> Writer:
    writer: Writer = compiled_as(name, lambda view, counts, layout, constants, out: widened(0))
    for feature in features:
        writer = _append(writer, name, feature, encode(feature))
    return writer


def _as_column(feature: Feature) -> Encode:
    if feature.discrete and feature.discrete.encode:
        return compiled_as(f"encode_{feature.name}", feature.discrete.encode)
    return _unchanged


_write_columns = _writer("discrete", features_of("discrete"), _as_column)
_write_whole = _writer("whole", WHOLE, lambda _: _unchanged)
_write_real = _writer("real", REAL, lambda _: _within)
_write_masks = _writer("masks", MASKS, lambda _: _unchanged)


@entry
def write_discrete(views: Array, layouts: Array, constants: Array, out: Array) -> None:
    for index in range(len(views)):
        view = views[index]
        layout = layouts[view.casino]
        _write_columns(view, read_counts(layout.counter, view), layout, constants, out[index])


@entry
def write_dict(
    views: Array, layouts: Array, constants: Array, whole: Array, real: Array, masks: Array
) -> None:
    """Write `whole` and `real` as [number, view], so that each entry of the dict is contiguous."""
    for index in range(len(views)):
        view = views[index]
        layout = layouts[view.casino]
        counts = read_counts(layout.counter, view)
        _write_whole(view, counts, layout, constants, whole[:, index])
        _write_real(view, counts, layout, constants, real[:, index])
        _write_masks(view, counts, layout, constants, masks[index])
