"""`plan`: a bankroll's expected profit and risk, and the bet ramp that suits it.

Amounts in this module are in money, not in minimum bets.
"""

import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np

from bj_gym._compiled.records import Array
from bj_gym._inputs.errors import InputError
from bj_gym._inputs.values import as_float, as_int, without_currency
from bj_gym._system.frames import fields_html
from bj_gym._system.version import __version__
from bj_gym.charts.index import Index
from bj_gym.evaluation.rollout.simulation import simulate
from bj_gym.evaluation.sessions import grade_session
from bj_gym.game.counting import CountSource
from bj_gym.game.rule_loading import RulesSource, load_rules, rules_name
from bj_gym.game.rules import Rules
from bj_gym.game.wagers import money
from bj_gym.strategy.base import Strategy
from bj_gym.strategy.chart import basic_strategy
from bj_gym.strategy.counter import CountStrategy, count_strategy, number_of_indices
from bj_gym.strategy.ramps import Measured, measure, with_ramp

DEFAULT_RISK = 0.05
_MAX_PASSES = 3
_TABLE_MINIMUMS = 10_000, 5000, 2000, 1000, 500, 300, 200, 100, 50, 25, 20, 15, 10, 5, 3, 2, 1
_MIN_TOP_FREQUENCY = 0.003
"""The highest counts are pooled under one bet until they cover this fraction of the rounds."""
_FAVOURABLE_RULES: dict[str, object] = {
    "decks": 1,
    "blackjack_pays": 1.5,
    "hit_soft_17": False,
    "peek": "always",
    "surrender": "late",
    "double_on": "any",
    "double_after_split": True,
    "resplit_aces": True,
    "max_hands": 4,
}
"""The most favourable common form of each rule, against which the rule's cost is measured."""


@dataclass(frozen=True)
class Plan:
    """The result of `plan`, with amounts in money. It also records the arguments of `plan`.

    Attributes:
        counting: a description of how the count is computed, and of the bet ramp.
        tags: the number that the counting system gives to each card value, from ace to ten.
        ramp: a mapping from a count to the bet at that count and above. The first bet also applies
            at lower counts.
        win_per_hour: the expected profit per hour, which is negative for a loss.
        win_stderr: the standard error of `win_per_hour`.
        sd_per_hour: the standard deviation of one hour's profit.
        n0: N0, the number of rounds after which the expected profit equals one standard deviation.
            It is None in a losing game.
        score: SCORE, the card counters' measure of risk-adjusted profit: 1,000,000 / `n0`.
        risk_of_ruin: the probability of ever losing the whole bankroll.
        trip_risk: the probability of losing the whole bankroll within `hours`.
        chance_ahead: the probability of being ahead after `hours`.
        indices: each index play, with the approximate profit per hour that it adds by itself.
        rule_costs: for a flat bet, how much each unfavourable rule costs per hour, compared with
            its most favourable common form.
        note: for a counter, what to change if no ramp meets the risk limit. For a flat bet, the
            effect of the cut card on the edge.
        goal: if a goal was given, the probability of reaching it (`chance`) and the standard error
            of that probability (`stderr`).
    """

    rules: Rules
    count: str | None
    counting: str
    bankroll: float
    hours: float
    rounds_per_hour: float
    ramp: dict[int, float]
    win_per_hour: float
    sd_per_hour: float
    n0: float | None
    score: float | None
    risk_of_ruin: float
    trip_risk: float
    chance_ahead: float
    indices: list[tuple[Index, float]] = field(default_factory=list)
    rule_costs: dict[str, float] = field(default_factory=dict)
    version: str = __version__
    win_stderr: float = 0.0
    tags: tuple[float, ...] = ()
    note: str = ""
    goal: "Goal | None" = None

    def _repr_html_(self) -> str:
        goal = vars(self.goal) if self.goal else None
        return fields_html(vars(self) | {"goal": goal}, rules_name(self.rules))


@dataclass(frozen=True)
class Goal:
    """The probability that the bankroll reaches `money` within `rounds` rounds, before ruin."""

    money: float
    rounds: int
    chance: float
    stderr: float  # 0 where it is exact


