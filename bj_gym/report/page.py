"""The HTML report: one file, with no scripts and nothing fetched."""

import base64
from collections.abc import Iterator, Sequence
from html import escape

from bj_gym._system.console import printable
from bj_gym._system.extras import require
from bj_gym._system.version import __version__
from bj_gym.charts.html import MEANINGS, chart_html
from bj_gym.evaluation.comparison import Comparison, Entry
from bj_gym.evaluation.grading import DARKEST_COST, FAINTEST_COST, Cell
from bj_gym.report.figures import (
    check_title,
    count_rows,
    edge_rows,
    money_rows,
    remarks,
    seed_rows,
    shoe_rows,
    standing_key,
    standing_rows,
)
from bj_gym.report.pictures import comparison_pictures
from bj_gym.report.tables import Rows
from bj_gym.rules import rules_name
from bj_gym.strategy.chart import basic_strategy

_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #1c1c1c;
       max-width: 1100px; margin: 2em auto; padding: 0 1em }
h2 { border-bottom: 2px solid #187648; margin-top: 1.6em }
p { color: #555; max-width: 50em }
img { max-width: 100% }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; margin-bottom: 1em }
th, td { padding: 3px 12px; text-align: right; border-bottom: 1px solid #ddd }
th:first-child, td:first-child { text-align: left }
.chart th, .chart td { padding: 0 4px; min-width: 1.4em; text-align: center; font-size: 12px }
.chart td { border: 1px solid #ccc }
.differs { font-weight: bold; outline: 2px solid #111; outline-offset: -2px }
.row { display: flex; flex-wrap: wrap; gap: 0 2em; align-items: flex-start }
summary { cursor: pointer; font-weight: 600; margin: .5em 0 }
"""


def report_html(comparisons: Sequence[Comparison]) -> str:
    require("train", "matplotlib")
    body = "\n".join(part for comparison in comparisons for part in _section(comparison))
    return html_page("bj-gym comparison", body)


def html_page(title: str, body: str) -> str:
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>{_text(title)}</title><style>{_STYLE}</style></head>\n"
        f"<body><h1>{_text(title)}</h1>\n{body}\n<p>bj-gym {__version__}</p></body></html>\n"
    )


def _section(comparison: Comparison) -> Iterator[str]:
    from bj_gym.report import plots

    pictures = comparison_pictures(comparison)

    def picture(name: str) -> str:
        data = base64.b64encode(plots.as_file(pictures[name], ".svg")).decode()
        return f'<img alt="A plot of {name}" src="data:image/svg+xml;base64,{data}">'

    entries, basic = comparison.entries, basic_strategy(comparison.rules)
    yield f"<h2>{_text(rules_name(comparison.rules))}</h2>"
    yield html_table(standing_rows(comparison))
    yield f"<p><b>{_text(comparison.verdict)}</b></p>"
    yield f"<p>{'<br>'.join(map(_text, standing_key(comparison)))}</p>"
    if comparison.seeds:
        yield html_table(seed_rows(comparison))
    yield picture("leads")
    yield f"<h3>{check_title(comparison)}</h3>"
    yield f"<p>Seed {comparison.seed}; {comparison.other_players} other players.</p>"
    yield html_table(edge_rows(comparison))
    yield html_table(money_rows([(entry.name, entry.simulation) for entry in entries]))
    yield f"<p>{'<br>'.join(map(_text, remarks(comparison)))}</p>"
    if shoe_grades := [entry.shoe_grade for entry in entries if entry.shoe_grade]:
        yield "<h3>Against the ceiling</h3><p>The ceiling is what a player who remembers every "
        yield "card wins on the same shoes. The last three columns are what is lost of it.</p>"
        yield html_table(shoe_rows(shoe_grades)) + picture("ceiling")
    if "regret" in pictures:
        yield "<h3>Regret while training</h3>" + picture("regret")
    if bettors := [entry for entry in entries if entry.paths]:
        yield "<h3>Bets</h3>" + picture("bets")
        yield "<h3>Indices</h3><p>The floored true count from which each play is made. A dash "
        yield "means that the play does not begin as the count rises.</p>" + _indices(bettors)
        yield '<h3>Bankrolls</h3><div class="row">'
        yield from (picture(name) for name in pictures if name.startswith("bankroll"))
        yield "</div>"
    key = ", ".join(f"{code} {name}" for code, name in MEANINGS.items())
    yield (
        f"<h3>Charts and mistakes</h3><p>{key}. A policy's cell shows its commonest first play off "
        "a fresh shoe. It is outlined where basic strategy differs, and shaded by what mistakes on "
        f"such hands cost, from {100 * FAINTEST_COST:.5f}% to {100 * DARKEST_COST:g}% a round.</p>"
    )
    advice = chart_html("basic strategy", basic.codes())
    for entry in entries:
        yield _details(entry, advice)


def _details(entry: Entry, advice: str) -> str:
    if entry.grade is None:
        return ""
    styles = {place: _cost_style(cell) for place, cell in entry.grade.chart.by_place().items()}
    chart = chart_html(entry.name, entry.grade.chart.codes(), styles)
    mistakes = "".join(f"<li>{_text(str(mistake))}</li>" for mistake in entry.grade.mistakes)
    hints = "".join(f"<p>{_text(hint)}</p>" for hint in entry.grade.hints)
    return (
        f"<details{' open' if entry.training else ''}><summary>{_text(entry.name)}</summary>"
        f'<div class="row">{chart}{advice}<div><b>Costliest mistakes</b>'
        f"<ol>{mistakes}</ol><details><summary>By true count</summary>"
        f"{html_table(count_rows(entry.simulation))}</details></div></div>{hints}</details>"
    )


def _indices(entries: list[Entry]) -> str:
    """A table for each set of generated indices, as each counting system has its own."""
    groups: dict[tuple[tuple[str, str, str], ...], list[Entry]] = {}
    for entry in entries:
        plays = tuple((f"{i.hand} v {i.up}", i.play, f"{i.generated:+d}") for i in entry.indices)
        groups.setdefault(plays, []).append(entry)
    tables = []
    for plays, group in groups.items():
        rows = [["hand", "play", "generated", *(entry.name for entry in group)]]
        for place, play in enumerate(plays):
            learned = (entry.indices[place].learned for entry in group)
            rows.append([*play, *("-" if count is None else f"{count:+d}" for count in learned)])
        tables.append(html_table(rows))
    return "".join(tables)


def _cost_style(cell: Cell) -> str:
    differs = "" if cell.played == cell.advised else 'class="differs" '
    return (
        f'{differs}style="background:rgba(225,40,40,{0.85 * cell.shade:.2f})" '
        f'title="costs {100 * cell.cost:.5f}% a round"'
    )


def html_table(rows: Rows) -> str:
    lines = (
        "".join(f"<{tag}>{_text(cell)}</{tag}>" for cell in row)
        for tag, row in zip(["th"] + ["td"] * (len(rows) - 1), rows, strict=True)
    )
    return "<table>" + "".join(f"<tr>{line}</tr>" for line in lines) + "</table>"


def _text(text: str) -> str:
    return escape(printable(text.replace("\n", " "))).replace("+/-", "&plusmn;")
