"""A policy as a lookup table, which compiled code can play without calling Python."""

from dataclasses import dataclass

import numpy as np

from bj_gym._compiled.records import Array
from bj_gym.actions import PLAYS
from bj_gym.counting import CountSystem
from bj_gym.view import count_buckets, counts, new_counter, situations


@dataclass(frozen=True, eq=False)
class PolicyTable:
    """A legal play for each count bucket and situation, and a bet for each bucket."""

    plays: Array  # int8 [bucket, situation]; one bucket if the count is not used
    count: CountSystem | None = None
    bets: tuple[float, ...] = (1.0,)
    ramp: Array | None = None  # [bucket]: an index into `bets`

    @property
    def max_count(self) -> int:
        """The buckets hold the floored true counts from `-max_count` to `max_count`."""
        return len(self.plays) // 2

    @property
    def bet_indices(self) -> Array:
        return np.zeros(len(self.plays), np.int64) if self.ramp is None else self.ramp

    def decide(self, views: Array, decks: int) -> Array:
        """An action for each view."""
        buckets = np.zeros(len(views), np.int64)
        if self.count:
            buckets = count_buckets(
                counts(views, new_counter(self.count, decks))[1], self.max_count
            )
        return self.look_up(views, buckets)

    def look_up(self, views: Array, buckets: Array) -> Array:
        plays = self.plays[buckets, situations(views)]
        return np.where(views["total"] == 0, PLAYS + self.bet_indices[buckets], plays)