def plan(
    bankroll: float,
    rules: RulesSource = "stardust",
    count: CountSource | None = None,
    *,
    bet: float | None = None,
    chip: float | None = None,
    risk: float | None = None,
    kelly: float | None = None,
    rounds_per_hour: float = 100,
    hours: float = 4,
    goal: float | None = None,
    rounds: int | None = None,
    **counting: Any,
) -> Plan:
    """Compute the expected profit and risk of a bankroll, for a player alone at the table.

    All amounts are in money, not in minimum bets.

    Arguments:
        bankroll: the starting bankroll.
        rules: a casino's name, a rules file, a mapping or a `Rules`. Its `min_bet` and `max_bet`
            are the table's limits.
        count: a counting system. If None, the player uses basic strategy and a flat bet.
        bet: the size of the flat bet. The default is the table minimum.
        chip: the step by which a counter's bets rise from the minimum. The default is the table
            minimum.
        risk: the highest acceptable probability of ever losing the bankroll. The default is 5%.
        kelly: instead of `risk`, the fraction of the Kelly bets to place. It is equivalent to a
            risk of exp(-2 / kelly).
        rounds_per_hour: the number of rounds played in an hour.
        hours: the length of a visit to the casino.
        goal: a bankroll to reach. The plan then includes the probability of reaching it.
        rounds: the number of rounds allowed for reaching the goal. The default is the number played
            in `hours`.
        **counting: options of `count_strategy`. If they include a `ramp`, that ramp is evaluated
            instead of an optimised one.

    Returns:
        A `Plan`, with the bets, the expected profit or loss per hour, and the risks.
    """
    loaded = load_rules(rules)
    bankroll, bet, chip, goal = map(without_currency, (bankroll, bet, chip, goal))
    min_bet, max_bet = loaded.min_bet, loaded.max_bet
    trip = _Trip(
        loaded,
        as_float("bankroll, in money,", bankroll, min_bet, 1e12),
        as_float("rounds_per_hour", rounds_per_hour, 1, 10_000),
        as_float("hours", hours, 0.01, 1e6),
    )
    session = _session(trip, goal, rounds)
    has_sizing_options = (chip, risk, kelly) != (None, None, None)
    if count is None:
        if has_sizing_options or counting:
            raise InputError(
                "a flat bet has no ramp to plan; name a counting system, such as hi-lo"
            )
        flat = as_float(
            "bet", min_bet if bet is None else bet, min_bet, min(max_bet, trip.bankroll)
        )
        return _with_goal(_flat_plan(trip, flat), basic_strategy(loaded), session)
    if bet is not None or (has_sizing_options and "ramp" in counting) or None not in (risk, kelly):
        raise InputError(
            "with a counting system, give at most one of risk, kelly and ramp; "
            "bet is only for flat betting, and chip cannot go with ramp"
        )
    if kelly is not None:
        risk = math.exp(-2 / as_float("kelly, a fraction such as 0.5,", kelly, 0.01, 2))
    max_risk = as_float(
        "risk, such as 5%,", DEFAULT_RISK if risk is None else risk, 1e-99, 1, below=True
    )
    step = as_float("chip", min_bet if chip is None else chip, min_bet / 100, max_bet)
    if counting.keys() & {"bets"}:
        raise InputError("a plan chooses its own bets; give a ramp, or else chip and risk")
    if "ramp" in counting:
        counter = count_strategy(loaded, count, **counting)
        return _with_goal(_counting_plan(trip, counter), counter, session)
    limits = Limits(trip.bankroll, max_risk, min_bet, min(max_bet, trip.bankroll), step)
    counter = _planned_counter(loaded, count, counting, limits)
    result = _with_goal(_counting_plan(trip, counter), counter, session)
    if result.risk_of_ruin <= max_risk * (1 + 1e-9):
        return result
    needed = trip.bankroll * math.log(max_risk) / math.log(result.risk_of_ruin)
    lower_minimum = _minimum_that_fits(counter.measured(), limits, has_chip=chip is not None)
    alternative = (
        f", or a table minimum of ${lower_minimum:,}"
        if lower_minimum
        else "; no lower table minimum is enough"
    )
    return replace(
        result,
        note=f"This is the safest ramp for this bankroll. A risk of {100 * max_risk:.3g}% needs a "
        f"bankroll of about ${float(f'{needed:.2g}'):,.0f}{alternative}.",
    )


def _minimum_that_fits(measured: Measured, limits: "Limits", *, has_chip: bool) -> int | None:
    """Return the highest common table minimum at which some ramp meets the risk limit."""
    for min_bet in (minimum for minimum in _TABLE_MINIMUMS if minimum < limits.min_bet):
        lower = limits._replace(min_bet=min_bet, chip=limits.chip if has_chip else min_bet)
        win, variance = moments(measured, best_chips(measured, lower))
        if -2 * win * limits.bankroll / variance <= math.log(limits.risk):
            return min_bet
    return None


