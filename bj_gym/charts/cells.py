"""A chart's cells, and how to choose the best play for each.

A cell holds an *order*: plays to try until one is legal, such as surrender, then split, then hit.
"""

from itertools import product

import numpy as np

from bj_gym._compiled.records import Array
from bj_gym.game.actions import DOUBLE, HIT, PLAYS, SPLIT, STAND, SURRENDER
from bj_gym.game.cards import value_name
from bj_gym.game.situations import (
    FIRST_PAIR_ROW,
    FIRST_SOFT_ROW,
    INSURANCE_SITUATION,
    LEGAL_SETS,
    ROWS,
    SITUATIONS,
)

ORDERS = [
    (*surrender, *split, *double, last)
    for surrender, split, double, last in product(
        ((), (SURRENDER,)), ((), (SPLIT,)), ((), (DOUBLE,)), (STAND, HIT)
    )
]
PLAY_OF = np.array(
    [
        [next((p for p in order if (2 * legal + 1) >> p & 1), STAND) for legal in range(LEGAL_SETS)]
        for order in ORDERS
    ],
    np.int8,
)
"""[order, legal set]: the play that is made."""
_SETS = np.arange(LEGAL_SETS)
_INCLUDES = ((_SETS[:, None] & _SETS) == _SETS) & (_SETS[:, None] & 1 == _SETS & 1)
"""[legal set, subset]: whether the second is a subset of the first that agrees about hitting."""

UP_CARDS = (2, 3, 4, 5, 6, 7, 8, 9, 10, 1)
SHOWN_ROWS = {
    **{total: ("hard", total) for total in range(5, 21)},
    **{FIRST_SOFT_ROW + total - 12: ("soft", total) for total in range(13, 21)},
    **{FIRST_PAIR_ROW + value - 1: ("pair", value) for value in UP_CARDS},
}
"""The rows of a printed chart, each with its kind and its total or value."""
ROW_OF = {label: row for row, label in SHOWN_ROWS.items()}
LETTERS = "SHDPRI"


def row_name(row: int) -> str:
    if row >= FIRST_PAIR_ROW:
        return ",".join([value_name(row - FIRST_PAIR_ROW + 1)] * 2)
    if row >= FIRST_SOFT_ROW:
        return f"soft {row - FIRST_SOFT_ROW + 12}"
    return f"hard {row}" if row else "any"  # The first row is insurance's.


def code_of(order: tuple[int, ...]) -> str:
    """The usual shorthand: `Dh` is double, else hit."""
    if order[0] in (STAND, HIT, SPLIT):
        return LETTERS[order[0]]
    return LETTERS[order[0]] + LETTERS[order[1]].lower()


def by_situation(situations: Array, amounts: Array) -> Array:
    """Add up the rows of `amounts`, [decision, column], for each situation."""
    return np.stack([np.bincount(situations, column, SITUATIONS) for column in amounts.T], axis=-1)


def best_orders(gains: Array, otherwise: Array) -> Array:
    """Choose the best order for each [row, up - 1], given gains by [situation, play].

    `otherwise` breaks ties. Its hands are also counted as if they had fewer legal plays, so that
    every cell gets a sensible second choice.
    """
    shape = (ROWS, 10, LEGAL_SETS, PLAYS)
    narrowed = np.einsum("rulp,lk->rukp", otherwise.reshape(shape), _INCLUDES)
    scores = gains.reshape(shape) + 1e-9 * narrowed
    return np.asarray(scores[:, :, _SETS, PLAY_OF].sum(axis=-1).argmax(axis=-1))


def plays_of(orders: Array, insurance: int = STAND) -> Array:
    """Expand orders into a play for each situation, which is one bucket of a `PolicyTable`."""
    plays = PLAY_OF[orders].ravel()
    plays[INSURANCE_SITUATION] = insurance
    return np.asarray(plays)


def codes_of(orders: Array) -> dict[tuple[int, int], str]:
    """The code in each printed cell, such as `Dh`, by (row, up card)."""
    return {
        (row, up): code_of(ORDERS[orders[row, up - 1]]) for row in SHOWN_ROWS for up in range(1, 11)
    }
