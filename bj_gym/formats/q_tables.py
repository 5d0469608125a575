"""A table by the textbook's (total, up card, usable ace): of values, chances or actions."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import Any, TypeAlias

import numpy as np

from bj_gym._compiled.records import Array
from bj_gym._inputs.errors import InputError, short_repr
from bj_gym._inputs.tensors import as_array
from bj_gym.actions import HIT, STAND
from bj_gym.cards import ACE, TEN

TextbookState: TypeAlias = tuple[int, int, int]

_ACTIONS = {
    STAND: STAND,
    HIT: HIT,
    "0": STAND,
    "1": HIT,
    "stand": STAND,
    "stick": STAND,
    "hit": HIT,
}

_WORDS_IN_A_KEY = {"false": 0, "true": 1}

_HANDS = [(total, soft) for soft in (0, 1) for total in range(12 if soft else 4, 22)]

STATES = [(total, up, soft) for total, soft in _HANDS for up in range(1, 11)]
"""Those in which there is something to decide."""


def read_q_table(entries: Mapping[Any, Any] | Array) -> tuple[Array, bool, int]:
    """For each of `STATES`, its numbers to stand and to hit; whether any were filled; and its ace.

    The book leaves out the totals below 12, on which no card can bust. So those hit, in a table
    that has none of them, or has them as an array or a `defaultdict` began.
    """
    is_array = isinstance(entries, np.ndarray)
    found, ace = _read_array(entries) if isinstance(entries, np.ndarray) else _read_mapping(entries)
    low = np.array([total < 12 for total, _, _ in STATES])
    rows = np.array([read_entry(found.get(state, HIT), state) for state in STATES])
    is_missing, first = any(state not in found for state in STATES), rows[0]
    could_be_a_start = first[STAND] == first[HIT] or (is_array and np.ndim(found[STATES[0]]) == 0)
    is_untouched = (rows[low] == first).all() and (rows != first).any() and could_be_a_start
    if is_untouched := bool(is_untouched and first[STAND] >= first[HIT]):
        rows[low] = np.eye(2)[HIT]
    return rows, is_missing or is_untouched, ace


def _read_array(entries: Array) -> tuple[dict[TextbookState, Any], int]:
    shape = entries.shape
    if shape[1:] not in ((11, 2), (11, 2, 2), (12, 2), (12, 2, 2)) or shape[0] < 22:
        raise InputError(
            "a Q table's array is indexed by [total, up card, usable ace, action], so its shape is "
            f"(32, 11, 2, 2), or (32, 11, 2) for actions. {shape} can be read in several ways; "
            "say which with a per_state function"
        )
    used = [up for up in range(shape[1]) if (entries[:, up] != entries[0, 0, 0]).any()]
    ace = _ace_among(used)
    return {
        (total, up, soft): entries[total, up if up > 1 else ace, soft] for total, up, soft in STATES
    }, ace


def _ace_among(ups: Collection[int]) -> int:
    """Students number the dealer's ace 1 or 11."""
    if {1, 11} <= set(ups) or (0 in ups and TEN not in ups):
        raise InputError(
            f"this Q table has the up cards {min(ups)} to {max(ups)}, so the ace may be either; "
            "number them 1 to 10, or 2 to 11"
        )
    return 11 if 11 in ups else ACE


def _read_mapping(entries: Mapping[Any, Any]) -> tuple[dict[TextbookState, Any], int]:
    found: dict[TextbookState, Any] = {}
    by_action: dict[TextbookState, dict[Any, Any]] = defaultdict(dict)
    read = [(*_read_key(key), entry) for key, entry in entries.items()]
    ace = _ace_among({up for (_, up, _), *_ in read})
    if len({each[:2] for each in read}) < len(read):
        raise InputError("two of this Q table's keys stand for one state; keep one")
    for (total, up, soft), action, entry in read:
        state = total, ACE if up == 11 else up, soft
        if action is None:
            found[state] = entry
        else:
            by_action[state][action] = entry
    if found and by_action:
        raise InputError("some of this Q table's keys have an action, and some have none")
    new = getattr(entries, "default_factory", None)
    has_low_totals = any(total < 12 for total, _, _ in [*found, *by_action])
    for state in STATES:
        if state[0] < 12 and entries and not has_low_totals:
            continue
        if by_action and new:
            found[state] = {STAND: new(), HIT: new()} | by_action[state]
        elif state in by_action:
            found[state] = by_action[state]
        elif new and state not in found:
            found[state] = new()
        elif state[0] >= 12 and state not in found:
            raise InputError(f"the Q table has nothing for the state {state}")
    return found, ace


def _read_key(key: Any) -> tuple[TextbookState, int | None]:
    parts = key if isinstance(key, tuple) else ()
    if isinstance(key, str):  # A tuple as `str` writes it, or its parts joined in any way.
        words = re.findall(r"[a-z]+|\d+", re.sub(r"np\.(\w+\()?", "", key[:200]).lower())
        parts = tuple(int(w) if w.isdigit() else _WORDS_IN_A_KEY.get(w, w) for w in words)
    if len(parts) == 2 and isinstance(parts[0], tuple):
        parts = (*parts[0], parts[1])
    limits = range(32), range(12), range(2)
    is_state = len(parts) in (3, 4) and all(p in r for p, r in zip(parts, limits, strict=False))
    if not is_state or (len(parts) == 4 and _folded(parts[3]) not in _ACTIONS):
        raise InputError(
            "a Q table's keys are (total, up card, usable ace), alone or with an action, which is "
            f"0, 1, 'stand' or 'hit'; not {short_repr(key)}. For any other table, write a function"
        )
    action = _ACTIONS[_folded(parts[3])] if len(parts) == 4 else None
    return (int(parts[0]), int(parts[1]), int(parts[2])), action


def _folded(action: Any) -> Any:
    return action.lower() if isinstance(action, str) else action


def read_entry(entry: Any, state: TextbookState) -> Array:
    """Two numbers, for standing and for hitting. An action counts as a chance of 1."""
    given = entry
    if isinstance(entry, Mapping) and all(_folded(action) in _ACTIONS for action in entry):
        new = getattr(entry, "default_factory", None)
        named = {_ACTIONS[_folded(action)]: value for action, value in entry.items()}
        entry = [named.get(play, new() if new else -np.inf) for play in (STAND, HIT)]
    elif isinstance(entry, str):
        entry = _ACTIONS.get(entry.lower())
    found = as_array(entry)
    if found.dtype.kind == "f" and np.isnan(found).any():
        raise InputError(
            f"the Q table holds NaN for the state {state}. That often comes from dividing by a "
            "count of 0 visits, or from a step size above 1"
        )
    if found.dtype.kind in "fiub":
        if found.shape == (2,):
            return found.astype(float)
        if not found.shape and found.item() in (STAND, HIT):
            return np.asarray(np.eye(2)[int(found)])
    raise InputError(
        "a Q table gives two values or one action: 0 or 'stand', 1 or 'hit'. "
        f"For {state} it has {short_repr(given)}; for any other table, write a function"
    )
