"""The `View` record: the information available to one seat, and its legal actions.

The engine fills views, and the solver enumerates them. Observations and strategies read only views.
A view has no field for a hidden card, so hidden cards cannot leak.
"""

from typing import Annotated, Any

import numpy as np

from bj_gym._compiled.jit import inlined
from bj_gym._compiled.records import Array, Int8, Int16, Int32
from bj_gym.game.actions import PLAYS, STAND

KEY_STEPS = np.cumprod([1, 22, 11, 8, 6, 5, 4, 4, 3, 3]).astype(np.int32)
"""A hand's key is the sum of one of these per card, indexed by value - 1.

The key is a mixed-radix number. Each radix exceeds the number of cards of that value that fit in a
total of 21, so different hands have different keys.
"""


class View:
    bet: float
    bankroll: float  # infinite when there is no limit
    key: Int32  # identifies the hand's cards, in any order
    legal: Int32  # bit `a` is set if action `a` is legal
    unseen: Annotated[Array, np.int16, 10]
    dealt: Int16  # cards that have left the shoe, seen or not
    held: Int16  # hands that the seat holds
    casino: Annotated[int, np.uint16]  # which of an env's casinos
    shown: Annotated[Array, np.int8, 10]  # cards seen since the last observation, with show_cards
    total: Int8  # 0 before the deal
    soft: bool
    pair: Int8  # the value of a pair, or 0
    up: Int8
    length: Int8  # cards in the hand
    waiting: Int8  # split hands yet to be played
    waiting_value: Int8  # the card that they hold, or 0
    insured: bool  # This field and the next are filled only in a session.
    rounds_left: Int32  # including the current round


def legal_masks(legal: Array, actions: int) -> Array:
    """Expand bitmasks of legal actions into booleans along a new last axis."""
    return np.asarray(legal[..., None] >> np.arange(actions, dtype=np.int32) & 1, bool)


@inlined
def as_played(legal: Any, action: Any, smallest_bet: int) -> Any:
    """The action that is really played. This also works elementwise on arrays.

    An illegal action is replaced by a stand, or by the smallest bet when a bet is due.
    """
    instead = (1 - (legal >> STAND & 1)) * (PLAYS + smallest_bet)
    return instead + (legal >> action & 1) * (action - instead)


@inlined
def legal_bets(bets: Array, bankroll: float) -> int:
    """Bitmask of the bets that the bankroll can cover."""
    legal = 0
    for index in range(len(bets)):
        legal |= int(bets[index] <= bankroll) << PLAYS + index
    return legal
