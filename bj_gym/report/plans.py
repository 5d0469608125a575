"""A plan, for the terminal and as one page to print."""

from html import escape

from rich.console import Group
from rich.text import Text

from bj_gym.bankroll.planning import Plan
from bj_gym.charts.html import chart_html
from bj_gym.evaluation.results import Z95
from bj_gym.report.card import HOW_TO_READ, index_rows, play_in_words, table_in_words, tags_in_words
from bj_gym.report.figures import dollars, roughly, with_interval
from bj_gym.report.page import html_page, html_table
from bj_gym.report.tables import Rows, heading, table
from bj_gym.strategy.chart import basic_strategy
from bj_gym.wagers import money

_INDICES_PRICED = 10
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
.indices { columns: 3; font-size: 10px; line-height: 1.3 }
</style>"""


def plan_text(plan: Plan, casino: str) -> Group:
    tables = (part for rows in _tables(plan) for part in (Text(), table(rows, numbers=False)))
    words = _words(plan)
    if len(plan.indices) > _INDICES_PRICED:
        words.append(f"It plays {len(plan.indices)} indices; --out plan.html lists them all.")
    return Group(heading(_title(plan, casino)), *(Text(line, "dim") for line in words), *tables)


def plan_html(plan: Plan, casino: str) -> str:
    codes = basic_strategy(plan.rules).codes()
    first, second, *rest = map(html_table, _tables(plan))
    row = f"{chart_html('Basic strategy', codes)}<div>{first}{second}{_KEY}</div>{''.join(rest)}"
    body = f'{_STYLE}<p>{"<br>".join(map(escape, _words(plan)))}</p><div class="row">{row}</div>'
    if plan.indices:
        _, *rows = index_rows([index for index, _ in plan.indices], codes)
        lines = "<br>".join(f"<b>{hand}</b> {play}: {counts}" for hand, play, counts in rows)
        body += f"<p>Indices, as up card:count from which to play. {HOW_TO_READ}</p>"
        body += f'<div class="indices">{lines}</div>'
    return html_page(_title(plan, casino), body)


def _title(plan: Plan, casino: str) -> str:
    player = plan.count or f"a flat bet of {money(plan.ramp[0])}"
    return f"{player} on {casino}, with ${plan.bankroll:,.0f}"


def _words(plan: Plan) -> list[str]:
    tags = tags_in_words(plan.tags) if plan.tags else ""
    ramp = f"In minimum bets of {money(plan.rules.min_bet)}: {plan.counting}" if plan.count else ""
    return list(filter(None, [table_in_words(plan.rules), tags, ramp, plan.note]))


def _tables(plan: Plan) -> list[Rows]:
    trip = f"{plan.hours:,g} hours"
    figures = [
        [f"at {plan.rounds_per_hour:,g} rounds an hour", ""],
        [
            "win an hour" if plan.win_per_hour > 0 else "cost an hour",
            dollars(abs(plan.win_per_hour), plan.win_stderr),
        ],
        ["SD an hour", f"${roughly(plan.sd_per_hour, 3)}"],
        [f"ahead after {trip}", f"{plan.chance_ahead:.0%}"],
        [f"broke within {trip}", _chance(plan.trip_risk)],
    ]
    if plan.goal:
        goal = plan.goal
        chance = with_interval(goal.chance, goal.stderr, 1) if goal.stderr else f"{goal.chance:.2%}"
        figures.append(
            [f"reaching {money(goal.money)} in {goal.rounds:,} rounds", chance.lstrip("+")]
        )
    if plan.n0 and plan.score:
        hours = roughly(plan.n0 / plan.rounds_per_hour)
        error = Z95 * plan.win_stderr / plan.win_per_hour
        low, high = (min(plan.risk_of_ruin ** (1 + side * error), 1) for side in (1, -1))
        figures += [
            ["broke ever", f"{_chance(plan.risk_of_ruin)} ({_chance(low)} to {_chance(high)})"],
            ["N0", f"about {roughly(plan.n0)} rounds, {hours} hours"],
            ["SCORE", f"about {roughly(plan.score)}"],
        ]
    if not plan.count:
        costs = [[rule, dollars(cost)] for rule, cost in plan.rule_costs.items()]
        return [figures, [["rule", "costs an hour"], *costs]]
    ramp = [
        [f"from {count:+d}" if place else "below these", money(bet)]
        for place, (count, bet) in enumerate(plan.ramp.items())
    ]
    known, codes = [index for index, _ in plan.indices], basic_strategy(plan.rules).codes()
    indices = [
        [f"{i.hand} v {i.up}", play_in_words(i, known, codes), i.counts, f"${roughly(value)}"]
        for i, value in plan.indices[:_INDICES_PRICED]
    ]
    return [
        figures,
        [["count", "bet"], *ramp],
        [["best indices", "play", "at", "an hour, about"], *indices],
    ]


def _chance(chance: float) -> str:
    return "under 0.01%" if chance < 1e-4 else f"{roughly(100 * chance)}%"
