"""The mean of several runs' scores."""

import math
from collections.abc import Sequence
from statistics import fmean, stdev
from typing import NamedTuple

from bj_gym.evaluation.results import Z95
from bj_gym.evaluation.seeds import over_seeds


class Mean(NamedTuple):
    score: float
    stderr: float
    interval: tuple[float, float]


def mean_of_seeds(scores: Sequence[tuple[float, float]]) -> Mean:
    """Average (score, standard error) pairs over seeds.

    The sampling errors do not average out, because every seed is scored on the same shoes.
    """
    values, errors = zip(*scores, strict=True)
    seeds, stderr = over_seeds(values), fmean(errors)
    half_width = Z95 * stderr
    if values[1:]:
        half_width = math.hypot(half_width, seeds.interval[1] - seeds.mean)
        stderr = math.hypot(stderr, stdev(values) / math.sqrt(len(values)))
    return Mean(seeds.mean, stderr, (seeds.mean - half_width, seeds.mean + half_width))
