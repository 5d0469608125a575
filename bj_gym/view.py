"""What one seat may know, and the numbers that follow from it.

The engine fills views, the solver enumerates them, and every observation and strategy reads
nothing else. A hidden card cannot leak through a record that has no place for it.
"""

import math
from typing import Annotated, Any, NamedTuple

import numpy as np

from bj_gym._compiled.intrinsics import weighted_sum
from bj_gym._compiled.jit import entry, inlined, widened
from bj_gym._compiled.records import Array, Int8, Int16, Int32, new_records
from bj_gym.actions import INSURANCE, PLAYS, STAND
from bj_gym.cards import DECK, full_shoe
from bj_gym.counting import DECK_STEPS, CountSystem

KEY_STEPS = np.cumprod([1, 22, 11, 8, 6, 5, 4, 4, 3, 3]).astype(np.int32)
"""A hand's key adds one of these per card. Each radix exceeds what fits in 21, so keys differ."""


RULE_NUMBERS = 26


class View:
    bet: float
    bankroll: float  # infinite when there is no limit
    key: Int32  # identifies the hand's cards, in any order
    legal: Int32  # bit `a` is set if action `a` is legal
    unseen: Annotated[Array, np.int16, 10]
    dealt: Int16  # cards that have left the shoe, seen or not
    held: Int16  # hands that the seat holds
    casino: Annotated[int, np.uint16]  # which of an env's casinos
    shown: Annotated[
        Array, np.int8, 10
    ]  # cards seen since the last observation, where that is kept
    total: Int8  # 0 before the deal
    soft: bool
    pair: Int8  # the value of a pair, or 0
    up: Int8
    length: Int8  # cards in the hand
    waiting: Int8  # split hands yet to be played
    waiting_value: Int8  # the card that they hold, or 0


class CountRecord:
    """A counting system, set up for one casino."""

    tags: Annotated[Array, float, 10]
    final: float  # the running count once every card is seen
    cards: float
    is_rough: bool  # The rest is how a person takes the true count.
    is_running: bool
    truncates: bool
    deck_step: float
    nudge: float  # before it is floored
    rules: Annotated[Array, np.float32, RULE_NUMBERS]  # as they are observed


class Counts(NamedTuple):
    """What a seat makes of the cards that it has seen: numbers, or for a batch, arrays."""

    running: Any
    true: Any
    depletion: Any
    unseen: Any  # how many cards, but at least 1
    rules: Any


def new_counter(system: CountSystem, decks: int) -> Array:
    counters = new_records(CountRecord)
    counters["tags"] = system.tags
    counters["final"] = system.start(decks) + np.dot(system.tags, full_shoe(decks))
    counters["cards"] = decks * DECK
    counters["is_rough"], counters["is_running"] = system.is_rough, system.true_count == "running"
    counters["deck_step"] = DECK_STEPS.get(system.true_count, 0)
    counters["truncates"] = system.rounding == "truncate"
    counters["nudge"] = 0.5 * (system.rounding == "round")
    return counters


@inlined
def read_counts(counter: CountRecord, view: View) -> Counts:
    return count_cards(counter, view.unseen, widened(view.dealt))


@inlined
def count_cards(counter: CountRecord, unseen: Array, dealt: int) -> Counts:
    rest, cards = weighted_sum(counter.tags, unseen)
    running, left = counter.final - rest, float(max(cards, 1))
    return Counts(running, running * DECK / left, dealt / counter.cards, left, counter.rules)


@inlined
def taken_count(counter: CountRecord, found: Counts) -> float:
    """The true count as a strategy takes it. Observations, which are exact, skip this."""
    return (
        _rough_count(counter, found.running, found.unseen)
        if counter.is_rough
        else float(found.true)
    )


@inlined
def _rough_count(counter: CountRecord, running: float, cards: float) -> float:
    if counter.is_running:
        return running
    decks = cards / DECK
    if counter.deck_step:
        decks = max(math.floor(decks / counter.deck_step + 0.5), 1) * counter.deck_step
    true = running / decks + counter.nudge
    return float(math.ceil(true - 1e-9)) if counter.truncates and true < 0 else true


