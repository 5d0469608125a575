"""The errors that the envs raise for a bad action or a missing reset."""

from operator import index
from typing import Any

from gymnasium.error import ResetNeeded

from bj_gym._inputs.errors import InputError, short_repr
from bj_gym.game.actions import PLAYS, Action


def action_name(action: int) -> str:
    return f"{Action(action).name if action < PLAYS else 'a bet'} ({action})"


def no_such_action(action: object, actions: int) -> InputError:
    return InputError(
        f"action must be a whole number from 0 to {actions - 1}, not {short_repr(action)}"
    )


def checked_action(action: Any, actions: int) -> int:
    try:
        number = index(action)
    except TypeError:
        raise no_such_action(action, actions) from None
    if not 0 <= number < actions:
        raise no_such_action(number, actions)
    return number


def illegal_action(action: int, legal: int) -> InputError:
    allowed = ", ".join(action_name(a) for a in range(32) if legal >> a & 1)
    return InputError(f"{action_name(action)} is illegal here; the legal actions are {allowed}")


def reset_needed() -> ResetNeeded:
    return ResetNeeded("no episode is in progress; call reset() before step()")
