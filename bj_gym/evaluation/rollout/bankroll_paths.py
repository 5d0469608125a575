"""Simulated bankroll trajectories of a betting policy."""

from dataclasses import dataclass

import numpy as np

from bj_gym.evaluation.rollout.lockstep import Lockstep
from bj_gym.policy.bound import BoundPolicy

PERCENTILES = (5, 25, 50, 75, 95)

_PATHS, _PATH_ROUNDS, _PATH_POINTS, _SAMPLE_PATHS = 400, 5000, 100, 5


@dataclass(frozen=True)
class Paths:
    """The cumulative profit of independent players, in minimum bets, at each of `rounds`."""

    players: int
    rounds: list[int]
    percentiles: dict[int, list[float]]
    samples: list[list[float]]


def bankroll_paths(player: BoundPolicy, seed: int, rounds: int) -> Paths:
    """Simulate independent bankrolls for about `rounds` rounds in total, within fixed limits.

    They use a separate random stream, so their cards differ from those that `simulate` deals.
    """
    rounds_per_point = min(max(rounds // _PATHS // _PATH_POINTS, 1), _PATH_ROUNDS // _PATH_POINTS)
    lockstep, profits = Lockstep(player, _PATHS, seed, stream=2**31), [np.zeros(_PATHS)]
    for _ in range(_PATH_POINTS):
        profits.append(profits[-1].copy())
        for _ in range(rounds_per_point):
            lockstep.open()
            profits[-1] += lockstep.play(player).profits
    paths = np.array(profits).T
    return Paths(
        _PATHS,
        [rounds_per_point * point for point in range(_PATH_POINTS + 1)],
        {level: np.percentile(paths, level, axis=0).tolist() for level in PERCENTILES},
        paths[:_SAMPLE_PATHS].tolist(),
    )
