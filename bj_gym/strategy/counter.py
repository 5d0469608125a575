"""A card counter's strategy: a counting system, a set of indices, and a bet for each count."""

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import cast

import numpy as np

from bj_gym._inputs.errors import InputError
from bj_gym._inputs.values import as_choice, as_float, as_int
from bj_gym.charts.index import Index
from bj_gym.charts.table import PolicyTable
from bj_gym.formats.ramps import RampSource, read_ramp
from bj_gym.game.actions import Action
from bj_gym.game.cards import Cards
from bj_gym.game.counting import MAX_TAG, CountSource, CountSystem, load_count
from bj_gym.game.rule_loading import RulesSource, load_rules
from bj_gym.game.rules import Rules
from bj_gym.game.situations import situations
from bj_gym.game.true_count import count_bucket
from bj_gym.game.wagers import read_bets
from bj_gym.strategy.base import TableStrategy
from bj_gym.strategy.chart import basic_strategy
from bj_gym.strategy.index_sets import chosen_indices
from bj_gym.strategy.indices import analyse, with_indices
from bj_gym.strategy.ramps import Measured, best_ramp, kelly_ramp, measure, with_ramp
from bj_gym.strategy.removal import (
    INSURANCE_EFFECTS,
    STANDARD_GAME,
    correlation,
    effects_of_removal,
)

_ROUNDS, _QUICK_ROUNDS, _NEAR_ZERO_EDGE = 40_000_000, 4_000_000, 6e-4
"""A short simulation gives the sign of each edge. The long one is needed if an edge is near 0."""


class CountStrategy(TableStrategy):
    """A card counter: basic strategy with deviations at its indices, and a bet for each count."""

    def __init__(
        self,
        rules: Rules,
        system: CountSystem,
        taken: CountSystem,
        for_bets: CountSystem | None,
        indices: Sequence[Index],
    ) -> None:
        self.system, self._taken = system, taken
        self._play = rules, taken, for_bets, tuple(indices)
        super().__init__(system.name, rules, _table(*self._play))
        self._counts = range(-self.table.max_count, self.table.max_count + 1)

    def measured(self, rounds: int = _ROUNDS) -> Measured:
        return _measured(*self._play, rounds)

    def knowing(self, indices: Sequence[Index]) -> "CountStrategy":
        """A flat-betting copy of this strategy with different indices."""
        return CountStrategy(self.rules, self.system, self._taken, self.table.bet_count, indices)

    def choose_bets(self, bets: tuple[float, ...], kelly: float | None) -> None:
        self.table = replace(self.table, bets=bets)
        if len(bets) > 1:
            edges = self.measured(_QUICK_ROUNDS).edges
            if kelly or np.abs(edges).min() < _NEAR_ZERO_EDGE:
                edges = self.measured().edges
            ramp = best_ramp(edges, bets) if kelly is None else kelly_ramp(edges, bets, kelly)
            self.table = replace(self.table, ramp=ramp)

    @property
    def edges(self) -> dict[int, float]:
        """The edge of the rounds that begin at each floored true count."""
        return dict(zip(self._counts, self.measured().edges.tolist(), strict=True))

    @property
    def ramp(self) -> dict[int, float]:
        """The bet at each floored true count."""
        bets = (self.table.bets[index] for index in self.table.bet_indices)
        return dict(zip(self._counts, bets, strict=True))

    @property
    def indices(self) -> list[Index]:
        """The indices: each deviation from basic strategy, with the counts at which it applies."""
        return list(self._play[-1])

    def index_values(self) -> dict[Index, float]:
        """Estimate what each index alone adds to a round with this ramp, most valuable first."""
        weights = self.measured(_QUICK_ROUNDS).frequency * list(self.ramp.values())
        gains, basic = analyse(self.rules, self._taken).gains, basic_strategy(self.rules)
        values, usual = {}, basic.table.plays[0]
        for index in self.indices:
            plays = with_indices(basic.orders, [index], self.table.max_count)
            buckets, where = np.nonzero(plays != usual)
            gain = (
                gains[buckets, where, plays[buckets, where]] - gains[buckets, where, usual[where]]
            )
            values[index] = float(weights[buckets] @ gain)
        return dict(sorted(values.items(), key=lambda item: -item[1]))

    @property
    def effects_of_removal(self) -> tuple[float, ...]:
        return effects_of_removal(self.rules)

    @property
    def betting_correlation(self) -> float:
        """The betting correlation in the standard one-deck game, as it is usually published."""
        return correlation(self._bet_tags, effects_of_removal(STANDARD_GAME))

    @property
    def betting_correlation_here(self) -> float:
        """The betting correlation with the effects of removal under this strategy's rules."""
        return correlation(self._bet_tags, self.effects_of_removal)

    @property
    def _bet_tags(self) -> tuple[float, ...]:
        return (self.table.bet_count or self.system).tags

    @property
    def insurance_correlation(self) -> float:
        return correlation(self.system.tags, INSURANCE_EFFECTS)

    def stored_count(self) -> dict[str, object]:
        """The counting system, in the form in which a chart file stores it."""
        stored = {"name": self.system.name, "tags": self.system.tags}
        if self._taken.is_rough:
            stored |= {"true_count": self._taken.true_count, "rounding": self._taken.rounding}
        return {**stored, **({"bet_tags": self._bet_tags} if self.table.bet_count else {})}

    def advise_at(self, true_count: float, hand: Cards, up: Cards, *, hands: int = 1) -> Action:
        """Like `advise`, but at a given true count, which includes the cards on the table."""
        bucket = count_bucket(as_float("true_count", true_count, -1e6, 1e6), self.table.max_count)
        return Action(self.table.plays[bucket, situations(self._view(hand, up, hands, None))[0]])


