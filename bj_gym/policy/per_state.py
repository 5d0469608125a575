"""`per_state`: a policy written as a function of (total, up card, usable ace)."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

import numpy as np

from bj_gym._inputs.errors import InputError, short_repr
from bj_gym._inputs.tensors import as_array, inference_mode, is_tensor, sum_tolerance
from bj_gym.formats.q_tables import STATES, TextbookState, read_entry
from bj_gym.game.actions import HIT
from bj_gym.game.env_config import EnvConfig
from bj_gym.policy.bound import BoundPolicy
from bj_gym.policy.q_table import TEXTBOOK, from_hit_probs
from bj_gym.policy.source import Source, WrappedFunction, name_of

PerState = Callable[[TextbookState], object]


def per_state(function: Callable[[TextbookState], object]) -> WrappedFunction:
    """Make a policy from a function of `Blackjack-v1`'s state, `(total, up card, usable ace)`.

    Arguments:
        function: returns 0 to stand or 1 to hit, or the probabilities of those two actions.

    Returns:
        A policy whose default rules are `sutton-barto`. It can still be called like the original
        function.
    """
    source = Source(
        name_of(function), partial(_bind, function), kind="per_state", env_kwargs=TEXTBOOK
    )
    return WrappedFunction(function, source)


def _bind(function: PerState, config: EnvConfig, deterministic: bool) -> BoundPolicy:
    with inference_mode():
        hit_probs, repeated = (
            np.array([_hit_prob(function, state) for state in STATES]) for _ in range(2)
        )
    if np.abs(hit_probs - repeated).max() > 1e-6:
        raise InputError(
            f"{name_of(function)} answers the same state in two ways; have it return the "
            "probabilities of standing and hitting, instead of sampling an action"
        )
    return from_hit_probs(hit_probs, name_of(function), config, deterministic)


def _hit_prob(function: PerState, state: TextbookState) -> float:
    output = function(state)
    tolerance = sum_tolerance(output)
    output = as_array(output) if is_tensor(output) else output
    with suppress(InputError):
        row = read_entry(output, state).clip(min=0)
        if abs(row.sum() - 1) < tolerance and (np.ndim(output) == 0 or np.min(output) >= 0):  # type: ignore[arg-type, call-overload]
            return float(row[HIT] / row.sum())
    raise InputError(
        f"{name_of(function)} returned {short_repr(output)} for {state}; a per_state function "
        "must return 0 to stand, 1 to hit, or two probabilities that add up to 1"
    )
