"""The HTML report of a comparison."""

import base64
from collections.abc import Iterator, Sequence

from bj_gym._system.extras import require
from bj_gym._system.frames import html_table, html_text
from bj_gym.charts.html import FALLBACK_NOTE, MEANINGS, chart_html
from bj_gym.evaluation.comparison import Comparison, Entry
from bj_gym.evaluation.exact.played_chart import DARKEST_COST, FAINTEST_COST, Cell
from bj_gym.report.html.page import html_page
from bj_gym.report.plots.pictures import comparison_pictures
from bj_gym.report.rows import (
    MONEY_KEY,
    SHOE_KEY,
    check_title,
    count_rows,
    edge_rows,
    money_rows,
    ranking_key,
    ranking_rows,
    remarks,
    seed_rows,
    shoe_rows,
)
from bj_gym.rules import rules_name
from bj_gym.strategy.chart import basic_strategy


def report_html(comparisons: Sequence[Comparison]) -> str:
    require("train", "matplotlib")
    body = "\n".join(part for comparison in comparisons for part in _section(comparison))
    return html_page("bj-gym comparison", body)


def _section(comparison: Comparison) -> Iterator[str]:
    from bj_gym.report.plots.canvas import as_file

    pictures = comparison_pictures(comparison)

    def picture(name: str) -> str:
        data = base64.b64encode(as_file(pictures[name], ".svg")).decode()
        return f'<img alt="A plot of {name}" src="data:image/svg+xml;base64,{data}">'

    entries, basic = comparison.entries, basic_strategy(comparison.rules)
    yield f"<h2>{html_text(rules_name(comparison.rules))}</h2>"
    yield html_table(ranking_rows(comparison))
    yield f"<p><b>{html_text(comparison.verdict)}</b></p>"
    yield f"<p>{'<br>'.join(map(html_text, ranking_key(comparison)))}</p>"
    if comparison.seeds:
        yield html_table(seed_rows(comparison))
    yield picture("leads")
    yield f"<h3>{check_title(comparison)}</h3>"
    yield (
        f"<p>Each policy was also simulated, with seed {comparison.seed}. Its edge is its mean "
        "win per round, as a percentage of the minimum bet. A figure after &plusmn; is half the "
        "width "
        "of a 95% confidence interval.</p>"
    )
    yield html_table(edge_rows(comparison))
    yield html_table(money_rows([(entry.name, entry.simulation) for entry in entries]))
    yield f"<p>{'<br>'.join(map(html_text, MONEY_KEY))}</p>"
    yield f"<p>{'<br>'.join(map(html_text, remarks(comparison)))}</p>"
    if shoe_grades := [entry.shoe_grade for entry in entries if entry.shoe_grade]:
        yield f"<h3>Against the ceiling</h3><p>{SHOE_KEY}</p>"
        yield html_table(shoe_rows(shoe_grades)) + picture("ceiling")
    if "regret" in pictures:
        yield (
            "<h3>Regret while training</h3><p>Lower is better, and both axes are logarithmic. "
            "The dashed line is basic strategy. Runs that differ only in their seed are drawn as "
            "thin lines, with their geometric mean and its 95% interval.</p>"
        )
        yield picture("regret")
    if "values" in pictures:
        yield (
            "<h3>Learned and true values</h3><p>Each dot is an observation in the first round "
            "after a shuffle. Larger dots occur more often. PPO's critic is compared with the "
            "exact value of PPO's own policy. DQN has a dot for each legal action, whose Q value "
            "is compared with the value under optimal play. Perfect estimates lie on the "
            "line.</p>"
        )
        yield picture("values")
    if bettors := [entry for entry in entries if entry.paths]:
        yield (
            "<h3>Bets</h3><p>Each policy's mean bet at each true count. The true count is the "
            "running count of the cards seen, divided by the decks that remain. High counts "
            "favour the player, so a good counter bets more at them.</p>"
        )
        yield picture("bets")
        yield (
            "<h3>Indices</h3><p>An index is the lowest true count, rounded down, at which a play "
            "is made. The table gives the solver's and each policy's. A dash means that the "
            "policy does not switch to the play as the count rises.</p>"
        )
        yield _indices(bettors)
        yield (
            "<h3>Bankrolls</h3><p>The profit over time of many independent players who follow "
            "the same policy. The bands hold the middle 50% and 90% of the players, and the grey "
            "lines are single players.</p>"
        )
        yield '<div class="row">'
        yield from (picture(name) for name in pictures if name.startswith("bankroll"))
        yield "</div>"
    key = ", ".join(f"{code} {name}" for code, name in MEANINGS.items())
    yield (
        "<h3>Charts and mistakes</h3><p>Rows are the player's hands, and columns are the "
        f"dealer's up cards. The plays are {key}. {FALLBACK_NOTE} A cell of a policy's chart "
        "shows its most common first play after a shuffle. The cell is outlined if basic "
        "strategy plays differently. Darker red means costlier mistakes, from "
        f"{100 * FAINTEST_COST:.5f}% to {100 * DARKEST_COST:g}% of a bet per round.</p>"
    )
    advice = chart_html("basic strategy", basic.codes())
    for entry in entries:
        yield _details(entry, advice)


def _details(entry: Entry, advice: str) -> str:
    if entry.grade is None:
        return ""
    styles = {place: _cost_style(cell) for place, cell in entry.grade.chart.by_position().items()}
    chart = chart_html(entry.name, entry.grade.chart.codes(), styles)
    mistakes = "".join(f"<li>{html_text(str(mistake))}</li>" for mistake in entry.grade.mistakes)
    hints = "".join(f"<p>{html_text(hint)}</p>" for hint in entry.grade.hints)
    return (
        f"<details{' open' if entry.training else ''}><summary>{html_text(entry.name)}</summary>"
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
        rows = [["hand", "play", "solver", *(entry.name for entry in group)]]
        for place, play in enumerate(plays):
            learned = (entry.indices[place].learned for entry in group)
            rows.append([*play, *("-" if count is None else f"{count:+d}" for count in learned)])
        tables.append(html_table(rows))
    return "".join(tables)


def _cost_style(cell: Cell) -> str:
    differs = "" if cell.played == cell.advised else 'class="differs" '
    return (
        f'{differs}style="background:rgba(225,40,40,{0.85 * cell.shade:.2f})" '
        f'title="costs {100 * cell.cost:.5f}% of a bet per round"'
    )
