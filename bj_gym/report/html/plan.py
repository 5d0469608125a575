"""A plan as one page to print."""

from html import escape

from bj_gym._system.frames import html_table, html_text
from bj_gym.bankroll.planning import Plan
from bj_gym.charts.html import FALLBACK_NOTE, chart_html
from bj_gym.report.card_words import HOW_TO_READ, INDEX_KEY, index_rows
from bj_gym.report.html.page import html_page
from bj_gym.report.plan_rows import plan_key, plan_tables, plan_title, plan_words
from bj_gym.strategy.chart import basic_strategy

_KEY = f"<p>H hit, S stand, P split, D double, R surrender.<br>{FALLBACK_NOTE}</p>"

_STYLE = """
@page { size: landscape; margin: 8mm }
body { font-size: 11px; margin: 0 auto; print-color-adjust: exact }
h1 { font-size: 16px }
p { max-width: none; margin: .5em 0 }
td { padding: 0 8px }
.chart th, .chart td { font-size: 10px; line-height: 1.2 }
.indices { columns: 3; font-size: 10px; line-height: 1.3 }
"""


def plan_html(plan: Plan) -> str:
    codes = basic_strategy(plan.rules).codes()
    first, second, *rest = map(html_table, plan_tables(plan))
    row = f"{chart_html('Basic strategy', codes)}<div>{first}{second}{_KEY}</div>{''.join(rest)}"
    body = f'<p>{"<br>".join(map(escape, plan_words(plan)))}</p><div class="row">{row}</div>'
    body += f"<p>{escape(plan_key(plan))}</p>"
    if plan.indices:
        _, *rows = index_rows([index for index, _ in plan.indices], codes)
        lines = "<br>".join(f"<b>{hand}</b> {play}: {counts}" for hand, play, counts in rows)
        body += f"<p>{INDEX_KEY} {HOW_TO_READ}</p>"
        body += f'<div class="indices">{lines}</div>'
    return html_page(plan_title(plan), f"<h1>{html_text(plan_title(plan))}</h1>\n{body}", _STYLE)
