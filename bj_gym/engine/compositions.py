"""Samples the cards that have been seen, conditional on a given true count."""

from functools import lru_cache

import numpy as np

from bj_gym._compiled.records import Array
from bj_gym._inputs.errors import InputError
from bj_gym.cards import DECK

_PROPOSALS, _TRIES, _LEEWAY = 1500, 8, 3


def seen_at_count(
    pool: Array, seen: int, counter: Array, true_count: int, rng: np.random.Generator
) -> Array:
    """Sample about `seen` cards from `pool`, so that the rest have this floored true count.

    This is importance resampling. Each proposal includes every card independently, with a
    probability that is tilted towards the target count. One of the proposals that match the count
    is chosen, with a weight that corrects for the tilt.
    """
    tags, final = counter["tags"][0], counter["final"][0]
    wanted = (true_count + 0.5) * (pool.sum() - seen) / DECK - final + pool @ tags
    probs, lean = _leaning(tuple(pool.tolist()), tuple(tags.tolist()), seen, float(wanted))
    for tries in range(_TRIES, 0, -1):
        drawn = rng.binomial(pool, probs, (_PROPOSALS, 10))
        left = pool - drawn
        true = (final - left @ tags) * DECK / np.maximum(left.sum(axis=1), 1)
        off = np.where(np.floor(true + 1e-9) == true_count, np.abs(drawn.sum(axis=1) - seen), 99)
        # In a small shoe, some counts occur only a card or two from that depth.
        if off.min() <= (0 if tries > _TRIES // 2 else _LEEWAY):
            found = drawn[off == off.min()]
            weights = np.exp(-lean * (found @ tags - wanted))
            return np.asarray(found[rng.choice(len(found), p=weights / weights.sum())])
    raise InputError(
        f"no shoe has a true count of {true_count:+d} with about {pool.sum() - seen} cards unseen"
    )


@lru_cache(maxsize=1024)
def _leaning(
    pool: tuple[int, ...], tags: tuple[float, ...], seen: int, wanted: float
) -> tuple[Array, float]:
    """Fit the proposal so that the number of cards seen and their count are right on average.

    Returns the probability of including a card of each value, and the tilt per unit of tag.
    """
    options, odds = np.array([np.ones(10), tags]), np.zeros(2)
    for _ in range(40):  # Newton's method, in short steps.
        probs = 1 / (1 + np.exp(-np.clip(odds @ options, -30, 30)))
        slope = options * (pool * probs * (1 - probs)) @ options.T + 1e-6 * np.eye(2)
        odds += np.linalg.solve(slope, (seen, wanted) - options @ (pool * probs)).clip(-0.3, 0.3)
    return probs, float(odds[1])
