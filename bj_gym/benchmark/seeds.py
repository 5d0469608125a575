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
    """Of scores with their sampling errors, which do not average out: all meet the same shoes."""
    figures, errors = zip(*scores, strict=True)
    seeds, stderr = over_seeds(figures), fmean(errors)
    half = Z95 * stderr
    if figures[1:]:
        half = math.hypot(half, seeds.interval[1] - seeds.mean)
        stderr = math.hypot(stderr, stdev(figures) / math.sqrt(len(figures)))
    return Mean(seeds.mean, stderr, (seeds.mean - half, seeds.mean + half))