@inlined
def count_bucket(true_count: float, max_count: int) -> int:
    """The floored true count, held to `-max_count..max_count`, as an index from 0."""
    # The nudge keeps a count that is whole, but for rounding, from falling into the bucket below.
    return min(max(math.floor(true_count + 1e-9), -max_count), max_count) + max_count


# A chart's rows: hard totals by their number, then soft 12 to 21, then pairs of aces to tens.
FIRST_SOFT_ROW, FIRST_PAIR_ROW, ROWS = 22, 32, 42
LEGAL_SETS = 16
"""Hit, double, split and surrender may each be legal or not; stand always is."""
SITUATIONS = ROWS * 10 * LEGAL_SETS
INSURANCE_SITUATION = 0
"""No hand has a total of 0, which leaves that row free."""


@inlined
def row_of(total: int, soft: bool, pair: int) -> int:
    if pair:
        return FIRST_PAIR_ROW + pair - 1
    return FIRST_SOFT_ROW + total - 12 if soft else min(total, 21)


@inlined
def situation_of(total: int, soft: bool, pair: int, up: int, legal: int) -> int:
    """An index for all that a total-dependent strategy looks at."""
    if legal >> INSURANCE & 1:
        return INSURANCE_SITUATION
    return (widened(row_of(total, soft, pair)) * 10 + max(up - 1, 0)) * LEGAL_SETS + (
        legal >> 1 & 15
    )


@entry
def _read_views(views: Array, counters: Array, situations: Array, counts: Array) -> None:
    for index in range(len(views)):
        view = views[index]
        situations[index] = situation_of(view.total, view.soft, view.pair, view.up, view.legal)
        if len(counters):
            counter = counters[view.casino if len(counters) > 1 else 0]
            found = read_counts(counter, view)
            counts[0, index], counts[1, index], counts[2, index], counts[3, index], _ = found
            counts[1, index] = taken_count(counter, found)


def situations(views: Array) -> Array:
    """`situation_of` for each view."""
    found = np.empty(views.size, np.int64)
    _read_views(views.ravel(), new_records(CountRecord, 0), found, np.empty((2, 0)))
    return found.reshape(views.shape)


def counts(views: Array, counters: Array) -> Counts:
    """`read_counts` for each view."""
    found = np.empty((4, views.size))
    _read_views(views.ravel(), counters, np.empty(views.size, np.int64), found)
    rules = counters["rules"][views["casino"].ravel() if len(counters) > 1 else [0]].T
    return Counts(*found, rules=np.broadcast_to(rules, (RULE_NUMBERS, views.size)))  # type: ignore[misc]


def count_buckets(true_counts: Array, max_count: int) -> Array:
    """`count_bucket` for each true count."""
    return np.asarray(
        np.clip(np.floor(true_counts + 1e-9), -max_count, max_count) + max_count, np.int64
    )


def legal_masks(legal: Array, actions: int) -> Array:
    """Sets of legal actions as booleans along a new last axis."""
    return np.asarray(legal[..., None] >> np.arange(actions, dtype=np.int32) & 1, bool)


@inlined
def as_played(legal: Any, action: Any, smallest_bet: int) -> Any:
    """An illegal action stands, or where a bet is due, places the smallest. Also for arrays."""
    instead = (1 - (legal >> STAND & 1)) * (PLAYS + smallest_bet)
    return instead + (legal >> action & 1) * (action - instead)


def probs_as_played(legal: Array, probs: Array, smallest_bet: int = 0) -> Array:
    """[view, action]: the chances of actions, with those of illegal ones moved by `as_played`."""
    played, moved = as_played(legal[:, None], np.arange(probs.shape[1]), smallest_bet), 0 * probs
    np.add.at(moved, (np.arange(len(probs))[:, None], played), probs)
    return moved


@inlined
def legal_bets(bets: Array, bankroll: float) -> int:
    """The bets that a bankroll can pay, as a set of legal actions."""
    legal = 0
    for index in range(len(bets)):
        legal |= int(bets[index] <= bankroll) << PLAYS + index
    return legal
