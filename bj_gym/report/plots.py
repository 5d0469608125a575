"""The report's plots. Needs matplotlib."""

import io
import warnings
from collections import defaultdict
from collections.abc import Sequence
from operator import itemgetter
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, StrMethodFormatter

from bj_gym._inputs.console import printable
from bj_gym.evaluation.comparison import Entry
from bj_gym.evaluation.counters import Paths
from bj_gym.evaluation.results import Z95
from bj_gym.evaluation.whole_shoe import ShoeGrade

_SMALLEST_REGRET = 1e-4  # percent; keeps a regret of 0 on the log axis


def as_svg(figure: Figure) -> bytes:
    svg = io.BytesIO()
    # Text stays text, so the reader's fonts draw the letters that matplotlib's lack.
    with rc_context({"svg.fonttype": "none"}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|.* does not support")
        figure.savefig(svg, format="svg", metadata={"Date": None})
    return svg.getvalue()


def _axes(
    x_label: str, y_label: str, size: tuple[float, float] = (7.5, 3.8)
) -> tuple[Figure, Axes]:
    figure = Figure(size, layout="constrained")
    axes = figure.subplots()
    axes.set(xlabel=x_label, ylabel=y_label, axisbelow=True)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(color="#e6e6e6")
    return figure, axes


def _text(name: str) -> str:
    """A name that matplotlib neither reads as mathematics nor hides."""
    return " " + printable(name).replace("$", r"\$")[:40]


def leads(entries: Sequence[Entry]) -> Figure:
    paired = [(entry.name, entry.lead) for entry in entries if entry.lead]
    label = f"lead over{_text(entries[0].name)}, % of a minimum bet, with 95% interval"
    figure, axes = _axes(label, "", (7.5, 1 + 0.3 * len(paired)))
    means, errors = zip(*((100 * x.ev, 100 * Z95 * x.stderr) for _, x in paired), strict=True)
    axes.errorbar(means, range(len(paired)), xerr=errors, fmt="o", capsize=3)
    axes.axvline(0, color="black", linewidth=0.8)
    axes.set_yticks(range(len(paired)), [_text(name) for name, _ in paired])
    axes.set_ylim(len(paired) - 0.5, -0.5)
    if max(map(abs, means)) > 5:  # One hopeless policy would otherwise flatten the rest.
        axes.set_xscale("symlog", linthresh=0.1)
        axes.xaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
    return figure


def regret_curves(trained: Sequence[tuple[str, dict[str, Any]]], basic_regret: float) -> Figure:
    """A line for each run. Runs that differ only in their seed share a colour."""
    figure, axes = _axes("training steps, millions", "exact regret, % of a bet")
    groups: dict[str, list[tuple[str, dict[str, Any]]]] = defaultdict(list)
    for name, training in trained:
        groups[repr(training["settings"] | {"seed": 0})].append((name, training))
    kinds = [itemgetter("algorithm", "reward")(runs[0][1]["settings"]) for runs in groups.values()]
    for colour, runs in enumerate(groups.values()):
        name, settings = runs[0][0], runs[0][1]["settings"]
        kind = f"{settings['algorithm']}, {settings['reward']} reward"
        is_unique = kinds.count((settings["algorithm"], settings["reward"])) == 1
        label = (kind if is_unique else name) + f", {len(runs)} seeds" * (len(runs) > 1)
        for place, (_, training) in enumerate(runs):
            steps = [point["steps"] / 1e6 for point in training["curve"]]
            regrets = [max(100 * point["regret"], _SMALLEST_REGRET) for point in training["curve"]]
            axes.plot(
                steps,
                regrets,
                ".-",
                color=f"C{colour}",
                markersize=3,
                linewidth=1.2,
                label=None if place else _text(label),
            )
    axes.axhline(
        max(100 * basic_regret, _SMALLEST_REGRET),
        color="black",
        linestyle="--",
        linewidth=1,
        label=" basic strategy",
    )
    axes.set(xscale="log", yscale="log")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(StrMethodFormatter("{x:g}"))
    figure.legend(loc="outside right upper", frameon=False)
    return figure


def bets_by_count(entries: Sequence[Entry]) -> Figure:
    figure, axes = _axes("floored true count before the deal", "mean bet, in minimum bets")
    for place, entry in enumerate(entries):
        rows = entry.simulation.by_count
        counts, bets = [row.true_count for row in rows], [row.mean_bet for row in rows]
        axes.plot(
            counts, bets, marker="osx^+"[place % 5], fillstyle="none", label=_text(entry.name)
        )
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    figure.legend(loc="outside right upper", frameon=False)
    return figure


def bankroll(name: str, paths: Paths) -> Figure:
    figure, axes = _axes("rounds", "profit, in minimum bets", (5.2, 3.2))
    level = paths.percentiles
    for low, high, alpha in ((5, 95, 0.15), (25, 75, 0.3)):
        axes.fill_between(
            paths.rounds,
            level[low],
            level[high],
            color="C0",
            alpha=alpha,
            linewidth=0,
            label=f"{low} to {high}%",
        )
    for sample in paths.samples:
        axes.plot(paths.rounds, sample, color="grey", linewidth=0.6)
    axes.plot(paths.rounds, level[50], color="C0", linewidth=2, label="median")
    axes.set_title(f"{_text(name)}: {paths.players} players", loc="left")
    axes.legend(frameon=False, loc="upper left")
    return figure


def against_ceiling(grades: Sequence[ShoeGrade]) -> Figure:
    """Each policy's win, and the losses that lie between it and the ceiling on its own shoes."""
    grades = sorted(grades, key=lambda grade: grade.ev)
    figure, axes = _axes("% of a minimum bet a round", "", (7.5, 1.4 + 0.3 * len(grades)))
    places, left = range(len(grades)), np.array([100 * grade.ev for grade in grades])
    errors = [100 * Z95 * grade.stderr for grade in grades]
    axes.errorbar(left, places, xerr=errors, fmt="o", color="black", capsize=3, label="wins (95%)")
    for name in ("betting", "playing", "insurance"):
        losses = np.array([100 * getattr(grade, f"{name}_loss") for grade in grades])
        axes.barh(places, losses, 0.6, left, label=f"lost in {name}", alpha=0.7)
        left = left + losses
    axes.plot(left, places, "|", color="black", markersize=16, markeredgewidth=2, label="ceiling")
    shares = (f" ({grade.share:.0%})" if grade.share is not None else "" for grade in grades)
    axes.set_yticks(places, [_text(g.policy) + s for g, s in zip(grades, shares, strict=True)])
    axes.use_sticky_edges = False
    figure.legend(
        loc="outside upper center", frameon=False, ncols=5, columnspacing=1, handlelength=1.2
    )
    return figure
