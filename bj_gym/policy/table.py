"""A policy as a lookup table, which compiled code can play without calling Python."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bj_gym._compiled.records import Array
from bj_gym._inputs.errors import InputError
from bj_gym.actions import PLAYS
from bj_gym.counting import HI_LO, CountSystem
from bj_gym.observation.encoding import Encoding, Observation, hand_views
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
        return self._look_up(views, counts(views, new_counter(self.count or HI_LO, decks)).true)

    def read(self, observations: Observation, encoding: Encoding) -> Array:
        """An action for each observation."""
        values = encoding.decode(observations)
        shown = encoding.options.count
        if self.count and (shown is None or shown.tags != self.count.tags):
            raise InputError(
                f"these observations do not show the count that this strategy plays by "
                f"({self.count.name}); use strategy.act(env)"
            )
        return self._look_up(
            hand_views(values), values.get("true_count", 0 * values["total"])[:, 0]
        )

    def _look_up(self, views: Array, true_counts: Array) -> Array:
        buckets = count_buckets(true_counts, self.max_count)
        plays = self.plays[buckets, situations(views)]
        return np.where(views["total"] == 0, PLAYS + self.bet_indices[buckets], plays)


def bets_as_offered(actions: Array, bets: Sequence[float], offered: Sequence[float]) -> Array:
    """A strategy's actions, with its `bets` numbered as an env that has `offered` numbers them."""
    if not (actions >= PLAYS).any():
        return actions
    wanted = [min(offered)] if tuple(bets) == (1,) else bets
    for bet in set(wanted) - set(offered):
        raise InputError(f"this strategy bets {bet:g}, but the env's bets are {offered}")
    return np.array([*range(PLAYS), *(PLAYS + offered.index(bet) for bet in wanted)])[actions]
