"""How well the value estimates of a bj_agents run match the ground truth."""

from dataclasses import dataclass, field, replace

import numpy as np

from bj_gym._compiled.records import Array
from bj_gym.evaluation.exact.ground_truth import round_truth
from bj_gym.policy.bound import BoundPolicy
from bj_gym.solver.solution import solve

_MAX_POINTS = 2000


@dataclass(frozen=True)
class ValueFit:
    """The error of a run's value estimates.

    A PPO run's critic is compared with the true values of its policy. A DQN run's Q-values are
    compared with the optimal values.

    Attributes:
        bias: the mean error, in bets, weighted by visits.
        rmse: the root mean squared error, in bets, weighted by visits.
        regret: for DQN, the regret of the greedy policy whose visits are the weights. None for PPO.
        points: [point, 3]: the estimate, true value and weight of the most visited observations.
    """

    bias: float
    rmse: float
    regret: float | None = field(metadata={"json": False})
    points: Array = field(repr=False, compare=False, metadata={"json": False})


def value_fit(player: BoundPolicy) -> ValueFit | None:
    """Measure a policy's value estimates. Return None if it has none, or if its env has bets."""
    estimate = player.source.values
    if estimate is None or player.config.bets:
        return None
    # A critic estimates the values of the stochastic policy, not those of the greedy one.
    is_critic = player.source.training_setup["algorithm"] == "ppo"
    truth = round_truth(
        replace(player, deterministic=not is_critic), every_row=False, with_optimal=not is_critic
    )
    estimates = estimate(truth.observations)
    points = np.column_stack(truth.paired_with(estimates, optimal=not is_critic))[:_MAX_POINTS]
    regret = None if is_critic else solve(player.rules).ev - truth.ev
    return ValueFit(*truth.error(estimates, optimal=not is_critic), regret, points)
