"""Computes the running count and the true count from a view."""

import math
from typing import Annotated, Any, NamedTuple

import numpy as np

from bj_gym._compiled.intrinsics import weighted_sum
from bj_gym._compiled.jit import entry, inlined, specialised, widened
from bj_gym._compiled.records import Array, new_records
from bj_gym.game.cards import DECK, full_shoe
from bj_gym.game.counting import DECK_STEPS, CountSystem
from bj_gym.game.rules import Rules, rule_numbers
from bj_gym.game.view import View

RULE_NUMBERS = len(rule_numbers(Rules()))


class CountRecord:
    """A counting system, set up for one casino."""

    tags: Annotated[Array, float, 10]
    final: float  # the running count once every card is seen
    cards: float
    is_rough: bool  # This and the next four fields describe how a player estimates the true count.
    is_running: bool
    truncates: bool
    deck_step: float
    nudge: float  # added before flooring; 0.5 rounds to the nearest
    # The casino's rules, as the observation shows them.
    rules: Annotated[Array, np.float32, RULE_NUMBERS]


class Counts(NamedTuple):
    """The count features of a view. Each field is a number, or an array for a batch of views."""

    running: Any
    true: Any
    depletion: Any
    unseen: Any  # the number of unseen cards, at least 1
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
def estimated_true_count(counter: CountRecord, raw: Counts) -> float:
    """The true count as a strategy estimates it. Observations use the exact count instead."""
    return _rough_count(counter, raw.running, raw.unseen) if counter.is_rough else float(raw.true)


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
    """The floored true count, clipped to `-max_count..max_count`, as an index from 0."""
    # The epsilon keeps rounding error from pushing a whole count into the bucket below.
    return min(max(math.floor(true_count + 1e-9), -max_count), max_count) + max_count


@specialised
@entry
def _fill_counts(views: Array, counters: Array, counts: Array) -> None:
    for index in range(len(views)):
        view = views[index]
        counter = counters[view.casino if len(counters) > 1 else 0]
        raw = read_counts(counter, view)
        counts[0, index], counts[1, index] = raw.running, estimated_true_count(counter, raw)
        counts[2, index], counts[3, index] = raw.depletion, raw.unseen


def counts(views: Array, counters: Array) -> Counts:
    """`read_counts` for each view, without the rules, and with the true count as estimated."""
    columns = np.empty((4, views.size))
    _fill_counts(views.ravel(), np.ascontiguousarray(counters), columns)
    return Counts(*columns, rules=None)  # type: ignore[misc]


def count_buckets(true_counts: Array, max_count: int) -> Array:
    """`count_bucket` for each true count."""
    return np.asarray(
        np.clip(np.floor(true_counts + 1e-9), -max_count, max_count) + max_count, np.int64
    )
