"""Measured figures as text."""

import math

from bj_gym._system.frames import Rows
from bj_gym.evaluation.leads import Lead
from bj_gym.evaluation.results import Z95
from bj_gym.evaluation.rollout.summary import Simulation
from bj_gym.evaluation.seeds import OverSeeds


def percent(fraction: float, digits: int = 3) -> str:
    return f"{round(100 * fraction, digits) + 0.0:+.{digits}f}%"


def with_interval(mean: float, stderr: float, digits: int = 3) -> str:
    """Format a mean as a percentage, with the half-width of its 95% confidence interval."""
    half = f"{100 * Z95 * stderr:.{digits}f}" if math.isfinite(stderr) else "?"
    return f"{percent(mean, digits)} +/- {half}"


def lead_text(lead: Lead | None, missing: str = "") -> str:
    if lead is None:
        return missing
    return percent(lead.ev) if lead.method == "exact" else with_interval(lead.ev, lead.stderr)


def seeds_text(figure: OverSeeds | None, digits: int = 3) -> str:
    if figure is None:
        return "-"
    return with_interval(figure.mean, (figure.interval[1] - figure.mean) / Z95, digits)


def filled_columns(rows: Rows) -> Rows:
    """Leave out each column that has no figure under its heading."""
    columns = [column for column in zip(*rows, strict=True) if set(column[1:]) - {"", "-"}]
    return [list(row) for row in zip(*columns, strict=True)]


def money_rows(results: list[tuple[str, Simulation]]) -> Rows:
    ruin = f"ruin of {results[0][1].bankroll:g}"
    rows = [["policy", "per 100", "SD", "mean bet", "SCORE", "N0", ruin]]
    for name, result in results:
        rows.append(
            [
                name,
                f"{result.profit_per_100:+.3f}",
                f"{result.sd:.3f}",
                f"{result.mean_bet:.2f}",
                "-" if result.score is None else f"{result.score:.1f}",
                "-" if result.n0 is None else f"{result.n0:,.0f}",
                "-" if result.risk_of_ruin is None else f"{result.risk_of_ruin:.1%}",
            ]
        )
    return filled_columns(rows)


_MONEY_KEY = {
    "per 100": "Per 100: the mean win of 100 rounds. Amounts are in minimum bets.",
    "SD": "SD: the standard deviation of one round's win.",
    "N0": "N0: the number of rounds after which the expected win equals one standard deviation. "
    "Lower is better.",
    "SCORE": "SCORE: 1,000,000 / N0, which is the win per 100 rounds of a bankroll of 10,000 at "
    "Kelly bets. Higher is better.",
    "ruin": "Ruin: the approximate probability of ever losing a bankroll of that size.",
}


def money_key(rows: Rows) -> list[str]:
    """What the columns of `money_rows` mean."""
    lines = [line for name, line in _MONEY_KEY.items() if any(h.startswith(name) for h in rows[0])]
    return [
        *lines,
        "SCORE and N0 are shown only for a policy whose whole 95% interval is above zero.",
    ]
