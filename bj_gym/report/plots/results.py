"""Pictures of comparisons, learning curves and whole shoes."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, StrMethodFormatter

from bj_gym.charts.cells import UP_CARDS
from bj_gym.evaluation.card_weights import CardWeights
from bj_gym.evaluation.exact.value_fit import ValueFit
from bj_gym.evaluation.results import Z95
from bj_gym.evaluation.rollout.bankroll_paths import Paths
from bj_gym.evaluation.rollout.summary import Simulation
from bj_gym.evaluation.seeds import over_seeds
from bj_gym.evaluation.shoes.grading import ShoeGrade
from bj_gym.game.cards import value_name
from bj_gym.game.counting import HI_LO
from bj_gym.report.plots.canvas import Picture, as_label, new_axes

_SMALLEST_REGRET = 1e-4  # percent; keeps a regret of 0 on the log axis


Curve = Sequence[tuple[float, float]]
"""A learning curve, as (training steps, regret) pairs."""


def runs_by_settings(
    trained: Sequence[tuple[str, dict[str, Any]]],
) -> dict[str, list[dict[str, Any]]]:
    """Group training records. Finished runs share a group if they differ only in their seed."""
    groups: dict[str, list[tuple[str, dict[str, Any]]]] = defaultdict(list)
    for name, training in trained:
        key = repr(training["settings"] | {"seed": 0}) if training["finished"] else name
        if all(other["settings"] != training["settings"] for _, other in groups[key]):
            groups[key].append((name, training))
    algorithms = [runs[0][1]["settings"]["algorithm"] for runs in groups.values()]
    return {
        algorithm if runs[1:] and algorithms.count(algorithm) == 1 else runs[0][0]: [
            training for _, training in runs
        ]
        for algorithm, runs in zip(algorithms, groups.values(), strict=True)
    }


def curve_of(training: dict[str, Any]) -> Curve:
    return [(point["steps"], point["regret"]) for point in training["curve"]]


def regret_curves(groups: Mapping[str, Sequence[Curve]], basic_regret: float, label: str) -> Figure:
    """Draw a line for each seed and, for several seeds, their mean with its 95% interval."""
    figure, axes = new_axes("training steps, millions", f"{label}, % of a bet")
    for colour, (name, curves) in enumerate(groups.items()):
        lines = [
            (np.array(curve) * (1e-6, 100)).clip(min=(0, _SMALLEST_REGRET)).T
            for curve in curves
            if curve
        ]
        title = f"{as_label(name)}, {len(lines)} seeds" if len(lines) > 1 else as_label(name)
        for steps, regrets in lines:
            is_single = len(lines) == 1
            axes.plot(
                steps,
                regrets,
                ".-" if is_single else "-",
                color=f"C{colour}",
                markersize=3,
                linewidth=1.2 if is_single else 0.5,
                label=title if is_single else None,
            )
        if len(lines) > 1:
            steps = np.unique(lines[0][0].clip(max=min(line[0][-1] for line in lines)))
            # On a log scale, as regrets are positive and fall by factors.
            spreads = [
                over_seeds([math.log(np.interp(at, *line)) for line in lines]) for at in steps
            ]
            axes.plot(
                steps, np.exp([spread.mean for spread in spreads]), color=f"C{colour}", label=title
            )
            axes.fill_between(
                steps,
                *np.exp([spread.interval for spread in spreads]).clip(_SMALLEST_REGRET, 100).T,
                color=f"C{colour}",
                alpha=0.15,
                linewidth=0,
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
        axis.set_minor_formatter(lambda x, _: f"{x:g}" if f"{x:e}"[0] == "3" else "")
    figure.legend(loc="outside right upper", frameon=False)
    return figure


def learned_values(fits: Mapping[str, ValueFit]) -> Figure:
    """Plot each agent's learned values against the true ones. Dot area shows visit frequency."""
    columns = min(len(fits), 3)
    rows = math.ceil(len(fits) / columns)
    figure = Picture((3.7 * columns, 3.7 * rows))
    for place, (name, fit) in enumerate(fits.items(), 1):
        learned, true, weights = fit.points.T
        axes = figure.add_subplot(rows, columns, place)
        axes.axline((0, 0), slope=1, color="black", linewidth=0.8)
        axes.scatter(
            true,
            learned,
            2 + 60 * weights / weights.max(),
            alpha=0.4,
            linewidths=0,
            rasterized=True,
        )
        title = f"{as_label(name)}: bias {fit.bias:+.3f}, RMSE {fit.rmse:.3f}"
        axes.set_title(title, loc="left", fontsize="medium")
        axes.set(xlabel="true value, in bets", ylabel="learned value, in bets")
        axes.spines[["top", "right"]].set_visible(False)
    return figure


