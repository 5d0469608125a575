"""A counting system's indices: the count from which each play is best.

The solver values every hand on a row of *typical* shoes, one per true count: the mean composition
at that count, half-way to the cut card. Values between those counts are interpolated.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from bj_gym._compiled.records import Array
from bj_gym._inputs.values import as_int
from bj_gym._system.disk_cache import Tables, disk_cached
from bj_gym.charts.cells import (
    ORDERS,
    SHOWN_ROWS,
    UP_CARDS,
    best_orders,
    by_situation,
    plays_of,
    row_name,
)
from bj_gym.charts.index import Index
from bj_gym.game.actions import DOUBLE, HIT, INSURANCE, PLAYS, SPLIT, STAND, SURRENDER, Action
from bj_gym.game.cards import ACE, DECK, RANKS, value_name
from bj_gym.game.counting import CountSystem
from bj_gym.game.rules import Rules
from bj_gym.game.situations import FIRST_PAIR_ROW, INSURANCE_SITUATION, LEGAL_SETS, ROWS
from bj_gym.solver.game import Game
from bj_gym.strategy.chart import basic_strategy, every_hand
from bj_gym.strategy.removal import SHARES

_SWITCHES = {SPLIT: 4, STAND: 1, DOUBLE: 2, SURRENDER: 8}
"""The bit of an order's index that selects each play. Standing clears its bit instead."""

_PAIR_OF_TOTAL = {2 * value: FIRST_PAIR_ROW + value - 1 for value in range(3, 11)}

_SHOES, _MAX_RUNNING = 13, 255

_MAX_COUNT_PER_SD = 12
"""Buckets run to this many times the tags' standard deviation: 11 for Hi-Lo."""


@dataclass(frozen=True)
class Analysis:
    indices: list[Index]
    gains: Array  # [bucket, situation, play]: value x the situation's frequency per round
    typical_edges: Array  # by bucket


def _list_indices(orders: Array, insures: Array) -> list[Index]:
    """List the indices, given orders by [bucket, row, up - 1] and insurance by bucket."""
    result = _index("any", value_name(ACE), INSURANCE, insures)
    for row in SHOWN_ROWS:
        for up in UP_CARDS:
            cell = [ORDERS[order] for order in orders[:, row, up - 1]]
            for play in _SWITCHES:
                made = np.array([play in order for order in cell])
                result += _index(row_name(row), value_name(up), play, made)
    return result


def with_indices(chart: Array, indices: Iterable[Index], max_count: int) -> Array:
    """Apply indices to a chart's orders, and return the plays by [bucket, situation].

    A pair with no index of its own follows the index of its total.
    """
    counts, rows = np.arange(-max_count, max_count + 1), {row_name(row): row for row in SHOWN_ROWS}
    orders, insures = np.tile(chart, (len(counts), 1, 1)), np.zeros(len(counts), bool)
    made = {
        (rows.get(i.hand, 0), RANKS.index(i.up), Action[i.play.upper()]): (
            counts >= i.count if i.above else counts <= i.count
        )
        for i in indices
    }
    for (row, up, play), where in made.items():
        if play == INSURANCE:
            insures = where
        else:
            orders[:, row, up] = _switched(orders[:, row, up], play, where)
    for (row, up, play), where in made.items():
        pair = _PAIR_OF_TOTAL.get(row)
        if pair and (pair, up, play) not in made:
            cell = orders[:, pair, up]
            splits_first = (cell & _SWITCHES[SPLIT] > 0) & (play == SURRENDER)
            cell[:] = np.where(splits_first, cell, _switched(cell, play, where))
    insurance = np.where(insures, INSURANCE, STAND)
    return np.stack([plays_of(*bucket) for bucket in zip(orders, insurance, strict=True)])


def _switched(orders: Array, play: int, made: Array) -> Array:
    bit = _SWITCHES[play]
    return np.where(made != (play == STAND), orders | bit, orders & ~bit)


def _index(hand: str, up: str, play: int, made: Array) -> list[Index]:
    fit = threshold(made)
    return [Index(hand, up, Action(play).name.lower(), *fit)] if fit else []


