"""Results for the terminal."""

from rich.console import Group, RenderableType
from rich.text import Text

from bj_gym.evaluation.comparison import Comparison, Entry
from bj_gym.evaluation.results import Simulation
from bj_gym.policy.cells import LETTERS
from bj_gym.report.charts import chart_text
from bj_gym.report.figures import (
    cells_of,
    count_rows,
    edge_rows,
    money_rows,
    percent,
    with_interval,
)
from bj_gym.report.tables import heading, table
from bj_gym.rules import rules_name


def simulation_text(name: str, rules: str, result: Simulation) -> Group:
    return Group(
        heading(f"{name} on {rules}, {result.rounds:,} rounds"),
        Text(f"Edge {with_interval(result.ev, result.stderr)} of a minimum bet a round (95%)\n"),
        table(money_rows([(name, result)])),
        Text(),
        table(count_rows(result)),
    )


def comparison_text(comparison: Comparison) -> Group:
    return Group(
        heading(f"{rules_name(comparison.rules)}: {comparison.rounds:,} rounds each"),
        table(edge_rows(comparison)),
        Text(
            "Edge and lead: through whole shoes, in minimum bets; the lead is on the same cards.\n"
            "Regret: exact, off a fresh shoe, where best play gives "
            f"{percent(comparison.optimal_ev, 4)}.\n",
            "dim",
        ),
        table(money_rows([(entry.name, entry.simulation) for entry in comparison.entries])),
    )


def agent_text(entry: Entry) -> Group:
    """An agent's chart, with the cells that differ from basic strategy marked, and its mistakes."""
    codes = {
        place: LETTERS[cell.played] + "*" * (cell.played != cell.advised)
        for place, cell in cells_of(entry.grade).items()
    }
    differing = sum("*" in code for code in codes.values())
    parts: list[RenderableType] = [
        heading(f"What {entry.name} plays off a fresh shoe"),
        chart_text(codes, f"* differs from basic strategy: {differing} of {len(codes)} cells\n"),
        heading("Costliest mistakes"),
        *(Text(f"  {mistake}") for mistake in entry.grade.mistakes[:5]),
    ]
    if len(entry.bets) > 1:
        parts += [Text(), table(count_rows(entry.simulation))]
    return Group(*parts)
