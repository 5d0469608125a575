"""Adds up sampled shoes, in sums of a fixed size, and gives their ratios with errors.

Shoes are independent, so the scatter of their sums gives the error. What their richness explains
is taken out of every sum, by regression.
"""

import itertools
import math
import sys
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from bj_gym._compiled.records import Array
from bj_gym.actions import PLAYS, Action
from bj_gym.cards import value_name
from bj_gym.charts.cells import row_name
from bj_gym.engine.tally import MAX_TALLIED
from bj_gym.evaluation.mistakes import Mistake
from bj_gym.evaluation.results import MIN_SAMPLES
from bj_gym.evaluation.shoes.sampling import (
    DEPTHS,
    MIN_BATCHES,
    ROUNDS,
    SamplingConfig,
    ShoeBatch,
    ShoeSampler,
)
from bj_gym.situations import LEGAL_SETS, ROWS, situations

ShoeProgress = Callable[[float, float], object]
"""Takes the share of the work that is done, and the standard error so far."""
PER_ROUND, OF_CEILING, IN_BETTING, IN_PLAY, IN_INSURANCE = np.eye(5)
"""Weights for the columns, which pick out a sum."""
REGRET = IN_BETTING + IN_PLAY + IN_INSURANCE
WON = OF_CEILING - REGRET
_MISTAKES = ROWS, 11, 2, PLAYS, PLAYS  # row, up card, after a split, played, best


class _Sums(NamedTuple):
    products: Array  # over shoes, of: the columns, the richness, and 1
    by_count: Array  # [2, bucket, column]: plain, and times the richness
    by_depth: Array
    made: Array  # [2, *_MISTAKES]: the cost of each mistake, and how often it is made


class ShoeTotals:
    def __init__(self) -> None:
        self.interrupted = False
        shapes = (7, 7), (2, 2 * MAX_TALLIED + 1, 5), (2, DEPTHS, 5), (2, *_MISTAKES)
        self._sums = _Sums(*map(np.zeros, shapes))

    @property
    def shoes(self) -> int:
        return int(self._sums.products[-1, -1])

    @property
    def rounds(self) -> int:
        return int(self._sums.products[ROUNDS, -1])

    def gather(
        self,
        sampler: ShoeSampler,
        sampling_config: SamplingConfig,
        wanted: Array,
        progress: ShoeProgress | None,
    ) -> None:
        """Until the survey is done. Its precision is for each row of weights in `wanted`."""
        try:
            for number in itertools.count(1):
                tables = min(sampler.tables, (sampling_config.shoes or sys.maxsize) - self.shoes)
                self._add(sampler.batch(number, tables))
                aim, error = sampling_config.precision, max(self.ratio(each)[1] for each in wanted)
                if sampling_config.share_precision:
                    aim, error = sampling_config.share_precision, self.ratio(WON, OF_CEILING)[1]
                done = min(number / MIN_BATCHES, (aim / max(error, aim)) ** 2)
                if sampling_config.shoes:
                    done = self.shoes / sampling_config.shoes
                if progress:
                    progress(done, error)
                if done == 1:
                    return
        except KeyboardInterrupt:
            if not self.shoes:
                raise
            self.interrupted = True

    def _add(self, batch: ShoeBatch) -> None:
        shoes, made = len(batch.richness), np.zeros((2, *_MISTAKES))
        by_shoe = _sums(batch.shoe_of, batch.columns, shoes)
        by_shoe = np.column_stack([by_shoe, batch.richness, np.ones(shoes)])
        both = batch.columns, batch.columns * batch.richness[batch.shoe_of, None]
        by_count = np.stack([_sums(batch.count_of, each, 2 * MAX_TALLIED + 1) for each in both])
        by_depth = np.stack([_sums(batch.depth_of, each, DEPTHS) for each in both])
        if batch.valued:
            views, played, best, losses, weights = batch.valued
            rows = situations(views) // (10 * LEGAL_SETS)
            cells = rows, views["up"], (views["held"] > 1).astype(int), played, best
            np.add.at(made[0], cells, losses)
            np.add.at(made[1], cells, weights)
        new = by_shoe.T @ by_shoe, by_count, by_depth, made
        # In one statement, so that Ctrl-C leaves no batch half added.
        self._sums = _Sums(*(old + more for old, more in zip(self._sums, new, strict=True)))

    def _as_if_usual(self, sums: Array) -> Array:
        """From plain sums and sums times the richness, those of shoes whose mean richness is 0."""
        squares, total = self._sums.products[-2, -2:]
        mean = total / self.shoes
        scatter = squares - total * mean
        if self.shoes < MIN_SAMPLES or scatter < 1e-12:
            return np.asarray(sums[0])
        return np.asarray(sums[0] - total / scatter * (sums[1] - mean * sums[0]))

    def ratio(self, top: Array, bottom: Array = PER_ROUND) -> tuple[float, float]:
        """One sum of columns over another, and its standard error."""
        sums, products = self._as_if_usual(self._sums.by_depth).sum(axis=0), self._sums.products
        ratio = float(top @ sums / (bottom @ sums))
        if self.shoes < MIN_SAMPLES:
            return ratio, math.inf
        rest = top - ratio * bottom
        along = rest @ products[:5, 5:]
        scatter = rest @ products[:5, :5] @ rest - along @ np.linalg.pinv(products[5:, 5:]) @ along
        return ratio, math.sqrt(max(float(scatter), 0)) / abs(float(bottom @ sums))

    def by_count(self) -> Array:
        """[bucket, column], for each round of the whole shoe."""
        return self._per_round(self._sums.by_count)

    def by_depth(self) -> Array:
        return self._per_round(self._sums.by_depth)

    def _per_round(self, sums: Array) -> Array:
        usual = self._as_if_usual(sums)
        return np.asarray(usual / usual[:, ROUNDS].sum())

    def mistakes(self) -> list[Mistake]:
        """From the decisions that were valued, in proportion to the losses of all."""
        costs, times = self._sums.made / self.rounds
        if costs.any():
            costs = costs * self.ratio(IN_PLAY + IN_INSURANCE)[0] / costs.sum()
        found = []
        for cell in map(tuple, np.argwhere(costs > 1e-13).tolist()):
            row, up, split, played, best = cell
            hand = row_name(row), value_name(up), bool(split)
            cost, frequency = float(costs[cell]), float(times[cell])
            found.append(Mistake(*hand, Action(played), Action(best), cost, frequency))
        return sorted(found, key=lambda mistake: -mistake.cost)


def _sums(groups: Array, columns: Array, size: int) -> Array:
    return np.stack([np.bincount(groups, column, size) for column in columns.T], axis=1)
