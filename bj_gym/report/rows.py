"""Results as rows of text, which the terminal and the HTML page both show."""

import math
from collections.abc import Iterator, Sequence

from bj_gym._system.frames import Rows
from bj_gym.engine.tally import MAX_TALLIED
from bj_gym.evaluation.comparison import Comparison
from bj_gym.evaluation.results import Z95, Result
from bj_gym.evaluation.rollout.summary import Simulation
from bj_gym.evaluation.seeds import OverSeeds
from bj_gym.evaluation.shoes.grading import ShoeGrade


def percent(fraction: float, digits: int = 3) -> str:
    return f"{round(100 * fraction, digits) + 0.0:+.{digits}f}%"


def with_interval(mean: float, stderr: float, digits: int = 3) -> str:
    """Format a mean as a percentage, with the half-width of its 95% confidence interval."""
    half = f"{100 * Z95 * stderr:.{digits}f}" if math.isfinite(stderr) else "?"
    return f"{percent(mean, digits)} +/- {half}"


def dollars(amount: float, stderr: float = 0) -> str:
    """Format money with its 95% half-width, to only the digits that the error justifies."""
    if not stderr:
        return f"${amount:,.2f}"
    places = min(-math.floor(math.log10(Z95 * stderr)), 2)
    amount, half = (round(value, places) for value in (amount, max(Z95 * stderr, 0.01)))
    return f"${amount:,.{max(places, 0)}f} +/- {half:,.{max(places, 0)}f}"


def significant(figure: float, digits: int = 2) -> str:
    """Format a number to `digits` significant digits."""
    return f"{float(f'{figure:.{digits}g}'):,.10g}"


def count_label(true_count: int) -> str:
    beyond = {-MAX_TALLIED: "<=", MAX_TALLIED: ">="}.get(true_count, "")
    return f"{beyond}{true_count:+d}"


_METHODS = {
    "exact": "exact",
    "valued decisions": "from the exact values of both sides' decisions, on the same cards",
    "solved shoes": "from solved shoes",
    "real money": "in real money, on the same cards",
}


def ranking_rows(comparison: Comparison) -> Rows:
    rows = [["policy", "regret", "lead over basic (95%)", "weighted agreement"]]
    for entry in comparison.entries:
        lead, grade = entry.over_basic, entry.grade
        rows.append(
            [
                entry.name,
                percent(grade.regret, 4).lstrip("+") if grade else "-",
                percent(lead.ev) if lead.method == "exact" else with_interval(lead.ev, lead.stderr),
                f"{grade.weighted_agreement:.1%}" if grade and grade.weighted_agreement else "-",
            ]
        )
    return rows


def ranking_key(comparison: Comparison) -> list[str]:
    """What the columns of `ranking_rows` mean."""
    leads = [entry.over_basic for entry in comparison.entries]
    methods = dict.fromkeys(lead.method for lead in leads if lead.ev or lead.stderr) or ["exact"]
    return [
        f"Table: shuffle={comparison.shuffle}, other_players={comparison.other_players}; "
        f"basic strategy bets {comparison.basic_bet:g}.",
        "Regret: how much less a policy wins than perfect play, in the first round after a "
        "shuffle (exact).",
        "Lead: how much more a policy wins per round than basic strategy, through whole shoes "
        f"({'; or '.join(_METHODS[method] for method in methods)}).",
        "Weighted agreement: the share of a policy's decisions that match basic strategy, "
        "weighted by how often each arises.",
    ]


def check_title(comparison: Comparison) -> str:
    return f"A check in real money: {comparison.rounds:,} rounds each"


def edge_rows(comparison: Comparison) -> Rows:
    rows = [["policy", "edge (95%)", f"lead over {comparison.entries[0].name} (95%)"]]
    for entry in comparison.entries:
        lead = with_interval(entry.lead.ev, entry.lead.stderr) if entry.lead else ""
        rows.append([entry.name, with_interval(entry.simulation.ev, entry.simulation.stderr), lead])
    return rows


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
    return rows


