"""Training hints, diagnosed from a grade. Each kind of policy has its own remedies."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from bj_gym._compiled.records import Array
from bj_gym.game.actions import DOUBLE, HIT, INSURANCE, SPLIT, STAND, SURRENDER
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
    INSURANCE: "insuring",
}


class _Remedies(NamedTuple):
    illegal_actions: str
    abandoned_plays: str
    rare_hands: str
    common_hands: str


_REDUCE_NOISE = (
    "use the low-variance reward (reward='expected'), large batches, and a learning rate that "
    "decays to 0"
)
_ANY_LEARNER = _Remedies(
    "choose only among the legal actions, which are marked in info['action_mask']",
    "keep the agent exploring for longer",
    "train for more steps",
    _REDUCE_NOISE,
)
_TRAIN_VECTORIZED = (
    "train for more steps, on a vector env such as bj_agents.make_vec_env(1024, infos=False)"
)
_REMEDIES = {
    "function": _ANY_LEARNER,
    "run": _ANY_LEARNER._replace(
        common_hands="train for more steps, with the low-variance reward (reward='expected')"
    ),
    "ppo": _Remedies(
        "train sb3-contrib's MaskablePPO, which reads the env's action_masks()",
        "keep the agent exploring with a larger entropy bonus, such as ent_coef=0.1",
        _TRAIN_VECTORIZED,
        _REDUCE_NOISE,
    ),
    "dqn": _Remedies(
        "use `bj-gym train dqn`, whose DQN masks illegal actions",
        "keep the agent exploring with a higher exploration_final_eps",
        _TRAIN_VECTORIZED,
        f"{_REDUCE_NOISE}. If the DQN has a Huber loss, as SB3's has, multiplying the rewards by "
        "0.25 keeps that loss from biasing its values",
    ),
    "table": _Remedies(
        "choose only among the legal actions",
        "keep the agent exploring with an epsilon of 0.1 or more",
        "train for more rounds, and explore more with an epsilon of 0.1 or more",
        "train for more rounds, and decay each state's step size, such as to 1/n after n visits",
    ),
}
"""Remedies by kind of policy. Other kinds are written or computed, not learned from rewards."""
_SWAPPED_HINT = (
    "The policy mostly stands where it should hit, and hits where it should stand, so its two "
    "actions are probably swapped. Action 0 must mean stand, and action 1 must mean hit."
)


def hints_for(
    player: BoundPolicy,
    decisions: Decisions,
    best: Array,
    costs: Array,
    illegal_probs: Array,
    excess_regret: float,
) -> tuple[str, ...]:
    """Return hints, which state what was measured and offer possible causes for it.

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
    plays = (STAND, HIT) if player.textbook_ace else range(INSURANCE)
    cost = cost * np.isin(best, list(plays))
    abandoned = [play for play in plays if _is_abandoned(decisions, best == play, play, cost)]
    other_cost = np.where(np.isin(best, abandoned), 0, cost)
    may_split = SPLIT in plays and player.rules.max_hands != 1
    return (
        *_illegal_actions(decisions, costs, illegal_probs, remedies),
        *_abandoned_plays(abandoned, float(cost.sum() - other_cost.sum()), remedies),
        *_other_mistakes(decisions, costs * (other_cost > 0)[:, None], may_split, remedies),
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
        rate = np.average(illegal_probs, weights=decisions.frequency)
        yield (
            f"{rate:.0%} of the policy's actions are illegal. The env treats an illegal action as "
            f"standing, which costs {cost:.2%} of a bet per round. "
            f"To prevent this, {remedies.illegal_actions}."
        )


def _is_abandoned(decisions: Decisions, is_optimal: Array, play: int, cost: Array) -> bool:
    return bool(
        _play_rate(decisions, is_optimal, play) < _ABANDONED_RATE
        and cost @ is_optimal >= _MIN_HINT_COST
    )


def _abandoned_plays(plays: list[int], cost: float, remedies: _Remedies) -> Iterator[str]:
    if plays:
        names = " and ".join(_GERUNDS[play] for play in plays)
        yield (
            f"The policy has almost stopped {names}, which costs {cost:.2%} of a bet per round. "
            "One possible cause is that a good play lost money early in training, while the rest "
            "of the hand was played badly, and the agent stopped trying it. "
            f"If so, {remedies.abandoned_plays}."
        )


def _other_mistakes(
    decisions: Decisions, costs: Array, may_split: bool, remedies: _Remedies
) -> Iterator[str]:
    cost = costs.sum(axis=1)
    if cost.sum() < _MIN_HINT_COST:
        return
    views = decisions.views
    is_rare = views["soft"] | may_split & (views["pair"] > 0) & (views["pair"] < 10)
    rare_cost_share = cost @ is_rare / cost.sum()
    rare_frequency = np.average(is_rare, weights=decisions.frequency)
    if rare_cost_share > 2 * rare_frequency:
        hands = "Small pairs and soft hands" if may_split else "Soft hands"
        yield (
            f"{hands} make up only {rare_frequency:.0%} of the policy's decisions, but mistakes on "
            f"them cost {cost @ is_rare:.2%} of a bet per round. The agent may have seen too few "
            f"of these hands in training. If so, {remedies.rare_hands}."
        )
    else:
        by_play = ~is_rare @ costs
        yield (
            f"Mistakes on common hands cost {by_play.sum():.2%} of a bet per round, of which "
            f"{by_play.max():.2%} comes from {_GERUNDS[int(by_play.argmax())]} when another play "
            "is better. The training objective may favour that play, or noise in the rewards may "
            f"hide the difference. If it is noise, {remedies.common_hands}."
        )
