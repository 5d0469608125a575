"""What to try next, from what a grade shows. docs/tutorial.md has the trial of each remedy."""

from collections.abc import Iterator

import numpy as np

from bj_gym._compiled.records import Array
from bj_gym.actions import DOUBLE, HIT, SPLIT, STAND, SURRENDER
from bj_gym.solver.policies import Decisions

_WORTH_A_HINT = 5e-4
"""In bets a round. What costs less gets no hint."""
_SELDOM = 0.05
_DOING = {
    STAND: "standing",
    HIT: "hitting",
    DOUBLE: "doubling",
    SPLIT: "splitting",
    SURRENDER: "surrendering",
}


def hints_for(
    met: Decisions, best: Array, costs: Array, illegal: Array, beyond_basic: float
) -> tuple[str, ...]:
    """By decision: the best play, the cost of each play made, and the chance of an illegal one."""
    if beyond_basic < _WORTH_A_HINT:
        return ()
    cost = costs.sum(axis=1)
    given_up = [play for play in _DOING if _is_given_up(met, best == play, play, cost)]
    rest = np.where(np.isin(best, given_up), 0, cost)
    return (
        *_illegal_actions(met, costs, illegal),
        *_plays_never_made(given_up, float(cost.sum() - rest.sum())),
        *_other_mistakes(met, rest),
    )


def _illegal_actions(met: Decisions, costs: Array, illegal: Array) -> Iterator[str]:
    """An illegal action stands, which does harm only where standing is wrong."""
    cost = costs[:, STAND] @ (illegal / np.maximum(met.action_probs[:, STAND], 1e-12))
    if cost >= _WORTH_A_HINT:
        yield (
            f"{np.average(illegal, weights=met.frequency):.0%} of its actions are illegal. They "
            f"stand, which costs {cost:.2%} a round. Mask them: sb3-contrib's MaskablePPO reads "
            "the env's action_masks(), and `bj-gym train dqn` is a DQN that does."
        )


def _is_given_up(met: Decisions, is_due: Array, play: int, cost: Array) -> bool:
    made = met.frequency[is_due] @ met.action_probs[is_due, play]
    return bool(made < _SELDOM * met.frequency[is_due].sum() and cost @ is_due >= _WORTH_A_HINT)


def _plays_never_made(plays: list[int], cost: float) -> Iterator[str]:
    if plays:
        yield (
            f"It has all but given up {' and '.join(_DOING[play] for play in plays)}, which costs "
            f"{cost:.2%} a round. A learner drops a play that loses while its other plays are "
            "poor, so keep it exploring, as ent_coef=0.1 does for PPO."
        )


def _other_mistakes(met: Decisions, cost: Array) -> Iterator[str]:
    if cost.sum() < _WORTH_A_HINT:
        return
    is_rare = met.views["soft"] | (met.views["pair"] > 0) & (met.views["pair"] < 10)
    share, often = cost @ is_rare / cost.sum(), np.average(is_rare, weights=met.frequency)
    if share > 2 * often:
        yield (
            f"Small pairs and soft hands are {often:.0%} of its decisions, but their mistakes cost "
            f"{cost @ is_rare:.2%} a round. A learner seldom meets them, so train for more steps, "
            "on many tables at once: bj_agents.make_vec_env(1024, infos=False)."
        )
    else:
        yield (
            f"Mistakes on common hands cost {cost @ ~is_rare:.2%} a round. A round's luck hides "
            "the gap between two plays, so learn from reward='expected', in large batches, with a "
            "learning rate that falls to 0. Give SB3's DQN a quarter of each reward, or its Huber "
            "loss will undervalue hits and doubles."
        )
