"""The difference in value between two policies' decisions in the same rounds.

A policy's expected profit is that of optimal play, minus the value that each of its decisions gives
up. Two policies that play the same cards therefore differ only by what their decisions give up.
"""

from typing import NamedTuple

import numpy as np

from bj_gym._compiled.records import Array, copy_records, join_records
from bj_gym.engine.legal import ONLY_STAND
from bj_gym.evaluation.rollout.lockstep import Steps
from bj_gym.game.actions import PLAYS
from bj_gym.game.rules import Rules
from bj_gym.solver.decision import decision_values


class Differences(NamedTuple):
    """Decisions from the rounds that a policy and its rival played differently."""

    tables: Array
    views: Array
    actions: Array
    signs: Array  # -1 for the policy's decisions, and 1 for its rival's


def differences(log: list[Steps], rival_log: list[Steps], is_counted: Array) -> Differences:
    """Compare one round at each table that `is_counted`, as two policies played it."""
    own, rival = (_action_sequences(each, len(is_counted)) for each in (log, rival_log))
    differs, parts = is_counted & (own != rival), []
    for sign, steps in ((-1, log), (1, rival_log)):
        for tables, views, actions in steps:
            rows = np.flatnonzero(differs[tables] & (views["legal"] != ONLY_STAND))
            signs, played = np.full(len(rows), sign), actions[rows].astype(int)
            parts.append(Differences(tables[rows], copy_records(views, rows), played, signs))
    return joined(parts)


def joined(parts: list[Differences]) -> Differences:
    tables, views, actions, signs = zip(*parts, strict=True)
    return Differences(
        np.concatenate(tables), join_records(views), np.concatenate(actions), np.concatenate(signs)
    )


def _action_sequences(log: list[Steps], tables: int) -> Array:
    """Encode each table's sequence of plays as one integer, with a digit for each play."""
    codes = np.zeros(tables, np.int64)
    for step in log:
        codes[step.tables] = codes[step.tables] * (PLAYS + 1) + step.actions.astype(int) + 1
    return codes


class DecisionSolver:
    """Values decisions under one set of rules, and solves none of them twice."""

    def __init__(self, rules: Rules, threads: int) -> None:
        self._rules, self._threads = rules, threads
        self._losses: dict[bytes, Array] = {}

    def leads(self, decisions: Differences, tables: int) -> Array:
        """The value that the policy gains over its rival at each table, in bets."""
        views, view_of = np.unique(_as_bytes(decisions.views), return_inverse=True)
        # The decisions that the two make alike, before they part, cancel without being solved.
        keys = (view_of * tables + decisions.tables) * PLAYS + decisions.actions
        _, first, key_of = np.unique(keys, return_index=True, return_inverse=True)
        signs = np.bincount(key_of, decisions.signs)
        rows, signs = first[signs != 0], signs[signs != 0]
        losses = self._losses_of(views[view_of[rows]].view(decisions.views.dtype))
        gains = signs * losses[np.arange(len(rows)), decisions.actions[rows]]
        return np.bincount(decisions.tables[rows], gains, tables)

    def _losses_of(self, views: Array) -> Array:
        """[view, play]: the value that each play gives up against the best play."""
        keys = _as_bytes(views).tolist()
        unsolved = {key: row for row, key in enumerate(keys) if key not in self._losses}
        new = copy_records(views, np.array([*unsolved.values()], int))
        values = decision_values(self._rules, new, self._threads)
        self._losses |= zip(unsolved, np.nanmax(values, 1, keepdims=True) - values, strict=True)
        return np.array([self._losses[key] for key in keys]).reshape(-1, PLAYS)


def _as_bytes(views: Array) -> Array:
    return views.view((np.void, views.itemsize))
