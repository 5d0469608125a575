"""What a betting policy's bankroll does, for many separate players."""

from dataclasses import dataclass

import numpy as np

from bj_gym.evaluation.rollout.lockstep import Lockstep
from bj_gym.policy.bound import BoundPolicy

PERCENTILES = (5, 25, 50, 75, 95)

_PATHS, _PATH_ROUNDS, _PATH_POINTS, _SAMPLE_PATHS = 400, 5000, 100, 5


@dataclass(frozen=True)
class Paths:
    """The profit of many separate players, in minimum bets, after each number of `rounds`."""

    players: int
    rounds: list[int]
    percentiles: dict[int, list[float]]
    samples: list[list[float]]


def bankroll_paths(player: BoundPolicy, seed: int, rounds: int) -> Paths:
    """Paths of at most `rounds` rounds in all, on other cards than `simulate` deals."""
    length = min(max(rounds // _PATHS // _PATH_POINTS, 1), _PATH_ROUNDS // _PATH_POINTS)
    room, profits = Lockstep(player, _PATHS, seed, stream=2**31), [np.zeros(_PATHS)]
    for _ in range(_PATH_POINTS):
        profits.append(profits[-1].copy())
        for _ in range(length):
            room.open()
            profits[-1] += room.play(player).profits
    paths = np.array(profits).T
    return Paths(
        _PATHS,
        [length * point for point in range(_PATH_POINTS + 1)],
        {level: np.percentile(paths, level, axis=0).tolist() for level in PERCENTILES},
        paths[:_SAMPLE_PATHS].tolist(),
    )
