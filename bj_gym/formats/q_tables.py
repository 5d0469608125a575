"""Parses a table of values, probabilities or actions by (total, up card, usable ace)."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import Any, TypeAlias

import numpy as np

from bj_gym._compiled.records import Array
from bj_gym._inputs.errors import InputError, short_repr
from bj_gym._inputs.tensors import as_array
from bj_gym.game.actions import HIT, STAND
from bj_gym.game.cards import ACE, TEN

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

_BOOLEANS = {"false": 0, "true": 1}

_HANDS = [(total, soft) for soft in (0, 1) for total in range(12 if soft else 4, 22)]

STATES = [(total, up, soft) for total, soft in _HANDS for up in range(1, 11)]
"""The (total, up card, usable ace) states in which the player has a decision to make."""


def read_q_table(entries: Mapping[Any, Any] | Array) -> tuple[Array, bool, int]:
    """Parse a Q table, given as a mapping or an array.

    Returns the (stand, hit) entries for each of `STATES`, whether any of them were filled in, and
    the table's number for the dealer's ace (1 or 11).

    Sutton and Barto leave out totals below 12, where no card can bust the hand. Those totals are
    therefore played as hits if they are missing, or if they all still hold an initial value.
    """
    is_array = isinstance(entries, np.ndarray)
    by_state, ace = (
        _read_array(entries) if isinstance(entries, np.ndarray) else _read_mapping(entries)
    )
    is_low = np.array([total < 12 for total, _, _ in STATES])
    rows = np.array([read_entry(by_state.get(state, HIT), state) for state in STATES])
    is_missing, first = any(state not in by_state for state in STATES), rows[0]
    could_be_initial = first[STAND] == first[HIT] or (
        is_array and np.ndim(by_state[STATES[0]]) == 0
    )
    is_untrained = (rows[is_low] == first).all() and (rows != first).any() and could_be_initial
    if is_untrained := bool(is_untrained and first[STAND] >= first[HIT]):
        rows[is_low] = np.eye(2)[HIT]
    return rows, is_missing or is_untrained, ace


def _read_array(entries: Array) -> tuple[dict[TextbookState, Any], int]:
    shape = entries.shape
    if shape[1:] not in ((11, 2), (11, 2, 2), (12, 2), (12, 2, 2)) or shape[0] < 22:
        raise InputError(
            "a Q table's array is indexed by [total, up card, usable ace, action], so its shape is "
            f"(32, 11, 2, 2), or (32, 11, 2) for actions. {shape} can be read in several ways; "
            "write a per_state function that indexes it"
        )
    used_up_cards = [up for up in range(shape[1]) if (entries[:, up] != entries[0, 0, 0]).any()]
    ace = _ace_number(used_up_cards)
    return {
        (total, up, soft): entries[total, up if up > 1 else ace, soft] for total, up, soft in STATES
    }, ace


def _ace_number(ups: Collection[int]) -> int:
    """The number that a table with these up cards uses for the dealer's ace: 1 or 11."""
    if {1, 11} <= set(ups) or (0 in ups and TEN not in ups):
        raise InputError(
            f"this Q table has the up cards {min(ups)} to {max(ups)}, so the ace may be either "
            "the first or the last; number them 1 to 10, or 2 to 11"
        )
    return 11 if 11 in ups else ACE


def _read_mapping(entries: Mapping[Any, Any]) -> tuple[dict[TextbookState, Any], int]:
    by_state: dict[TextbookState, Any] = {}
    by_action: dict[TextbookState, dict[Any, Any]] = defaultdict(dict)
    parsed = [(*_read_key(key), entry) for key, entry in entries.items()]
    ace = _ace_number({up for (_, up, _), *_ in parsed})
    if len({item[:2] for item in parsed}) < len(parsed):
        raise InputError("two of this Q table's keys stand for one state; keep one")
    for (total, up, soft), action, entry in parsed:
        state = total, ACE if up == 11 else up, soft
        if action is None:
            by_state[state] = entry
        else:
            by_action[state][action] = entry
    if by_state and by_action:
        raise InputError(
            "some of this Q table's keys include an action, and some do not; use one form for all"
        )
    default_factory = getattr(entries, "default_factory", None)
    has_low_totals = any(total < 12 for total, _, _ in [*by_state, *by_action])
    for state in STATES:
        if state[0] < 12 and entries and not has_low_totals:
            continue
        if by_action and default_factory:
            by_state[state] = {STAND: default_factory(), HIT: default_factory()} | by_action[state]
        elif state in by_action:
            by_state[state] = by_action[state]
        elif default_factory and state not in by_state:
            by_state[state] = default_factory()
        elif state[0] >= 12 and state not in by_state:
            raise InputError(
                f"the Q table has nothing for the state {state}; add it, or use a defaultdict"
            )
    return by_state, ace


def _read_key(key: Any) -> tuple[TextbookState, int | None]:
    """Parse a key into its state, and its action if it has one."""
    parts = key if isinstance(key, tuple) else ()
    if isinstance(key, str):  # A tuple as `str` writes it, or its parts joined in any way.
        words = re.findall(r"[a-z]+|\d+", re.sub(r"np\.(\w+\()?", "", key[:200]).lower())
        parts = tuple(int(w) if w.isdigit() else _BOOLEANS.get(w, w) for w in words)
    if len(parts) == 2 and isinstance(parts[0], tuple):
        parts = (*parts[0], parts[1])
    limits = range(32), range(12), range(2)
    is_state = len(parts) in (3, 4) and all(p in r for p, r in zip(parts, limits, strict=False))
    if not is_state or (len(parts) == 4 and _lowercase(parts[3]) not in _ACTIONS):
        raise InputError(
            "a Q table's keys are (total, up card, usable ace), alone or with an action, which is "
            f"0, 1, 'stand' or 'hit'; not {short_repr(key)}. For any other table, write a function"
        )
    action = _ACTIONS[_lowercase(parts[3])] if len(parts) == 4 else None
    return (int(parts[0]), int(parts[1]), int(parts[2])), action


def _lowercase(action: Any) -> Any:
    return action.lower() if isinstance(action, str) else action


def read_entry(entry: Any, state: TextbookState) -> Array:
    """Parse one state's entry into (stand, hit). A single action becomes a one-hot pair."""
    original = entry
    if isinstance(entry, Mapping) and all(_lowercase(action) in _ACTIONS for action in entry):
        default_factory = getattr(entry, "default_factory", None)
        by_action = {_ACTIONS[_lowercase(action)]: value for action, value in entry.items()}
        entry = [
            by_action.get(play, default_factory() if default_factory else -np.inf)
            for play in (STAND, HIT)
        ]
    elif isinstance(entry, str):
        entry = _ACTIONS.get(entry.lower())
    array = as_array(entry)
    if array.dtype.kind == "f" and np.isnan(array).any():
        raise InputError(
            f"the Q table holds NaN for the state {state}. That often comes from dividing by a "
            "count of 0 visits, or from a step size above 1"
        )
    if array.dtype.kind in "fiub":
        if array.shape == (2,):
            return array.astype(float)
        if not array.shape and array.item() in (STAND, HIT):
            return np.asarray(np.eye(2)[int(array)])
    raise InputError(
        "a Q table's entry must be two values or one action: 0 or 'stand', 1 or 'hit'. "
        f"For {state} it has {short_repr(original)}; for any other table, write a function"
    )
