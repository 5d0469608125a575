"""Sources for built-in strategies and chart files, which are computed once the rules are known."""

from collections.abc import Callable

from bj_gym._inputs.errors import slug
from bj_gym.formats.charts import ChartFile
from bj_gym.game.counting import SYSTEMS, Counting, CountSystem, load_count
from bj_gym.game.rules import Rules
from bj_gym.game.wagers import Bets, read_bets
from bj_gym.policy.source import Source
from bj_gym.strategy.base import Strategy
from bj_gym.strategy.card_file import card_strategy
from bj_gym.strategy.chart import basic_strategy
from bj_gym.strategy.composition import composition_strategy
from bj_gym.strategy.counter import count_strategy
from bj_gym.strategy.naive import RandomPlay, mimic_dealer, never_bust
from bj_gym.strategy.perfect import PerfectPlayer

_FLAT_BETTORS: dict[str, Callable[[Rules], Strategy]] = {
    "basic": basic_strategy,
    "composition": composition_strategy,
    "mimic": mimic_dealer,
    "never-bust": never_bust,
    "random": RandomPlay,
}
BUILT_IN = (*_FLAT_BETTORS, "perfect", *SYSTEMS)
_NAMES = {slug(name): name for name in BUILT_IN} | {
    "basicstrategy": "basic",
    "compositiondependent": "composition",
    "mimicdealer": "mimic",
    "mimicthedealer": "mimic",
}


def built_in_name(text: str) -> str | None:
    return _NAMES.get(slug(text))


def built_in_source(name: str) -> Source:
    if name in SYSTEMS:
        return counter_source(load_count(name))

    def compute(rules: Rules, bets: Bets, _: Counting) -> Source:
        if name in _FLAT_BETTORS:
            return _FLAT_BETTORS[name](rules).policy_source
        return PerfectPlayer(rules, None if bets is None else read_bets(bets, rules)).policy_source

    return Source(name, compute=compute, kind="built-in")


def counter_source(system: CountSystem) -> Source:
    def compute(rules: Rules, bets: Bets, counting: Counting) -> Source:
        menu = bets if counting.ramp is None else None
        return count_strategy(rules, system, bets=menu, **counting.given).policy_source

    return Source(system.name, compute=compute, kind="built-in", takes_counting=True)


def chart_source(chart: ChartFile) -> Source:
    def compute(rules: Rules, *_: object) -> Source:
        return card_strategy(chart, rules).policy_source

    return Source(chart.path.stem, compute=compute, kind="chart", env_kwargs=chart.env_kwargs)
