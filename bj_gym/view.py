"""What one seat may know, and what it may do.

The engine fills views, the solver enumerates them, and every observation and strategy reads
nothing else. A hidden card cannot leak through a record that has no place for it.
"""

from typing import Annotated, Any

import numpy as np

from bj_gym._compiled.jit import inlined
from bj_gym._compiled.records import Array, Int8, Int16, Int32
from bj_gym.actions import PLAYS, STAND

KEY_STEPS = np.cumprod([1, 22, 11, 8, 6, 5, 4, 4, 3, 3]).astype(np.int32)
"""A hand's key adds one of these per card. Each radix exceeds what fits in 21, so keys differ."""


class View:
    bet: float
    bankroll: float  # infinite when there is no limit
    key: Int32  # identifies the hand's cards, in any order
    legal: Int32  # bit `a` is set if action `a` is legal
    unseen: Annotated[Array, np.int16, 10]
    dealt: Int16  # cards that have left the shoe, seen or not
    held: Int16  # hands that the seat holds
    casino: Annotated[int, np.uint16]  # which of an env's casinos
    shown: Annotated[Array, np.int8, 10]  # cards seen since the last observation, if kept
    total: Int8  # 0 before the deal
    soft: bool
    pair: Int8  # the value of a pair, or 0
    up: Int8
    length: Int8  # cards in the hand
    waiting: Int8  # split hands yet to be played
    waiting_value: Int8  # the card that they hold, or 0
    insured: bool  # These two are kept in a session alone.
    rounds_left: Int32  # with this one


def legal_masks(legal: Array, actions: int) -> Array:
    """Sets of legal actions as booleans along a new last axis."""
    return np.asarray(legal[..., None] >> np.arange(actions, dtype=np.int32) & 1, bool)


@inlined
def as_played(legal: Any, action: Any, smallest_bet: int) -> Any:
    """An illegal action stands, or where a bet is due, places the smallest. Also for arrays."""
    instead = (1 - (legal >> STAND & 1)) * (PLAYS + smallest_bet)
    return instead + (legal >> action & 1) * (action - instead)


@inlined
def legal_bets(bets: Array, bankroll: float) -> int:
    """The bets that a bankroll can pay, as a set of legal actions."""
    legal = 0
    for index in range(len(bets)):
        legal |= int(bets[index] <= bankroll) << PLAYS + index
    return legal
