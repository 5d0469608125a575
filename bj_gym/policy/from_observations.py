"""The adapter for policies that read an env's observations. It encodes views for them."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from bj_gym._compiled.records import Array, new_records
from bj_gym._inputs.errors import InputError
from bj_gym._inputs.tensors import as_array, sum_tolerance
from bj_gym.game.actions import HIT, STAND
from bj_gym.game.cards import full_shoe
from bj_gym.game.env_config import EnvConfig
from bj_gym.game.view import View
from bj_gym.observation.encoding import Encoding, Observation, encoding_of
from bj_gym.policy.bound import BoundPolicy, Decide, Label
from bj_gym.policy.protocol import State

Predict: TypeAlias = Callable[[Observation, Encoding, State, Array | None, bool], tuple[Any, State]]
"""A batched function like SB3's `predict`. It may return probabilities in place of actions."""


def from_observations(predict: Predict, name: str, config: EnvConfig) -> BoundPolicy:
    """Bind a `predict` function to an env. It is called once, to see if it returns a state."""
    label = partial(_label, predict)
    decide = partial(_decide, label, encoding_of(config))
    return BoundPolicy(
        name,
        config,
        env_bets=config.bets,
        own_bets=config.bets,
        decide=decide,
        label=label,
        observes=True,
        remembers=_returns_a_state(decide, config) or config.show_cards,
        count=config.count,
    )


def _label(
    predict: Predict, batch: Observation, encoding: Encoding, *rest: Any
) -> tuple[Array, State]:
    outputs, state = predict(batch, encoding, *rest)
    batch_size = len(batch["action_mask"] if encoding.form == "dict" else batch)
    return _checked_outputs(outputs, batch_size, encoding.actions), state


def _decide(label: Label, encoding: Encoding, views: Array, *rest: Any) -> tuple[Array, State]:
    return label(encoding.encode(views), encoding, *rest)


def _returns_a_state(decide: Decide, config: EnvConfig) -> bool:
    """Whether the policy is recurrent, judged by one call on a dummy hand."""
    views = new_records(View, 2)
    views["total"], views["up"], views["length"] = 12, 10, 2
    views["bet"], views["bankroll"] = (config.bets or (1,))[0], config.bankroll or np.inf
    views["legal"], views["unseen"] = 1 << STAND | 1 << HIT, full_shoe(config.decks)
    return decide(views, None, np.ones(2, bool), True)[1] is not None


def _checked_outputs(outputs: object, batch_size: int, n_actions: int) -> Array:
    """Validate a policy's outputs, and return integer actions or normalised probabilities."""
    array = as_array(outputs)
    if array.shape == (batch_size, n_actions) and array.dtype.kind in "fiub":
        sums = array.sum(axis=1, keepdims=True, dtype=float)
        if not ((array >= 0).all() and (np.abs(sums - 1) < sum_tolerance(outputs)).all()):
            raise InputError("a policy's probabilities must not be negative, and must add up to 1")
        return np.asarray(array / sums)
    if array.shape not in ((batch_size,), (batch_size, 1)) or array.dtype.kind not in "fiub":
        raise InputError(
            f"for {batch_size} observations, a policy must return {batch_size} actions or "
            f"{batch_size} x {n_actions} probabilities, not {array.dtype} of shape {array.shape}"
        )
    bad = array[(array < 0) | (array >= n_actions) | (array != array // 1)]
    if len(bad):
        raise InputError(f"a policy's actions must be from 0 to {n_actions - 1}, not {bad[0]}")
    return array.astype(np.int64).ravel()
