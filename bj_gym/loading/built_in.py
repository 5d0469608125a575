"""The strategies that are made for whichever rules are played: those by name, and chart files."""

from collections.abc import Callable, Sequence
from typing import Any

from bj_gym._inputs.errors import slug
from bj_gym.charts.file import ChartFile
from bj_gym.counting import SYSTEMS, CountSystem
from bj_gym.loading.terms import Bets, Terms
from bj_gym.rules import Rules
from bj_gym.strategy.base import Strategy
from bj_gym.strategy.card_file import card_strategy
from bj_gym.strategy.chart import basic_strategy
from bj_gym.strategy.composition import composition_strategy
from bj_gym.strategy.counter import count_strategy
from bj_gym.strategy.naive import RandomPlay, mimic_dealer, never_bust
from bj_gym.strategy.perfect import PerfectPlayer
from bj_gym.wagers import read_bets

_FLAT: dict[str, Callable[[Rules], Strategy]] = {
    "basic": basic_strategy,
    "composition": composition_strategy,
    "mimic": mimic_dealer,
    "never-bust": never_bust,
    "random": RandomPlay,
}
_BETTING: dict[str, Callable[[Rules, Sequence[float] | None], Strategy]] = {
    "perfect": PerfectPlayer
}
BUILT_IN = (*_FLAT, *_BETTING, *SYSTEMS)
_NAMES = {slug(name): name for name in BUILT_IN} | {
    "basicstrategy": "basic",
    "compositiondependent": "composition",
    "mimicdealer": "mimic",
    "mimicthedealer": "mimic",
}


def built_in_name(text: str) -> str | None:
    return _NAMES.get(slug(text))


def made_for(source: Any, rules: Rules, menu: Bets, terms: Terms) -> Any:
    """The strategy that a name, a counting system or a chart file gives; else `source` itself."""
    if isinstance(source, ChartFile):
        return card_strategy(source, rules)
    if isinstance(source, CountSystem):
        has_ramp = terms.counting.ramp is not None
        bets = terms.bets if has_ramp else menu
        return count_strategy(rules, source, bets=bets, kelly=terms.kelly, **terms.counting.given)
    if not isinstance(source, str):
        return source
    if source in _FLAT:
        return _FLAT[source](rules)
    return _BETTING[source](rules, None if menu is None else read_bets(menu, rules))
