"""Results for the terminal."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from rich.console import Group
from rich.padding import Padding
from rich.text import Text

from bj_gym._system.console import printable
from bj_gym._system.tables import heading, key_lines, table
from bj_gym._system.words import counted
from bj_gym.bankroll.planning import Plan
from bj_gym.benchmark.scoring import Score
from bj_gym.charts.cells import UP_CARDS
from bj_gym.evaluation.card_weights import CardWeights
from bj_gym.evaluation.comparison import Comparison
from bj_gym.evaluation.comparison_text import conditions, evaluation_text, payouts_text
from bj_gym.evaluation.evaluating import Evaluation
from bj_gym.evaluation.exact.grading import Grade, Grades
from bj_gym.evaluation.figure_text import money_key, money_rows, percent, with_interval
from bj_gym.evaluation.results import Z95
from bj_gym.evaluation.rollout.summary import Simulation
from bj_gym.evaluation.shoes.grading import Ceiling, ShoeGrade
from bj_gym.game.cards import value_name
from bj_gym.game.rule_loading import rules_name
from bj_gym.game.tasks import LEAD, TASKS
from bj_gym.report.marks import verdict_of
from bj_gym.report.plan_rows import INDICES_PRICED, plan_key, plan_tables, plan_title, plan_words
from bj_gym.report.rows import (
    SHOE_KEY,
    count_rows,
    depth_rows,
    loss_rows,
    ranking_key,
    ranking_rows,
    remarks,
    seed_rows,
    shoe_rows,
)
from bj_gym.report.terminal.charts import chart_text


def simulation_text(result: Simulation) -> Group:
    money = money_rows([(result.policy, result)])
    return Group(
        heading(f"{result.policy}: {counted(result.rounds, 'round')}"),
        Text(printable(result.conditions), "dim"),
        Text(f"Edge {with_interval(result.ev, result.stderr)} of a minimum bet per round (95%)\n"),
        table(money),
        key_lines(*money_key(money)),
        Text(),
        table(count_rows(result)),
    )


def comparison_text(comparison: Comparison) -> Group:
    if isinstance(comparison, Evaluation):
        return evaluation_text(comparison, comparison.references, comparison.basic_win)
    entries = comparison.entries
    shoe_grades = [entry.shoe_grade for entry in entries if entry.shoe_grade]
    return Group(
        heading(rules_name(comparison.rules)),
        table(ranking_rows(comparison)),
        Text(),
        heading(comparison.verdict),
        key_lines(conditions(comparison), *ranking_key(comparison)),
        *([Group(Text(), table(seed_rows(comparison)))] if comparison.seeds else []),
        *(
            [Group(Text(), table(shoe_rows(shoe_grades)), key_lines(SHOE_KEY))]
            if shoe_grades
            else []
        ),
        *payouts_text(comparison),
        *(Text(printable(line), "dim") for line in ["", *remarks(comparison)]),
    )


def grade_text(grade: Grade) -> Group:
    """A policy's chart, with the cells that differ from basic strategy marked, and its mistakes."""
    codes = grade.chart.codes("*")
    regret, basic_regret = (percent(x, 5).lstrip("+") for x in (grade.regret, grade.basic_regret))
    differing = sum("*" in code for code in codes.values())
    return Group(
        heading(f"{grade.policy}: one round"),
        Text(printable(grade.conditions), "dim"),
        Text(f"Edge {percent(grade.ev, 5)} of a bet"),
        Text(f"{grade.regret_label.capitalize()} {regret} (basic strategy: {basic_regret})"),
        *(Text(warning.capitalize(), "yellow") for warning in grade.warnings),
        chart_text(codes, f"* differs from basic strategy: {differing} of {len(codes)} cells\n"),
        heading("Costliest mistakes"),
        *(Text(f"  {mistake}") for mistake in grade.mistakes[:5]),
        *([Text(), heading("What to try, if this policy is being trained")] if grade.hints else []),
        *(Padding(Text(hint), (0, 0, 0, 2), expand=False) for hint in grade.hints),
    )


def ceiling_text(result: Ceiling) -> Group:
    bets = ",".join(f"{bet:g}" for bet in result.bets)
    if isinstance(result, ShoeGrade):
        top, conditions = (result.ceiling, result.ceiling_stderr), result.conditions
    else:
        top, conditions = (result.ev, result.stderr), rules_name(result.rules)
    lines = [
        heading(f"{result.policy}: whole shoes, bets of {bets}, {result.rounds:,} rounds"),
        Text(printable(conditions), "dim"),
        Text(f"The ceiling is {with_interval(*top)} of a minimum bet per round (95%)"),
    ]
    if not result.exact:
        lines.append(Text(f"Approximate: {result.note}.", "yellow"))
    if result.interrupted:
        lines.append(Text("Stopped early: this is the estimate so far.", "yellow"))
    return Group(*lines)


