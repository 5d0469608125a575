"""Which policies may be averaged as one learner's seeds, and figures over such seeds."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from bj_gym._inputs.errors import InputError
from bj_gym.policy.info import PolicyInfo


@dataclass(frozen=True)
class OverSeeds:
    each: tuple[float, ...]
    mean: float
    interval: tuple[float, float]  # 95%, by Student's t; infinite for one seed


def check_seeds(sources: Sequence[PolicyInfo]) -> None:
    """Refuse policies that are not distinct, finished seeds of one learner."""
    first, identities = sources[0], set()
    for source in sources:
        if source.kind == "built-in" and sources[1:]:
            fault = f"{source.name} is computed, and has no seeds"
        elif source.run and not source.run["finished"]:
            fault = f"{source.name} is unfinished"
        elif difference := _difference(first, source):
            fault = f"{first.name} and {source.name} differ in their {difference}"
        elif source.identity in identities:
            fault = f"{source.name} repeats a seed or a policy that is listed already"
        else:
            identities.add(source.identity)
            continue
        raise InputError(
            f"{fault}; a list is averaged as the seeds of one learner, so list each seed once, "
            "and give other policies separately"
        )


def _difference(one: PolicyInfo, other: PolicyInfo) -> str | None:
    if one.kind != other.kind:
        return "kind"
    names = {**one.recipe, **other.recipe}
    return next((name for name in names if one.recipe.get(name) != other.recipe.get(name)), None)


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
