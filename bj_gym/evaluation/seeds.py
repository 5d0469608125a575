"""Figures over an algorithm's seeds."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np


@dataclass(frozen=True)
class OverSeeds:
    each: tuple[float, ...]
    mean: float
    interval: tuple[float, float]  # 95%, by Student's t; infinite for one seed


def over_seeds(figures: Sequence[float]) -> OverSeeds:
    mean, count = float(np.mean(figures)), len(figures)
    half = (
        _student_95(count - 1) * float(np.std(figures, ddof=1)) / count**0.5
        if count > 1
        else math.inf
    )
    return OverSeeds(tuple(figures), mean, (mean - half, mean + half))


@cache
def _student_95(freedom: int) -> float:
    """With t = sqrt(freedom) tan(x), the density of x goes as cos(x) ^ (freedom - 1)."""
    edges = np.linspace(0, math.pi / 2, 20_001)
    below = np.cumsum(np.cos((edges[:-1] + edges[1:]) / 2) ** (freedom - 1))
    return math.sqrt(freedom) * math.tan(np.interp(0.95 * below[-1], below, edges[1:]))
