"""The compiled code that writes the `"vector"` form, put together from the table of features."""

from collections.abc import Callable
from typing import Annotated

import numpy as np

from bj_gym._compiled.intrinsics import copy_into
from bj_gym._compiled.jit import F, entry, inlined, unsigned, widened
from bj_gym._compiled.records import Array
from bj_gym.observation.features import FEATURES, Feature, OneHot
from bj_gym.view import CountRecord, Counts, View, read_counts

Writer = Callable[[View, Counts, "Layout", Array], int]


class Layout:
    """What one env's options make of each feature."""

    counter: CountRecord
    scales: Annotated[Array, float, len(FEATURES)]
    widths: Annotated[Array, np.uint8, len(FEATURES)]


def _named(function: F, name: str) -> F:
    """Compiled code is cached and linked by its name, so each feature's needs its own."""
    function.__qualname__ = name
    return function


def _then(before: Writer, place: int, feature: Feature) -> Writer:
    """A writer of one feature more. It returns how many places are filled."""
    read, fixed = (
        inlined(_named(feature.read, f"read_{feature.name}")),
        0 if callable(feature.width) else feature.width,
    )
    if isinstance(feature.vector, OneHot):
        first, last = feature.vector
        rows = np.eye(last + 2, last - first + 1, -first, np.float32)  # The last is all 0.

        def write(view: View, counts: Counts, layout: Layout, out: Array) -> int:
            at = before(view, counts, layout, out)
            copy_into(out, at, rows[unsigned(min(read(view, counts, 0), last + 1))])
            return at + rows.shape[1]
    else:
        low, high = float(feature.vector.low), float(feature.vector.high)

        def write(view: View, counts: Counts, layout: Layout, out: Array) -> int:
            at, width = before(view, counts, layout, out), fixed or widened(layout.widths[place])
            for i in range(width):
                scaled = read(view, counts, i) * layout.scales[place]
                out[unsigned(at + i)] = min(max(scaled, low), high)
            return at + width

    return inlined(_named(write, f"write_{feature.name}"))


write_vector: Writer = inlined(lambda view, counts, layout, out: 0)
for _place, _feature in enumerate(FEATURES):
    write_vector = _then(write_vector, _place, _feature)


@entry
def write_vectors(views: Array, layouts: Array, out: Array) -> None:
    layout = layouts[0]
    for index in range(len(views)):
        write_vector(views[index], read_counts(layout.counter, views[index]), layout, out[index])
