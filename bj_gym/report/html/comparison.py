"""`write_report`: a comparison as one web page."""

import base64
import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from bj_gym._inputs.errors import InputError, short_repr
from bj_gym._inputs.files import write_file
from bj_gym._system.extras import require
from bj_gym._system.frames import Rows, html_table, html_text
from bj_gym.evaluation.comparison import Comparison, Entry
from bj_gym.evaluation.comparison_text import (
    PAYOUTS_KEY,
    payout_rows,
    payouts_title,
    simulations,
    standing_key,
    standing_rows,
    warnings,
)
from bj_gym.evaluation.evaluating import Evaluation, references_of
from bj_gym.evaluation.figure_text import money_key, money_rows, percent
from bj_gym.evaluation.hand_words import signed
from bj_gym.evaluation.leads import BASIC
from bj_gym.evaluation.mistakes import DOES
from bj_gym.evaluation.shoe_play import ShoeMistake
from bj_gym.evaluation.standings import standings
from bj_gym.game.actions import INSURANCE
from bj_gym.report.html import count_charts, introduction
from bj_gym.report.html.page import html_page
from bj_gym.report.plots.pictures import comparison_pictures
from bj_gym.report.rows import SHOE_KEY, count_rows, lead_methods, remarks, shoe_rows

_MAX_MISTAKES = 5
_STYLE = """
body { overflow-wrap: anywhere; padding-bottom: 4em; print-color-adjust: exact }
h1 { font-size: 1.6em; line-height: 1.25 }
h2, h3, summary { break-after: avoid }
p, li { color: #1c1c1c }
img { width: 42em }
.verdict { border-left: 4px solid #187648; background: #f0f7f3; padding: .6em 1em;
           font-weight: 600 }
.key, .key li { font-size: 13px; color: #555 }
.scroll { overflow-x: auto; break-inside: avoid }
.scroll :is(th, td) { overflow-wrap: normal }
.scroll :is(th, td):first-child { overflow-wrap: anywhere; min-width: 5em }
.words :is(th, td):nth-child(2) { text-align: left }
@media (max-width: 600px) { .scroll :is(th, td) { padding: 3px; font-size: 12px } }
@page { margin: 15mm }
@media print { body { font-size: 12px; padding: 0; margin: 0 } img { width: 36em }
               p, li, .key, .key li { font-size: 12px }
               h2:has(+ p + .counts) { break-before: page }
               article + article { break-before: page } details:not([open]) { display: none } }
"""


def write_report(result: Comparison, path: str | os.PathLike[str]) -> Path:
    """Save a result as one HTML page, which fetches nothing and has no scripts.

    The page has the verdict, the learning curves, each policy's chart beside its advice table, the
    indices that it learned, and its costliest mistakes.

    Arguments:
        result: the result of `evaluate` or `compare`.
        path: the file to write, which must end in ".html". An existing file is replaced.

    Returns:
        The path of the file.
    """
    if not isinstance(result, Comparison):
        raise InputError(
            f"write_report needs the result of evaluate or compare, not {short_repr(result)}"
        )
    file = Path(path).expanduser()
    if file.suffix.lower() != ".html":
        raise InputError(f"a report's name must end in .html, but is {file}")
    write_file(file, report_html([result]))
    return file


def report_html(comparisons: Sequence[Comparison]) -> str:
    require("train", "matplotlib")
    reports = [_Report(comparison, f"charts-{n}") for n, comparison in enumerate(comparisons)]
    body = "\n".join(part for report in reports for part in report.parts())
    title = reports[0].title if len(reports) == 1 else f"Blackjack in {len(reports)} casinos"
    return html_page(title, body, _STYLE + count_charts.STYLE)


def _paragraphs(texts: Iterable[str], style: str = "") -> str:
    attribute = f' class="{style}"' * bool(style)
    return "".join(f"<p{attribute}>{html_text(text)}</p>" for text in texts)


def _key(lines: Iterable[str]) -> str:
    return f'<p class="key">{"<br>".join(map(html_text, lines))}</p>'


def _table(rows: Rows, style: str = "", caption: str = "") -> str:
    return f'<div class="scroll {style}">{html_table(rows, caption)}</div>'


def _folded(title: str, *parts: str) -> str:
    return f"<details><summary>{html_text(title)}</summary>{''.join(parts)}</details>"


