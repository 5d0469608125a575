"""The figures that simulated rounds give."""

import math
from dataclasses import dataclass
from typing import Any

from bj_gym._system.frames import Records
from bj_gym.engine.tally import MAX_TALLIED, Sums, Tally
from bj_gym.evaluation.results import MIN_SAMPLES, Z95, Result


@dataclass(frozen=True)
class CountRow:
    """The rounds that began at one floored true count. The end rows include all beyond them."""

    true_count: int
    frequency: float
    edge: float  # profit per unit bet; 0 where it sat out
    stderr: float  # of `edge`
    mean_bet: float


@dataclass(frozen=True)
class Simulation(Result):
    """What a policy won, in minimum bets.

    Attributes:
        ev: the mean win of a round.
        stderr: its standard error, taken over shoes, since their rounds are correlated. Under 30
            rounds it is infinite (`null` in JSON).
        interval: its 95% interval.
        variance: of a round's win.
        sd: the square root of that.
        rounds: how many were played.
        mean_bet: the mean of the bets placed.
        profit_per_100: the mean win of 100 rounds.
        score: SCORE, 1e6 x ev^2 / variance; None unless the interval is above 0.
        n0: N0, variance / ev^2; likewise.
        bankroll: the one for which the risk is given.
        risk_of_ruin: exp(-2 x bankroll x ev / variance), an approximation; None while the interval
            includes 0.
        by_count: the frequency, edge and mean bet at each floored true count before the deal.
    """

    ev: float
    stderr: float
    interval: tuple[float, float]
    variance: float
    sd: float
    rounds: int
    mean_bet: float
    profit_per_100: float
    score: float | None
    n0: float | None
    bankroll: float
    risk_of_ruin: float | None
    by_count: Records[CountRow]

    def __repr__(self) -> str:
        return (
            f"Simulation(ev={self.ev:.6f}, stderr={self.stderr:.6f}, rounds={self.rounds}, "
            f"{self.conditions!r})"
        )


def summarise(tally: Tally, bankroll: float, **origin: Any) -> Simulation:
    rows = [(i - MAX_TALLIED, sums) for i, sums in enumerate(tally.by_count) if sums.rounds]
    rounds, profit, squares, bets = (
        float(sum(getattr(sums, name) for _, sums in rows))
        for name in ("rounds", "profit", "squares", "bets")
    )
    ev = profit / rounds
    variance = max(squares - profit * ev, 0.0) / max(rounds - 1, 1)
    stderr = math.sqrt(variance / rounds) if rounds >= MIN_SAMPLES else math.inf
    if tally.shoes >= MIN_SAMPLES:
        scatter = tally.profit_profit - 2 * ev * tally.rounds_profit + ev**2 * tally.rounds_rounds
        stderr = math.sqrt(max(scatter, 0.0) * tally.shoes / (tally.shoes - 1)) / rounds
    low, high = ev - Z95 * stderr, ev + Z95 * stderr
    wins = low > 0 and variance > 0
    ruin = None
    if wins:
        ruin = math.exp(-2 * bankroll * ev / variance)
    elif high < 0:
        ruin = 1.0
    return Simulation(
        ev=ev,
        stderr=stderr,
        interval=(low, high),
        variance=variance,
        sd=math.sqrt(variance),
        rounds=int(rounds),
        mean_bet=bets / rounds,
        profit_per_100=100 * ev,
        score=1e6 * ev**2 / variance if wins else None,
        n0=variance / ev**2 if wins else None,
        bankroll=bankroll,
        risk_of_ruin=ruin,
        by_count=Records(_count_row(count, sums, rounds) for count, sums in rows),
        **origin,
    )


def _count_row(true_count: int, sums: Sums, rounds: float) -> CountRow:
    scatter = max(sums.squares - sums.profit**2 / sums.rounds, 0.0)
    return CountRow(
        true_count,
        float(sums.rounds / rounds),
        float(sums.profit / sums.bets) if sums.bets else 0.0,
        math.sqrt(scatter) / float(sums.bets)
        if sums.rounds >= MIN_SAMPLES and sums.bets
        else math.inf,
        float(sums.bets / sums.rounds),
    )
