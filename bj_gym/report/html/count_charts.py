"""Each policy's chart beside its advice table, with a control for the true count.

The controls are radio buttons that CSS responds to, so the page needs no script.
"""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from bj_gym._compiled.records import Array
from bj_gym._system.frames import html_text
from bj_gym._system.threads import cores
from bj_gym._system.words import counted, in_a_list
from bj_gym.charts.cells import SHOWN_ROWS, UP_CARDS
from bj_gym.charts.html import COLOURS, MEANINGS, Codes, chart_html
from bj_gym.evaluation.advice import AdviceTable
from bj_gym.evaluation.count_charts import ChartHands, chart_hands
from bj_gym.evaluation.hand_words import against, cards_in_words, plural, signed
from bj_gym.evaluation.leads import BASIC
from bj_gym.evaluation.standings import Standing
from bj_gym.game.actions import STAND, SURRENDER, Action
from bj_gym.game.rules import Rules
from bj_gym.solver.decision import decision_values

_MAX_COUNTS = 11
STYLE = (
    """
.control { position: sticky; top: 0; z-index: 1; background: #fff; padding: .4em 0; margin: 0;
           border: 0; min-width: 0 }
.control b { margin-right: .4em }
@media (max-width: 600px) { .control b { display: block } }
.control label { display: inline-block; padding: .3em 0; border: 1px solid #888; min-width: 1.9em;
                 text-align: center;
                 border-radius: 4px; margin: 1px; cursor: pointer; white-space: nowrap }
.control label:has(:checked) { background: #1c1c1c; color: #fff; font-weight: bold }
.control label:has(:focus-visible) { outline: 3px solid #0b57d0 }
.control input { position: absolute; opacity: 0; margin: 0 }
.at { display: none }
.pairs { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(100%, 25em), 1fr));
         gap: 0 2em }
.pair { display: grid; grid-template-columns: 1fr 1fr; gap: 0 .5em; break-inside: avoid }
.pair p { grid-column: 1 / 3; margin: .3em 0 }
.pair table { width: 100%; table-layout: fixed; align-self: end }
.pair caption { font-weight: bold }
.pair .chart :is(th, td) { padding: 0; min-width: 0; font-size: clamp(8px, 2.3vw, 12px);
                           white-space: nowrap; line-height: 18px }
.pair .chart th:first-child { width: 2.9em }
.pair td { cursor: pointer }
.pair td:is(:hover, :focus) { outline: 3px solid #0b57d0; outline-offset: -1px }
.pair td:is(:hover, :focus)::after {
    content: attr(data-values); position: fixed; inset: auto 0 0; z-index: 2; padding: .7em 1em;
    background: #1c1c1c; color: #fff; font: 15px/1.4 system-ui, sans-serif; pointer-events: none }
.pair td:hover::after { z-index: 3 }
.skip:not(:focus) { position: absolute; opacity: 0 }
@media print { .control label:not(:has(:checked)), .control input, .skip { display: none }
               .control { position: static } .pair .chart :is(th, td) { line-height: 15px } }
"""
    + "".join(f".{code} {{ background: {colour} }}\n" for code, colour in COLOURS.items())
    + "".join(
        f'.counts:has([value="{place}"]:checked) .at-{place} {{ display: block }}\n'
        for place in range(_MAX_COUNTS)
    )
)
_KEY = (
    "A row is the player's hand, and a column is the dealer's face-up card. The plays are "
    f"{in_a_list(f'{code} {name}' for code, name in MEANINGS.items())}. A small second letter is "
    "the play for a hand of three cards, which may not double or surrender. Cells that differ are "
    "outlined. Point at a cell, tap it or reach it with the Tab key to see the exact value of each "
    "play there, which is its mean win in bets."
)


