"""The table of observation features, which defines every form, its space and its decoding.

A feature is read from a seat's `View` and its `Counts`. A feature that needs state, such as
`shown`, keeps that state in a field of the view.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from bj_gym._compiled.jit import inlined
from bj_gym._compiled.records import Array
from bj_gym.game.actions import PLAYS
from bj_gym.game.cards import DECK, full_shoe
from bj_gym.game.env_config import MAX_BANKROLL, EnvConfig
from bj_gym.game.rules import MAX_HANDS
from bj_gym.game.true_count import RULE_NUMBERS, Counts, count_bucket
from bj_gym.game.view import View

MAX_COUNT = 10
"""The discrete form clips the floored true count to plus or minus this."""


class OneHot(NamedTuple):
    first: int
    last: int


class Scaled(NamedTuple):
    """A vector encoding: the value divided by `unit`, and clipped to `low..high`."""

    unit: float | Callable[[EnvConfig], float] = 1
    low: float = 0
    high: float = 1


class Column(NamedTuple):
    """A discrete encoding: integers below `size`.

    `encode` is compiled. It takes one value, and the numbers that `constants` gives for the env.
    `lowest` is the value that is encoded as 0, or None if adding an offset cannot decode it.
    """

    size: int | Callable[[EnvConfig], int]
    encode: Callable[[Any, Array], Any] | None = None
    lowest: int | None = 0
    constants: Callable[[EnvConfig], Sequence[float]] = lambda _: ()


@dataclass(frozen=True)
class Feature:
    name: str
    # Returns the feature's ith number. It is compiled.
    read: Callable[[View, Counts, int], Any]
    # The number of integer values, or a function that gives the (low, high) range.
    values: int | Callable[[EnvConfig], tuple[float, float]]
    vector: OneHot | Scaled = Scaled()
    discrete: Column | None = None
    width: int | Callable[[EnvConfig], int] = 1  # how many numbers; 0 hides it
    mask: bool = False  # in a dict, it is part of "action_mask"


def _count_range(config: EnvConfig, times: int) -> tuple[float, float]:
    assert config.count
    most = float(np.abs(config.count.tags) @ full_shoe(config.decks))
    most += abs(config.count.start(config.decks)) + 1
    return -times * most, times * most


@inlined
def _place_of(value: float, values: Array) -> int:
    for place in range(len(values)):
        if values[place] == value:
            return place
    return 0


def _with_count(config: EnvConfig) -> int:
    return int(config.count is not None)


# fmt: off
FEATURES = (
    # Only a ten drawn to 21 makes 31, which shows as 30.
    Feature("total", lambda v, c, i: v.total - (v.total > 30), 31, OneHot(4, 21), Column(31)),
    Feature("soft", lambda v, c, i: v.soft, 2, discrete=Column(2)),
    Feature("pair", lambda v, c, i: v.pair, 11, discrete=Column(11)),
    Feature("up_card", lambda v, c, i: v.up, 11, OneHot(1, 10), Column(11)),
    Feature("legal_plays", lambda v, c, i: v.legal >> i & 1, 2, discrete=Column(2),
            width=PLAYS, mask=True),
    Feature("cards", lambda v, c, i: v.length, 22, Scaled(10)),
    Feature("waiting", lambda v, c, i: v.waiting, MAX_HANDS, Scaled(3),
            Column(4, lambda hands, _: min(hands, 3))),
    Feature("waiting_value", lambda v, c, i: v.waiting_value, 11, OneHot(1, 10)),
    Feature("depletion", lambda v, c, i: c.depletion, lambda _: (0, 1), width=_with_count),
    Feature("running_count", lambda v, c, i: c.running, lambda o: _count_range(o, 1),
            Scaled(20, -10, 10), width=_with_count),
    Feature("true_count", lambda v, c, i: c.true, lambda o: _count_range(o, DECK),
            Scaled(5, -10, 10),
            Column(2 * MAX_COUNT + 1, lambda true, _: count_bucket(true, MAX_COUNT), -MAX_COUNT),
            width=_with_count),
    Feature("composition", lambda v, c, i: v.unseen[i] / c.unseen, lambda _: (0, 1),
            discrete=Column(DECK + 1, lambda share, _: np.rint(share * DECK), None),
            width=lambda o: 10 * o.composition),
    Feature("shown", lambda v, c, i: v.shown[i], lambda _: (0, 127), Scaled(1, 0, 127), Column(128),
            width=lambda o: 10 * o.show_cards),
    Feature("rules", lambda v, c, i: c.rules[i], lambda _: (0, 1),
            discrete=Column(841, lambda number, _: np.rint(number * np.float32(840)), None),
            width=lambda o: RULE_NUMBERS * o.observe_rules),
    Feature("bet", lambda v, c, i: v.bet, lambda o: (0, max(o.bets)), Scaled(lambda o: max(o.bets)),
            Column(lambda o: len(o.bets) + 1, lambda bet, bets: _place_of(bet, bets), None,
                   lambda o: (0, *o.bets)),
            width=lambda o: int(bool(o.bets))),
    Feature("legal_bets", lambda v, c, i: v.legal >> PLAYS + i & 1, 2, discrete=Column(2),
            width=lambda o: len(o.bets), mask=True),
    Feature("bankroll", lambda v, c, i: v.bankroll, lambda _: (0, MAX_BANKROLL),
            Scaled(lambda o: o.bankroll or 1, 0, 10),
            Column(21, lambda money, unit: min(max(money / unit[0], 0), 20), None,
                   lambda o: [(o.bankroll or 1) / 10]),
            width=lambda o: int(bool(o.bankroll))),
    Feature("rounds_left", lambda v, c, i: v.rounds_left, lambda o: (0, o.rounds or 1),
            Scaled(lambda o: o.rounds or 1), Column(lambda o: (o.rounds or 0) + 1),
            width=lambda o: int(bool(o.rounds))),
)
# fmt: on
DISCRETE_FIRST = ("total", "soft", "pair", "up_card", "waiting", "legal_plays", "legal_bets")
"""The discrete form begins with these features. The others follow in the order of `FEATURES`."""


def features_of(form: str) -> list[Feature]:
    """The features that a form can show, in its order."""
    if form != "discrete":
        return list(FEATURES)
    order = {name: place for place, name in enumerate(DISCRETE_FIRST)}
    shown = [feature for feature in FEATURES if feature.discrete]
    return sorted(shown, key=lambda feature: order.get(feature.name, len(order)))