MONEY_KEY = (
    "Per 100: the mean win of 100 rounds. Amounts are in minimum bets.",
    "SD: the standard deviation of one round's win.",
    "N0: the number of rounds after which the expected win equals one standard deviation. Lower "
    "is better.",
    "SCORE: 1,000,000 / N0, which is the win per 100 rounds of a bankroll of 10,000 at Kelly "
    "bets. Higher is better.",
    "Ruin: the approximate probability of ever losing a bankroll of that size.",
    "SCORE and N0 are shown only for a policy whose whole 95% interval is above zero.",
)
"""What the columns of `money_rows` mean."""

SHOE_KEY = (
    "The ceiling is what a player who remembers every card wins on the same shoes. The last three "
    "columns show how much the policy loses against the ceiling through its bets, its plays and "
    "its insurance decisions."
)
"""What the columns of `shoe_rows` mean."""


def _count_name(result: Result) -> str:
    return "running count" if result.counting.startswith("running") else "true count"


def count_rows(result: Simulation) -> Rows:
    return [[_count_name(result), "frequency", "edge (95%)", "mean bet"]] + [
        [
            count_label(row.true_count),
            f"{row.frequency:.2%}",
            with_interval(row.edge, row.stderr, 2) if row.mean_bet else "-",
            f"{row.mean_bet:.2f}",
        ]
        for row in result.by_count
    ]


def remarks(comparison: Comparison) -> Iterator[str]:
    """Lines that give each policy's env and observations, and the warnings of its grade."""
    groups: dict[str, list[str]] = {}
    for entry in comparison.entries:
        conditions = f"{entry.simulation.env_id}, {entry.simulation.conditions.partition('; ')[2]}"
        warnings = (
            entry.grade.warnings
            if entry.grade
            else ["no exact regret, because the policy has a memory or samples its actions"]
        )
        if entry.shoe_grade and entry.shoe_grade.note:
            warnings = [*warnings, f"the ceiling is approximate: {entry.shoe_grade.note}"]
        for remark in (conditions, *warnings):
            groups.setdefault(remark, []).append(entry.name)
    return (f"{', '.join(names)}: {remark}" for remark, names in groups.items())


def shoe_rows(grades: Sequence[ShoeGrade]) -> Rows:
    """A table of whole-shoe grades: the win, the regret or ceiling share, and the three losses."""
    by_share = len(grades[0].bets) > 1 and all(grade.share is not None for grade in grades)
    rows = [
        [
            "whole shoes",
            "wins (95%)",
            "share of ceiling" if by_share else "regret",
            "betting",
            "play",
            "insurance",
        ]
    ]
    for grade in grades:
        main = (
            (grade.share or 0, grade.share_stderr or 0, 1)
            if by_share
            else (grade.regret, grade.regret_stderr, 3)
        )
        losses = grade.betting_loss, grade.playing_loss, grade.insurance_loss
        rows.append(
            [
                grade.policy,
                with_interval(grade.ev, grade.stderr),
                with_interval(*main).lstrip("+"),
                *(percent(loss).lstrip("+") for loss in losses),
            ]
        )
    return rows


def loss_rows(grade: ShoeGrade) -> Rows:
    return [[_count_name(grade), "frequency", "betting", "play", "insurance"]] + [
        [
            count_label(row.true_count),
            f"{row.frequency:.2%}",
            *(
                percent(loss, 4).lstrip("+")
                for loss in (row.betting_loss, row.playing_loss, row.insurance_loss)
            ),
        ]
        for row in grade.by_count
    ]


def depth_rows(grade: ShoeGrade) -> Rows:
    rows = [["shoe dealt", "frequency", "betting", "play", "insurance"]]
    for row in grade.by_depth:
        losses = row.betting_loss, row.playing_loss, row.insurance_loss
        cells = (percent(loss, 4).lstrip("+") for loss in losses)
        rows.append([f"from {row.depth:.0%}", f"{row.frequency:.2%}", *cells])
    return rows


def seed_rows(comparison: Comparison) -> Rows:
    def cell(figure: OverSeeds | None, digits: int = 3) -> str:
        return (
            with_interval(figure.mean, (figure.interval[1] - figure.mean) / Z95, digits)
            if figure
            else "-"
        )

    return [["over seeds (95%)", "regret", "lead over basic", "edge"]] + [
        [
            f"{group.name}, {len(group.entries)} seeds",
            cell(group.regret, 4).lstrip("+"),
            cell(group.over_basic),
            cell(group.ev),
        ]
        for group in comparison.seeds
    ]
