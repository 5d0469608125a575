"""`grade`: exactly how far a policy is from optimal, and where."""

import statistics
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import overload

import numpy as np

from bj_gym._compiled.records import Array
from bj_gym._system.frames import Records, records_html
from bj_gym.actions import INSURANCE, PLAYS, STAND, Action
from bj_gym.cards import ACE, value_name
from bj_gym.evaluation.exact.hints import hints_for
from bj_gym.evaluation.exact.played_chart import PlayedChart, played_cells
from bj_gym.evaluation.exact.repeatable import UngradableError, repeatable
from bj_gym.evaluation.mistakes import DOES, Mistake
from bj_gym.evaluation.results import Result, result_fields
from bj_gym.loading.binding import bind_in_casinos
from bj_gym.loading.options import EnvKwargs, PolicyOptions, with_task
from bj_gym.loading.sources import PolicySource
from bj_gym.policy.bound import BoundPolicy
from bj_gym.rules import Rules, RulesSource, read_shoe, rules_name
from bj_gym.solver.hands import VALUES, all_hands
from bj_gym.solver.policies import Decisions, evaluate_policy
from bj_gym.solver.solution import game_of, solve
from bj_gym.solver.values import best_plays
from bj_gym.strategy.chart import basic_strategy
from bj_gym.view import legal_masks

_SMALLEST_COST, _NEARLY_ALL = 1e-13, 0.98


@dataclass(frozen=True)
class Grade(Result):
    """A policy's exact results for one round, in bets.

    Attributes:
        ev: its mean win.
        regret: `solve().ev - ev`. Good insurance on a rich shoe, or better splits than the solver's
            convention allows, can take it below 0.
        agreement: with basic strategy, over the opening hands, each counted once; None if there is
            nothing to decide.
        weighted_agreement: the same over all decisions, by how often the policy meets them.
        mistakes: costliest first. Their costs add up to the regret, but for gains such as those.
        chart: for each cell, the policy's commonest first play, basic strategy's, and the cost.
        illegal_rate: the share of its decisions on which it asks for an illegal action.
        collapsed_to: the play that it makes over 98% of the time, or None.
        hints: sentences on what to try, from what the grade shows. There are none for a policy
            within 0.05% of a bet of basic strategy, or for one that is not learned from rewards.
        exact: False if the solver had to approximate.
        note: why it did.
    """

    ev: float
    regret: float
    agreement: float | None
    weighted_agreement: float | None
    mistakes: Records[Mistake]
    chart: PlayedChart
    illegal_rate: float
    collapsed_to: Action | None
    hints: tuple[str, ...]
    exact: bool
    note: str

    def __repr__(self) -> str:
        parts = [f"ev={self.ev:.6f}", f"regret={self.regret:.6f}"]
        parts.append(f"agreement={self.agreement and round(self.agreement, 3)}")
        return f"Grade({', '.join([*parts, *map(repr, [self.conditions, *self.warnings])])})"

    @property
    def warnings(self) -> list[str]:
        found = [] if self.exact else [f"not exact: {self.note}"]
        if self.collapsed_to is not None:
            found.append(f"collapsed: it nearly always {DOES[self.collapsed_to]}")
        if self.illegal_rate:
            found.append(f"{100 * self.illegal_rate:.3g}% of its actions are illegal, and stand")
        return found


class Grades(Records[Grade]):
    """One policy's grades in several casinos."""

    @property
    def ev(self) -> float:
        return statistics.fmean(each.ev for each in self)

    @property
    def regret(self) -> float:
        return statistics.fmean(each.regret for each in self)

    @property
    def unread_replies(self) -> int:
        return sum(each.unread_replies for each in self)

    def __repr__(self) -> str:
        figures = f"mean ev={self.ev:.6f}, mean regret={self.regret:.6f}"
        unread = f", unread_replies={self.unread_replies}" if self[0].prompts else ""
        return f"Grades({len(self)} casinos, {figures}{unread})"

    def _repr_html_(self) -> str:
        rows = [{"rules": rules_name(g.rules), "ev": g.ev, "regret": g.regret} for g in self]
        return records_html(rows, repr(self))


@overload
def grade(
    policy: PolicySource,
    rules: list[Rules] | tuple[Rules, ...],
    shoe: Sequence[int] | None = None,
    *,
    env_kwargs: EnvKwargs = None,
    deterministic: bool = True,
) -> Grades: ...


@overload
def grade(
    policy: PolicySource,
    rules: RulesSource | None = None,
    shoe: Sequence[int] | None = None,
    *,
    env_kwargs: EnvKwargs = None,
    deterministic: bool = True,
) -> Grade: ...


