"""Statistics over a learner's seeds, and a check that policies may be averaged as seeds."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from bj_gym._inputs.errors import InputError
from bj_gym.policy.info import PolicyInfo


@dataclass(frozen=True)
class OverSeeds:
    """One metric over several seeds: each seed's value, their mean and its interval."""

    each: tuple[float, ...]
    mean: float
    interval: tuple[float, float]  # 95%, by Student's t; infinite for one seed


def check_seeds(sources: Sequence[PolicyInfo]) -> None:
    """Raise an error unless the policies are distinct, finished seeds of one learner."""
    first, identities = sources[0], set()
    for source in sources:
        if source.kind == "built-in" and sources[1:]:
            problem = f"{source.name} is a built-in policy, which has no seeds"
        elif source.run and not source.run["finished"]:
            problem = f"{source.name} is unfinished"
        elif difference := _difference(first, source):
            problem = f"{first.name} and {source.name} differ in their {difference}"
        elif source.identity in identities:
            problem = f"{source.name} repeats a seed or a policy that is listed already"
        else:
            identities.add(source.identity)
            continue
        raise InputError(
            f"{problem}; a list is averaged as the seeds of one learner, so list each seed once, "
            "and give other policies separately"
        )


def _difference(one: PolicyInfo, other: PolicyInfo) -> str | None:
    """Return the name of the first setting in which two policies differ, or None."""
    if one.kind != other.kind:
        return "kind"
    names = {**one.training_setup, **other.training_setup}
    return next(
        (name for name in names if one.training_setup.get(name) != other.training_setup.get(name)),
        None,
    )


def over_seeds(values: Sequence[float]) -> OverSeeds:
    mean, count = float(np.mean(values)), len(values)
    half_width = (
        _student_95(count - 1) * float(np.std(values, ddof=1)) / count**0.5
        if count > 1
        else math.inf
    )
    return OverSeeds(tuple(values), mean, (mean - half_width, mean + half_width))


@cache
def _student_95(df: int) -> float:
    """Return the two-sided 95% critical value of Student's t, by numerical integration.

    With t = sqrt(df) tan(x), the density of x is proportional to cos(x) ^ (df - 1).
    """
    edges = np.linspace(0, math.pi / 2, 20_001)
    cdf = np.cumsum(np.cos((edges[:-1] + edges[1:]) / 2) ** (df - 1))
    return math.sqrt(df) * math.tan(np.interp(0.95 * cdf[-1], cdf, edges[1:]))
