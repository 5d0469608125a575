"""A chart as a coloured HTML table, for notebooks and the report."""

from collections.abc import Mapping
from html import escape

from bj_gym._system.console import printable
from bj_gym.charts.cells import SHOWN_ROWS, UP_CARDS, row_name
from bj_gym.game.cards import ACE, value_name
from bj_gym.game.rules import Rules

Codes = Mapping[tuple[int, int], str]
"""Each cell's code, such as `H` or `Ds`, keyed by row and up card."""

COLOURS = {"H": "#ffffff", "S": "#ffd75f", "D": "#87d787", "P": "#87d7ff", "R": "#ffafaf"}
MEANINGS = {"H": "hit", "S": "stand", "D": "double", "P": "split", "R": "surrender"}
FALLBACK_NOTE = "If the first play is not allowed, use the second letter."
BLOCKS = {
    kind: [row for row, (row_kind, _) in SHOWN_ROWS.items() if row_kind == kind]
    for kind in ("hard", "soft", "pair")
}


def blocks_in(codes: Codes) -> dict[str, list[int]]:
    """The rows of each block in a chart. A game without splits may have no block of pairs."""
    return {kind: rows for kind, rows in BLOCKS.items() if (rows[0], ACE) in codes}


def displayed_codes(codes: Codes, rules: Rules) -> Codes:
    """The codes to display. Pairs are left out if the rules play them like other hands."""
    if rules.has_pairs:
        return codes
    return {cell: code for cell, code in codes.items() if cell[0] not in BLOCKS["pair"]}


def row_label(row: int) -> str:
    return row_name(row).split()[-1]


def chart_html(
    title: str, codes: Codes, styles: Mapping[tuple[int, int], str] | None = None
) -> str:
    """Render a chart as a table. `styles` replaces the HTML attributes of chosen cells."""

    def cell(row: int, up: int) -> str:
        plain = f'style="background:{COLOURS[codes[row, up][0]]};color:#111;text-align:center"'
        return f"<td {(styles or {}).get((row, up), plain)}>{codes[row, up]}</td>"

    lines = []
    for kind, rows in blocks_in(codes).items():
        lines.append("".join(f"<th>{name}</th>" for name in (kind, *map(value_name, UP_CARDS))))
        lines += [
            f"<th>{row_label(r)}</th>" + "".join(cell(r, up) for up in UP_CARDS) for r in rows
        ]
    body = "".join(f"<tr>{line}</tr>" for line in lines)
    return f'<table class="chart"><caption>{escape(printable(title))}</caption>{body}</table>'
