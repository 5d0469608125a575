"""The compiled code that writes the `"vector"` form, put together from the table of features."""

from collections.abc import Callable
from typing import Annotated

import numpy as np

from bj_gym._compiled.intrinsics import copy_into
from bj_gym._compiled.jit import F, entry, inlined, unsigned, widened
from bj_gym._compiled.records import Array
from bj_gym.game.true_count import CountRecord, Counts, read_counts
from bj_gym.game.view import View, legal_masks
from bj_gym.observation.features import FEATURES, Feature, OneHot

Writer = Callable[[View, Counts, "Layout", Array, int], int]


DEFAULT_FEATURES = 1 + [feature.name for feature in FEATURES].index("true_count")
"""The number of features in the default env. The code for later ones is compiled separately."""


class Layout:
    """The width and scale of each feature, and the counting system, for one casino of an env."""

    counter: CountRecord
    scales: Annotated[Array, float, len(FEATURES)]
    widths: Annotated[Array, np.uint8, len(FEATURES)]


@inlined
def clip(value: float, low: float, high: float) -> float:
    value = value if value > low else low
    return value if value < high else high


def compiled_as(name: str, function: F) -> F:
    """Compile a generated function. Compiled code is cached and linked by unique names."""
    function.__qualname__ = name
    return inlined(function)


READERS = {feature.name: compiled_as(f"read_{feature.name}", feature.read) for feature in FEATURES}


def _append_feature(before: Writer, place: int, feature: Feature) -> Writer:
    """Extend the writer `before` with one more feature. A writer returns the next free index."""
    read = READERS[feature.name]
    fixed = 0 if callable(feature.width) else feature.width
    if isinstance(feature.vector, OneHot):
        first, last = feature.vector
        rows = np.eye(last + 2, last - first + 1, -first, np.float32)  # The last is all 0.

        def write(view: View, counts: Counts, layout: Layout, out: Array, start: int) -> int:
            at = before(view, counts, layout, out, start)
            copy_into(out, at, rows[unsigned(min(read(view, counts, 0), last + 1))])
            return at + rows.shape[1]
    elif feature.mask and fixed:
        rows = legal_masks(np.arange(2**fixed), fixed).astype(np.float32)

        def write(view: View, counts: Counts, layout: Layout, out: Array, start: int) -> int:
            at, bits = before(view, counts, layout, out, start), 0
            for i in range(fixed):
                bits |= read(view, counts, i) << i
            copy_into(out, at, rows[unsigned(bits)])
            return at + fixed
    elif isinstance(feature.values, int):  # Whole numbers are looked up.
        unit, low, high = feature.vector
        assert not callable(unit)
        numbers = (
            (np.arange(max(feature.values, 32)) * (1 / unit)).clip(low, high).astype(np.float32)
        )

        def write(view: View, counts: Counts, layout: Layout, out: Array, start: int) -> int:
            at = before(view, counts, layout, out, start)
            width = fixed or widened(layout.widths[place])
            if width:
                for i in range(width):
                    out[unsigned(at + i)] = numbers[unsigned(read(view, counts, i))]
            return at + width
    else:
        unit, low, high = feature.vector.unit, float(feature.vector.low), float(feature.vector.high)
        scale = 0.0 if callable(unit) else 1 / unit  # A compile-time constant is faster.

        def write(view: View, counts: Counts, layout: Layout, out: Array, start: int) -> int:
            at = before(view, counts, layout, out, start)
            width = fixed or widened(layout.widths[place])
            times = scale or layout.scales[place]
            if width == 1:
                out[unsigned(at)] = clip(read(view, counts, 0) * times, low, high)
            elif width:
                for i in range(width):
                    out[unsigned(at + i)] = clip(read(view, counts, i) * times, low, high)
            return at + width

    return compiled_as(f"write_{feature.name}", write)


def _writer(name: str, places: range) -> Writer:
    writer: Writer = compiled_as(name, lambda view, counts, layout, out, start: start)
    for place in places:
        writer = _append_feature(writer, place, FEATURES[place])
    return writer


_write_default = _writer("default", range(DEFAULT_FEATURES))
_write_extra = _writer("extra", range(DEFAULT_FEATURES, len(FEATURES)))


@inlined
def write_vector(view: View, counts: Counts, layout: Layout, out: Array) -> None:
    """Write the default features. `write_extra_features` adds any others."""
    _write_default(view, counts, layout, out, widened(0))


@entry
def write_vectors(views: Array, layouts: Array, out: Array) -> None:
    for index in range(len(views)):
        layout = layouts[views[index].casino]
        write_vector(views[index], read_counts(layout.counter, views[index]), layout, out[index])


@entry
def write_extra_features(views: Array, layouts: Array, out: Array, start: int) -> None:
    for index in range(len(views)):
        view = views[index]
        layout = layouts[view.casino]
        _write_extra(view, read_counts(layout.counter, view), layout, out[index], start)