def _session(trip: "_Trip", goal: object, rounds: object) -> dict[str, Any] | None:
    """Return the arguments for `grade_session` other than `bets`, or None without a goal."""
    if goal is None:
        if rounds is not None:
            raise InputError("rounds is the time allowed for reaching a goal; give a goal too")
        return None
    target, min_bet = as_float("goal, in money,", goal, 0, 1e12), trip.rules.min_bet
    if target <= trip.bankroll:
        raise InputError(f"a goal of ${money(target)} is not above the bankroll")
    length = max(round(trip.hours * trip.rounds_per_hour), 1) if rounds is None else rounds
    length = as_int("the rounds in which to reach a goal", length, 1, 10**5)
    return {"bankroll": trip.bankroll / min_bet, "goal": target / min_bet, "rounds": length}


def _with_goal(base_plan: Plan, player: Strategy, session: dict[str, Any] | None) -> Plan:
    if session is None:
        return base_plan
    min_bet = base_plan.rules.min_bet
    bets = player.bets if base_plan.count else (base_plan.ramp[0] / min_bet,)
    session_grade = grade_session(player, bets=bets, **session)
    target = round(session["goal"] * min_bet, 2)
    return replace(
        base_plan, goal=Goal(target, session["rounds"], session_grade.value, session_grade.stderr)
    )


class Limits(NamedTuple):
    """The constraints on a bet ramp. All except `risk` are in money."""

    bankroll: float
    risk: float
    min_bet: float
    max_bet: float
    chip: float


def _planned_counter(
    rules: Rules, count: CountSource, counting: Mapping[str, Any], limits: Limits
) -> CountStrategy:
    """Choose a counter's indices and its ramp together.

    The most valuable indices depend on the ramp, and the best ramp depends on the indices, so a
    limited set of indices is found by alternating between the two.
    """
    max_indices = number_of_indices(counting.get("indices", "all"))
    if max_indices is None:
        return _with_best_ramp(count_strategy(rules, count, **counting), limits)
    full_counter = _with_best_ramp(
        count_strategy(rules, count, **{**counting, "indices": "all"}), limits
    )
    counter, previous_best = full_counter, None
    for _ in range(_MAX_PASSES):
        full_counter.table = with_ramp(full_counter.table, counter.ramp)
        best = list(full_counter.index_values())[:max_indices]
        if set(best) == previous_best:
            break
        counter, previous_best = _with_best_ramp(full_counter.knowing(best), limits), set(best)
    return counter


def _with_best_ramp(counter: CountStrategy, limits: Limits) -> CountStrategy:
    bets = best_chips(counter.measured(), limits) / limits.min_bet
    counter.table = with_ramp(counter.table, dict(zip(counter.ramp, bets.tolist(), strict=True)))
    return counter


def _counting_plan(trip: "_Trip", counter: CountStrategy) -> Plan:
    if 0 in counter.table.bets:
        raise InputError(
            "a plan is for a lone player, who cannot sit out; use simulate for a ramp that bets 0"
        )
    min_bet, measured = trip.rules.min_bet, counter.measured()
    bets, hourly = min_bet * np.array(list(counter.ramp.values())), min_bet * trip.rounds_per_hour
    ramp = {count: round(min_bet * bet, 2) for count, bet in counter.table.steps().items()}
    return replace(
        trip.outcome(*moments(measured, bets), ramp),
        count=counter.name,
        counting=counter.table.describe(min_bet),
        indices=[(index, hourly * value) for index, value in counter.index_values().items()],
        win_stderr=measured.stderr(bets) * trip.rounds_per_hour,
        tags=counter.system.tags,
    )


def moments(measured: Measured, bets: Array) -> tuple[Any, Any]:
    """Return the mean and variance of a round's profit. The last axis of `bets` is the count."""
    win = bets @ (measured.frequency * measured.edges)
    return win, bets**2 @ (measured.frequency * measured.squares) - win**2


