"""Pictures of leads over basic strategy: at the end of training, and during it."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import StrMethodFormatter

from bj_gym.evaluation.results import Z95
from bj_gym.evaluation.standings import Standing
from bj_gym.report.plots.canvas import as_label, new_axes

_AXIS = "lead over basic strategy, % of a bet"
_WIDTH = 6.0
"""In inches. The labels of a wider figure would be too small on a phone."""
Points = Sequence[Mapping[str, Any]]
"""A run's `lead_curve`."""


def leads(rows: Sequence[Standing]) -> Figure:
    """Draw a dot for each policy and a hollow square for each reference, with 95% intervals."""
    figure, axes = new_axes(_AXIS, "", (_WIDTH, 0.8 + 0.32 * len(rows)))
    for place, row in enumerate(rows):
        style: dict[str, Any] = {"fmt": "oC0"} if row.entries else {"fmt": "sk", "mfc": "white"}
        error = 100 * Z95 * row.lead.stderr
        axes.errorbar(100 * row.lead.ev, place, xerr=error, capsize=3, **style)
    axes.axvline(0, color="black", linewidth=0.8)
    axes.set_yticks(range(len(rows)), [as_label(row.label) for row in rows])
    axes.set_ylim(len(rows) - 0.5, -0.5)
    if max(abs(row.lead.ev) for row in rows) > 0.05:  # One hopeless policy would flatten the rest.
        axes.set_xscale("symlog", linthresh=0.1)
        axes.xaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
    return figure


def lead_curves(groups: Mapping[str, Sequence[Points]], references: Mapping[str, float]) -> Figure:
    """Draw each learner's lead during training, with a named line for each reference's lead.

    One run has a band for its 95% interval. Several seeds are thin lines around their mean.
    """
    figure, axes = new_axes("training steps, millions", _AXIS, (_WIDTH, 4))
    every_lead = []
    for colour, ((name, curves), marker) in enumerate(zip(groups.items(), cycle("os^Dv"))):
        lines = [np.array([[p["steps"], p["lead"], p["stderr"]] for p in c]).T for c in curves]
        lines = [line * [[1e-6], [100], [100 * Z95]] for line in lines]
        steps, _, margins = lines[0]
        mean = np.mean([np.interp(steps, *line[:2]) for line in lines], axis=0)
        label = as_label(name) + f", mean of {len(lines)} seeds" * (len(lines) > 1)
        style: dict[str, Any] = {"color": f"C{colour}"}
        axes.plot(
            steps, mean, marker=marker, ms=4, markevery=len(steps) // 25 + 1, label=label, **style
        )
        if len(lines) == 1:
            axes.fill_between(steps, mean - margins, mean + margins, alpha=0.15, lw=0, **style)
        for line in lines if lines[1:] else ():
            axes.plot(*line[:2], linewidth=0.5, **style)
        every_lead.append(mean)
    levels = {"basic strategy": 0.0} | {name: 100 * lead for name, lead in references.items()}
    top = max(*levels.values(), *map(np.max, every_lead), 0.01)
    # The first points are far below the rest, and would squeeze them into one line.
    bottom = min(-top / 2, *(np.quantile(lead, 0.3) for lead in every_lead))
    bottom = min(bottom, *(lead[-1] for lead in every_lead))
    axes.set_ylim(bottom - (top - bottom) / 20, top + (top - bottom) / 10)
    axes.set_xlim(left=0)
    _draw_levels(axes, levels)
    figure.legend(loc="outside upper center", frameon=False, ncols=min(len(groups), 2))
    return figure


def _draw_levels(axes: Axes, levels: Mapping[str, float]) -> None:
    """Draw and name a horizontal line for each level. Close names are moved apart sideways."""
    height, last, left = np.ptp(axes.get_ylim()), -np.inf, 0.0
    for name, level in sorted(levels.items(), key=lambda item: item[1]):
        left = (left + 0.3) % 0.9 if level - last < height / 18 else 0.0
        axes.axhline(level, color="black", linestyle="--" if level else "-", linewidth=0.8)
        position = axes.get_yaxis_transform()
        axes.text(left, level, as_label(name), transform=position, va="bottom", fontsize="small")
        last = level
