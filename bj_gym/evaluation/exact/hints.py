"""Training hints, diagnosed from a grade. Each kind of policy has its own remedies."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from bj_gym._compiled.records import Array
from bj_gym.actions import DOUBLE, HIT, SPLIT, STAND, SURRENDER
from bj_gym.policy.bound import BoundPolicy
from bj_gym.solver.policies import Decisions

_MIN_HINT_COST = 5e-4
"""A problem that costs less than this, in bets per round, gets no hint."""
_ABANDONED_RATE, _SWAPPED_RATE = 0.05, 0.75
_GERUNDS = {
    STAND: "standing",
    HIT: "hitting",
    DOUBLE: "doubling",
    SPLIT: "splitting",
    SURRENDER: "surrendering",
}


class _Remedies(NamedTuple):
    illegal_actions: str
    abandoned_plays: str
    rare_hands: str
    common_hands: str


_REDUCE_NOISE = "use reward='expected', large batches, and a learning rate that falls to 0"
_ANY_LEARNER = _Remedies(
    "choose only among the legal actions, which info['action_mask'] marks",
    "keep it exploring for longer",
    "train for more steps",
    _REDUCE_NOISE,
)
_TRAIN_VECTORIZED = (
    "train for more steps, on many tables: bj_agents.make_vec_env(1024, infos=False)"
)
_REMEDIES = {
    "function": _ANY_LEARNER,
    "run": _ANY_LEARNER._replace(common_hands="train for more steps, on expected rewards"),
    "ppo": _Remedies(
        "train sb3-contrib's MaskablePPO, which reads the env's action_masks()",
        "keep it exploring, as ent_coef=0.1 does",
        _TRAIN_VECTORIZED,
        _REDUCE_NOISE,
    ),
    "dqn": _Remedies(
        "use `bj-gym train dqn`, which is a DQN that masks them",
        "keep it exploring, with a higher exploration_final_eps",
        _TRAIN_VECTORIZED,
        f"{_REDUCE_NOISE}. Give SB3's DQN a quarter of each reward, or its Huber loss will "
        "undervalue hitting",
    ),
    "table": _Remedies(
        "choose only among the legal actions",
        "keep it exploring, with an epsilon of 0.1 or more",
        "play more rounds, and explore more, with an epsilon of 0.1 or more",
        "let each state's step size fall, as 1/n does, and play more rounds",
    ),
}
"""Remedies by kind of policy. Other kinds are written or computed, not learned from rewards."""
_SWAPPED_HINT = (
    "It mostly stands where it should hit, and hits where it should stand, so its actions look "
    "swapped. Action 0 must be stand, and action 1 hit."
)


def hints_for(
    player: BoundPolicy,
    decisions: Decisions,
    best: Array,
    costs: Array,
    illegal_probs: Array,
    excess_regret: float,
) -> tuple[str, ...]:
    """Return hints on the likely causes of a policy's regret.

    For each decision, `best` holds the optimal play, `costs` the cost of each play made, and
    `illegal_probs` the probability of an illegal action. `excess_regret` is the policy's regret
    minus that of basic strategy.
    """
    kind = player.source.kind
    if excess_regret < _MIN_HINT_COST or kind not in (*_REMEDIES, "per_state"):
        return ()
    if kind in ("table", "per_state", "function") and _looks_swapped(decisions, best):
        return (_SWAPPED_HINT,)
    if kind not in _REMEDIES:
        return ()
    remedies, cost = _REMEDIES[kind], costs.sum(axis=1)
    if player.textbook_ace and kind != "table":  # `make_vec_env` does not make the textbook env.
        remedies = remedies._replace(rare_hands=_ANY_LEARNER.rare_hands)
    plays = (STAND, HIT) if player.textbook_ace else _GERUNDS
    cost = cost * np.isin(best, list(plays))
    abandoned = [play for play in plays if _is_abandoned(decisions, best == play, play, cost)]
    other_cost = np.where(np.isin(best, abandoned), 0, cost)
    return (
        *_illegal_actions(decisions, costs, illegal_probs, remedies),
        *_abandoned_plays(abandoned, float(cost.sum() - other_cost.sum()), remedies),
        *_other_mistakes(
            decisions, other_cost, SPLIT in plays and player.rules.max_hands != 1, remedies
        ),
    )


def _play_rate(decisions: Decisions, is_optimal: Array, play: int) -> float:
    """Return how often the policy makes `play`, over the decisions that `is_optimal` selects."""
    times_played = decisions.frequency[is_optimal] @ decisions.action_probs[is_optimal, play]
    return float(times_played / max(decisions.frequency[is_optimal].sum(), 1e-300))


def _looks_swapped(decisions: Decisions, best: Array) -> bool:
    may_hit = decisions.views["legal"] >> HIT & 1 == 1
    hits_for_stands = _play_rate(decisions, may_hit & (best == STAND), HIT)
    return min(hits_for_stands, _play_rate(decisions, best == HIT, STAND)) > _SWAPPED_RATE


def _illegal_actions(
    decisions: Decisions, costs: Array, illegal_probs: Array, remedies: _Remedies
) -> Iterator[str]:
    """Yield a hint on illegal actions, which count as standing and cost only if that is wrong."""
    cost = costs[:, STAND] @ (illegal_probs / np.maximum(decisions.action_probs[:, STAND], 1e-12))
    if cost >= _MIN_HINT_COST:
        yield (
            f"{np.average(illegal_probs, weights=decisions.frequency):.0%} of its actions are illegal. They "
            f"stand, which costs {cost:.2%} a round. To stop that, {remedies.illegal_actions}."
        )


def _is_abandoned(decisions: Decisions, is_optimal: Array, play: int, cost: Array) -> bool:
    return bool(
        _play_rate(decisions, is_optimal, play) < _ABANDONED_RATE
        and cost @ is_optimal >= _MIN_HINT_COST
    )


def _abandoned_plays(plays: list[int], cost: float, remedies: _Remedies) -> Iterator[str]:
    if plays:
        yield (
            f"It has all but given up {' and '.join(_GERUNDS[play] for play in plays)}, which costs "
            f"{cost:.2%} a round. A learner drops a play that loses while its other plays are "
            f"poor, so {remedies.abandoned_plays}."
        )


def _other_mistakes(
    decisions: Decisions, cost: Array, may_split: bool, remedies: _Remedies
) -> Iterator[str]:
    if cost.sum() < _MIN_HINT_COST:
        return
    is_rare = decisions.views["soft"] | may_split & (decisions.views["pair"] > 0) & (
        decisions.views["pair"] < 10
    )
    rare_cost_share, rare_frequency = (
        cost @ is_rare / cost.sum(),
        np.average(is_rare, weights=decisions.frequency),
    )
    if rare_cost_share > 2 * rare_frequency:
        yield (
            f"{'Small pairs and soft' if may_split else 'Soft'} hands are {rare_frequency:.0%} of its "
            f"decisions, but their mistakes cost {cost @ is_rare:.2%} a round. A learner seldom "
            f"meets them, so {remedies.rare_hands}."
        )
    else:
        yield (
            f"Mistakes on common hands cost {cost @ ~is_rare:.2%} a round. A round's luck hides "
            f"the gap between two plays, so {remedies.common_hands}."
        )
