"""A policy as a lookup table, which compiled code can play without calling Python."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bj_gym._compiled.jit import entry, inlined, specialised
from bj_gym._compiled.records import Array, join_records
from bj_gym._inputs.errors import InputError
from bj_gym.game.actions import PLAYS
from bj_gym.game.counting import HI_LO, CountSystem
from bj_gym.game.situations import situation_of
from bj_gym.game.true_count import count_bucket, estimated_true_count, new_counter, read_counts
from bj_gym.game.view import View
from bj_gym.game.wagers import money
from bj_gym.observation.encoding import Encoding, Observation

_INT64 = np.dtype(np.int64)


@dataclass(frozen=True, eq=False)
class PolicyTable:
    """A legal play for each count bucket and situation, and a bet for each bucket."""

    plays: Array  # int8 [bucket, situation]; one bucket if the count is not used
    count: CountSystem | None = None
    bets: tuple[float, ...] = (1.0,)
    ramp: Array | None = None  # [bucket]: an index into `bets`
    bet_count: CountSystem | None = None  # where a side count makes it differ from `count`

    @property
    def max_count(self) -> int:
        """The buckets hold the floored true counts from `-max_count` to `max_count`."""
        return len(self.plays) // 2

    @property
    def bet_indices(self) -> Array:
        return np.zeros(len(self.plays), np.int64) if self.ramp is None else self.ramp

    def decide(self, views: Array, decks: int) -> Array:
        """Choose an action for each view."""
        views, actions = np.ascontiguousarray(views), np.empty(len(views), _INT64)
        _decide(views, self.counters(decks), *self._arrays, actions)
        return actions

    @cached_property
    def _arrays(self) -> tuple[Array, Array]:
        return np.ascontiguousarray(self.plays, np.int8), self.bet_indices.astype(np.int64)

    def counters(self, decks: int) -> Array:
        """The count records: the first is used for plays, and the last for bets."""
        if decks not in self._counters:
            systems = filter(None, (self.count or HI_LO, self.bet_count))
            self._counters[decks] = join_records([new_counter(system, decks) for system in systems])
        return self._counters[decks]

    @cached_property
    def _counters(self) -> dict[int, Array]:
        return {}

    def book(self, others: Array) -> tuple[Array, Array, Array, Array]:
        """Pack the arrays that `play_table` needs.

        They are the plays, a mask of the situations that depend on the count, the bet for each
        bucket, and `others`, the other players' plays.
        """
        varies = np.asarray((self.plays != self.plays[0]).any(axis=0))
        return self.plays, varies, np.array(self.bets, float)[self.bet_indices], others

    def steps(self) -> dict[int, float]:
        """The bet at each count where it changes. The first bet also applies to lower counts."""
        bets = [self.bets[index] for index in self.bet_indices]
        changes = (place for place, bet in enumerate(bets) if not place or bet != bets[place - 1])
        return {place - self.max_count: bets[place] for place in changes}

    def describe(self, min_bet: int) -> str:
        """Describe the ramp and the way of counting, or return "" if both are the defaults."""
        parts = []
        if self.count and self.count.is_rough:
            rounding = "" if self.count.true_count == "running" else f", {self.count.rounding}"
            parts.append(f"{self.count.true_count} count{rounding}")
        if self.bet_count:
            parts.append("aces counted for bets")
        if self.bets != (1,):
            steps: list[str] = []
            for count, bet in self.steps().items():
                cash = "" if min_bet == 1 else f" (${money(bet * min_bet)})"
                start = f" from {count:+d}" if steps else ""
                steps.append(f"{round(bet, 2):g}{cash}{start}" if bet else f"sit out{start}")
            parts.append(f"ramp {', '.join(steps)}")
        return "; ".join(parts)

    def read(self, observations: Observation, encoding: Encoding) -> Array:
        """Choose an action for each observation."""
        shown = encoding.config.count
        if self.count and (
            shown is None or shown.tags != self.count.tags or self.count.is_rough or self.bet_count
        ):
            raise InputError(
                f"these observations do not show the count that this strategy uses "
                f"({self.count.name}); use strategy.act(env)"
            )
        decoded = encoding.decode(observations)
        hands, column = decoded.hands, decoded.places["true_count"].start if self.count else -1
        actions = np.empty(len(hands), _INT64)
        _read(hands, decoded.numbers, column, *self._arrays, actions)
        return actions


@inlined
def _look_up(view: View, true_count: float, plays: Array, ramp: Array) -> int:
    bucket = count_bucket(true_count, len(plays) // 2)
    if view.total == 0:
        return int(PLAYS + ramp[bucket])
    return int(plays[bucket, situation_of(view.total, view.soft, view.pair, view.up, view.legal)])


@specialised
@entry
def _decide(views: Array, counters: Array, plays: Array, ramp: Array, actions: Array) -> None:
    for index in range(len(views)):
        view = views[index]
        counter = counters[0 if view.total else len(counters) - 1]
        true_count = estimated_true_count(counter, read_counts(counter, view))
        actions[index] = _look_up(view, true_count, plays, ramp)


@specialised
@entry
def _read(
    hands: Array, numbers: Array, column: int, plays: Array, ramp: Array, actions: Array
) -> None:
    """`column` is the true count's place in `numbers`, or negative if the count is not used."""
    for index in range(len(hands)):
        true_count = numbers[index, column] if column >= 0 else 0.0
        actions[index] = _look_up(hands[index], true_count, plays, ramp)
