"""The plays, as an enum for people and as plain integers for compiled code."""

from enum import IntEnum

STAND, HIT, DOUBLE, SPLIT, SURRENDER, INSURANCE = range(6)
PLAYS = 6
"""How many plays there are. In the betting env, action `PLAYS + i` places bet `i`."""


class Action(IntEnum):
    """A play. `STAND` also declines insurance."""

    STAND = STAND
    HIT = HIT
    DOUBLE = DOUBLE
    SPLIT = SPLIT
    SURRENDER = SURRENDER
    INSURANCE = INSURANCE


def actions_in(legal: int) -> list[Action]:
    """The plays in a set of legal actions, which has bit `a` set for action `a`."""
    return [action for action in Action if legal >> action & 1]
