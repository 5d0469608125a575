"""A strategy chart as a PNG file, which needs no matplotlib."""

import io
import textwrap
from collections.abc import Sequence

from PIL import Image, ImageDraw

from bj_gym.charts.cells import UP_CARDS
from bj_gym.charts.html import BLOCKS, COLOURS, FALLBACK_NOTE, MEANINGS, Codes, blocks_in, row_label
from bj_gym.envs.drawing.pixels import font
from bj_gym.game.cards import value_name


def chart_png(codes: Codes, title: str, beneath: Sequence[str]) -> bytes:
    lines = [part for line in beneath for part in textwrap.wrap(line, 140)]
    cell_width, cell_height, margin = 44, 34, 24
    block_width = 11 * cell_width + 16
    image = Image.new(
        "RGB",
        (2 * block_width + 3 * margin, 24 * cell_height + 2 * margin + 20 * len(lines)),
        "#fafaf7",
    )
    draw = ImageDraw.Draw(image)
    size = min(24, int(24 * (image.width - 2 * margin) / font(24).getlength(title)))
    draw.text((margin, margin), title, "#111", font(size))
    corners = {"hard": (0, 1.4), "soft": (1, 1.4), "pair": (1, 11)}
    for kind in blocks_in(codes):
        column, line = corners[kind]
        left, top = margin + column * (block_width + margin), margin + line * cell_height
        rows = [[kind, *map(value_name, UP_CARDS)]]
        rows += [[row_label(row), *(codes[row, up] for up in UP_CARDS)] for row in BLOCKS[kind]]
        for down, texts in enumerate(rows):
            for across, text in enumerate(texts):
                x, y = left + across * cell_width + (16 if across else 0), top + down * cell_height
                if down and across:
                    draw.rectangle(
                        (x, y, x + cell_width, y + cell_height), COLOURS[text[0]], "#999"
                    )
                draw.text((x + cell_width / 2, y + cell_height / 2), text, "#111", font(18), "mm")
    y = margin + 22.6 * cell_height
    for place, (code, name) in enumerate(MEANINGS.items()):
        x = margin + place * 112
        draw.rectangle((x, y, x + 106, y + cell_height), COLOURS[code], "#999")
        draw.text((x + 53, y + cell_height / 2), f"{code}  {name}", "#111", font(16), "mm")
    draw.text((margin + 572, y + cell_height / 2), FALLBACK_NOTE, "#444", font(16), "lm")
    for place, text in enumerate(lines):
        draw.text((margin, y + 1.4 * cell_height + 20 * place), text, "#111", font(15))
    png = io.BytesIO()
    image.save(png, "png")
    return png.getvalue()
