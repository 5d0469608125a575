"""Basic strategy: the best chart that looks only at the total, softness, pair and up card."""

from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from bj_gym._compiled.records import Array
from bj_gym._system.disk_cache import disk_cached
from bj_gym._system.frames import frame_of
from bj_gym.charts.cells import (
    SHOWN_ROWS,
    UP_CARDS,
    best_orders,
    by_situation,
    codes_of,
    plays_of,
    row_name,
)
from bj_gym.charts.html import chart_html, displayed_codes
from bj_gym.charts.table import PolicyTable
from bj_gym.game.actions import PLAYS, SPLIT
from bj_gym.game.cards import full_shoe, value_name
from bj_gym.game.rule_loading import RulesSource, load_rules, rules_name
from bj_gym.game.rules import Rules
from bj_gym.game.situations import situations
from bj_gym.solver.game import Game
from bj_gym.solver.policies import enumerate_views, evaluate_policy
from bj_gym.solver.solution import game_of
from bj_gym.strategy.base import TableStrategy

if TYPE_CHECKING:
    from pandas import DataFrame

_MAX_PASSES = 10


class Chart(TableStrategy):
    """Basic strategy: the best chart of plays by hand total and up card, for a fresh shoe.

    `ev` is the chart's exact expected profit in a round from a fresh shoe, in bets.
    """

    def __init__(self, rules: Rules, orders: Array, ev: float) -> None:
        super().__init__("basic", rules, PolicyTable(plays_of(orders)[None]))
        self.orders, self.ev = orders, ev

    def codes(self) -> dict[tuple[int, int], str]:
        """The code in each cell, such as `Dh` for "double, else hit", by (row, up card)."""
        return codes_of(self.orders)

    def to_frame(self) -> "DataFrame":
        """The chart as a `DataFrame`, with a row for each hand and a column for each up card."""
        codes = self.codes()
        rows = (
            {"hand": row_name(r)} | {value_name(up): codes[r, up] for up in UP_CARDS}
            for r in SHOWN_ROWS
        )
        return frame_of(rows).set_index("hand")

    def _repr_html_(self) -> str:
        title = f"Basic strategy for {rules_name(self.rules)}"
        return chart_html(title, displayed_codes(self.codes(), self.rules))


def basic_strategy(rules: RulesSource = "stardust") -> Chart:
    """Compute basic strategy: the best play for each hand total and dealer's up card.

    Arguments:
        rules: a casino's name, a rules file, a mapping or a `Rules`.

    Returns:
        A `Chart`, which is a policy and has `advise`. A notebook shows it as a coloured table.
    """
    return _generate(load_rules(rules))


def every_hand(game: Game) -> tuple[Array, Array]:
    """Return the situation of each [hand, up - 1], and its weight if the player keeps drawing."""
    keeps_drawing = np.full((len(game.hands), 10, PLAYS), 0.1)
    views = enumerate_views(game, game.hands, game.legal)
    return situations(views), game.hand_values.visit_probs(game.start, keeps_drawing)


@lru_cache(maxsize=32)
def _generate(rules: Rules) -> Chart:
    def as_arrays() -> dict[str, Array]:
        chart = _policy_iteration(rules)
        return {"orders": chart.orders, "ev": np.array(chart.ev)}

    stored = disk_cached(("chart", rules), as_arrays)
    return Chart(rules, stored["orders"], float(stored["ev"]))


def _policy_iteration(rules: Rules) -> Chart:
    """Find the chart by policy iteration, weighting hands by how often the last chart met them."""
    game = game_of(rules, full_shoe(rules.deck_count))
    where, prob = every_hand(game)
    first_guess = by_situation(where.ravel(), (prob[..., None] * game.values).reshape(-1, PLAYS))
    orders = best_orders(first_guess, first_guess)
    best = Chart(rules, orders, -np.inf)
    for _ in range(_MAX_PASSES):
        plays = plays_of(orders)

        def policy(views: Array, plays: Array = plays) -> Array:
            return np.asarray(np.eye(PLAYS)[plays[situations(views)]])

        ev, decisions, *_ = evaluate_policy(game, policy, sees_turn=False)
        if ev <= best.ev:
            break
        best = Chart(rules, orders, ev)
        # A resplit is not valued separately: it follows the decision on the first split.
        usable = ~(decisions.after_split & (decisions.views["legal"] >> SPLIT & 1 == 1))
        gains = by_situation(situations(decisions.views[usable]), decisions.own[usable])
        orders, previous = best_orders(gains, first_guess), orders
        if (orders == previous).all():
            break
    return best
