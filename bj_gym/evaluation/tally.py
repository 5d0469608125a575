"""Running sums of simulated rounds, and the figures that they give."""

import math
from dataclasses import dataclass
from typing import Annotated

from bj_gym.jit import inlined
from bj_gym.view import count_bucket

REACH = 10
Z95 = 1.959964


class Sums:
    rounds: float
    profit: float
    squares: float
    bets: float


class Tally:
    """Nothing but floats, so that tallies add up as flat arrays.

    The rounds of a shoe are correlated, so the error is taken over shoes.
    """

    shoe_rounds: float  # of the shoe in play
    shoe_profit: float
    shoes: float  # finished ones, and their sums of products
    rounds_rounds: float
    rounds_profit: float
    profit_profit: float
    by_count: Annotated[list[Sums], Sums, 2 * REACH + 1]


@inlined
def add_round(tally: Tally, true_count: float, bet: float, profit: float, last: bool) -> None:
    sums = tally.by_count[count_bucket(true_count, REACH)]
    sums.rounds += 1
    sums.profit += profit
    sums.squares += profit * profit
    sums.bets += bet
    tally.shoe_rounds += 1
    tally.shoe_profit += profit
    if last:
        tally.shoes += 1
        tally.rounds_rounds += tally.shoe_rounds * tally.shoe_rounds
        tally.rounds_profit += tally.shoe_rounds * tally.shoe_profit
        tally.profit_profit += tally.shoe_profit * tally.shoe_profit
        tally.shoe_rounds = tally.shoe_profit = 0.0


@dataclass(frozen=True)
class CountRow:
    """The rounds that began at one floored true count. The end rows include all beyond them."""

    true_count: int
    frequency: float
    edge: float  # profit per unit bet
    stderr: float  # of `edge`
    mean_bet: float


@dataclass(frozen=True)
class Simulation:
    """What a policy won, in minimum bets."""

    ev: float  # a round
    stderr: float
    interval: tuple[float, float]  # 95%
    variance: float  # of a round
    sd: float
    rounds: int
    mean_bet: float
    profit_per_100: float
    score: float | None  # 1e6 ev^2 / variance; None unless ev is positive
    n0: float | None  # variance / ev^2: the rounds in which the mean grows to one SD
    bankroll: float
    risk_of_ruin: float  # of ever losing `bankroll`
    by_count: tuple[CountRow, ...]

    def __repr__(self) -> str:
        return f"Simulation(ev={self.ev:.6f}, stderr={self.stderr:.6f}, rounds={self.rounds})"


def summarise(tally: Tally, bankroll: float) -> Simulation:
    rows = [(i - REACH, sums) for i, sums in enumerate(tally.by_count) if sums.rounds]
    rounds, profit, squares, bets = (
        float(sum(getattr(sums, name) for _, sums in rows))
        for name in ("rounds", "profit", "squares", "bets")
    )
    ev = profit / rounds
    variance = max(squares - profit * ev, 0.0) / max(rounds - 1, 1)
    stderr = math.sqrt(variance / rounds)
    if tally.shoes >= 30:
        scatter = tally.profit_profit - 2 * ev * tally.rounds_profit + ev**2 * tally.rounds_rounds
        stderr = math.sqrt(max(scatter, 0.0) * tally.shoes / (tally.shoes - 1)) / rounds
    wins = ev > 0 and variance > 0
    return Simulation(
        ev=ev,
        stderr=stderr,
        interval=(ev - Z95 * stderr, ev + Z95 * stderr),
        variance=variance,
        sd=math.sqrt(variance),
        rounds=int(rounds),
        mean_bet=bets / rounds,
        profit_per_100=100 * ev,
        score=1e6 * ev**2 / variance if wins else None,
        n0=variance / ev**2 if wins else None,
        bankroll=bankroll,
        risk_of_ruin=math.exp(-2 * bankroll * ev / variance) if wins else 1.0,
        by_count=tuple(_count_row(count, sums, rounds) for count, sums in rows),
    )


def _count_row(true_count: int, sums: Sums, rounds: float) -> CountRow:
    scatter = max(sums.squares - sums.profit**2 / sums.rounds, 0.0)
    return CountRow(
        true_count,
        float(sums.rounds / rounds),
        float(sums.profit / sums.bets),
        math.sqrt(scatter) / float(sums.bets),
        float(sums.bets / sums.rounds),
    )
