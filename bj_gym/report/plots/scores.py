"""Scores on a benchmark task, drawn over that task's published baselines."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean
from typing import TYPE_CHECKING, Any

from bj_gym._inputs.errors import InputError, short_repr
from bj_gym._system.extras import require
from bj_gym.benchmark.baselines import baselines
from bj_gym.benchmark.scoring import Score
from bj_gym.tasks import TASKS

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


def plot_scores(scores: Score | Iterable[Score]) -> "Figure":
    """Draw your scores on a task against their training steps, over that task's baselines.

    Arguments:
        scores: one result of `score` or several, all on the same task, and each with its `steps`.
            Scores with the same policy name are joined by a line, with a band from the worst seed
            to the best.

    Returns:
        A matplotlib figure, whose `savefig` writes SVG, PDF or PNG.
    """
    require("train", "matplotlib")
    from bj_gym.report.plots.canvas import as_label, new_axes

    listed = list(scores) if isinstance(scores, Iterable) else [scores]
    if not listed or not all(isinstance(result, Score) for result in listed):
        raise InputError(f"plot_scores takes results of bj_gym.score, not {short_repr(scores)}")
    if len({result.task for result in listed}) > 1:
        raise InputError("these scores are on different tasks; plot each task by itself")
    curves: dict[str, dict[int, list[float]]] = defaultdict(lambda: defaultdict(list))
    for result in listed:
        if not result.steps:
            raise InputError(f"{result.policy} has no steps to plot; give score(..., steps=)")
        curves[result.policy][result.steps] += [run.score for run in result.each or [result]]
    figure, axes = new_axes("", "")
    draw_baselines(axes, listed[0].task)
    for place, (name, curve) in enumerate(curves.items()):
        marker = "Ds^v*"[place % 5]
        _draw_curve(axes, curve, color="black", marker=marker, linewidth=2, label=as_label(name))
    figure.legend(loc="outside right upper", frameon=False)
    return figure


def draw_baselines(axes: "Axes", task: str) -> None:
    """Draw each published learner's curve, and a dashed line for the best fixed strategy."""
    from matplotlib.ticker import LogLocator

    rows, is_share = [row for row in baselines() if row.task == task], TASKS[task].is_share
    for place, learner in enumerate(sorted({row.learner for row in baselines() if row.budget})):
        curve = defaultdict(list)
        for row in (row for row in rows if row.learner == learner):
            curve[row.budget].append(row.score)
        if curve:
            _draw_curve(axes, curve, color=f"C{place}", marker="o", markersize=4, label=learner)
    unlearned = (row for row in rows if not row.budget)
    best = (max if is_share else min)(unlearned, key=lambda row: row.score)
    axes.axhline(100 * best.score, color="grey", linestyle="--", label=best.learner)
    axes.set(title=task, xlabel="training steps", xscale="log", ylabel=f"{TASKS[task].measure}, %")
    if not is_share:
        axes.set_yscale("log")
        axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axes.yaxis.set_major_formatter("{x:g}")
        axes.yaxis.set_minor_formatter("")
    axes.spines[["top", "right"]].set_visible(False)


def _draw_curve(axes: "Axes", curve: Mapping[int, Sequence[float]], **style: Any) -> None:
    steps = sorted(curve)
    seeds = [[100 * score for score in curve[step]] for step in steps]
    axes.plot(steps, list(map(fmean, seeds)), **style)
    low, high = list(map(min, seeds)), list(map(max, seeds))
    axes.fill_between(steps, low, high, color=style["color"], alpha=0.2, linewidth=0)
