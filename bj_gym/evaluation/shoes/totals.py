"""Accumulates sampled shoes in constant memory, and computes ratios with standard errors.

Shoes are independent, so the variance of the per-shoe sums gives the standard error. The part of
each sum that the shoe's richness (the control variate) explains is removed by regression.
"""

import itertools
import math
import sys
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from bj_gym._compiled.records import Array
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
from bj_gym.game.actions import PLAYS, Action
from bj_gym.game.cards import value_name
from bj_gym.game.situations import LEGAL_SETS, ROWS, situations

ShoeProgress = Callable[[float, float], object]
"""A callback that takes the fraction of the work done and the current standard error."""
PER_ROUND, OF_CEILING, IN_BETTING, IN_PLAY, IN_INSURANCE = np.eye(5)
"""One-hot weights, each of which selects one column."""
REGRET = IN_BETTING + IN_PLAY + IN_INSURANCE
WON = OF_CEILING - REGRET
_MISTAKES_SHAPE = ROWS, 11, 2, PLAYS, PLAYS  # row, up card, after a split, played, best


class _Sums(NamedTuple):
    products: Array  # X'X, where a shoe's row of X is its column sums, its richness and 1
    by_count: Array  # [2, bucket, column]: plain, and times the richness
    by_depth: Array
    mistakes: Array  # [2, *_MISTAKES_SHAPE]: each mistake's cost and frequency


class ShoeTotals:
    def __init__(self) -> None:
        self.interrupted = False
        shapes = (7, 7), (2, 2 * MAX_TALLIED + 1, 5), (2, DEPTHS, 5), (2, *_MISTAKES_SHAPE)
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
        targets: Array,
        progress: ShoeProgress | None,
    ) -> None:
        """Sample batches of shoes until the stopping rule of `sampling_config` is met.

        The precision must be reached for every row of column weights in `targets`.
        """
        try:
            for batch_index in itertools.count(1):
                tables = min(sampler.tables, (sampling_config.shoes or sys.maxsize) - self.shoes)
                self._add(sampler.batch(batch_index, tables))
                target_stderr, error = (
                    sampling_config.precision,
                    max(self.ratio(weights)[1] for weights in targets),
                )
                if sampling_config.share_precision:
                    target_stderr, error = (
                        sampling_config.share_precision,
                        self.ratio(WON, OF_CEILING)[1],
                    )
                done = min(
                    batch_index / MIN_BATCHES, (target_stderr / max(error, target_stderr)) ** 2
                )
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
        shoes, mistakes = len(batch.richness), np.zeros((2, *_MISTAKES_SHAPE))
        by_shoe = _sum_by_group(batch.shoe_of, batch.columns, shoes)
        by_shoe = np.column_stack([by_shoe, batch.richness, np.ones(shoes)])
        plain_and_weighted = batch.columns, batch.columns * batch.richness[batch.shoe_of, None]
        by_count = np.stack(
            [
                _sum_by_group(batch.count_of, columns, 2 * MAX_TALLIED + 1)
                for columns in plain_and_weighted
            ]
        )
        by_depth = np.stack(
            [_sum_by_group(batch.depth_of, columns, DEPTHS) for columns in plain_and_weighted]
        )
        if batch.valued:
            views, played, best, losses, weights = batch.valued
            rows = situations(views) // (10 * LEGAL_SETS)
            cells = rows, views["up"], (views["held"] > 1).astype(int), played, best
            np.add.at(mistakes[0], cells, losses)
            np.add.at(mistakes[1], cells, weights)
        new = by_shoe.T @ by_shoe, by_count, by_depth, mistakes
        # In one statement, so that Ctrl-C leaves no batch half added.
        self._sums = _Sums(
            *(old + increment for old, increment in zip(self._sums, new, strict=True))
        )

    def _adjust_for_richness(self, sums: Array) -> Array:
        """Adjust sums by regression to what they would be if the mean richness were 0.

        `sums[0]` holds the plain sums, and `sums[1]` the sums weighted by richness.
        """
        squares, total = self._sums.products[-2, -2:]
        mean = total / self.shoes
        sum_sq_dev = squares - total * mean
        if self.shoes < MIN_SAMPLES or sum_sq_dev < 1e-12:
            return np.asarray(sums[0])
        return np.asarray(sums[0] - total / sum_sq_dev * (sums[1] - mean * sums[0]))

    def ratio(self, numerator: Array, denominator: Array = PER_ROUND) -> tuple[float, float]:
        """Return the ratio of two weighted sums of columns, and its standard error."""
        sums, products = (
            self._adjust_for_richness(self._sums.by_depth).sum(axis=0),
            self._sums.products,
        )
        ratio = float(numerator @ sums / (denominator @ sums))
        if self.shoes < MIN_SAMPLES:
            return ratio, math.inf
        residual = numerator - ratio * denominator
        cross_products = residual @ products[:5, 5:]
        sum_sq_dev = (
            residual @ products[:5, :5] @ residual
            - cross_products @ np.linalg.pinv(products[5:, 5:]) @ cross_products
        )
        return ratio, math.sqrt(max(float(sum_sq_dev), 0)) / abs(float(denominator @ sums))

    def by_count(self) -> Array:
        """Return the sums by true count, [bucket, column], divided by the number of all rounds."""
        return self._per_round(self._sums.by_count)

    def by_depth(self) -> Array:
        return self._per_round(self._sums.by_depth)

    def _per_round(self, sums: Array) -> Array:
        adjusted = self._adjust_for_richness(sums)
        return np.asarray(adjusted / adjusted[:, ROUNDS].sum())

    def mistakes(self) -> list[Mistake]:
        """List the mistakes in the sampled decisions, with costs scaled to the total loss."""
        costs, times = self._sums.mistakes / self.rounds
        if costs.any():
            costs = costs * self.ratio(IN_PLAY + IN_INSURANCE)[0] / costs.sum()
        mistakes = []
        for cell in map(tuple, np.argwhere(costs > 1e-13).tolist()):
            row, up, split, played, best = cell
            hand = row_name(row), value_name(up), bool(split)
            cost, frequency = float(costs[cell]), float(times[cell])
            mistakes.append(Mistake(*hand, Action(played), Action(best), cost, frequency))
        return sorted(mistakes, key=lambda mistake: -mistake.cost)


def _sum_by_group(groups: Array, columns: Array, size: int) -> Array:
    return np.stack([np.bincount(groups, column, size) for column in columns.T], axis=1)
