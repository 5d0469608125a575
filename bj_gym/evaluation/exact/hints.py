"""What to try next, from what a grade shows. Each kind of policy has its own remedies."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from bj_gym._compiled.records import Array
from bj_gym.actions import DOUBLE, HIT, SPLIT, STAND, SURRENDER
from bj_gym.policy.bound import BoundPolicy
from bj_gym.solver.policies import Decisions

_WORTH_A_HINT = 5e-4
"""In bets a round. What costs less gets no hint."""
_SELDOM, _MOSTLY = 0.05, 0.75
_DOING = {
    STAND: "standing",
    HIT: "hitting",
    DOUBLE: "doubling",
    SPLIT: "splitting",
    SURRENDER: "surrendering",
}


class _Remedies(NamedTuple):
    illegal_actions: str
    plays_given_up: str
    rare_hands: str
    common_hands: str


_AVERAGE_LUCK = "use reward='expected', large batches, and a learning rate that falls to 0"
_ANY_LEARNER = _Remedies(
    "choose only among the legal actions, which info['action_mask'] marks",
    "keep it exploring for longer",
    "train for more steps",
    _AVERAGE_LUCK,
)
_ON_MANY_TABLES = "train for more steps, on many tables: bj_agents.make_vec_env(1024, infos=False)"
_REMEDIES = {
    "function": _ANY_LEARNER,
    "run": _ANY_LEARNER._replace(common_hands="train for more steps, on expected rewards"),
    "ppo": _Remedies(
        "train sb3-contrib's MaskablePPO, which reads the env's action_masks()",
        "keep it exploring, as ent_coef=0.1 does",
        _ON_MANY_TABLES,
        _AVERAGE_LUCK,
    ),
    "dqn": _Remedies(
        "use `bj-gym train dqn`, which is a DQN that masks them",
        "keep it exploring, with a higher exploration_final_eps",
        _ON_MANY_TABLES,
        f"{_AVERAGE_LUCK}. Give SB3's DQN a quarter of each reward, or its Huber loss will "
        "undervalue hitting",
    ),
    "table": _Remedies(
        "choose only among the legal actions",
        "keep it exploring, with an epsilon of 0.1 or more",
        "play more rounds, and explore more, with an epsilon of 0.1 or more",
        "let each state's step size fall, as 1/n does, and play more rounds",
    ),
}
"""A kind that is not here was written or computed, and not learned from rewards."""
_SWAPPED = (
    "It mostly stands where it should hit, and hits where it should stand, so its actions look "
    "swapped. Action 0 must be stand, and action 1 hit."
)


def hints_for(
    player: BoundPolicy, met: Decisions, best: Array, costs: Array, illegal: Array, gap: float
) -> tuple[str, ...]:
    """By decision: the best play, the cost of each play made, and the chance of an illegal one.

    `gap` is how much more regret the policy has than basic strategy.
    """
    kind = player.source.kind
    if gap < _WORTH_A_HINT or kind not in (*_REMEDIES, "per_state"):
        return ()
    if kind in ("table", "per_state", "function") and _looks_swapped(met, best):
        return (_SWAPPED,)
    if kind not in _REMEDIES:
        return ()
    remedies, cost = _REMEDIES[kind], costs.sum(axis=1)
    if player.textbook_ace and kind != "table":  # `make_vec_env` does not make the textbook env.
        remedies = remedies._replace(rare_hands=_ANY_LEARNER.rare_hands)
    plays = (STAND, HIT) if player.textbook_ace else _DOING
    cost = cost * np.isin(best, list(plays))
    given_up = [play for play in plays if _is_given_up(met, best == play, play, cost)]
    rest = np.where(np.isin(best, given_up), 0, cost)
    return (
        *_illegal_actions(met, costs, illegal, remedies),
        *_plays_never_made(given_up, float(cost.sum() - rest.sum()), remedies),
        *_other_mistakes(met, rest, SPLIT in plays and player.rules.max_hands != 1, remedies),
    )


def _share_played(met: Decisions, is_due: Array, play: int) -> float:
    made = met.frequency[is_due] @ met.action_probs[is_due, play]
    return float(made / max(met.frequency[is_due].sum(), 1e-300))


def _looks_swapped(met: Decisions, best: Array) -> bool:
    may_hit = met.views["legal"] >> HIT & 1 == 1
    hits_for_stands = _share_played(met, may_hit & (best == STAND), HIT)
    return min(hits_for_stands, _share_played(met, best == HIT, STAND)) > _MOSTLY


def _illegal_actions(
    met: Decisions, costs: Array, illegal: Array, remedies: _Remedies
) -> Iterator[str]:
    """An illegal action stands, which does harm only where standing is wrong."""
    cost = costs[:, STAND] @ (illegal / np.maximum(met.action_probs[:, STAND], 1e-12))
    if cost >= _WORTH_A_HINT:
        yield (
            f"{np.average(illegal, weights=met.frequency):.0%} of its actions are illegal. They "
            f"stand, which costs {cost:.2%} a round. To stop that, {remedies.illegal_actions}."
        )


def _is_given_up(met: Decisions, is_due: Array, play: int, cost: Array) -> bool:
    return bool(_share_played(met, is_due, play) < _SELDOM and cost @ is_due >= _WORTH_A_HINT)


def _plays_never_made(plays: list[int], cost: float, remedies: _Remedies) -> Iterator[str]:
    if plays:
        yield (
            f"It has all but given up {' and '.join(_DOING[play] for play in plays)}, which costs "
            f"{cost:.2%} a round. A learner drops a play that loses while its other plays are "
            f"poor, so {remedies.plays_given_up}."
        )


def _other_mistakes(
    met: Decisions, cost: Array, may_split: bool, remedies: _Remedies
) -> Iterator[str]:
    if cost.sum() < _WORTH_A_HINT:
        return
    is_rare = met.views["soft"] | may_split & (met.views["pair"] > 0) & (met.views["pair"] < 10)
    share, often = cost @ is_rare / cost.sum(), np.average(is_rare, weights=met.frequency)
    if share > 2 * often:
        yield (
            f"{'Small pairs and soft' if may_split else 'Soft'} hands are {often:.0%} of its "
            f"decisions, but their mistakes cost {cost @ is_rare:.2%} a round. A learner seldom "
            f"meets them, so {remedies.rare_hands}."
        )
    else:
        yield (
            f"Mistakes on common hands cost {cost @ ~is_rare:.2%} a round. A round's luck hides "
            f"the gap between two plays, so {remedies.common_hands}."
        )
