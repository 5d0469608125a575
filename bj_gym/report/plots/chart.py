"""A strategy chart as a matplotlib figure."""

from collections.abc import Mapping, Sequence
from itertools import product
from textwrap import wrap
from typing import Any

from matplotlib import colormaps
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LinearSegmentedColormap, LogNorm
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.ticker import StrMethodFormatter

from bj_gym._system.console import printable
from bj_gym.charts.cells import UP_CARDS
from bj_gym.charts.html import COLOURS, FALLBACK_NOTE, MEANINGS, Codes, blocks_in, row_label
from bj_gym.evaluation.exact.played_chart import DARKEST_COST, FAINTEST_COST
from bj_gym.game.cards import value_name
from bj_gym.report.plots.canvas import Picture


def chart(
    title: str,
    codes: Codes,
    shades: Mapping[tuple[int, int], float] | None = None,
    beneath: Sequence[str] = (),
) -> Figure:
    """Draw a chart. Cells are coloured by play or, given `shades`, by the cost of mistakes."""
    lines, blocks = [part for line in beneath for part in wrap(line, 120)], blocks_in(codes)
    figure = Picture((8, 6.2 + 0.15 * len(lines)))
    mosaic: Any = [["hard", "soft"], ["hard", "pair" if "pair" in blocks else "."]]
    panels = figure.subplot_mosaic(mosaic, height_ratios=(8, 10))
    reds = colormaps["Reds"]
    costs = LinearSegmentedColormap.from_list(
        "costs", [(1.0, 1.0, 1.0, 1.0), reds(0.3), reds(0.65)]
    )
    for kind, rows in blocks.items():
        axes = panels[kind]
        for (y, row), (x, up) in product(enumerate(rows), enumerate(UP_CARDS)):
            code = codes[row, up]
            colour = costs(shades[row, up]) if shades else COLOURS[code[0]]
            axes.add_patch(
                Rectangle(
                    (x - 0.5, y - 0.5), 1, 1, facecolor=colour, edgecolor="#bbb", linewidth=0.5
                )
            )
            axes.text(x, y, code, ha="center", va="center", weight="bold" if "*" in code else None)
        axes.set_xticks(range(10), list(map(value_name, UP_CARDS)))
        axes.set_yticks(range(len(rows)), list(map(row_label, rows)))
        axes.set(xlim=(-0.5, 9.5), ylim=(len(rows) - 0.5, -0.5), ylabel=kind)
        axes.tick_params(length=0, labeltop=True, labelbottom=False)
    key = ", ".join(f"{code} {name}" for code, name in MEANINGS.items())
    figure.suptitle(printable(title).replace("$", r"\$"), wrap=True)
    lines.insert(0, f"{key}. {'* differs from basic strategy.' if shades else FALLBACK_NOTE}")
    figure.supxlabel("\n".join(lines).replace("$", r"\$"), fontsize=9, multialignment="left")
    if shades:
        scale = ScalarMappable(LogNorm(100 * FAINTEST_COST, 100 * DARKEST_COST), costs)
        figure.colorbar(
            scale,
            ax=list(panels.values()),
            shrink=0.6,
            format=StrMethodFormatter("{x:g}"),
            label="cost of mistakes, % of a bet per round",
        )
    return figure