def threshold(made: Array) -> tuple[int, bool] | None:
    """Fit a threshold to the buckets in which a play is made, as `(count, above)`.

    Returns None if always or never making the play fits best. If the play switches more than once,
    the more frequent counts get more weight.
    """
    size = len(made)
    weights = np.exp(-8 * np.abs(np.linspace(-1, 1, size)))
    lead = np.concatenate([[0], np.cumsum(np.where(made, weights, -weights))])
    above = bool(lead[-1] - lead.min() >= lead.max())
    first = int(lead.argmin() if above else lead.argmax())
    return (first - size // 2 - (not above), above) if 0 < first < size else None


def typical_shoe(rules: Rules, system: CountSystem, true_count: float) -> Array:
    """The expected composition of the unseen cards at a true count of a balanced system."""
    tags = np.array(system.tags)
    cards = rules.deck_count * DECK * (1 - rules.penetration / 2)
    tilt = 1 - true_count / DECK * tags / (SHARES @ tags**2)
    return np.asarray(np.maximum(cards * SHARES * tilt, 0))


@lru_cache(maxsize=16)
def analyse(rules: Rules, system: CountSystem) -> Analysis:
    balanced = system.balanced()
    tags = np.array(balanced.tags)
    spread = _MAX_COUNT_PER_SD * float(np.sqrt(SHARES @ tags**2))
    grid = np.linspace(-1.15, 1.15, _SHOES) * spread

    def solve_shoes() -> Tables:
        chart = basic_strategy(rules).table.plays[0]
        games = (Game(rules, typical_shoe(rules, balanced, count)) for count in grid)
        sums, edges = zip(*(_situation_sums(game, tags, chart) for game in games), strict=True)
        return {"sums": np.array(sums), "round_values": np.array(edges)}

    solved = disk_cached(("typical shoes", rules, balanced), solve_shoes)
    sums, edges = solved["sums"], solved["round_values"]

    # Each situation's values are placed at the count that the player sees once its cards are out.
    middles = _bucket_midpoints(rules, system, spread)
    gains = np.zeros((len(middles), ROWS * 10 * LEGAL_SETS, PLAYS))
    for situation in np.flatnonzero(sums[..., 0].any(axis=0)):
        rows = sums[sums[:, situation, 0] > 0, situation]
        weights, means = rows[:, 0], rows[:, 1:] / rows[:, :1]
        for play in range(PLAYS):
            gains[:, situation, play] = weights.mean() * np.interp(
                middles, means[:, 0], means[:, 1 + play]
            )
    insures = gains[:, INSURANCE_SITUATION, INSURANCE] > 0
    orders = np.stack([_orders(bucket) for bucket in gains])
    typical_edges = np.interp(middles, grid, edges)
    return Analysis(_list_indices(orders, insures), gains.astype(np.float32), typical_edges)


def _orders(gains: Array) -> Array:
    """One bucket's best orders, with no double, split or surrender that a hit or a stand beats.

    Otherwise a bad surrender might be chosen only so that hands of three cards can stand.
    """
    cells = gains.reshape(-1, LEGAL_SETS, PLAYS).copy()
    for play in (DOUBLE, SPLIT, SURRENDER):
        is_allowed = (2 * np.arange(LEGAL_SETS) + 1) >> play & 1
        sums = is_allowed @ cells
        cells[sums[:, play] < sums[:, [STAND, HIT]].max(axis=1), :, play] = -1
    return best_orders(cells, cells)


def _bucket_midpoints(rules: Rules, system: CountSystem, spread: float) -> Array:
    """The exact, balanced true count at the middle of each bucket of the player's count."""
    if system.true_count == "running":
        decks = rules.deck_count * (1 - rules.penetration / 2)
        final = system.start(rules.deck_count) + system.imbalance * rules.deck_count
        most = int(abs(final - decks * system.imbalance) + decks * spread) + 1
        as_int("the range of a running count with these tags", most, 1, _MAX_RUNNING)
        counts = np.arange(-most, most + 1) + 0.5 * any(tag % 1 for tag in system.tags)
        return np.asarray(system.imbalance + (counts - final) / decks)
    counts = np.arange(-np.ceil(spread), np.ceil(spread) + 1)
    offsets = {"floor": 0.5, "round": 0, "truncate": np.sign(counts) / 2}
    return np.asarray(counts + offsets[system.rounding])


def _situation_sums(game: Game, tags: Array, chart: Array) -> tuple[Array, float]:
    """Return sums by situation for one shoe, and the shoe's edge.

    The columns are the frequency, then the frequency times the observed count, and then the
    frequency times each play's value.
    """
    where, drawing = every_hand(game)
    frequency = (
        game.hand_values.visit_probs(game.start, np.eye(PLAYS)[chart[where]]) + 1e-3 * drawing
    )
    left = game.left
    observed_count = (
        (tags - (left @ tags)[:, None]) * DECK / np.maximum(left.sum(axis=1) - 1, 1)[:, None]
    )
    columns = np.dstack([np.ones_like(observed_count), observed_count, game.values])
    sums = by_situation(where.ravel(), (frequency[..., None] * columns).reshape(where.size, -1))
    edge = game.ev
    if game.rules.insurance:
        offers, insurance_value = (
            game.start[:, ACE - 1],
            1.5 * game.hand_values.natural[:, ACE - 1] - 0.5,
        )
        sums[INSURANCE_SITUATION, :2] = offers.sum(), offers @ observed_count[:, ACE - 1]
        sums[INSURANCE_SITUATION, 2 + INSURANCE] = offers @ insurance_value
        edge += max(float(offers @ insurance_value), 0)
    return sums, edge
