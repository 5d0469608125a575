"""Results as rows of text, which the terminal and the HTML page both show."""

import math
from collections.abc import Iterable, Iterator, Sequence

from bj_gym._system.frames import Rows
from bj_gym.engine.tally import MAX_TALLIED
from bj_gym.evaluation.comparison import Comparison
from bj_gym.evaluation.comparison_text import LEAD_HEADING
from bj_gym.evaluation.figure_text import (
    filled_columns,
    lead_text,
    percent,
    seeds_text,
    with_interval,
)
from bj_gym.evaluation.leads import Lead
from bj_gym.evaluation.results import Z95, Result
from bj_gym.evaluation.rollout.summary import Simulation
from bj_gym.evaluation.shoes.grading import ShoeGrade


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
    "exact": "exactly",
    "valued decisions": "from the exact values of both sides' decisions, on the same cards",
    "solved shoes": "from the solver's values of the rounds in sampled shoes",
    "real money": "from real payouts, on the same cards",
}


def regret_label(comparison: Comparison) -> str:
    return comparison.table.regret_label


def ranking_rows(comparison: Comparison) -> Rows:
    rows = [["policy", LEAD_HEADING, regret_label(comparison), "weighted agreement"]]
    for entry in comparison.entries:
        grade = entry.grade
        rows.append(
            [
                entry.label(),
                lead_text(entry.over_basic),
                percent(grade.regret, 4).lstrip("+") if grade else "-",
                f"{grade.weighted_agreement:.1%}" if grade and grade.weighted_agreement else "-",
            ]
        )
    return filled_columns(rows)


def lead_methods(leads: Iterable[Lead]) -> str:
    methods = dict.fromkeys(lead.method for lead in leads if lead.ev or lead.stderr) or ["exact"]
    return "; or ".join(_METHODS[method] for method in methods)


def ranking_key(comparison: Comparison) -> list[str]:
    """What the columns of `ranking_rows` mean."""
    methods = lead_methods(entry.over_basic for entry in comparison.entries)
    return [
        "Lead: how much more a policy wins per round than basic strategy through whole shoes, with "
        f"its 95% margin of error. It is measured {methods}.",
        f"{regret_label(comparison).capitalize()}: how much less a policy wins than perfect play, "
        "in the first round after a shuffle (exact).",
        "Weighted agreement: the share of a policy's decisions in that round that match basic "
        "strategy, weighted by how often each arises.",
    ]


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
        warnings = entry.warnings
        if not entry.grade:
            warnings += ("no exact regret, because the policy has a memory or samples its actions",)
        if entry.shoe_grade and entry.shoe_grade.note:
            warnings += (f"the ceiling is approximate: {entry.shoe_grade.note}",)
        for remark in (entry.env, *warnings):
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
                grade.label,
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
    rows = [["over seeds (95%)", "lead over basic", regret_label(comparison)]]
    for group in comparison.seeds:
        name = f"{group.name}, {len(group.entries)} seeds"
        rows.append([name, seeds_text(group.over_basic), seeds_text(group.regret, 4).lstrip("+")])
    return filled_columns(rows)
