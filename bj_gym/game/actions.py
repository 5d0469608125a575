"""The playing actions, as an enum for users and as plain integers for compiled code."""

from enum import IntEnum


class Action(IntEnum):
    """A playing action. `STAND` also declines insurance."""

    STAND = 0
    HIT = 1
    DOUBLE = 2
    SPLIT = 3
    SURRENDER = 4
    INSURANCE = 5


STAND, HIT, DOUBLE, SPLIT, SURRENDER, INSURANCE = map(int, Action)
PLAYS = len(Action)
"""The number of playing actions. In the betting env, action `PLAYS + i` places bet `i`."""


def actions_in(legal: int) -> list[Action]:
    """List the plays in a bitmask of legal actions, which has bit `a` set for action `a`."""
    return [action for action in Action if legal >> action & 1]