class _Report:
    """The sections of one comparison's report."""

    def __init__(self, result: Comparison, anchor: str) -> None:
        self._result, self._anchor, self._references = result, anchor, references_of(result)
        self._rows = standings(result, self._references)
        self._agents = [row for row in self._rows if row.entries]
        self._pictures = comparison_pictures(result)
        self.title = introduction.title(result, self._agents)

    def parts(self) -> Iterator[str]:
        yield f"<article><h1>{html_text(self.title)}</h1>"
        yield from self._answer()
        yield from self._learning_curves()
        yield from self._charts()
        yield from self._indices()
        yield from self._mistakes()
        yield from self._bets()
        yield from self._payouts()
        yield from self._details()
        yield "</article>"

    def _picture(self, name: str, description: str) -> str:
        from bj_gym.report.plots.canvas import as_file

        data = base64.b64encode(as_file(self._pictures[name], ".svg")).decode()
        return f'<img alt="{html_text(description)}" src="data:image/svg+xml;base64,{data}">'

    def _answer(self) -> Iterator[str]:
        result = self._result
        basic_win = result.basic_win if isinstance(result, Evaluation) else None
        yield _paragraphs(introduction.paragraphs(result, self._agents, self._references))
        yield _paragraphs([result.verdict], "verdict")
        yield _table(standing_rows(self._rows, basic_win), "words")
        losing = ["A negative mean win is a loss to the casino."] * bool(basic_win)
        yield _key([*standing_key(result, self._rows, basic_win), *losing, *warnings(result)])
        yield self._picture("leads", "The table's leads, each with its margin of error")
        if shoe_grades := [entry.shoe_grade for entry in result.entries if entry.shoe_grade]:
            yield f"<h2>Against the ceiling</h2><p>{SHOE_KEY}</p>{_table(shoe_rows(shoe_grades))}"
            yield self._picture("ceiling", "Each policy's mean win and losses")

    def _learning_curves(self) -> Iterator[str]:
        if "curves" in self._pictures:
            yield (
                "<h2>Learning curves</h2><p>Each agent's lead during training. An agent beats "
                "basic strategy once its curve is above zero. The earliest points may lie below "
                "the plot. A band is a 95% margin of error, which is wider than the table's "
                "because a point is measured on fewer rounds.</p>"
            )
            yield self._picture("curves", "The lead over basic strategy against training steps")
        elif "regret" in self._pictures:
            yield f"<h2>Learning curves</h2>{self._regret_curves()}"

    def _regret_curves(self) -> str:
        return (
            "<p>Regret while training. Lower is better, and both axes are logarithmic. The dashed "
            "line is basic strategy. Runs that differ only in their seed are drawn as thin lines, "
            "with their geometric mean and its 95% interval.</p>"
        ) + self._picture("regret", "Regret against training steps")

    def _charts(self) -> Iterator[str]:
        if self._agents:
            yield "<h2>Plays, beside the advice table</h2>"
        if charted := [row for row in self._agents if row.entries[0].charts]:
            yield from count_charts.charts_html(self._result.rules, charted, self._anchor)
        yield _paragraphs(
            f"{row.label} has no chart, because its play depends on a memory or on chance."
            for row in self._agents
            if not row.entries[0].charts
        )

    def _indices(self) -> Iterator[str]:
        groups: dict[tuple[tuple[str, str, int], ...], list[Entry]] = {}
        for entry in filter(lambda entry: entry.indices, self._result.entries):
            plays = tuple((f"{i.hand} v {i.up}", i.play, i.generated) for i in entry.indices)
            groups.setdefault(plays, []).append(entry)
        if groups:
            yield (
                "<h2>Learned and computed indices</h2><p>An index is the lowest true count at "
                "which a play becomes right. These are the most common plays that have one. "
                "“Hard 12 v 3” is a total of 12, with no ace counted as 11, against the dealer's "
                "three, and T is a ten. A tick marks a policy's index that is the same as "
                "the computed one. A dash means that the policy does not switch to the play as "
                "the count rises. Where a hand has two indices, surrender comes first, and the "
                "other play is for hands that may not surrender.</p>"
            )
        for plays, group in groups.items():
            rows = [["hand", "play", "computed", *(entry.label() for entry in group)]]
            for place, (hand, play, computed) in enumerate(plays):
                learned = [_index(entry.indices[place].learned, computed) for entry in group]
                rows.append([hand, play, _index(computed), *learned])
            yield _table(rows, "words")
            yield _paragraphs(map(_indices_found, group))

    def _mistakes(self) -> Iterator[str]:
        firsts = [row.entries[0] for row in self._agents]
        if any(entry.departures for entry in firsts):
            yield (
                "<h2>Costliest mistakes through the shoe</h2><p>These are the plays on which a "
                "policy loses the most against its advice table, in a sample of its rounds. A cost "
                "is a percentage of a bet, averaged over all rounds.</p>"
            )
        for entry in firsts:
            if entry.departures:
                tables = entry.advice_tables
                rival = f"the {tables[0].system.title} table" if tables else BASIC
                items = [_mistake(m, rival) for m in entry.departures.mistakes[:_MAX_MISTAKES]]
                listed = "".join(f"<li>{html_text(item)}</li>" for item in items)
                yield f"<h3>{html_text(entry.label())}</h3>"
                yield f"<ol>{listed}</ol>" if items else "<p>The sample has none.</p>"

    def _bets(self) -> Iterator[str]:
        if "bets" in self._pictures:
            yield (
                "<h2>Bets</h2><p>Each policy's mean bet at each true count. High counts favour "
                "the player, so a good counter bets more at them.</p>"
            )
            yield self._picture("bets", "The mean bet at each true count")

    def _payouts(self) -> Iterator[str]:
        result = self._result
        if not result.rounds:
            return
        played = simulations(result, self._references)
        money = money_rows(played)
        yield f"<h2>{payouts_title(result)}</h2><p>{PAYOUTS_KEY}</p>"
        yield _table(payout_rows(result, self._references))
        yield _table(money) + _key(money_key(money))
        if bankrolls := [name for name in self._pictures if name.startswith("bankroll")]:
            yield (
                "<h3>Bankrolls</h3><p>The profit over time of many independent players who follow "
                "the same policy. The bands hold the middle 50% and 90% of the players, and the "
                "grey lines are single players.</p>"
            )
            yield from (self._picture(name, "Profit against rounds played") for name in bankrolls)
        by_count = (_table(count_rows(simulation), caption=name) for name, simulation in played)
        yield _folded("Payouts by true count", *by_count)

    def _details(self) -> Iterator[str]:
        result = self._result
        if any(entry.grade for entry in result.entries):
            yield _folded(result.table.regret_label.capitalize(), *self._first_round())
        if "values" in self._pictures:
            yield _folded(
                "Learned and true values",
                "<p>Each dot is an observation in the first round after a shuffle. Larger dots "
                "occur more often. PPO's critic is compared with the exact value of PPO's own "
                "policy. DQN has a dot for each legal action, whose Q value is compared with the "
                "value under optimal play. Perfect estimates lie on the line.</p>",
                self._picture("values", "A plot of values, learned against true"),
            )
        if trained := [entry for entry in result.entries if entry.training]:
            yield _folded("Each run's seed and settings", _table(_settings_rows(trained)))
        yield _folded("Method", _paragraphs(self._method()), _key(remarks(result)))

    def _first_round(self) -> Iterator[str]:
        table, graded = self._result.table, [(e, e.grade) for e in self._result.entries if e.grade]
        yield (
            "<p>Regret is how much less a policy wins than optimal play, as a percentage of a bet. "
            "It is computed exactly, for the first round after a shuffle.</p>"
        )
        if not table.starts_from_full_shoe:
            yield (
                "<p>A count is of no use in that round, so a policy can have more first-round "
                "regret than basic strategy and still win more through the whole shoe.</p>"
            )
        rows = [[e.label(), percent(grade.regret, 4).lstrip("+")] for e, grade in graded]
        yield _table([["policy", table.regret_label], *rows])
        yield _paragraphs(f"{e.name}: {hint}" for e, grade in graded for hint in grade.hints)
        if "regret" in self._pictures and "curves" in self._pictures:
            yield self._regret_curves()

    def _method(self) -> Iterator[str]:
        leads = [entry.over_basic for entry in self._result.entries]
        yield (
            f"The policies' leads are measured {lead_methods(leads)}, with seed "
            f"{self._result.seed}. The value of a decision is the mean win that the solver "
            "computes from the cards then unseen, which removes the luck of the later cards. A "
            "winner is named only if its gap is larger than the 95% margin of error."
        )
        if self._references:
            methods = lead_methods(each.over_basic for each in self._references)
            yield f"The leads of the advice tables and of perfect play are measured {methods}."


