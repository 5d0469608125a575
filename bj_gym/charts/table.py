"""A policy as a lookup table, which compiled code can play without calling Python."""

from dataclasses import dataclass

import numpy as np

from bj_gym._compiled.records import Array, join_records
from bj_gym._inputs.errors import InputError
from bj_gym.actions import PLAYS
from bj_gym.counting import HI_LO, CountSystem
from bj_gym.observation.encoding import Encoding, Observation, hand_views
from bj_gym.situations import situations
from bj_gym.true_count import count_buckets, counts, new_counter
from bj_gym.wagers import money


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
        counters = self.counters(decks)
        true_counts = counts(views, counters[:1]).true
        if self.bet_count:
            true_counts = np.where(views["total"], true_counts, counts(views, counters[1:]).true)
        return self._look_up(views, true_counts)

    def counters(self, decks: int) -> Array:
        """The count records: the first is used for plays, and the last for bets."""
        systems = filter(None, (self.count or HI_LO, self.bet_count))
        return join_records([new_counter(system, decks) for system in systems])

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
        values = encoding.decode(observations)
        shown = encoding.config.count
        if self.count and (
            shown is None or shown.tags != self.count.tags or self.count.is_rough or self.bet_count
        ):
            raise InputError(
                f"these observations do not show the count that this strategy uses "
                f"({self.count.name}); use strategy.act(env)"
            )
        return self._look_up(
            hand_views(values), values.get("true_count", 0 * values["total"])[:, 0]
        )

    def _look_up(self, views: Array, true_counts: Array) -> Array:
        buckets = count_buckets(true_counts, self.max_count)
        plays = self.plays[buckets, situations(views)]
        return np.where(views["total"] == 0, PLAYS + self.bet_indices[buckets], plays)