def charts_html(rules: Rules, rows: Sequence[Standing], anchor: str) -> Iterator[str]:
    """The charts of the rows' policies. `anchor` is unique on the page."""
    yield f"<p>{_KEY}</p>"
    groups: dict[AdviceTable | None, list[Standing]] = {}
    for row in rows:
        tables = row.entries[0].advice_tables
        groups.setdefault(AdviceTable(tables[0].system) if tables else None, []).append(row)
    for place, (table, group) in enumerate(groups.items()):
        name, by_count = f"{anchor}-{place}", chart_hands(rules, table.system if table else None)
        yield f'<div class="counts">{_control(name, table, by_count) if table else ""}'
        yield f'<a class="skip" href="#{name}">Skip these charts</a>'
        for step, hands in enumerate(by_count):
            values = _values(rules, hands)
            pairs = "".join(_pair(row, step, table, values) for row in group)
            shown = f' class="at at-{step}"' if table else ""
            yield f'<div{shown}><div class="pairs">{pairs}</div><p>{_shoe(hands)}</p></div>'
        yield f'</div><span id="{name}" tabindex="-1"></span>'


def _control(name: str, table: AdviceTable, by_count: Sequence[ChartHands]) -> str:
    counts = [hands.true_count or 0 for hands in by_count]
    first = min(counts, key=abs)
    buttons = "".join(
        f'<label><input type="radio" name="{name}" value="{place}"{" checked" * (count == first)}>'
        f"{signed(count)}</label>"
        for place, count in enumerate(counts)
    )
    title = f"{html_text(table.system.title)} true count"
    return f'<fieldset class="control" aria-label="{title}"><b>{title}</b>{buttons}</fieldset>'


def _shoe(hands: ChartHands) -> str:
    if hands.true_count is None:
        return "The plays and values are for the first round after a shuffle."
    unseen = hands.views["unseen"][0, 0].tolist()
    cards = in_a_list(f"{count} {plural(value)}" for value, count in enumerate(unseen, 1))
    return (
        "The plays and values are for a typical shoe with a true count of "
        f"{signed(hands.true_count)}, whose unseen cards are {cards}."
    )


def _pair(
    row: Standing, step: int, table: AdviceTable | None, values: Mapping[tuple[int, int], str]
) -> str:
    entry, rival = row.entries[0], table.title if table else BASIC
    played, advised = entry.charts[step]
    differing = {cell for cell in played if played[cell] != advised[cell]}

    def chart(title: str, codes: Codes) -> str:
        attributes = {
            cell: f'class="{code[0]}{" differs" * (cell in differing)}" tabindex="0" '
            f'data-values="{values[cell]}"'
            for cell, code in codes.items()
        }
        return chart_html(title, codes, attributes)

    seeds = f" This is the first of {len(row.entries)} seeds." * (len(row.entries) > 1)
    return (
        f'<div class="pair">{chart(entry.label(), played)}{chart(rival, advised)}'
        f"<p>They differ in {counted(len(differing), 'cell')} of {len(played)}.{seeds}</p></div>"
    )


def _values(rules: Rules, hands: ChartHands) -> dict[tuple[int, int], str]:
    """Each cell's hand and the value of its plays, in words."""
    views, is_early = hands.views, hands.is_offered_surrender
    values = decision_values(rules, views.ravel(), cores()).reshape(*views.shape, -1)
    at_offer = np.zeros_like(values)
    at_offer[is_early] = decision_values(rules, hands.offers[is_early], cores())
    texts = {}
    for place, row in enumerate(SHOWN_ROWS):
        for up in UP_CARDS:
            cell = place, up - 1
            text = _plays_in_words(values[cell])
            if is_early[cell]:
                surrender, going_on = at_offer[cell][[SURRENDER, STAND]]
                text = (
                    f"surrender {surrender:+.3f}, play on {going_on:+.3f}; after the peek, {text}"
                )
            hand = cards_in_words(views[cell]).capitalize()
            texts[row, up] = f"{hand} {against(views[cell])}: {text}"
    return texts


def _plays_in_words(values: Array) -> str:
    """The legal plays and their values, best first."""
    plays = np.argsort(-values)[: np.isfinite(values).sum()]
    return ", ".join(f"{Action(play).name.lower()} {values[play]:+.3f}" for play in plays)