def bets_by_count(played: Sequence[tuple[str, Simulation]]) -> Figure:
    figure, axes = new_axes("true count before the deal, rounded down", "mean bet, in minimum bets")
    for place, (name, simulation) in enumerate(played):
        rows = simulation.by_count
        counts, bets = [row.true_count for row in rows], [row.mean_bet for row in rows]
        axes.plot(counts, bets, marker="osx^+"[place % 5], fillstyle="none", label=as_label(name))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    figure.legend(loc="outside right upper", frameon=False)
    return figure


def bankroll(name: str, paths: Paths) -> Figure:
    figure, axes = new_axes("rounds", "profit, in minimum bets", (5.2, 3.2))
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
    axes.set_title(f"{as_label(name)}: {paths.players} players", loc="left")
    axes.legend(frameon=False, loc="upper left")
    return figure


def against_ceiling(grades: Sequence[ShoeGrade]) -> Figure:
    """Plot each policy's mean win, and the losses that separate it from the ceiling."""
    grades = sorted(grades, key=lambda grade: grade.ev)
    figure, axes = new_axes("% of a minimum bet per round", "", (7.5, 1.4 + 0.3 * len(grades)))
    places, left = range(len(grades)), np.array([100 * grade.ev for grade in grades])
    errors = [100 * Z95 * grade.stderr for grade in grades]
    axes.errorbar(left, places, xerr=errors, fmt="o", color="black", capsize=3, label="wins (95%)")
    for name in ("betting", "playing", "insurance"):
        losses = np.array([100 * getattr(grade, f"{name}_loss") for grade in grades])
        axes.barh(places, losses, 0.6, left, label=f"lost in {name}", alpha=0.7)
        left = left + losses
    axes.plot(left, places, "|", color="black", markersize=16, markeredgewidth=2, label="ceiling")
    shares = (f" ({grade.share:.0%})" if grade.share is not None else "" for grade in grades)
    axes.set_yticks(places, [as_label(g.label) + s for g, s in zip(grades, shares, strict=True)])
    axes.use_sticky_edges = False
    axes.margins(x=0.04, y=0.02)
    figure.legend(
        loc="outside upper center", frameon=False, ncols=5, columnspacing=1, handlelength=1.2
    )
    return figure


def card_weight_panels(result: CardWeights, grade: ShoeGrade) -> Figure:
    figure = Picture((12, 3.8))
    cards, ages, depths = figure.subplots(1, 3, width_ratios=(4, 3, 3))
    order, places = np.array(UP_CARDS) - 1, np.arange(10)
    weights, effects = (
        100 * np.array(x)[order] for x in (result.weights, result.effects_of_removal)
    )
    tags = np.array(HI_LO.tags)[order]
    cards.bar(places - 0.2, weights, 0.4, label=as_label(result.label))
    cards.bar(places + 0.2, effects, 0.4, color="#999", label=" true effect of removal")
    scale = effects @ tags / (tags @ tags)
    cards.plot(places, scale * tags, "k_", markersize=18, label=" Hi-Lo's tag, to scale")
    cards.set_xticks(places, list(map(value_name, UP_CARDS)))
    cards.set(xlabel="card seen", ylabel="% of a bet, with one deck left")
    cards.set_title(f"Card weights: correlation {result.correlation:.3f}", loc="left")
    cards.legend(frameon=False, loc="lower left")
    ages.plot([row.age for row in result.by_age], [row.strength for row in result.by_age], "o-")
    ages.update_datalim([(0, 0)])
    ages.set(xlabel="cards seen since", ylabel="weight, relative to the mean")
    ages.set_title("Decay of a card's weight", loc="left")
    starts, below = [100 * row.depth for row in grade.by_depth], np.zeros(len(grade.by_depth))
    for name in ("betting", "playing", "insurance"):
        losses = [100 * getattr(row, f"{name}_loss") / row.frequency for row in grade.by_depth]
        depths.bar(starts, losses, 9, below, align="edge", label=name, alpha=0.8)
        below = below + losses
    depths.set(xlabel="% of the shoe dealt", ylabel="% of a minimum bet per round")
    depths.set_title("Losses against the ceiling", loc="left")
    depths.legend(frameon=False)
    for axes in figure.axes:
        axes.spines[["top", "right"]].set_visible(False)
    return figure
