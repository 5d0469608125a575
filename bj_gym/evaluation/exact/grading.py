"""`grade`: a policy's exact regret in one round, and the mistakes that cause it."""

import statistics
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import overload

import numpy as np

from bj_gym._compiled.records import Array
from bj_gym._system.frames import Records, records_html
from bj_gym.evaluation.exact.hints import hints_for
from bj_gym.evaluation.exact.played_chart import PlayedChart, played_cells
from bj_gym.evaluation.exact.repeatable import UngradableError, repeatable
from bj_gym.evaluation.mistakes import DOES, Mistake
from bj_gym.evaluation.results import Result, result_fields
from bj_gym.game.actions import INSURANCE, PLAYS, STAND, Action
from bj_gym.game.cards import ACE, value_name
from bj_gym.game.env_config import EnvConfig, read_config
from bj_gym.game.rule_loading import RulesSource, rules_name
from bj_gym.game.rules import Rules, read_shoe
from bj_gym.game.view import legal_masks
from bj_gym.loading.binding import bind_in_casinos
from bj_gym.loading.options import EnvKwargs, PolicyOptions, playing_alone, with_task
from bj_gym.loading.sources import PolicySource
from bj_gym.policy.bound import BoundPolicy
from bj_gym.solver.hands import VALUES, all_hands
from bj_gym.solver.policies import Decisions, evaluate_policy
from bj_gym.solver.solution import game_of, solve
from bj_gym.solver.values import best_plays
from bj_gym.strategy.chart import basic_strategy

_SMALLEST_COST, _COLLAPSE_THRESHOLD = 1e-13, 0.98


@dataclass(frozen=True)
class Grade(Result):
    """A policy's exact results for one round. Amounts are in bets.

    Attributes:
        ev: the policy's expected profit.
        regret: the optimal expected profit minus the policy's, `solve().ev - ev`. It can be below 0
            if the policy insures well in a shoe rich in tens, or plays split hands better than the
            solver's convention allows.
        basic_regret: the regret of basic strategy in the same round.
        agreement: the fraction of opening hands on which the policy plays basic strategy, with each
            hand counted once. It is None if there are no decisions to make.
        weighted_agreement: the fraction of all decisions on which the policy plays basic strategy,
            weighted by how often it faces each.
        mistakes: the policy's mistakes, costliest first. Their costs add up to the regret, apart
            from the gains described under `regret`.
        chart: for each cell of the strategy chart, the policy's most frequent first play, basic
            strategy's play, and the cost of the mistakes there.
        illegal_rate: the fraction of decisions on which the policy chooses an illegal action.
        collapsed_to: the play that the policy makes over 98% of the time, or None if there is none.
        hints: suggestions on what to change in training. There are none if the policy is within
            0.05% of a bet of basic strategy, or was not learned from rewards.
        exact: False if the solver had to approximate.
        note: why the solver had to approximate.
    """

    ev: float
    regret: float
    basic_regret: float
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
    def regret_label(self) -> str:
        return read_config(self.env_kwargs).regret_label

    @property
    def warnings(self) -> list[str]:
        messages = [] if self.exact else [f"not exact: {self.note}"]
        if self.collapsed_to is not None:
            messages.append(f"collapsed: it nearly always {DOES[self.collapsed_to]}")
        if self.illegal_rate:
            messages.append(
                f"{100 * self.illegal_rate:.3g}% of its actions are illegal and count as standing"
            )
        return messages


class Grades(Records[Grade]):
    """One policy's grades in several casinos."""

    @property
    def ev(self) -> float:
        return statistics.fmean(result.ev for result in self)

    @property
    def regret(self) -> float:
        return statistics.fmean(result.regret for result in self)

    @property
    def unread_replies(self) -> int:
        return sum(result.unread_replies for result in self)

    def __repr__(self) -> str:
        figures = f"mean ev={self.ev:.6f}, mean regret={self.regret:.6f}"
        unread = f", unread_replies={self.unread_replies}" if self[0].prompts else ""
        unfinished = f", {self[0].unfinished!r}" if self[0].unfinished else ""
        return f"Grades({len(self)} casinos, {figures}{unread}{unfinished})"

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
    """Compute a memoryless policy's exact value and regret in one round, and list its mistakes.

    A stochastic policy that is given as a function must return action probabilities, not sampled
    actions. Grade it with `deterministic=False`.

    Arguments:
        policy: a built-in policy's name, a model, a function, a file, or anything else that
            `load_policy` accepts.
        rules: a casino's name, a rules file, a mapping or a `Rules`; a list of those; or a
            benchmark task's name or env id. The default is the policy's own rules, or those of the
            casino "stardust" if it has none.
        shoe: how many cards of each value the shoe holds before the deal, as ten numbers from ace
            to ten. The default is a full shoe.
        env_kwargs: the env arguments that define the policy's observations. They are needed only if
            the policy does not record them itself.
        deterministic: if True, the policy plays its most probable action. If False, it plays each
            action with the probability that it gives to that action.

    Returns:
        A `Grade`. For a list of rules, a tuple of grades whose own `ev` and `regret` attributes are
        the means over the list.
    """
    options = with_task(PolicyOptions(rules, env_kwargs, deterministic=deterministic))
    casinos = bind_in_casinos(policy, playing_alone(options))
    grades = Grades(grade_round(player, shoe) for player in casinos)
    return grades if len(grades) > 1 or isinstance(rules, list | tuple) else grades[0]


