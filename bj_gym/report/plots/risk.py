"""Pictures of a distribution, and of a session's best policy."""

import math
from itertools import product
from typing import TYPE_CHECKING, Any

import numpy as np

from bj_gym._compiled.records import Array
from bj_gym._inputs.errors import InputError
from bj_gym._system.console import printable
from bj_gym._system.extras import require
from bj_gym.charts.cells import LETTERS, UP_CARDS, row_name
from bj_gym.charts.html import BLOCKS
from bj_gym.evaluation.exact.distribution import Distribution
from bj_gym.evaluation.sessions import SessionGrade
from bj_gym.game.cards import value_name
from bj_gym.game.situations import FIRST_SOFT_ROW
from bj_gym.strategy.session_player import SessionPlayer

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MAX_ROWS, _MAX_COLUMNS = 40, 80


def plot_distribution(found: Distribution) -> "Figure":
    """Draw the probability of each return, and the distribution's quantile function.

    Arguments:
        found: a result of `return_distribution`.

    Returns:
        A matplotlib figure, whose `savefig` writes SVG, PDF or PNG.
    """
    require("train", "matplotlib")

    from bj_gym.report.plots.canvas import Picture

    figure = Picture((9, 3.6))
    bars, quantiles = figure.subplots(1, 2)
    bars.bar(found.returns, 100 * found.probs, 0.35)
    bars.set(xlabel="return, in bets", ylabel="probability, %")
    quantiles.stairs(found.returns, np.append(0, found.probs.cumsum()), baseline=None, linewidth=2)
    quantiles.set(xlabel="share of rounds", ylabel="return, in bets")
    for axes in (bars, quantiles):
        axes.spines[["top", "right"]].set_visible(False)
    title = (
        f"{found.label}, {found.start}: mean {found.mean:+.4f}, CVaR at 5% {found.cvar(0.05):.2f}"
    )
    figure.suptitle(printable(title).replace("$", r"\$"))
    return figure


def plot_session(found: SessionGrade) -> "Figure":
    """Draw a session's optimal policy: its bets, and where it deviates from basic strategy.

    Arguments:
        found: a result of `grade_session` that has a `best_policy`.

    Returns:
        A matplotlib figure, whose `savefig` writes SVG, PDF or PNG.
    """
    require("train", "matplotlib")
    from matplotlib import colormaps

    from bj_gym.report.plots.canvas import Picture

    best = found.best_policy
    if best is None:
        raise InputError(f"this session has no best policy to draw: {found.note}")
    session, dealt = best.session, best.session.tree.openings(1)
    rounds_left = _subsample(np.arange(1, session.rounds + 1), _MAX_ROWS)
    bankrolls = _subsample(np.flatnonzero(session.is_live), _MAX_COLUMNS)
    is_open = best.values[rounds_left][:, bankrolls] > (
        0 if session.config.utility == "goal" else -np.inf
    )
    plays = np.array(
        [[best.first_plays(left, money) for money in bankrolls] for left in rounds_left]
    )
    deviates = plays[:, :, 0] != plays[:, :, 1]
    figure = Picture((13, 5))
    panels = figure.subplot_mosaic([["bets", "cells"], ["plays", "cells"]], width_ratios=(5, 2))
    sizes = np.sort(session.bets)
    ranks = np.searchsorted(sizes, session.bets[best.bet_places[rounds_left][:, bankrolls]])
    grid = session.money[bankrolls], rounds_left
    colours = colormaps["Blues"].resampled(len(sizes) + 1)
    mesh = panels["bets"].pcolormesh(
        *grid, np.where(is_open, ranks, np.nan), cmap=colours, vmin=-1.5, vmax=len(sizes) - 0.5
    )
    bar = figure.colorbar(mesh, label="bet")
    bar.set_ticks(range(len(sizes)), labels=[f"{size:g}" for size in sizes])
    shares = np.where(is_open, 100 * deviates @ dealt.prob, np.nan)
    figure.colorbar(panels["plays"].pcolormesh(*grid, shares, cmap="Reds"), label="% of deals")
    for name, title in (
        ("bets", "The best bet"),
        ("plays", "First plays that differ from basic strategy"),
    ):
        panels[name].set(xlabel="money", ylabel="rounds left", title=title)
    _draw_cells(panels["cells"], best, plays[is_open][:, 0], deviates[is_open])
    return figure


def _subsample(items: Array, max_items: int) -> Array:
    return items[:: math.ceil(len(items) / max_items)]


def _draw_cells(axes: Any, best: SessionPlayer, plays: Array, deviates: Array) -> None:
    """Draw each cell's most common deviation from basic strategy, shaded by its frequency.

    `plays` and `deviates` are indexed by [session state, deal].
    """
    dealt, hands = best.session.tree.openings(1), best.session.tree.hands
    rows = np.where(hands.soft, hands.total + FIRST_SOFT_ROW - 12, hands.total)[dealt.hand]
    shown, shades = [*BLOCKS["hard"], *BLOCKS["soft"]], []
    for (y, row), (x, up) in product(enumerate(shown), enumerate(UP_CARDS)):
        here = (rows == row) & (dealt.up == up - 1)
        others = plays[:, here][deviates[:, here]]
        shades.append(len(others) / max(deviates[:, here].size, 1))
        if shades[-1] > 0.02:
            axes.text(x, y, LETTERS[np.bincount(others).argmax()], ha="center", va="center", size=8)
    axes.imshow(np.reshape(shades, (-1, 10)), cmap="Reds", vmin=0, vmax=1.2, aspect="auto")
    axes.set_xticks(range(10), list(map(value_name, UP_CARDS)))
    axes.set_yticks(range(len(shown)), list(map(row_name, shown)), size=8)
    axes.set_title("The most common deviation")
