"""Samples the cards that have been seen, conditional on a given true count."""

from functools import lru_cache

import numpy as np

from bj_gym._compiled.records import Array
from bj_gym._inputs.errors import InputError
from bj_gym.cards import DECK

_PROPOSALS, _TRIES, _DEPTH_TOLERANCE = 1500, 8, 3


def seen_at_count(
    pool: Array, seen: int, counter: Array, true_count: int, rng: np.random.Generator
) -> Array:
    """Sample about `seen` cards from `pool`, so that the rest have this floored true count.

    This is importance resampling. Each proposal includes every card independently, with a
    probability that is tilted towards the target count. One of the proposals that match the count
    is chosen, with a weight that corrects for the tilt.
    """
    tags, final = counter["tags"][0], counter["final"][0]
    target = (true_count + 0.5) * (pool.sum() - seen) / DECK - final + pool @ tags
    probs, tilt = _tilted_proposal(tuple(pool.tolist()), tuple(tags.tolist()), seen, float(target))
    for tries in range(_TRIES, 0, -1):
        drawn = rng.binomial(pool, probs, (_PROPOSALS, 10))
        left = pool - drawn
        true = (final - left @ tags) * DECK / np.maximum(left.sum(axis=1), 1)
        depth_error = np.where(
            np.floor(true + 1e-9) == true_count, np.abs(drawn.sum(axis=1) - seen), 99
        )
        # In a small shoe, some counts occur only a card or two from that depth.
        if depth_error.min() <= (0 if tries > _TRIES // 2 else _DEPTH_TOLERANCE):
            candidates = drawn[depth_error == depth_error.min()]
            weights = np.exp(-tilt * (candidates @ tags - target))
            return np.asarray(candidates[rng.choice(len(candidates), p=weights / weights.sum())])
    raise InputError(
        f"no shoe has a true count of {true_count:+d} with about {pool.sum() - seen} cards unseen"
    )


@lru_cache(maxsize=1024)
def _tilted_proposal(
    pool: tuple[int, ...], tags: tuple[float, ...], seen: int, target: float
) -> tuple[Array, float]:
    """Fit the proposal so that the number of cards seen and their count are right on average.

    Returns the probability of including a card of each value, and the tilt per unit of tag.
    """
    features, coefficients = np.array([np.ones(10), tags]), np.zeros(2)
    for _ in range(40):  # Newton's method, in short steps.
        probs = 1 / (1 + np.exp(-np.clip(coefficients @ features, -30, 30)))
        jacobian = features * (pool * probs * (1 - probs)) @ features.T + 1e-6 * np.eye(2)
        coefficients += np.linalg.solve(jacobian, (seen, target) - features @ (pool * probs)).clip(
            -0.3, 0.3
        )
    return probs, float(coefficients[1])
