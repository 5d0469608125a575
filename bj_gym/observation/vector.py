"""The `"vector"` observation: its layout, and the compiled code that writes it."""

import numpy as np

from bj_gym._compiled.intrinsics import copy_into
from bj_gym._compiled.jit import entry, inlined, kernel, rarely_called, unsigned
from bj_gym._compiled.records import Array, Int16
from bj_gym.actions import PLAYS
from bj_gym.view import CountRecord, View, legal_masks, read_count

LOWEST_TOTAL = 4
TOTAL, SOFT, PAIR, UP, LEGAL, LENGTH, WAITING, WAITING_VALUE, HAND_SIZE = (
    0,
    18,
    19,
    20,
    30,
    36,
    37,
    38,
    48,
)
"""Where each part starts. The optional parts follow from `HAND_SIZE`."""
DEPLETION, RUNNING_COUNT, TRUE_COUNT = range(HAND_SIZE, HAND_SIZE + 3)
MOST_WAITING = 3
RUNNING_SCALE, TRUE_SCALE = 20.0, 5.0
LIMIT = 10.0
"""The scaled counts and bankroll are clipped to this."""


def _hand_rows() -> Array:
    """[total, soft, pair]: all that comes before `UP`. A bust has no total."""
    rows = np.zeros((23, 2, 2, UP), np.float32)
    rows[LOWEST_TOTAL:22, :, :, TOTAL:SOFT] = np.eye(SOFT - TOTAL)[:, None, None]
    rows[:, 1, :, SOFT] = rows[:, :, 1, PAIR] = 1
    return rows


# Copying ready rows takes a few wide moves and no branches.
_HAND_ROWS = _hand_rows()
_VALUE_ROWS = np.eye(11, 10, -1, np.float32)
_LEGAL_ROWS = legal_masks(np.arange(2**PLAYS), PLAYS).astype(np.float32)
_MASK_ROWS = _LEGAL_ROWS.astype(np.int8)


class Layout:
    """Where the optional parts start; 0 for one that is left out."""

    counter: CountRecord
    largest_bet: float
    first_bankroll: float
    shows_count: bool
    has_more: bool  # than the hand and the count
    composition_at: Int16  # each value's share of the unseen cards
    betting_at: Int16  # the bet, then the legal bets
    bankroll_at: Int16
    bets: Int16


@inlined
def write_mask(view: View, out: Array) -> None:
    """Mark the legal plays. The bets are left as they are."""
    copy_into(out, 0, _MASK_ROWS[unsigned(view.legal % 2**PLAYS)])


@inlined
def write_vector(view: View, layout: Layout, running: float, true: float, out: Array) -> None:
    total = unsigned(min(view.total, 22))
    copy_into(out, TOTAL, _HAND_ROWS[total, unsigned(view.soft), unsigned(view.pair != 0)])
    copy_into(out, UP, _VALUE_ROWS[unsigned(view.up)])
    copy_into(out, LEGAL, _LEGAL_ROWS[unsigned(view.legal % 2**PLAYS)])
    out[LENGTH] = min(view.length, 10) * 0.1
    out[WAITING] = min(view.waiting, MOST_WAITING) * (1 / MOST_WAITING)
    copy_into(out, WAITING_VALUE, _VALUE_ROWS[unsigned(view.waiting_value)])
    if layout.shows_count:
        out[DEPLETION] = view.dealt / layout.counter.cards
        out[RUNNING_COUNT] = min(max(running * (1 / RUNNING_SCALE), -LIMIT), LIMIT)
        out[TRUE_COUNT] = min(max(true * (1 / TRUE_SCALE), -LIMIT), LIMIT)
    if layout.has_more:
        _write_more(view, layout, out)


@kernel
def _write_more(view: View, layout: Layout, out: Array) -> None:
    rarely_called()
    if layout.composition_at:
        cards = 0
        for index in range(10):
            cards += view.unseen[index]
        for index in range(10):
            out[layout.composition_at + index] = view.unseen[index] / max(cards, 1)
    if layout.betting_at:
        out[layout.betting_at] = view.bet / layout.largest_bet
        for bet in range(layout.bets):
            out[layout.betting_at + 1 + bet] = view.legal >> PLAYS + bet & 1
    if layout.bankroll_at:
        out[layout.bankroll_at] = min(max(view.bankroll / layout.first_bankroll, 0.0), LIMIT)


@entry
def write_vectors(views: Array, layouts: Array, out: Array) -> None:
    layout = layouts[0]
    for index in range(len(views)):
        running, true = read_count(layout.counter, views[index].unseen)
        write_vector(views[index], layout, running, true, out[index])
