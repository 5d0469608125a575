"""Count-aware play: the best chart, insurance decision and bet for each true count.

The solver values every hand on a row of *typical* shoes, one per true count: the mean composition
at that count, half-way to the cut card. Values between those counts are interpolated.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from bj_gym._compiled.records import Array
from bj_gym._inputs.values import as_float
from bj_gym.actions import DOUBLE, INSURANCE, PLAYS, SPLIT, STAND, SURRENDER, Action
from bj_gym.cards import ACE, DECK, RANKS, Cards, value_name
from bj_gym.counting import CountSource, CountSystem, load_count
from bj_gym.policy.cells import (
    ORDERS,
    SHOWN_ROWS,
    UP_CARDS,
    best_orders,
    by_situation,
    plays_of,
    row_name,
)
from bj_gym.policy.table import PolicyTable
from bj_gym.rules import Rules, RulesSource, load_rules
from bj_gym.solver.game import Game
from bj_gym.strategy.base import TableStrategy
from bj_gym.strategy.chart import basic_strategy, every_hand
from bj_gym.strategy.ramps import best_ramp, kelly_ramp, measured_edges
from bj_gym.strategy.removal import (
    INSURANCE_EFFECTS,
    SHARES,
    STANDARD_GAME,
    correlation,
    effects_of_removal,
)
from bj_gym.view import INSURANCE_SITUATION, LEGAL_SETS, ROWS, count_bucket, situations
from bj_gym.wagers import read_bets

_SWITCHES = {SPLIT: 4, STAND: 1, DOUBLE: 2, SURRENDER: 8}
"""The bit of an order's number that each play turns on; standing turns its bit off."""
_ROUNDS, _FEW_ROUNDS, _CLOSE = 40_000_000, 4_000_000, 6e-4
"""A few rounds settle the sign of each edge, unless one is close to 0."""
_SHOES = 13
_MAX_COUNT_PER_SD = 12
"""Buckets run to this many times the tags' standard deviation: 11 for Hi-Lo."""


@dataclass(frozen=True)
class Index:
    """Make `play` at floored true counts of `count` or more; or less, if not `above`."""

    hand: str
    up: str
    play: str
    count: int
    above: bool = True


@dataclass(frozen=True)
class _Analysis:
    indices: list[Index]
    table: PolicyTable  # basic strategy, changed by the indices and by nothing else
    typical_edges: Array  # by bucket


class CountStrategy(TableStrategy):
    """Plays a counting system's generated indices, and bets a ramp if given `bets`."""

    def __init__(
        self, rules: Rules, system: CountSystem, bets: tuple[float, ...], kelly: float | None
    ) -> None:
        self.system = system
        self._analysis = _analyse(rules, system.balanced())
        table = replace(self._analysis.table, bets=bets)
        if len(bets) > 1:
            edges = _edges(rules, system.balanced(), _FEW_ROUNDS)
            if kelly or np.abs(edges).min() < _CLOSE:
                edges = _edges(rules, system.balanced())
            ramp = best_ramp(edges, bets) if kelly is None else kelly_ramp(edges, bets, kelly)
            table = replace(table, ramp=ramp)
        super().__init__(system.name, rules, table)
        self._counts = range(-table.max_count, table.max_count + 1)

    @property
    def edges(self) -> dict[int, float]:
        """The edge of the rounds that begin at each floored true count."""
        edges = _edges(self.rules, self.system.balanced())
        return dict(zip(self._counts, edges.tolist(), strict=True))

    @property
    def ramp(self) -> dict[int, float]:
        """The bet at each floored true count."""
        bets = (self.table.bets[index] for index in self.table.bet_indices)
        return dict(zip(self._counts, bets, strict=True))

    @property
    def indices(self) -> list[Index]:
        """Every change of play that the count brings, insurance first."""
        return list(self._analysis.indices)

    @property
    def effects_of_removal(self) -> tuple[float, ...]:
        return effects_of_removal(self.rules)

    @property
    def betting_correlation(self) -> float:
        """As it is quoted for counting systems: in the standard one-deck game."""
        return correlation(self.system.tags, effects_of_removal(STANDARD_GAME))

    @property
    def betting_correlation_here(self) -> float:
        """With the effects of removal under this strategy's own rules."""
        return correlation(self.system.tags, self.effects_of_removal)

    @property
    def insurance_correlation(self) -> float:
        return correlation(self.system.tags, INSURANCE_EFFECTS)

    def advise_at(self, true_count: float, hand: Cards, up: Cards, *, hands: int = 1) -> Action:
        """`advise`, at a true count that includes the cards in view."""
        bucket = count_bucket(as_float("true_count", true_count, -1e6, 1e6), self.table.max_count)
        return Action(self.table.plays[bucket, situations(self._view(hand, up, hands, None))[0]])


def count_strategy(
    rules: RulesSource = "stardust",
    count: CountSource = "hi-lo",
    *,
    bets: Sequence[float] | str | None = None,
    kelly: float | str | None = None,
) -> CountStrategy:
    """Indices for a system's name or ten tags.

    With `bets` (in minimum bets) it bets the ramp that wins most per round, or with `kelly` (a
    bankroll, in minimum bets) the largest bet that the Kelly criterion allows.
    """
    loaded, system = load_rules(rules), load_count(count)
    loaded.need_a_shoe("counting")
    system.check_tags()
    bankroll = None if kelly is None else as_float("the Kelly bankroll", kelly, 1, 1e12)
    return CountStrategy(
        loaded, system, (1.0,) if bets is None else read_bets(bets, loaded), bankroll
    )


