"""How much to bet at each count."""

import numpy as np

from bj_gym._compiled.records import Array, new_records
from bj_gym._inputs.threads import in_threads
from bj_gym.engine.autoplay import play_table
from bj_gym.engine.luck import Luck
from bj_gym.engine.state import new_tables, seed_tables
from bj_gym.engine.tally import Tally
from bj_gym.policy.table import PolicyTable
from bj_gym.rules import Rules
from bj_gym.view import View, new_counter

ROUND_VARIANCE = 1.3
"""The rule of thumb by which Kelly bets are sized. Real rules give 1.2 to 1.4."""
_GUESS_WEIGHT = 2000
"""In rounds."""


def best_ramp(edges: Array, bets: tuple[float, ...]) -> Array:
    """The index of the bet that wins most at each edge: the largest if it is positive."""
    return np.asarray(np.outer(edges, bets).argmax(axis=1))


def kelly_ramp(edges: Array, bets: tuple[float, ...], bankroll: float) -> Array:
    """The index of the largest bet within bankroll x edge / variance, or else of the smallest."""
    sizes = np.array(bets)
    allowed = sizes <= np.maximum(bankroll * edges / ROUND_VARIANCE, sizes.min())[:, None]
    return np.asarray((sizes * allowed).argmax(axis=1))


def measured_edges(rules: Rules, book: PolicyTable, guesses: Array, rounds: int) -> Array:
    """The edge of a lone player of `book` in each count bucket, over the shoes that it meets.

    A bucket that is hardly ever met keeps its value in `guesses`.
    """
    assert book.count
    counters, flat = (
        new_counter(book.count, rules.deck_count),
        (book.plays, np.ones(1), book.plays[0]),
    )

    def play(stream: int, rounds: int) -> Array:
        tables, luck = new_tables(rules), new_records(Luck)
        seed_tables(tables, 0, (stream, stream))
        play_table(tables, counters, new_records(View), flat, new_records(Tally), luck, rounds)
        return np.stack([luck["rounds"][0], luck["profit"][0]])[:, : len(guesses)]

    streams = [(0, 0), (0, rounds // 2), (1, rounds // 2)]  # The first just compiles.
    met, profit = np.sum(in_threads(lambda each: play(*each), streams, 2), axis=0)
    return np.asarray((profit + _GUESS_WEIGHT * guesses) / (met + _GUESS_WEIGHT))