def _index(count: int | None, computed: int | None = None) -> str:
    return "-" if count is None else "✓ " * (count == computed) + signed(count)


def _indices_found(entry: Entry) -> str:
    gaps = [abs(i.learned - i.generated) for i in entry.indices if i.learned is not None]
    return (
        f"{entry.name} has {gaps.count(0)} of these {len(entry.indices)} indices exactly, and "
        f"{gaps.count(1)} more to within one point."
    )


def _mistake(mistake: ShoeMistake, rival: str) -> str:
    played, advised = DOES[mistake.played], DOES[mistake.advised]
    if INSURANCE in (mistake.played, mistake.advised):
        played, advised = (does.replace("stands", "declines") for does in (played, advised))
    count = mistake.true_count
    when = "" if count is None else f", at true counts around {signed(round(count))}"
    return (
        f"{mistake.decision.capitalize()}: it {played} where {rival} {advised}{when}. "
        f"Cost: {mistake.cost:.4%}."
    )


def _settings_rows(trained: Sequence[Entry]) -> Rows:
    records = [entry.training or {} for entry in trained]
    names = dict.fromkeys(name for record in records for name in record["settings"])
    rows = [["setting", *(entry.label() for entry in trained)]]
    rows += [
        [name, *(record["settings"].get(name) for record in records)]
        for name in names
        if name != "rules"
    ]
    return [*rows, ["seconds", *(f"{record['seconds']:.0f}" for record in records)]]
