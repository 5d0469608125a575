"""Scores on a benchmark task, drawn over that task's published baselines."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean
from typing import TYPE_CHECKING, Any

from bj_gym._inputs.errors import InputError, short_repr
from bj_gym._inputs.values import as_bool
from bj_gym._system.extras import require
from bj_gym.benchmark.baselines import baselines as published
from bj_gym.benchmark.scoring import Score
from bj_gym.evaluation.references import PERFECT
from bj_gym.game.tasks import LEAD, TASKS

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


_OWN_COLOURS = "black", "#d81b60", "#004d40", "#4a148c", "#b8860b", "#0000cd", "#7f0000"
"""Dark colours for the user's learners. The baselines have matplotlib's lighter ones."""


def plot_scores(
    scores: Score | Iterable[Score], *, ax: "Axes | None" = None, baselines: bool = True
) -> "Figure":
    """Draw your scores on a task against their training steps, over that task's baselines.

    Arguments:
        scores: one result of `score` or several, all on the same task, and each with its `steps`.
            Scores with the same policy name are joined by a line, with a band from the worst seed
            to the best.
        ax: the matplotlib axes to draw on. The default is a new figure.
        baselines: False leaves out the published learners and fixed strategies.

    Returns:
        A matplotlib figure, whose `savefig` writes SVG, PDF or PNG.
    """
    require("train", "matplotlib")
    from matplotlib.axes import Axes

    from bj_gym.report.plots.canvas import as_label, new_axes

    if not (ax is None or isinstance(ax, Axes)):
        raise InputError(f"ax must be one matplotlib Axes, not {short_repr(ax)}")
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
    axes = ax or new_axes("", "")[1]
    if as_bool("baselines", baselines):
        draw_baselines(axes, listed[0].task)
    for place, (name, curve) in enumerate(curves.items()):
        style = {"color": _OWN_COLOURS[place % len(_OWN_COLOURS)], "marker": "Ds^v*"[place % 5]}
        _draw_curve(axes, curve, linewidth=2, label=as_label(name), **style)
    label_axes(axes, listed[0].task)
    figure: Any = axes.figure.figure  # The axes may belong to a subfigure.
    if ax:
        axes.legend(frameon=False)
    else:
        figure.legend(loc="outside right upper", frameon=False)
    return figure  # type: ignore[no-any-return]


def draw_baselines(axes: "Axes", task: str) -> None:
    """Draw each published learner's curve, and a dashed line for the best fixed strategy."""
    rows = [row for row in published() if row.task == task]
    for place, learner in enumerate(sorted({row.learner for row in published() if row.budget})):
        curve = defaultdict(list)
        for row in (row for row in rows if row.learner == learner):
            curve[row.budget].append(row.score)
        if curve:
            _draw_curve(axes, curve, color=f"C{place}", marker="o", markersize=4, label=learner)
    unlearned = {row.learner: row.score for row in rows if not row.budget}
    if PERFECT in unlearned:
        axes.axhline(100 * unlearned.pop(PERFECT), color="grey", linestyle=":", label=PERFECT)
    best = (max if TASKS[task].higher_is_better else min)(unlearned, key=unlearned.__getitem__)
    axes.axhline(100 * unlearned[best], color="grey", linestyle="--", label=best)


def label_axes(axes: "Axes", task: str) -> None:
    from matplotlib.ticker import LogLocator

    axes.set(title=task, xlabel="training steps", xscale="log", ylabel=f"{TASKS[task].measure}, %")
    if TASKS[task].measure == LEAD:
        axes.axhline(0, color="grey", linewidth=0.8)
    if not TASKS[task].higher_is_better:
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