def _list_indices(orders: Array, insures: Array) -> list[Index]:
    """Indices, from orders by [bucket, row, up - 1] and the insurance decision by bucket."""
    found = _index("any", value_name(ACE), INSURANCE, insures)
    for row in SHOWN_ROWS:
        for up in UP_CARDS:
            cell = [ORDERS[order] for order in orders[:, row, up - 1]]
            for play in _SWITCHES:
                made = np.array([play in order for order in cell])
                found += _index(row_name(row), value_name(up), play, made)
    return found


def with_indices(chart: Array, indices: Iterable[Index], max_count: int) -> Array:
    """[bucket, situation]: the plays of a chart's orders, changed by indices."""
    counts, rows = np.arange(-max_count, max_count + 1), {row_name(row): row for row in SHOWN_ROWS}
    orders, insures = np.tile(chart, (len(counts), 1, 1)), np.zeros(len(counts), bool)
    for index in indices:
        made = counts >= index.count if index.above else counts <= index.count
        play = Action[index.play.upper()]
        if play == INSURANCE:
            insures = made
        else:
            cell, bit = orders[:, rows[index.hand], RANKS.index(index.up)], _SWITCHES[play]
            cell[:] = cell & ~bit | bit * (made != (play == STAND))
    return np.stack([plays_of(o, INSURANCE * i) for o, i in zip(orders, insures, strict=True)])


def _index(hand: str, up: str, play: int, made: Array) -> list[Index]:
    found = threshold(made)
    return [Index(hand, up, Action(play).name.lower(), *found)] if found else []


def threshold(made: Array) -> tuple[int, bool] | None:
    """The count from which, or up to which, a play is made; None if no count fits best.

    Where a play comes and goes, the commoner counts decide.
    """
    size = len(made)
    weights = np.exp(-8 * np.abs(np.linspace(-1, 1, size)))
    lead = np.concatenate([[0], np.cumsum(np.where(made, weights, -weights))])
    above = bool(lead[-1] - lead.min() >= lead.max())
    first = int(lead.argmin() if above else lead.argmax())
    return (first - size // 2 - (not above), above) if 0 < first < size else None


def typical_shoe(rules: Rules, system: CountSystem, true_count: float) -> Array:
    """The mean of the unseen cards at a balanced system's true count."""
    tags = np.array(system.tags)
    cards = rules.deck_count * DECK * (1 - rules.penetration / 2)
    tilt = 1 - true_count / DECK * tags / (SHARES @ tags**2)
    return np.asarray(np.maximum(cards * SHARES * tilt, 0))


@lru_cache(maxsize=16)
def _analyse(rules: Rules, system: CountSystem) -> _Analysis:
    tags = np.array(system.tags)
    spread = _MAX_COUNT_PER_SD * float(np.sqrt(SHARES @ tags**2))
    max_count = int(np.ceil(spread))
    grid = np.linspace(-1.15, 1.15, _SHOES) * spread
    basic = basic_strategy(rules)
    chart = basic.table.plays[0]
    games = (Game(rules, typical_shoe(rules, system, count)) for count in grid)
    sums, edges = map(np.array, zip(*(_survey(game, tags, chart) for game in games), strict=True))

    # Each situation's values are placed at the count that the player sees once its cards are out.
    middles = np.arange(-max_count, max_count + 1) + 0.5
    gains = np.zeros((len(middles), ROWS * 10 * LEGAL_SETS, PLAYS))
    for situation in np.flatnonzero(sums[..., 0].any(axis=0)):
        rows = sums[sums[:, situation, 0] > 0, situation]
        weights, means = rows[:, 0], rows[:, 1:] / rows[:, :1]
        for play in range(PLAYS):
            gains[:, situation, play] = weights.mean() * np.interp(
                middles, means[:, 0], means[:, 1 + play]
            )
    insures = gains[:, INSURANCE_SITUATION, INSURANCE] > 0
    orders = np.stack([best_orders(bucket, bucket) for bucket in gains])
    indices = _list_indices(orders, insures)
    plays = with_indices(basic.orders, indices, max_count)
    return _Analysis(indices, PolicyTable(plays, system), np.interp(middles, grid, edges))


@lru_cache(maxsize=16)
def _edges(rules: Rules, system: CountSystem, rounds: int = _ROUNDS) -> Array:
    found = _analyse(rules, system)
    return measured_edges(rules, found.table, found.typical_edges, rounds)


def _survey(game: Game, tags: Array, chart: Array) -> tuple[Array, float]:
    """By situation: frequency, then the seen count and each play's value times it. And the edge."""
    where, drawing = every_hand(game)
    frequency = (
        game.hand_values.visit_probs(game.start, np.eye(PLAYS)[chart[where]]) + 1e-3 * drawing
    )
    left = game.left
    seen = (tags - (left @ tags)[:, None]) * DECK / np.maximum(left.sum(axis=1) - 1, 1)[:, None]
    columns = np.dstack([np.ones_like(seen), seen, game.values])
    sums = by_situation(where.ravel(), (frequency[..., None] * columns).reshape(where.size, -1))
    edge = game.ev
    if game.rules.insurance:
        offers, worth = game.start[:, ACE - 1], 1.5 * game.hand_values.natural[:, ACE - 1] - 0.5
        sums[INSURANCE_SITUATION, :2] = offers.sum(), offers @ seen[:, ACE - 1]
        sums[INSURANCE_SITUATION, 2 + INSURANCE] = offers @ worth
        edge += max(float(offers @ worth), 0)
    return sums, edge
