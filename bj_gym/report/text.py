"""Results for the terminal."""

from rich import box
from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from bj_gym.cards import value_name
from bj_gym.evaluation.comparison import Comparison, Entry
from bj_gym.evaluation.tally import Simulation
from bj_gym.render.charts import chart_text
from bj_gym.render.console import has_unicode, printable
from bj_gym.report.figures import (
    Rows,
    cells_of,
    count_label,
    count_rows,
    edge_rows,
    money_rows,
    percent,
    with_interval,
)
from bj_gym.rules import rules_name
from bj_gym.strategy.cells import LETTERS
from bj_gym.strategy.indices import CountStrategy


def table(rows: Rows, *, numbers: bool = True) -> Table:
    result = Table(box=box.SIMPLE_HEAD if has_unicode() else box.ASCII2, show_edge=False, pad_edge=False, collapse_padding=True)
    for place, title in enumerate(rows[0]):
        result.add_column(Text(printable(title)), justify="right" if place and numbers else "left", overflow="fold")
    for row in rows[1:]:
        result.add_row(*(Text(printable(cell)) for cell in row))
    return result


def heading(text: str) -> Text:
    return Text(printable(text), "bold")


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
            f"Regret: exact, off a fresh shoe, where best play gives {percent(comparison.optimal_ev, 4)}.\n",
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


def counting_text(strategy: CountStrategy) -> Group:
    plays: dict[tuple[str, str], list[str]] = {}
    for index in strategy.indices:
        text = f"{index.up}: {index.count:+d}{'' if index.above else ' or less'}"
        plays.setdefault((index.hand, index.play), []).append(text)
    counts = [count for count in strategy.edges if -2 <= count <= 6]
    reach, system = strategy.playbook.reach, strategy.system
    return Group(
        heading(f"{system.name} indices on {rules_name(strategy.rules)}"),
        Text("Make the play at or above this floored true count, against this up card.", "dim"),
        *[Text("The count is first rid of this system's drift: see docs/counting.md.", "dim")] * bool(system.imbalance),
        table([["hand", "play", "up card: index"]] + [[*k, ", ".join(v)] for k, v in plays.items()], numbers=False),
        Text(),
        table(
            [
                ["true count", *(count_label(count, reach) for count in counts)],
                ["edge %", *(f"{100 * strategy.edges[count]:+.2f}" for count in counts)],
                ["bet", *(f"{strategy.ramp[count]:g}" for count in counts)],
            ]
        ),
        Text(),
        table(
            [
                ["card", *map(value_name, range(1, 11))],
                ["tag", *(f"{tag:g}" for tag in system.tags)],
                ["removal %", *(f"{100 * effect:+.2f}" for effect in strategy.effects_of_removal)],
            ]
        ),
        Text(
            f"\nBetting correlation {strategy.betting_correlation:.3f} in the standard one-deck game "
            f"({strategy.betting_correlation_here:.3f} on these rules)\n"
            f"Insurance correlation {strategy.insurance_correlation:.3f}"
        ),
    )
