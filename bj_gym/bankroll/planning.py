"""`plan`: what a bankroll can expect at a table, and the ramp that suits it. All is in money."""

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
from bj_gym.counting import CountSource
from bj_gym.evaluation.rollout.simulation import simulate
from bj_gym.evaluation.sessions import grade_session
from bj_gym.rules import Rules, RulesSource, load_rules, rules_name
from bj_gym.strategy.base import Strategy
from bj_gym.strategy.chart import basic_strategy
from bj_gym.strategy.counter import CountStrategy, count_strategy, number_of_indices
from bj_gym.strategy.ramps import Measured, measure, with_ramp
from bj_gym.wagers import money

DEFAULT_RISK = 0.05
_MAX_PASSES = 3
_MINIMUMS = 10_000, 5000, 2000, 1000, 500, 300, 200, 100, 50, 25, 20, 15, 10, 5, 3, 2, 1
_RAREST = 0.003
"""The highest counts share one bet, until together they begin this share of the rounds."""
_KINDER: dict[str, object] = {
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
"""What each rule is priced against: the kindest that is common."""


@dataclass(frozen=True)
class Plan:
    """What a bankroll can expect, in money. It also holds the arguments that `plan` was given.

    Attributes:
        counting: how the count is taken, and the ramp, in words.
        tags: the count's, ace to ten.
        ramp: the bet from each count up; the first holds below it too.
        win_per_hour: the mean win, which is negative for a cost.
        win_stderr: its standard error.
        sd_per_hour: the standard deviation of an hour's win.
        n0: the rounds in which the mean win grows to one standard deviation; None in a losing game.
        score: 1,000,000 / `n0`.
        risk_of_ruin: the chance of ever losing the bankroll.
        trip_risk: the chance of losing it within `hours`.
        chance_ahead: the chance of being ahead after `hours`.
        indices: each index, with about what it alone adds in an hour.
        rule_costs: at a flat bet, what each rule costs in an hour.
        note: what to change if no ramp is within the risk; at a flat bet, what the cut card costs.
        goal: the `chance` of the goal and its `stderr`, if there is one.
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
    """The chance of holding `money` after some round, within `rounds` and before going broke."""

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
    """Work out what a lone player can expect of a bankroll. All sums are in money.

    Arguments:
        bankroll: the money at the start.
        rules: a casino's name, a rules file, a mapping or a `Rules`. Its `min_bet` and `max_bet`
            are the table's limits.
        count: a counting system; if None, basic strategy at a flat bet.
        bet: that flat bet; the minimum if None.
        chip: a counter's bets rise from the minimum in these steps; the minimum if None.
        risk: the most risk of ever losing the bankroll; 5% if None.
        kelly: in its place, a fraction of the Kelly bets, which is a risk of exp(-2 / kelly).
        rounds_per_hour: the pace of the table.
        hours: the length of a visit.
        goal: a sum to reach; the plan then gives the chance of that.
        rounds: the rounds in which to reach it; those of `hours` if None.
        **counting: options of `count_strategy`. A `ramp` that is given is priced, and not planned.

    Returns:
        A `Plan`: the bets, the win or cost an hour, and the risks.
    """
    loaded = load_rules(rules)
    bankroll, bet, chip, goal = map(without_currency, (bankroll, bet, chip, goal))
    least, most = loaded.min_bet, loaded.max_bet
    trip = _Trip(
        loaded,
        as_float("bankroll, in money,", bankroll, least, 1e12),
        as_float("rounds_per_hour", rounds_per_hour, 1, 10_000),
        as_float("hours", hours, 0.01, 1e6),
    )
    session = _session(trip, goal, rounds)
    sizing = (chip, risk, kelly) != (None, None, None)
    if count is None:
        if sizing or counting:
            raise InputError(
                "a flat bet has no ramp to plan; name a counting system, such as hi-lo"
            )
        flat = as_float("bet", least if bet is None else bet, least, min(most, trip.bankroll))
        return _with_goal(_flat_plan(trip, flat), basic_strategy(loaded), session)
    if bet is not None or (sizing and "ramp" in counting) or None not in (risk, kelly):
        raise InputError("a counter's bets follow from one of risk, kelly and ramp")
    if kelly is not None:
        risk = math.exp(-2 / as_float("kelly, a fraction such as 0.5,", kelly, 0.01, 2))
    allowed = as_float(
        "risk, such as 5%,", DEFAULT_RISK if risk is None else risk, 1e-99, 1, below=True
    )
    step = as_float("chip", least if chip is None else chip, least / 100, most)
    if counting.keys() & {"bets"}:
        raise InputError("a plan chooses its own bets; give a ramp, or else chip and risk")
    if "ramp" in counting:
        counter = count_strategy(loaded, count, **counting)
        return _with_goal(_counters_plan(trip, counter), counter, session)
    limits = Limits(trip.bankroll, allowed, least, min(most, trip.bankroll), step)
    counter = _planned_counter(loaded, count, counting, limits)
    found = _with_goal(_counters_plan(trip, counter), counter, session)
    if found.risk_of_ruin <= allowed * (1 + 1e-9):
        return found
    needed = trip.bankroll * math.log(allowed) / math.log(found.risk_of_ruin)
    fits = _minimum_that_fits(counter.measured(), limits, has_chip=chip is not None)
    other = f", or a table minimum of ${fits:,}" if fits else "; no lower table minimum is enough"
    return replace(
        found,
        note=f"This is the safest ramp for this bankroll. A risk of {100 * allowed:.3g}% needs a "
        f"bankroll of about ${float(f'{needed:.2g}'):,.0f}{other}.",
    )


def _minimum_that_fits(found: Measured, limits: "Limits", *, has_chip: bool) -> int | None:
    """The highest of the usual minimums at which some ramp is within the risk."""
    for least in (each for each in _MINIMUMS if each < limits.least):
        lower = limits._replace(least=least, chip=limits.chip if has_chip else least)
        win, variance = moments(found, best_chips(found, lower))
        if -2 * win * limits.bankroll / variance <= math.log(limits.risk):
            return least
    return None


def _session(trip: "_Trip", goal: object, rounds: object) -> dict[str, Any] | None:
    """The arguments of `grade_session`, but for the bets."""
    if goal is None:
        if rounds is not None:
            raise InputError("rounds are the time in which to reach a goal; give that too")
        return None
    wanted, least = as_float("goal, in money,", goal, 0, 1e12), trip.rules.min_bet
    if wanted <= trip.bankroll:
        raise InputError(f"a goal of ${money(wanted)} is not above the bankroll")
    length = max(round(trip.hours * trip.rounds_per_hour), 1) if rounds is None else rounds
    length = as_int("the rounds in which to reach a goal", length, 1, 10**5)
    return {"bankroll": trip.bankroll / least, "goal": wanted / least, "rounds": length}


def _with_goal(found: Plan, player: Strategy, session: dict[str, Any] | None) -> Plan:
    if session is None:
        return found
    least = found.rules.min_bet
    bets = player.bets if found.count else (found.ramp[0] / least,)
    reached = grade_session(player, bets=bets, **session)
    wanted = round(session["goal"] * least, 2)
    return replace(found, goal=Goal(wanted, session["rounds"], reached.value, reached.stderr))


class Limits(NamedTuple):
    """What a ramp must keep to. All but the risk are in money."""

    bankroll: float
    risk: float
    least: float
    most: float
    chip: float


def _planned_counter(
    rules: Rules, count: CountSource, counting: Mapping[str, Any], limits: Limits
) -> CountStrategy:
    """The most valuable indices depend on the ramp, and the ramp on the indices that are known."""
    most = number_of_indices(counting.get("indices", "all"))
    if most is None:
        return _with_best_ramp(count_strategy(rules, count, **counting), limits)
    every = _with_best_ramp(count_strategy(rules, count, **{**counting, "indices": "all"}), limits)
    counter, known = every, None
    for _ in range(_MAX_PASSES):
        every.table = with_ramp(every.table, counter.ramp)
        best = list(every.index_values())[:most]
        if set(best) == known:
            break
        counter, known = _with_best_ramp(every.knowing(best), limits), set(best)
    return counter


def _with_best_ramp(counter: CountStrategy, limits: Limits) -> CountStrategy:
    bets = best_chips(counter.measured(), limits) / limits.least
    counter.table = with_ramp(counter.table, dict(zip(counter.ramp, bets.tolist(), strict=True)))
    return counter


def _counters_plan(trip: "_Trip", counter: CountStrategy) -> Plan:
    if 0 in counter.table.bets:
        raise InputError("a plan is for a lone player; simulate a ramp that sits out")
    least, found = trip.rules.min_bet, counter.measured()
    bets, hourly = least * np.array(list(counter.ramp.values())), least * trip.rounds_per_hour
    ramp = {count: round(least * bet, 2) for count, bet in counter.table.steps().items()}
    return replace(
        trip.outcome(*moments(found, bets), ramp),
        count=counter.name,
        counting=counter.table.describe(least),
        indices=[(index, hourly * value) for index, value in counter.index_values().items()],
        win_stderr=found.stderr(bets) * trip.rounds_per_hour,
        tags=counter.system.tags,
    )


def moments(found: Measured, bets: Array) -> tuple[Any, Any]:
    """A round's mean and variance, for bets by bucket along the last axis."""
    win = bets @ (found.frequency * found.edges)
    return win, bets**2 @ (found.frequency * found.squares) - win**2


def best_chips(found: Measured, limits: Limits) -> Array:
    """The bet for each bucket that wins most within the risk; or if none is, the safest.

    Bets never fall as the count rises. Unrounded, each would be in proportion to its edge over its
    variance. The best such ramp, in chips, is then improved a chip at a time.
    """
    bankroll, risk, least, most, chip = limits
    top = np.flatnonzero(found.frequency[::-1].cumsum()[::-1] >= _RAREST)[-1]
    group, limit = np.minimum(np.arange(len(found.edges)), top), (most - least) // chip
    edges, squares = (np.bincount(group, found.frequency * x) for x in (found.edges, found.squares))
    common = np.bincount(group, found.frequency) >= _RAREST / 10
    slopes = np.maximum.accumulate(
        np.where(common & (edges > 0), edges / np.maximum(squares, 1e-30), 0)
    )

    def judged(chips: Array) -> tuple[Array, Array]:
        """Each ramp's win, and the bankroll that it needs."""
        win, variance = moments(found, least + chip * chips[:, group])
        is_ramp = (np.diff(chips, prepend=0, append=limit) >= 0).all(axis=1) & (win > 0)
        return win, np.where(
            is_ramp, -math.log(risk) * variance / 2 / np.maximum(win, 1e-30), np.inf
        )

    scales = np.geomspace(least, 1e4 * most, 4000)
    ramps = np.clip(np.rint((scales[:, None] * slopes - least) / chip), 0, limit)
    moves = np.concatenate([np.zeros((1, top + 1)), np.eye(top + 1), -np.eye(top + 1)])
    moves = np.unique((moves[:, None] + moves).reshape(-1, top + 1), axis=0)
    best = (-np.inf, -np.inf)
    while True:  # First towards a ramp that the bankroll can bear, and then towards the most win.
        win, needs = judged(ramps)
        place = np.lexsort((win, -np.maximum(needs, bankroll)))[-1]
        rank = -max(needs[place], bankroll), win[place]
        if rank <= best:
            break
        best, chips = rank, ramps[place]
        ramps = chips + moves
    if not math.isfinite(best[0]):
        raise InputError("no ramp within this table's limits and this bankroll wins")
    return np.asarray(least + chip * chips[group])


@dataclass(frozen=True)
class _Trip:
    rules: Rules
    bankroll: float
    rounds_per_hour: float
    hours: float

    def outcome(self, win: float, variance: float, ramp: dict[int, float]) -> Plan:
        """The bankroll is taken for a Brownian motion that stops at 0."""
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
        found = measure(rules, basic.table, np.array([edge]), 10**7)
        (edge,), stderr = found.edges, found.stderr(np.array([hourly]))
        note = (
            f"The edge here is {edge:+.2%}, and the chart's {basic.ev:+.2%} is for a fresh shoe. "
            "Dealing to a cut card costs a little, as a shoe that is poor in tens has more rounds."
        )
    costs = {}
    for name, kinder in _KINDER.items():
        with suppress(InputError):  # Some rules cannot go together.
            gain = basic_strategy(load_rules(rules, **{name: kinder})).ev - basic.ev
            if gain > 0:
                costs[f"{name}={getattr(rules, name)}, not {kinder}".lower()] = gain * hourly
    return replace(
        trip.outcome(edge * bet, variance * bet**2, {0: bet}),
        rule_costs=dict(sorted(costs.items(), key=lambda item: -item[1])),
        win_stderr=stderr,
        note=note,
    )
