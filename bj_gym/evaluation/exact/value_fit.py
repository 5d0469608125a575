"""How well the value estimates of one of our own agents match the ground truth."""

from dataclasses import dataclass, field, replace

import numpy as np

from bj_gym._compiled.records import Array
from bj_gym.evaluation.exact.ground_truth import round_truth
from bj_gym.policy.bound import BoundPolicy
from bj_gym.solver.solution import solve

_POINTS = 2000


@dataclass(frozen=True)
class ValueFit:
    """A PPO run's critic against its policy's true values, or a DQN run's against the optimal ones.

    Attributes:
        bias: the mean error, in bets, weighted by visits.
        rmse: the root of the mean squared error, likewise.
        regret: that of the greedy policy, if that is the one whose visits were counted.
        points: [point, 3]: the estimate, true value and weight of the commonest observations.
    """

    bias: float
    rmse: float
    regret: float | None = field(metadata={"json": False})
    points: Array = field(repr=False, compare=False, metadata={"json": False})


def value_fit(player: BoundPolicy) -> ValueFit | None:
    """None for a policy without value estimates for one round."""
    estimate = player.source.values
    if estimate is None or player.config.bets:
        return None
    is_critic = player.source.recipe["algorithm"] == "ppo"  # It values the policy that it samples.
    truth = round_truth(replace(player, deterministic=not is_critic), every_row=False)
    estimates = estimate(truth.observations)
    points = np.column_stack(truth.paired_with(estimates, optimal=not is_critic))[:_POINTS]
    regret = None if is_critic else solve(player.rules).ev - truth.ev
    return ValueFit(*truth.error(estimates, optimal=not is_critic), regret, points)