def grade_round(player: BoundPolicy, shoe: Sequence[int] | None = None) -> Grade:
    """Grade a bound policy exactly, for one round dealt from `shoe`."""
    game = game_of(player.rules, read_shoe(shoe, player.rules))
    ev, decisions, *_ = evaluate_policy(game, repeatable(player))
    raw_probs = player.raw_probs(decisions.views)
    illegal = (raw_probs * ~legal_masks(decisions.views["legal"], raw_probs.shape[1])).sum(axis=1)
    rows = np.arange(len(decisions.views))
    best = best_plays(decisions.best, decisions.views["legal"])
    is_insurance = decisions.views["legal"] >> INSURANCE & 1 == 1
    best[is_insurance] = STAND  # Regret is measured from a player who never insures.
    costs = decisions.action_probs * np.maximum(
        decisions.best[rows, best, None] - decisions.best, 0
    )
    basic = basic_strategy(player.rules)
    advised = basic.decide(decisions.views)
    agrees = decisions.action_probs[rows, advised]
    opening = (decisions.views["length"] == 2) & ~decisions.after_split & ~is_insurance
    usual_basic_regret = basic_regret = solve(player.rules).ev - basic.ev
    if shoe is not None:
        basic_regret = exact_regret(basic.bound_to(EnvConfig((player.rules,))), shoe)
    cells = played_cells(decisions, opening, advised, costs)
    return Grade(
        ev=ev,
        regret=game.ev - ev,
        basic_regret=basic_regret,
        agreement=float(agrees[opening].mean()) if opening.any() else None,
        weighted_agreement=float(np.average(agrees, weights=decisions.frequency))
        if len(rows)
        else None,
        mistakes=Records(_mistakes(decisions, best, costs, player.textbook_ace)),
        chart=PlayedChart(c for c in cells if player.rules.has_pairs or c.hand_type != "pair"),
        illegal_rate=float(decisions.frequency @ illegal / (decisions.frequency.sum() or 1)),
        collapsed_to=_collapsed_play(
            decisions.frequency[~is_insurance] @ decisions.action_probs[~is_insurance],
            advised[~is_insurance],
        ),
        hints=hints_for(player, decisions, best, costs, illegal, game.ev - ev - usual_basic_regret),
        exact=not (note := game.approximation(decisions.splits_made())),
        note=note,
        **result_fields(player, alone=True),
    )


def exact_regret(player: BoundPolicy, shoe: Sequence[int] | None = None) -> float:
    """The `regret` of `grade_round`, without the time that the rest of the grade takes."""
    game = game_of(player.rules, read_shoe(shoe, player.rules))
    return game.ev - evaluate_policy(game, repeatable(player), split_decisions=False).ev


def exact_grade(player: BoundPolicy) -> Grade | None:
    """Return the policy's exact grade, or None if it can be evaluated only by sampling."""
    try:
        return grade_round(player)
    except UngradableError:
        return None


def _collapsed_play(play_counts: Array, advised: Array) -> Action | None:
    is_one_play = (
        play_counts.max() > _COLLAPSE_THRESHOLD * play_counts.sum()
        and len(set(advised.tolist())) > 1
    )
    return Action(int(play_counts.argmax())) if is_one_play else None


def _mistakes(decisions: Decisions, best: Array, costs: Array, ace: int) -> Iterator[Mistake]:
    """Yield the mistakes, costliest first, grouped by the exact cards held.

    For a textbook policy, `ace` is the number that it uses for a dealer's ace, and the mistakes are
    grouped by textbook state instead. For other policies `ace` is 0.
    """
    row, played = np.nonzero(costs > 0)
    hands = (
        2 * decisions.views["total"].astype(int) + decisions.views["soft"]
        if ace
        else decisions.place
    )
    parts = hands[row], decisions.views["up"][row], decisions.after_split[row], played, best[row]
    shape = len(all_hands()), 11, 2, PLAYS, PLAYS
    kinds, kind = np.unique(np.ravel_multi_index(parts, shape), return_inverse=True)
    cost = np.bincount(kind, costs[row, played])
    frequency = np.bincount(kind, decisions.frequency[row] * decisions.action_probs[row, played])
    order = np.argsort(-cost, kind="stable")[: np.count_nonzero(cost > _SMALLEST_COST)]
    columns = (*np.unravel_index(kinds[order], shape), cost[order], frequency[order])
    names, actions = _hand_names(), list(Action)
    for hand, up, split, played_action, best_action, total_cost, times_made in zip(
        *(c.tolist() for c in columns), strict=True
    ):
        total, soft = divmod(hand, 2)
        yield Mistake(
            hand=f"{'soft' if soft else 'hard'} {total}" if ace else names[hand],
            up=value_name(up),
            after_split=bool(split),
            played=actions[played_action],
            best=actions[best_action],
            cost=total_cost,
            frequency=times_made,
            state=(total, ace if up == ACE else up, soft) if ace else None,
        )


@cache
def _hand_names() -> list[str]:
    order = np.array([0, *range(9, 0, -1)])
    counts = all_hands().counts[:-1, order]
    return [*(" ".join(map(value_name, np.repeat(VALUES[order], row))) for row in counts), "T J"]