def count_strategy(
    rules: RulesSource = "stardust",
    count: CountSource = "hi-lo",
    *,
    bets: Sequence[float] | str | None = None,
    kelly: float | str | None = None,
    ramp: RampSource | None = None,
    indices: int | str | os.PathLike[str] = "all",
    side_count: str | None = None,
    true_count: str = "exact",
    rounding: str = "floor",
) -> CountStrategy:
    """Compute a card counter's indices and bets. Bets are in minimum bets.

    Arguments:
        rules: a casino's name, a rules file, a mapping or a `Rules`.
        count: a counting system's name; or its tags, as ten numbers from ace to ten, or by card.
        bets: the bet sizes to choose from. At each count, the most profitable one is chosen.
        kelly: a bankroll. At each count, the largest of `bets` within the Kelly bet is chosen.
        ramp: instead of `bets`, the bet from each true count upwards, such as `{2: 2, 3: 4}`.
            A bet of 0 sits out the round.
        indices: the deviations from basic strategy to use. Give "all", "none", "i18" (the
            Illustrious 18), "fab4" (the Fab 4), several of these joined by "+", a number N for
            the N most valuable, or a file.
        side_count: "aces" adjusts the count used for betting by the number of aces left.
        true_count: how precisely the remaining decks are estimated: "exact", "half-deck" or
            "whole-deck". "running" uses the running count instead of a true count.
        rounding: how the true count is rounded to an integer: "floor", "truncate" or "round".

    Returns:
        A `CountStrategy`, which is a policy and has `advise` and `advise_at`.
    """
    loaded, system = load_rules(rules), load_count(count)
    loaded.require_finite_shoe("counting")
    system.check_tags()
    if ramp is not None and (bets is not None or kelly is not None):
        raise InputError("give a ramp, or bets for it to choose from, but not both")
    if kelly is not None and bets is None:
        raise InputError("kelly needs bets to choose from, such as bets=(1, 2, 4, 8)")
    bankroll = None if kelly is None else as_float("the Kelly bankroll", kelly, 1, 1e12)
    sizes = (1.0,) if bets is None else read_bets(bets, loaded)
    taken = system.with_estimation(true_count, rounding)
    is_running = taken.true_count == "running"
    steps = None if ramp is None else read_ramp(ramp, loaded, is_running)
    for_bets = None if side_count is None else _with_side_count(loaded, taken, side_count)

    def build(known: Sequence[Index]) -> CountStrategy:
        counter = CountStrategy(loaded, system, taken, for_bets, known)
        if steps:
            counter.table = with_ramp(counter.table, steps)
        else:
            counter.choose_bets(sizes, bankroll)
        return counter

    computed = analyse(loaded, taken).indices
    index_limit = number_of_indices(indices)
    if index_limit is None:
        return build(chosen_indices(cast(str, indices), computed, is_running))
    return build(list(build(computed).index_values())[:index_limit])


def number_of_indices(indices: object) -> int | None:
    """Parse `indices` as a number of indices, or return None if it names a set or a file."""
    if isinstance(indices, os.PathLike) or (isinstance(indices, str) and not indices.isdecimal()):
        return None
    return as_int("the number of indices", indices, 0, 10_000)


def _with_side_count(rules: Rules, system: CountSystem, side_count: str) -> CountSystem:
    """Add an ace side count, with the integer weight that best fits the effects of removal."""
    as_choice("side_count", side_count, ("aces",))
    if system.true_count == "running":
        raise InputError("a side count adjusts a true count, so it cannot go with a running count")
    effects = effects_of_removal(rules)
    ace_weight = max(
        range(MAX_TAG), key=lambda weight: correlation(system.with_aces(weight).tags, effects)
    )
    if not ace_weight:
        raise InputError(f"{system.name} counts aces well enough that a side count adds nothing")
    return system.with_aces(ace_weight)


def _table(
    rules: Rules, system: CountSystem, for_bets: CountSystem | None, indices: Sequence[Index]
) -> PolicyTable:
    max_count = len(analyse(rules, system).typical_edges) // 2
    plays = with_indices(basic_strategy(rules).orders, indices, max_count)
    return PolicyTable(plays, system, bet_count=for_bets)


@lru_cache(maxsize=32)
def _measured(
    rules: Rules,
    system: CountSystem,
    for_bets: CountSystem | None,
    indices: tuple[Index, ...],
    rounds: int,
) -> Measured:
    guesses = analyse(rules, system).typical_edges
    return measure(rules, _table(rules, system, for_bets, indices), guesses, rounds)
