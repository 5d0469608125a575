"""How much to bet at each count."""

import numpy as np

from bj_gym.cards import DECK, full_shoe
from bj_gym.counting import CountSystem
from bj_gym.records import Array
from bj_gym.rules import Rules
from bj_gym.view import count_buckets

ROUND_VARIANCE = 1.3
"""The rule of thumb by which Kelly bets are sized. Real rules give 1.2 to 1.4."""
_SHUFFLES = 4000
_CARDS_A_ROUND = 5


def best_ramp(edges: Array, bets: tuple[float, ...]) -> Array:
    """The index of the bet that wins most at each edge: the largest if it is positive."""
    return np.asarray(np.outer(edges, bets).argmax(axis=1))


def kelly_ramp(edges: Array, bets: tuple[float, ...], bankroll: float) -> Array:
    """The index of the largest bet within bankroll x edge / variance, or else of the smallest."""
    sizes = np.array(bets)
    allowed = sizes <= np.maximum(bankroll * edges / ROUND_VARIANCE, sizes.min())[:, None]
    return np.asarray((sizes * allowed).argmax(axis=1))


def count_means(rules: Rules, system: CountSystem, reach: int) -> Array:
    """The mean true count before a deal within each bucket, which leans towards 0."""
    cards = np.tile(np.repeat(system.tags, full_shoe(rules.decks)), (_SHUFFLES, 1))
    running = np.random.default_rng(0).permuted(cards, axis=1).cumsum(axis=1)
    size = rules.decks * DECK
    dealt = np.arange(_CARDS_A_ROUND, int(rules.penetration * size), _CARDS_A_ROUND)
    true = np.append(np.zeros(_SHUFFLES), running[:, dealt - 1] * DECK / (size - dealt))
    buckets, middles = count_buckets(true, reach), np.arange(-reach, reach + 1) + 0.5
    # One made-up round in the middle of each bucket stands in where none was dealt.
    totals = np.bincount(buckets, true, len(middles)) + middles
    return np.asarray(totals / (np.bincount(buckets, minlength=len(middles)) + 1))
