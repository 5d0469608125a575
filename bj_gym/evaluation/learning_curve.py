"""A grade that is quick enough for each point of a learning curve."""

from bj_gym.evaluation.exact.grading import Grade, exact_grade
from bj_gym.evaluation.shoes.grading import (
    ShoeGrade,
    StoppingRule,
    grade_shoes,
    read_sampling_config,
)
from bj_gym.policy.bound import BoundPolicy


def quick_grade(player: BoundPolicy, shoes: int, *, with_bets: bool) -> Grade | ShoeGrade:
    """Grade one round exactly if possible, or else estimate on a small, fixed set of shoes."""
    exact = None if with_bets and len(player.bets) > 1 else exact_grade(player)
    return exact or grade_shoes(
        player, read_sampling_config(player, None, 0, StoppingRule(shoes=shoes, threads=1))
    )
