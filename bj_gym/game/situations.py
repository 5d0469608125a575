"""Situations: the hands and legal plays that a strategy chart tells apart."""

import numpy as np

from bj_gym._compiled.jit import entry, inlined, widened
from bj_gym._compiled.records import Array
from bj_gym.game.actions import INSURANCE

# A chart's rows: hard totals by their number, then soft 12 to 21, then pairs of aces to tens.
FIRST_SOFT_ROW, FIRST_PAIR_ROW, ROWS = 22, 32, 42
LEGAL_SETS = 16
"""The number of sets of legal plays: hit, double, split and surrender may each be illegal."""
SITUATIONS = ROWS * 10 * LEGAL_SETS
INSURANCE_SITUATION = 0
"""Insurance uses the row for a total of 0, which no hand has."""


@inlined
def row_of(total: int, soft: bool, pair: int) -> int:
    if pair:
        return FIRST_PAIR_ROW + pair - 1
    return FIRST_SOFT_ROW + total - 12 if soft else min(total, 21)


@inlined
def situation_of(total: int, soft: bool, pair: int, up: int, legal: int) -> int:
    """The index of a situation, which encodes all that a total-dependent strategy depends on."""
    if legal >> INSURANCE & 1:
        return INSURANCE_SITUATION
    return (widened(row_of(total, soft, pair)) * 10 + max(up - 1, 0)) * LEGAL_SETS + (
        legal >> 1 & 15
    )


@entry
def _fill_situations(views: Array, situations: Array) -> None:
    for index in range(len(views)):
        view = views[index]
        situations[index] = situation_of(view.total, view.soft, view.pair, view.up, view.legal)


def situations(views: Array) -> Array:
    """`situation_of` for each view."""
    indices = np.empty(views.size, np.int64)
    _fill_situations(views.ravel(), indices)
    return indices.reshape(views.shape)
