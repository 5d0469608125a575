"""Strategy charts for the terminal, for spreadsheets and as pictures."""

import csv
import io
import json
import textwrap
from collections.abc import Sequence
from itertools import chain
from typing import Any

from PIL import Image, ImageDraw
from rich.console import Group
from rich.table import Table
from rich.text import Text

from bj_gym._system.console import printable
from bj_gym.cards import value_name
from bj_gym.charts.cells import SHOWN_ROWS, UP_CARDS
from bj_gym.charts.html import BLOCKS, COLOURS, FALLBACKS, MEANINGS, Codes, blocks_in, row_label
from bj_gym.envs.drawing.pixels import font


def chart_text(codes: Codes, note: str = FALLBACKS) -> Group:
    """The chart in 80 columns. A code that ends in `*` is marked out."""

    def block(kind: str) -> list[Text]:
        lines = [Text(f"{kind:<5}" + "".join(f" {value_name(up)} " for up in UP_CARDS), "bold")]
        for row in BLOCKS[kind]:
            line = Text.assemble((f"{row_label(row):>4} ", "bold"))
            for up in UP_CARDS:
                code = codes[row, up]
                style = "bold grey93 on red3" if "*" in code else f"grey0 on {COLOURS[code[0]]}"
                line.append(f" {code:<2}", style)
            lines.append(line)
        return lines

    key = Text(" ").join(
        Text(f" {c} {name} ", f"grey0 on {COLOURS[c]}") for c, name in MEANINGS.items()
    )
    grid = Table.grid(padding=(0, 4))
    left, *right = map(block, blocks_in(codes))
    grid.add_row(Group(*left), Group(*chain(*right)))
    return Group(grid, key, Text(note, "dim"))


def chart_rows(codes: Codes) -> list[dict[str, Any]]:
    """A record for each cell. Cards go by value: 1 is an ace."""
    return [
        {"hand_type": kind, "hand": number, "up_card": up, "action": codes[row, up]}
        for row, (kind, number) in SHOWN_ROWS.items()
        for up in UP_CARDS
    ]


def as_csv(rows: list[dict[str, Any]]) -> str:
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]) if rows else [], lineterminator="\n")
    writer.writeheader()
    writer.writerows({name: _cell(value) for name, value in row.items()} for row in rows)
    return text.getvalue()


def _cell(value: object) -> object:
    """Text that a spreadsheet would take for a formula gets a quote before it."""
    if isinstance(value, dict):
        return json.dumps(value)
    if isinstance(value, str):
        is_formula = value.lstrip().startswith(tuple("=+-@"))
        return f"'{printable(value)}" if is_formula else printable(value)
    return value


def chart_png(codes: Codes, title: str, beneath: Sequence[str]) -> bytes:
    lines = [part for line in beneath for part in textwrap.wrap(line, 140)]
    cell, tall, margin = 44, 34, 24
    wide = 11 * cell + 16
    image = Image.new(
        "RGB", (2 * wide + 3 * margin, 24 * tall + 2 * margin + 20 * len(lines)), "#fafaf7"
    )
    draw = ImageDraw.Draw(image)
    size = min(24, int(24 * (image.width - 2 * margin) / font(24).getlength(title)))
    draw.text((margin, margin), title, "#111", font(size))
    corners = {"hard": (0, 1.4), "soft": (1, 1.4), "pair": (1, 11)}
    for kind in blocks_in(codes):
        column, line = corners[kind]
        left, top = margin + column * (wide + margin), margin + line * tall
        rows = [[kind, *map(value_name, UP_CARDS)]]
        rows += [[row_label(row), *(codes[row, up] for up in UP_CARDS)] for row in BLOCKS[kind]]
        for down, texts in enumerate(rows):
            for across, text in enumerate(texts):
                x, y = left + across * cell + (16 if across else 0), top + down * tall
                if down and across:
                    draw.rectangle((x, y, x + cell, y + tall), COLOURS[text[0]], "#999")
                draw.text((x + cell / 2, y + tall / 2), text, "#111", font(18), "mm")
    y = margin + 22.6 * tall
    for place, (code, name) in enumerate(MEANINGS.items()):
        x = margin + place * 112
        draw.rectangle((x, y, x + 106, y + tall), COLOURS[code], "#999")
        draw.text((x + 53, y + tall / 2), f"{code}  {name}", "#111", font(16), "mm")
    draw.text((margin + 572, y + tall / 2), FALLBACKS, "#444", font(16), "lm")
    for place, text in enumerate(lines):
        draw.text((margin, y + 1.4 * tall + 20 * place), text, "#111", font(15))
    png = io.BytesIO()
    image.save(png, "png")
    return png.getvalue()