def shoe_grade_text(grade: ShoeGrade) -> Group:
    return Group(
        ceiling_text(grade),
        Text(
            f"Regret {with_interval(grade.regret, grade.regret_stderr).lstrip('+')}, lost "
            "as follows\n"
        ),
        table(shoe_rows([grade])),
        key_lines(SHOE_KEY),
        Text(),
        heading("Costliest mistakes"),
        *(Text(f"  {mistake}") for mistake in grade.mistakes[:5]),
        Text(),
        table(loss_rows(grade)),
        Text(),
        table(depth_rows(grade)),
    )


def _figure(score: Score) -> str:
    half = (score.interval[1] - score.score) / Z95
    digits = TASKS[score.task].digits
    text = with_interval(score.score, half, digits) if half else percent(score.score, 4)
    return text if score.measure == LEAD else text.lstrip("+")


def sweep_scores_text(scores: Sequence[Score]) -> Group:
    """A row for each combination of a sweep's settings, best first."""
    if not scores:
        return Group()
    ranked = sorted(scores, key=lambda x: x.score, reverse=TASKS[scores[0].task].higher_is_better)
    rows = [[score.policy, str(len(score.each)), _figure(score)] for score in ranked]
    return Group(
        heading(scores[0].task),
        table([["learner", "seeds", scores[0].measure], *rows]),
        *(Text(f"Note on {x.policy}: {note}.", "yellow") for x in ranked for note in x.notes),
    )


def score_text(result: Score) -> Group:
    subject = f"The mean of {len(result.each)} runs" if result.each else result.policy
    return Group(
        heading(f"{subject} on {result.task}: {result.measure} {_figure(result)}"),
        *(Text(printable(f"  {run.policy}: {_figure(run)}")) for run in result.each),
        *(Text(f"Note: {note}.", "yellow") for note in result.notes),
    )


def grades_text(grades: Grades) -> Group:
    label, rows = max((grade.regret_label for grade in grades), key=len), []
    for grade in grades:
        regrets = (percent(x, 4).lstrip("+") for x in (grade.regret, grade.basic_regret))
        rows.append([rules_name(grade.rules), percent(grade.ev, 4), *regrets])
    return Group(
        heading(f"{grades[0].label} in {len(grades)} casinos: mean {label} {grades.regret:.4%}"),
        table([["rules", "edge", label, "basic strategy's"], *rows]),
        *([f"{grades.unread_replies:,} replies were unread."] if grades[0].prompts else []),
    )


def marks_text(rows: Sequence[Mapping[str, Any]]) -> Group:
    lines, rules = [["file", "regret", "status", "remark"]], defaultdict(list)
    for row in rows:
        regret = ""
        if row["status"] == "graded":
            regret = f"{row['regret']:.4%}"
            rules[row["rules"]].append(row["file"])
        lines.append([row["file"], regret, verdict_of(row), row["remark"]])
    notes = [f"Graded on {name}." for name in rules]
    if len(rules) > 1:
        notes = [f"Graded on {name}: {', '.join(files)}." for name, files in rules.items()]
        notes.append("Each file has its own rules. To use the same for all, give --rules.")
    if rows[0]["pass_mark"] is not None:
        notes.append(f"A file passes with a regret of at most {100 * rows[0]['pass_mark']:g}%.")
    return Group(table(lines, numbers=False), *(Text(printable(line), "dim") for line in notes))


def weights_text(result: CardWeights) -> Group:
    def row(name: str, figures: Sequence[float]) -> list[str]:
        return [name, *(f"{100 * figures[up - 1]:+.2f}" for up in UP_CARDS)]

    header = ["card", *map(value_name, UP_CARDS)]
    ages = [["cards since", *(f"{band.age:.0f}" for band in result.by_age)]]
    ages.append(["strength", *(f"{band.strength:.2f}" for band in result.by_age)])
    return Group(
        heading(f"{result.label}: each card's effect on the next round, with one deck left"),
        table([header, row("weight %", result.weights), row("true %", result.effects_of_removal)]),
        key_lines("Weight is the agent's estimate, and true is the exact effect, in % of a bet."),
        Text(f"\nThe correlation is {result.correlation:.3f}.\n"),
        table(ages),
        key_lines("Strength is a card's weight once that many more cards are seen; 1 is the mean."),
    )


def plan_text(plan: Plan) -> Group:
    tables = (part for rows in plan_tables(plan) for part in (Text(), table(rows, numbers=False)))
    words = plan_words(plan)
    if len(plan.indices) > INDICES_PRICED:
        words.append(f"The plan uses {len(plan.indices)} indices; --out plan.html lists them all.")
    return Group(
        heading(plan_title(plan)), key_lines(*words), *tables, key_lines("", plan_key(plan))
    )