def grade(
    policy: PolicySource,
    rules: RulesSource | Sequence[RulesSource] | None = None,
    shoe: Sequence[int] | None = None,
    *,
    env_kwargs: EnvKwargs = None,
    deterministic: bool = True,
) -> Grade | Grades:
    """Compute the exact value of a memoryless policy's play in one round, and its mistakes.

    A function that plays at random must return its chances, with `deterministic=False`.

    Arguments:
        policy: a built-in's name, a model, a function, a file, or whatever else `load_policy`
            takes.
        rules: a casino's name, a rules file, a mapping or a `Rules`; a list of them; or a task's
            name or id. If None, the policy's own, or else stardust.
        shoe: the ten counts of the cards before the deal, ace to ten; a fresh shoe if None.
        env_kwargs: the env arguments that shape the policy's observations, where it does not know
            them itself.
        deterministic: False plays by the policy's chances, and not by its likeliest action.

    Returns:
        A `Grade`. For a list of rules, a tuple of them, which has their mean `ev` and `regret`.
    """
    options = with_task(PolicyOptions(rules, env_kwargs, deterministic=deterministic))
    casinos = bind_in_casinos(policy, options)
    grades = Grades(grade_round(player, shoe) for player in casinos)
    return grades if len(grades) > 1 or isinstance(rules, list | tuple) else grades[0]


def grade_round(player: BoundPolicy, shoe: Sequence[int] | None = None) -> Grade:
    game = game_of(player.rules, read_shoe(shoe, player.rules))
    ev, met, *_ = evaluate_policy(game, repeatable(player))
    asked = player.raw_probs(met.views)
    illegal = (asked * ~legal_masks(met.views["legal"], asked.shape[1])).sum(axis=1)
    rows = np.arange(len(met.views))
    best = best_plays(met.best, met.views["legal"])
    is_insurance = met.views["legal"] >> INSURANCE & 1 == 1
    best[is_insurance] = STAND  # Regret is measured from a player who never insures.
    costs = met.action_probs * np.maximum(met.best[rows, best, None] - met.best, 0)
    basic = basic_strategy(player.rules)
    advised = basic.decide(met.views)
    agrees = met.action_probs[rows, advised]
    opening = (met.views["length"] == 2) & ~met.after_split & ~is_insurance
    basic_regret = solve(player.rules).ev - basic.ev
    cells = played_cells(met, opening, advised, costs)
    return Grade(
        ev=ev,
        regret=game.ev - ev,
        agreement=float(agrees[opening].mean()) if opening.any() else None,
        weighted_agreement=float(np.average(agrees, weights=met.frequency)) if len(rows) else None,
        mistakes=Records(_mistakes(met, best, costs, player.textbook_ace)),
        chart=PlayedChart(c for c in cells if player.rules.has_pairs or c.hand_type != "pair"),
        illegal_rate=float(met.frequency @ illegal / (met.frequency.sum() or 1)),
        collapsed_to=_collapse(
            met.frequency[~is_insurance] @ met.action_probs[~is_insurance], advised[~is_insurance]
        ),
        hints=hints_for(player, met, best, costs, illegal, game.ev - ev - basic_regret),
        exact=not (note := game.approximation(met.splits_made())),
        note=note,
        **result_fields(player, alone=True),
    )


def exact_grade(player: BoundPolicy) -> Grade | None:
    """None where its figures must be sampled."""
    try:
        return grade_round(player)
    except UngradableError:
        return None


def _collapse(made: Array, advised: Array) -> Action | None:
    is_one_play = made.max() > _NEARLY_ALL * made.sum() and len(set(advised.tolist())) > 1
    return Action(int(made.argmax())) if is_one_play else None


def _mistakes(met: Decisions, best: Array, costs: Array, ace: int) -> Iterator[Mistake]:
    """By the very cards held; or given the policy's number for an `ace`, by textbook state."""
    row, played = np.nonzero(costs > 0)
    hands = 2 * met.views["total"].astype(int) + met.views["soft"] if ace else met.place
    parts = hands[row], met.views["up"][row], met.after_split[row], played, best[row]
    shape = len(all_hands()), 11, 2, PLAYS, PLAYS
    kinds, kind = np.unique(np.ravel_multi_index(parts, shape), return_inverse=True)
    cost = np.bincount(kind, costs[row, played])
    frequency = np.bincount(kind, met.frequency[row] * met.action_probs[row, played])
    order = np.argsort(-cost, kind="stable")[: np.count_nonzero(cost > _SMALLEST_COST)]
    columns = (*np.unravel_index(kinds[order], shape), cost[order], frequency[order])
    names, actions = _hand_names(), list(Action)
    for hand, up, split, did, should, lost, often in zip(
        *(c.tolist() for c in columns), strict=True
    ):
        total, soft = divmod(hand, 2)
        yield Mistake(
            hand=f"{'soft' if soft else 'hard'} {total}" if ace else names[hand],
            up=value_name(up),
            after_split=bool(split),
            played=actions[did],
            best=actions[should],
            cost=lost,
            frequency=often,
            state=(total, ace if up == ACE else up, soft) if ace else None,
        )


@cache
def _hand_names() -> list[str]:
    order = np.array([0, *range(9, 0, -1)])
    counts = all_hands().counts[:-1, order]
    return [*(" ".join(map(value_name, np.repeat(VALUES[order], row))) for row in counts), "T J"]
