"""`grade`: exactly how far a policy is from optimal, and where."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from bj_gym._compiled.records import Array
from bj_gym.actions import INSURANCE, PLAYS, STAND, Action
from bj_gym.cards import value_name
from bj_gym.evaluation.loading import PolicySource, bind
from bj_gym.policy.cells import SHOWN_ROWS, UP_CARDS, by_situation
from bj_gym.rules import RulesSource
from bj_gym.solver.hands import VALUES, all_hands
from bj_gym.solver.policies import Decisions, evaluate_policy
from bj_gym.solver.solution import game_of, read_shoe
from bj_gym.solver.values import best_plays
from bj_gym.strategy.chart import basic_strategy
from bj_gym.view import LEGAL_SETS, ROWS, probs_as_played, situations

_DOES = ("stands", "hits", "doubles", "splits", "surrenders", "insures")
_SMALLEST_COST = 1e-13


@dataclass(frozen=True)
class Mistake:
    """A play that is worse than the best, and what it costs in bets a round."""

    hand: str
    up: str
    after_split: bool
    played: Action
    best: Action
    cost: float
    frequency: float  # times a round that it is made

    def __str__(self) -> str:
        should = "decline" if self.played == INSURANCE else self.best.name.lower()
        cost = np.format_float_positional(100 * self.cost, 2, fractional=False, trim="-")
        return (
            f"{self.hand} v {self.up}{' after a split' * self.after_split}: "
            f"{_DOES[self.played]}, should {should}, {cost}% a round"
        )


@dataclass(frozen=True)
class Cell:
    """A cell of the policy's chart: its commonest first play there, and that of basic strategy."""

    hand_type: str
    hand: int
    up_card: int
    played: Action
    advised: Action
    cost: float  # of all mistakes on such hands, in bets a round


@dataclass(frozen=True)
class Grade:
    """A policy's exact results for one round, in bets."""

    ev: float
    regret: float  # `solve().ev - ev`
    # Both are None for a shoe that leaves nothing to decide.
    agreement: float | None  # with basic strategy, over the opening hands, each counted once
    weighted_agreement: float | None  # over all decisions, by how often the policy meets them
    mistakes: tuple[Mistake, ...]  # costliest first
    chart: tuple[Cell, ...]
    exact: bool = True
    note: str = ""  # why it is not exact

    def __repr__(self) -> str:
        agreement = self.agreement and round(self.agreement, 3)
        doubt = "" if self.exact else ", exact=False"
        return f"Grade(ev={self.ev:.6f}, regret={self.regret:.6f}, agreement={agreement}{doubt})"


def grade(
    policy: PolicySource,
    rules: RulesSource | None = None,
    shoe: Sequence[int] | None = None,
    *,
    env_kwargs: Mapping[str, Any] | None = None,
    deterministic: bool = True,
) -> Grade:
    """The exact value of a memoryless policy's play, at a unit bet, on the first round of `shoe`.

    The arguments are those of `simulate` and `solve`. A function that plays at random should
    return its chances, not samples from them.
    """
    player = bind(policy, rules, env_kwargs, deterministic=deterministic)
    game = game_of(player.rules, read_shoe(shoe, player.rules))
    ev, met = evaluate_policy(
        game, lambda views: probs_as_played(views["legal"], player.action_probs(views))[:, :PLAYS]
    )
    rows = np.arange(len(met.views))
    best = best_plays(met.best, met.views["legal"])
    is_insurance = met.views["legal"] >> INSURANCE & 1 == 1
    best[is_insurance] = STAND  # Regret is measured from a player who never insures.
    costs = met.action_probs * np.maximum(met.best[rows, best, None] - met.best, 0)
    advised = basic_strategy(player.rules).decide(met.views)
    agrees = met.action_probs[rows, advised]
    opening = (met.views["length"] == 2) & ~met.after_split & ~is_insurance
    return Grade(
        ev=ev,
        regret=game.ev - ev,
        agreement=float(agrees[opening].mean()) if opening.any() else None,
        weighted_agreement=float(np.average(agrees, weights=met.frequency)) if len(rows) else None,
        mistakes=_mistakes(met, best, costs),
        chart=_chart(met, opening, advised, costs),
        exact=not (note := game.approximation(met.splits_made())),
        note=note,
    )


def _mistakes(met: Decisions, best: Array, costs: Array) -> tuple[Mistake, ...]:
    row, played = np.nonzero(costs > 0)
    parts = met.place[row], met.views["up"][row], met.after_split[row], played, best[row]
    shape = len(all_hands()), 11, 2, PLAYS, PLAYS
    kinds, kind = np.unique(np.ravel_multi_index(parts, shape), return_inverse=True)
    cost = np.bincount(kind, costs[row, played])
    frequency = np.bincount(kind, met.frequency[row] * met.action_probs[row, played])
    order = np.argsort(-cost, kind="stable")[: np.count_nonzero(cost > _SMALLEST_COST)]
    columns = (*np.unravel_index(kinds[order], shape), cost[order], frequency[order])
    names, actions = _hand_names(), list(Action)
    return tuple(
        Mistake(names[place], value_name(up), bool(split), actions[did], actions[should], *rest)
        for place, up, split, did, should, *rest in zip(*(c.tolist() for c in columns), strict=True)
    )


@cache
def _hand_names() -> list[str]:
    order = np.array([0, *range(9, 0, -1)])
    counts = all_hands().counts[:-1, order]
    return [*(" ".join(map(value_name, np.repeat(VALUES[order], row))) for row in counts), "T J"]


def _chart(met: Decisions, opening: Array, advised: Array, costs: Array) -> tuple[Cell, ...]:
    where = situations(met.views)
    # Opening hands decide a cell; others speak only where it has none, such as a hard 20.
    weight = (met.frequency * np.where(opening, 1, 1e-9))[:, None]
    played, advice, cost = (
        by_situation(where, amounts).reshape(ROWS, 10, LEGAL_SETS, PLAYS).sum(axis=2)
        for amounts in (weight * met.action_probs, weight * np.eye(PLAYS)[advised], costs)
    )
    return tuple(
        Cell(
            kind,
            number,
            up,
            Action(played[row, up - 1].argmax()),
            Action(advice[row, up - 1].argmax()),
            float(cost[row, up - 1].sum()),
        )
        for row, (kind, number) in SHOWN_ROWS.items()
        for up in UP_CARDS
    )
