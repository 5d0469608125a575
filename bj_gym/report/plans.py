"""A plan, for the terminal and as one page to print."""

from html import escape

from rich.console import Group
from rich.text import Text

from bj_gym.bankroll.planning import Plan
from bj_gym.charts.html import chart_html
from bj_gym.report.page import html_page, html_table
from bj_gym.report.tables import Rows, heading, table
from bj_gym.rules import rules_name
from bj_gym.strategy.chart import basic_strategy

_INDICES_SHOWN = 30
_KEY = (
    "<p>H hit, S stand, P split, D double, R surrender.<br>"
    "A small letter is the play if that is not allowed.</p>"
)
_STYLE = """<style>
@page { size: landscape; margin: 8mm }
body { font-size: 11px; margin: 0 auto; print-color-adjust: exact }
h1 { font-size: 16px }
td { padding: 0 8px }
.chart th, .chart td { font-size: 10px; line-height: 1.2 }
</style>"""


def plan_text(plan: Plan) -> Group:
    tables = (part for rows in _tables(plan, 10) for part in (Text(), table(rows, numbers=False)))
    counting = [Text(plan.counting, "dim")] if plan.counting else []
    return Group(heading(_title(plan)), *counting, *tables)


def plan_html(plan: Plan) -> str:
    chart = chart_html("Basic strategy", basic_strategy(plan.rules).codes())
    first, second, *rest = map(html_table, _tables(plan, _INDICES_SHOWN))
    row = f"{chart}<div>{first}{second}{_KEY}</div>{''.join(rest)}"
    return html_page(
        _title(plan), f'{_STYLE}<p>{escape(plan.counting)}</p><div class="row">{row}</div>'
    )


def _title(plan: Plan) -> str:
    player = plan.count or f"a flat bet of ${plan.ramp[0]:,g}"
    return f"{player} on {rules_name(plan.rules)}, with ${plan.bankroll:,.0f}"


def _tables(plan: Plan, most_indices: int) -> list[Rows]:
    trip = f"{plan.hours:,g} hours"
    figures = [
        [f"at {plan.rounds_per_hour:,g} rounds an hour", ""],
        [
            "win an hour" if plan.win_per_hour > 0 else "cost an hour",
            f"${abs(plan.win_per_hour):,.2f}",
        ],
        ["SD an hour", f"${plan.sd_per_hour:,.2f}"],
        [f"ahead after {trip}", f"{plan.chance_ahead:.1%}"],
        [f"broke within {trip}", f"{plan.trip_risk:.2%}"],
    ]
    if plan.n0 and plan.score:
        figures += [
            ["broke ever", f"{plan.risk_of_ruin:.2%}"],
            ["N0", f"{plan.n0:,.0f} rounds, {plan.n0 / plan.rounds_per_hour:,.0f} hours"],
            ["SCORE", f"{plan.score:.1f}"],
        ]
    if not plan.count:
        costs = [[rule, f"${cost:,.2f}"] for rule, cost in plan.rule_costs.items()]
        return [figures, [["rule", "costs an hour"], *costs]]
    ramp = [
        [f"from {count:+d}" if place else "below these", f"${bet:,.10g}"]
        for place, (count, bet) in enumerate(plan.ramp.items())
    ]
    indices = [
        [
            f"{i.hand} v {i.up}",
            i.play,
            f"{i.count:+d} or {'more' if i.above else 'less'}",
            f"${value:,.2f}",
        ]
        for i, value in plan.indices[:most_indices]
    ]
    return [
        figures,
        [["count", "bet"], *ramp],
        [["best indices", "play", "at", "an hour"], *indices],
    ]
