"""Builds a strategy from a chart file."""

from collections.abc import Mapping
from typing import Any

from bj_gym._compiled.records import Array
from bj_gym._inputs.errors import InputError, short_repr
from bj_gym.charts.cells import codes_of, plays_of
from bj_gym.charts.index import Index
from bj_gym.charts.table import PolicyTable
from bj_gym.formats.charts import ChartFile
from bj_gym.game.counting import SYSTEMS, load_count
from bj_gym.game.rules import Rules
from bj_gym.strategy.base import TableStrategy
from bj_gym.strategy.chart import basic_strategy
from bj_gym.strategy.indices import with_indices
from bj_gym.strategy.ramps import with_ramp


def card_strategy(card: ChartFile, rules: Rules) -> TableStrategy:
    orders, written = card.orders(rules.double_after_split, rules.max_hands != 1), card.written
    # A saved chart's codes omit how to play a pair that may not be resplit, so restore that.
    if written is not None and codes_of(orders) == basic_strategy(rules).codes():
        orders = basic_strategy(rules).orders
    table = PolicyTable(plays_of(orders)[None])
    if written and "count" in written:
        try:
            table = _counting_table(orders, written)
        except (LookupError, TypeError, ValueError, AttributeError) as error:
            raise InputError(
                f"{card.path}: cannot read its indices or ramp ({short_repr(error)})"
            ) from None
    return TableStrategy(card.path.stem, rules, table)


def _counting_table(orders: Array, written: Mapping[str, Any]) -> PolicyTable:
    count, ramp = written["count"], written["ramp"]
    taking = count.get("true_count", "exact"), count.get("rounding", "floor")
    system = load_count(count["name"] if count["name"] in SYSTEMS else count["tags"])
    for_bets = (
        load_count(count["bet_tags"]).with_estimation(*taking) if "bet_tags" in count else None
    )
    max_count = len(ramp) // 2
    plays = with_indices(orders, [Index(**index) for index in written["indices"]], max_count)
    table = PolicyTable(plays, system.with_estimation(*taking), bet_count=for_bets)
    return with_ramp(table, {c: float(ramp[str(c)]) for c in range(-max_count, max_count + 1)})
