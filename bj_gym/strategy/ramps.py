"""How much to bet at each count."""

import hashlib
import math
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from bj_gym._compiled.records import Array, new_records
from bj_gym._inputs.errors import InputError
from bj_gym._system.disk_cache import disk_cached
from bj_gym._system.threads import in_threads
from bj_gym.charts.table import PolicyTable
from bj_gym.engine.autoplay import play_table
from bj_gym.engine.luck import Luck
from bj_gym.engine.state import new_tables, seed_tables
from bj_gym.engine.tally import MAX_TALLIED, Tally
from bj_gym.game.rules import Rules
from bj_gym.game.true_count import count_buckets
from bj_gym.game.view import View

ROUND_VARIANCE = 1.3
"""The rule of thumb by which Kelly bets are sized. Real rules give 1.2 to 1.4."""
_PRIOR_WEIGHT = 2000
"""The weight of the prior estimate of each edge, in rounds."""
_BATCHES = 20


def best_ramp(edges: Array, bets: tuple[float, ...]) -> Array:
    """The index of the most profitable bet at each edge: the largest if the edge is positive."""
    return np.asarray(np.outer(edges, bets).argmax(axis=1))


def kelly_ramp(edges: Array, bets: tuple[float, ...], bankroll: float) -> Array:
    """The index of the largest bet within bankroll x edge / variance, or else of the smallest."""
    sizes = np.array(bets)
    allowed = sizes <= np.maximum(bankroll * edges / ROUND_VARIANCE, sizes.min())[:, None]
    return np.asarray((sizes * allowed).argmax(axis=1))


def with_ramp(table: PolicyTable, ramp: Mapping[int, float]) -> PolicyTable:
    """Set a table's bets. Each applies from its count upwards; below the first, the bet is 1."""
    if max(ramp) > table.max_count:
        raise InputError(
            f"the ramp has a count of {max(ramp):+d}, but this system's counts go up to "
            f"{table.max_count:+d}"
        )
    steps = np.searchsorted(list(ramp), np.arange(-table.max_count, table.max_count + 1), "right")
    bets, places = np.unique(np.array([1.0, *ramp.values()])[steps], return_inverse=True)
    return replace(table, bets=tuple(bets.tolist()), ramp=places)


class Measured(NamedTuple):
    """Simulated statistics of a single player's unit-bet rounds, by count bucket."""

    edges: Array
    frequency: Array
    squares: Array  # the mean square of a round's profit
    wins: Array  # [batch, bucket]: each bucket's contribution to the mean profit, in equal batches

    def stderr(self, bets: Array) -> float:
        """The standard error of the mean profit per round, given a bet for each bucket."""
        return float(np.std(self.wins @ bets, ddof=1) / math.sqrt(len(self.wins)))


def measure(rules: Rules, book: PolicyTable, guesses: Array, rounds: int) -> Measured:
    """Simulate `book` through whole shoes. Rare buckets shrink towards the edges in `guesses`."""
    dealt = replace(rules, min_bet=1, max_bet=1)  # The limits change no round at a unit bet.
    plays = hashlib.sha256(book.plays.tobytes()).hexdigest()
    cache_key = "edges", dealt, book.count, book.bet_count, plays, guesses.tolist(), rounds
    return Measured(
        **disk_cached(cache_key, lambda: _measure(dealt, book, guesses, rounds)._asdict())
    )


def _measure(rules: Rules, book: PolicyTable, guesses: Array, rounds: int) -> Measured:
    counters, flat = book.counters(rules.deck_count), PolicyTable(book.plays).book(book.plays[0])
    rows = count_buckets(np.arange(len(guesses)) - book.max_count, MAX_TALLIED)

    def play(stream: int, rounds: int) -> Array:
        tables, luck, tally = new_tables(rules), new_records(Luck), new_records(Tally)
        seed_tables(tables, 0, (stream, stream))
        profits = [np.zeros(len(guesses))]
        for _ in range(_BATCHES):
            play_table(tables, counters, new_records(View), flat, tally, luck, rounds // _BATCHES)
            profits.append(luck["profit"][0, : len(guesses)].copy())
        sums, visits = tally["by_count"][0][rows], luck["rounds"][0, : len(guesses)]
        return np.vstack([visits, sums["rounds"], sums["squares"], np.diff(profits, axis=0)])

    streams = [(0, 0), (0, rounds // 2), (1, rounds // 2)]  # The first only triggers compiling.
    totals = np.sum(in_threads(lambda job: play(*job), streams, 2), axis=0)
    (visits, tallied, squares), profits = totals[:3], totals[3:]
    return Measured(
        (profits.sum(axis=0) + _PRIOR_WEIGHT * guesses) / (visits + _PRIOR_WEIGHT),
        visits / visits.sum(),
        (squares + _PRIOR_WEIGHT * ROUND_VARIANCE) / (tallied + _PRIOR_WEIGHT),
        profits * _BATCHES / visits.sum(),
    )
