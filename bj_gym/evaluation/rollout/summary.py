"""Summary statistics of simulated rounds."""

import math
from dataclasses import dataclass
from typing import Any

from bj_gym._system.frames import Records
from bj_gym.engine.tally import MAX_TALLIED, Sums, Tally
from bj_gym.evaluation.results import MIN_SAMPLES, Z95, Result


@dataclass(frozen=True)
class CountRow:
    """Statistics of the rounds that began at one true count, rounded down.

    The first and last rows also include all the counts beyond them.
    """

    true_count: int
    frequency: float
    edge: float  # profit per unit bet; 0 if the policy sat out at this count
    stderr: float  # of `edge`
    mean_bet: float


@dataclass(frozen=True)
class Simulation(Result):
    """The result of `simulate`. Amounts are in minimum bets.

    Attributes:
        ev: the mean profit per round.
        stderr: the standard error of `ev`. It is computed over shoes, because the rounds of one
            shoe are correlated. With fewer than 30 rounds it is infinite (`null` in JSON).
        interval: the 95% confidence interval of `ev`.
        variance: the variance of one round's profit.
        sd: the standard deviation of one round's profit.
        rounds: the number of rounds played.
        mean_bet: the mean bet per round.
        profit_per_100: the mean profit per 100 rounds.
        score: SCORE, the card counters' measure of risk-adjusted profit: 1e6 x ev^2 / variance. It
            is None unless the whole interval is above 0.
        n0: N0, the number of rounds after which the expected profit equals one standard deviation:
            variance / ev^2. It is None whenever `score` is.
        bankroll: the bankroll for which `risk_of_ruin` is computed.
        risk_of_ruin: the probability of ever losing the bankroll, approximated by exp(-2 x bankroll
            x ev / variance). It is None if the interval includes 0, and 1 if the whole interval is
            below 0.
        by_count: the frequency, edge and mean bet at each true count before the deal, rounded down.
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


def summarise(tally: Tally, bankroll: float, **metadata: Any) -> Simulation:
    rows = [(i - MAX_TALLIED, sums) for i, sums in enumerate(tally.by_count) if sums.rounds]
    rounds, profit, squares, bets = (
        float(sum(getattr(sums, name) for _, sums in rows))
        for name in ("rounds", "profit", "squares", "bets")
    )
    ev = profit / rounds
    variance = max(squares - profit * ev, 0.0) / max(rounds - 1, 1)
    stderr = math.sqrt(variance / rounds) if rounds >= MIN_SAMPLES else math.inf
    if tally.shoes >= MIN_SAMPLES:
        sum_sq_dev = (
            tally.profit_profit - 2 * ev * tally.rounds_profit + ev**2 * tally.rounds_rounds
        )
        stderr = math.sqrt(max(sum_sq_dev, 0.0) * tally.shoes / (tally.shoes - 1)) / rounds
    low, high = ev - Z95 * stderr, ev + Z95 * stderr
    is_winning = low > 0 and variance > 0
    ruin = None
    if is_winning:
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
        score=1e6 * ev**2 / variance if is_winning else None,
        n0=variance / ev**2 if is_winning else None,
        bankroll=bankroll,
        risk_of_ruin=ruin,
        by_count=Records(_count_row(count, sums, rounds) for count, sums in rows),
        **metadata,
    )


def _count_row(true_count: int, sums: Sums, rounds: float) -> CountRow:
    sum_sq_dev = max(sums.squares - sums.profit**2 / sums.rounds, 0.0)
    return CountRow(
        true_count,
        float(sums.rounds / rounds),
        float(sums.profit / sums.bets) if sums.bets else 0.0,
        math.sqrt(sum_sq_dev) / float(sums.bets)
        if sums.rounds >= MIN_SAMPLES and sums.bets
        else math.inf,
        float(sums.bets / sums.rounds),
    )
