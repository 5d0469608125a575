"""Policies that read an env's observations: they decide by predicting on encoded views."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from bj_gym._compiled.records import Array, new_records
from bj_gym._inputs.errors import InputError
from bj_gym._inputs.tensors import as_array
from bj_gym.actions import HIT, STAND
from bj_gym.cards import full_shoe
from bj_gym.config import EnvConfig
from bj_gym.observation.encoding import Encoding, Observation, encoding_of
from bj_gym.policy.bound import BoundPolicy, Decide, Label
from bj_gym.policy.protocol import State
from bj_gym.view import View

Answer: TypeAlias = Callable[[Observation, Encoding, State, Array | None, bool], tuple[Any, State]]
"""SB3's `predict`, for a batch. It may give rows of chances in place of actions."""


def from_observations(answer: Answer, name: str, config: EnvConfig) -> BoundPolicy:
    label = partial(_label, answer)
    decide = partial(_decide, label, encoding_of(config))
    return BoundPolicy(
        name,
        config,
        offered=config.bets,
        own_bets=config.bets,
        decide=decide,
        label=label,
        observes=True,
        remembers=_returns_a_state(decide, config) or config.show_cards,
        count=config.count,
    )


def _label(
    answer: Answer, batch: Observation, encoding: Encoding, *rest: Any
) -> tuple[Array, State]:
    found, state = answer(batch, encoding, *rest)
    count = len(batch["action_mask"] if encoding.form == "dict" else batch)
    return _checked(found, count, encoding.actions), state


def _decide(label: Label, encoding: Encoding, views: Array, *rest: Any) -> tuple[Array, State]:
    return label(encoding.encode(views), encoding, *rest)


def _returns_a_state(decide: Decide, config: EnvConfig) -> bool:
    views = new_records(View, 2)
    views["total"], views["up"], views["length"] = 12, 10, 2
    views["bet"], views["bankroll"] = (config.bets or (1,))[0], config.bankroll or np.inf
    views["legal"], views["unseen"] = 1 << STAND | 1 << HIT, full_shoe(config.decks)
    return decide(views, None, np.ones(2, bool), True)[1] is not None


def _checked(answer: object, count: int, actions: int) -> Array:
    """A policy's answer as whole actions, or as rows of chances."""
    found = as_array(answer)
    if found.shape == (count, actions) and found.dtype.kind in "fiub":
        sums = found.sum(axis=1, keepdims=True, dtype=float)
        if not ((found >= 0).all() and (np.abs(sums - 1) < 1e-3).all()):
            raise InputError("a policy's chances must not be negative, and must add up to 1")
        return np.asarray(found / sums)
    if found.shape not in ((count,), (count, 1)) or found.dtype.kind not in "fiub":
        raise InputError(
            f"for {count} observations, a policy must return {count} actions or "
            f"{count} x {actions} chances, not {found.dtype} of shape {found.shape}"
        )
    bad = found[(found < 0) | (found >= actions) | (found != found // 1)]
    if len(bad):
        raise InputError(f"a policy's actions must be from 0 to {actions - 1}, not {bad[0]}")
    return found.astype(np.int64).ravel()