def best_chips(measured: Measured, limits: Limits) -> Array:
    """Return the bet for each count bucket that maximises profit within the risk limit.

    If no ramp meets the limit, the safest ramp is returned. Bets never fall as the count rises.
    Without rounding, each bet would be proportional to its edge divided by its variance. The best
    such ramp is rounded to whole chips, and then improved by local search, a chip at a time.
    """
    bankroll, risk, min_bet, max_bet, chip = limits
    top = np.flatnonzero(measured.frequency[::-1].cumsum()[::-1] >= _MIN_TOP_FREQUENCY)[-1]
    group, max_chips = np.minimum(np.arange(len(measured.edges)), top), (max_bet - min_bet) // chip
    edges, squares = (
        np.bincount(group, measured.frequency * x) for x in (measured.edges, measured.squares)
    )
    common = np.bincount(group, measured.frequency) >= _MIN_TOP_FREQUENCY / 10
    slopes = np.maximum.accumulate(
        np.where(common & (edges > 0), edges / np.maximum(squares, 1e-30), 0)
    )

    def evaluate_ramps(chips: Array) -> tuple[Array, Array]:
        """Return each ramp's mean profit, and the bankroll that it needs to meet the risk limit."""
        win, variance = moments(measured, min_bet + chip * chips[:, group])
        is_ramp = (np.diff(chips, prepend=0, append=max_chips) >= 0).all(axis=1) & (win > 0)
        return win, np.where(
            is_ramp, -math.log(risk) * variance / 2 / np.maximum(win, 1e-30), np.inf
        )

    scales = np.geomspace(min_bet, 1e4 * max_bet, 4000)
    ramps = np.clip(np.rint((scales[:, None] * slopes - min_bet) / chip), 0, max_chips)
    moves = np.concatenate([np.zeros((1, top + 1)), np.eye(top + 1), -np.eye(top + 1)])
    moves = np.unique((moves[:, None] + moves).reshape(-1, top + 1), axis=0)
    best = (-np.inf, -np.inf)
    while True:  # Search first for a ramp that meets the risk limit, then for the most profit.
        win, required_bankroll = evaluate_ramps(ramps)
        index = np.lexsort((win, -np.maximum(required_bankroll, bankroll)))[-1]
        rank = -max(required_bankroll[index], bankroll), win[index]
        if rank <= best:
            break
        best, chips = rank, ramps[index]
        ramps = chips + moves
    if not math.isfinite(best[0]):
        raise InputError(
            "no ramp is profitable within this table's limits and this bankroll; "
            "try a wider range of bets or better rules"
        )
    return np.asarray(min_bet + chip * chips[group])


@dataclass(frozen=True)
class _Trip:
    rules: Rules
    bankroll: float
    rounds_per_hour: float
    hours: float

    def outcome(self, win: float, variance: float, ramp: dict[int, float]) -> Plan:
        """Build the plan, modelling the bankroll as a Brownian motion that is absorbed at 0."""
        win, variance, rounds = float(win), float(variance), self.hours * self.rounds_per_hour
        end = NormalDist(self.bankroll + win * rounds, math.sqrt(variance * rounds))
        exponent = -2 * win * self.bankroll / variance

        def above_after_ruin(level: float) -> float:
            mirrored = math.erfc((level + 2 * self.bankroll - end.mean) / end.stdev / 2**0.5) / 2
            return math.exp(exponent + math.log(mirrored)) if mirrored else 0.0

        return Plan(
            **vars(self),
            count=None,
            counting="",
            ramp=ramp,
            win_per_hour=win * self.rounds_per_hour,
            sd_per_hour=math.sqrt(variance * self.rounds_per_hour),
            n0=variance / win**2 if win > 0 else None,
            score=1e6 * win**2 / variance if win > 0 else None,
            risk_of_ruin=math.exp(min(exponent, 0)),
            trip_risk=end.cdf(0) + above_after_ruin(0),
            chance_ahead=max(1 - end.cdf(self.bankroll) - above_after_ruin(self.bankroll), 0),
        )


def _flat_plan(trip: _Trip, bet: float) -> Plan:
    rules, basic = trip.rules, basic_strategy(trip.rules)
    edge, variance = basic.ev, simulate(basic, rounds=10**6).variance
    hourly, stderr, note = bet * trip.rounds_per_hour, 0.0, ""
    if rules.penetration and not rules.infinite:
        measured = measure(rules, basic.table, np.array([edge]), 10**7)
        (edge,), stderr = measured.edges, measured.stderr(np.array([hourly]))
        note = (
            f"Your edge over whole shoes is {edge:+.2%}. The chart's {basic.ev:+.2%} is for the "
            "first round of a shoe. Dealing to a cut card costs a little, because more rounds are "
            "dealt from shoes whose remaining cards are poor in tens."
        )
    costs = {}
    for name, favourable in _FAVOURABLE_RULES.items():
        with suppress(InputError):  # Some rules cannot go together.
            gain = basic_strategy(load_rules(rules, **{name: favourable})).ev - basic.ev
            if gain > 0:
                costs[f"{name}={getattr(rules, name)}, not {favourable}".lower()] = gain * hourly
    return replace(
        trip.outcome(edge * bet, variance * bet**2, {0: bet}),
        rule_costs=dict(sorted(costs.items(), key=lambda item: -item[1])),
        win_stderr=stderr,
        note=note,
    )
