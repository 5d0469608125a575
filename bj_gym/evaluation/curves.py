"""A grade that is quick enough for each point of a learning curve."""

from bj_gym.evaluation.grading import Grade, grade_round
from bj_gym.evaluation.whole_shoe import Effort, ShoeGrade, grade_shoes, read_survey
from bj_gym.policy.bound import BoundPolicy


def quick_grade(player: BoundPolicy, shoes: int) -> Grade | ShoeGrade:
    """Exact for one round; or for a policy with a memory or bets, through the same few shoes."""
    if player.remembers or len(player.bets) > 1:
        return grade_shoes(player, read_survey(player, None, 0, Effort(shoes=shoes, threads=1)))
    return grade_round(player)
