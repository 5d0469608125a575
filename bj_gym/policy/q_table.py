"""The adapter for policies that hit or stand by the state (total, up card, usable ace)."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from bj_gym._compiled.records import Array
from bj_gym.charts.cells import ORDERS, plays_of
from bj_gym.charts.table import PolicyTable
from bj_gym.formats.q_tables import STATES, read_q_table
from bj_gym.game.actions import HIT, STAND
from bj_gym.game.cards import ACE, TEN
from bj_gym.game.env_config import EnvConfig
from bj_gym.game.situations import LEGAL_SETS, ROWS, row_of, situations
from bj_gym.observation.encoding import Encoding, Observation
from bj_gym.policy.bound import BoundPolicy, greedy_actions
from bj_gym.policy.from_views import from_table, from_views

TEXTBOOK = {"rules": "sutton-barto"}


def from_q_table(
    entries: Mapping[Any, Any] | Array, config: EnvConfig, deterministic: bool
) -> BoundPolicy:
    """Bind a Q table to an env.

    If every row is a probability distribution, the rows are read as probabilities. Otherwise the
    action with the larger value is played, and a tie is a stand, as with `argmax`.
    """
    rows, was_filled, ace = read_q_table(entries)
    are_probs = (rows >= 0).all() and np.allclose(rows.sum(axis=1), 1, atol=1e-4)
    hit_probs = rows[:, HIT] / rows.sum(axis=1) if are_probs else rows.argmax(axis=1)
    policy = from_hit_probs(hit_probs, "Q table", config, deterministic)
    note = (
        "; totals below 12 are missing or untrained, so they are played as hits"
        if was_filled
        else ""
    )
    return replace(policy, sees=policy.sees + note, textbook_ace=ace)


def from_hit_probs(
    hit_probs: Array, name: str, config: EnvConfig, deterministic: bool
) -> BoundPolicy:
    """Bind a policy that is given by its probability of hitting in each of `STATES`."""
    by_cell = _by_cell(hit_probs)
    policy = from_views(partial(_probs, by_cell), partial(_label, by_cell), name, config)
    if deterministic or np.isin(hit_probs, (0, 1)).all():
        plays = _by_cell(greedy_actions(np.column_stack([1 - hit_probs, hit_probs]), name))
        orders = np.where(plays, ORDERS.index((HIT,)), ORDERS.index((STAND,)))
        table_policy = from_table(PolicyTable(plays_of(orders)[None]), name, config)
        policy = replace(table_policy, label=policy.label)
    return replace(policy, sees="states of (total, up card, usable ace)", textbook_ace=ACE)


def _by_cell(hit_probs: Array) -> Array:
    """Rearrange values from the order of `STATES` into chart cells: [row, up card - 1]."""
    by_cell = np.zeros((ROWS, 10))
    for (total, up, soft), prob in zip(STATES, hit_probs, strict=True):
        by_cell[row_of(total, bool(soft), 0), up - 1] = prob
    for value in range(ACE, TEN + 1):  # A pair is played as its total.
        as_total = row_of(12, True, 0) if value == ACE else row_of(2 * value, False, 0)
        by_cell[row_of(0, False, value)] = by_cell[as_total]
    return by_cell


def _probs(by_cell: Array, views: Array) -> Array:
    hit_probs = by_cell.ravel()[situations(views) // LEGAL_SETS] * (views["legal"] >> HIT & 1)
    return np.column_stack([1 - hit_probs, hit_probs])


def _label(by_cell: Array, observations: Observation, encoding: Encoding) -> Array:
    return _probs(by_cell, encoding.decode(observations).hands)
