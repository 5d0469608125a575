"""`load_policy`: from anything that users call a policy to the one kind that is played."""

import copy
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias, cast

import numpy as np

from bj_gym._compiled.records import Array
from bj_gym._inputs.errors import InputError, shown, slug, unknown
from bj_gym._inputs.files import RUN_RECORD
from bj_gym.charts.file import ChartFile
from bj_gym.counting import SYSTEMS, load_count
from bj_gym.envs.config import EnvConfig, config_for
from bj_gym.loading.source_file import is_source, load_source
from bj_gym.observation.encoding import Observation
from bj_gym.policy.bound import BoundPolicy
from bj_gym.policy.function import FunctionAdapter
from bj_gym.policy.predictor import PredictorAdapter
from bj_gym.policy.protocol import Adapter, Policy
from bj_gym.policy.q_table import QTable
from bj_gym.policy.sb3 import SB3Adapter, is_sb3, load_zip
from bj_gym.pools import load_casinos
from bj_gym.rules import Rules, RulesSource, load_rules
from bj_gym.strategy.base import Strategy
from bj_gym.strategy.card_file import card_strategy
from bj_gym.strategy.chart import basic_strategy
from bj_gym.strategy.composition import composition_strategy
from bj_gym.strategy.counter import count_strategy
from bj_gym.strategy.naive import RandomPlay, mimic_dealer, never_bust
from bj_gym.strategy.perfect import PerfectPlayer
from bj_gym.wagers import read_bets


@dataclass(frozen=True)
class Recipe:
    """A strategy that is made once the rules, and any options of `count_strategy`, are known."""

    name: str
    make: Callable[[Rules, dict[str, Any]], Adapter]
    env_kwargs: dict[str, Any]
    counts: bool = False  # and so takes bets


Opened: TypeAlias = Recipe | Adapter | BoundPolicy
PolicySource: TypeAlias = (
    str
    | os.PathLike[str]
    | Policy
    | Opened
    | Mapping[Any, Any]
    | Array
    | Callable[[Observation], object]
)
EnvKwargs: TypeAlias = Mapping[str, Any] | None
Bets: TypeAlias = Sequence[float] | str | None

_FLAT: dict[str, Callable[[Rules], Strategy]] = {
    "basic": basic_strategy,
    "composition": composition_strategy,
    "mimic": mimic_dealer,
    "never-bust": never_bust,
    "random": RandomPlay,
}
BUILT_IN = (*_FLAT, "perfect", *SYSTEMS)
_NAMES = {slug(name): name for name in BUILT_IN} | {
    "basicstrategy": "basic",
    "compositiondependent": "composition",
    "mimicdealer": "mimic",
    "mimicthedealer": "mimic",
}


def load_policy(source: PolicySource, env_kwargs: EnvKwargs = None) -> BoundPolicy:
    """Bind any policy to the observations that it reads. The result has SB3's `predict`.

    Arguments:
        source: a built-in's name, a strategy, a run or its folder, an SB3 model or its .zip, a
            chart file, a Q table, a function, anything with `predict`, `file.py:name` or
            `module:name`. Loading a .zip or Python code runs what is in it.
        env_kwargs: the env arguments that shape its observations, where it does not know them.
    """
    return bind(source, None, env_kwargs)


def bind(
    source: PolicySource,
    rules: RulesSource | None = None,
    env_kwargs: EnvKwargs = None,
    *,
    bets: Bets = None,
    deterministic: bool = True,
    **counting: Any,
) -> BoundPolicy:
    """`rules` defaults to those in `env_kwargs`, then to the policy's own, and else to stardust."""
    opened = open_policy(source)
    arguments = opened.env_kwargs | dict(env_kwargs or {})
    config = config_for(arguments if rules is None else arguments | {"rules": rules})
    if config.casinos[1:]:
        raise InputError(
            f"name one of the casinos to play {opened.name} in; only grade takes a list"
        )
    name, sizes = opened.name, None if bets is None else read_bets(bets, config.rules)
    if isinstance(opened, BoundPolicy):
        adapter, deterministic = opened.adapter, deterministic and opened.deterministic
    elif isinstance(opened, Recipe):
        adapter = opened.make(
            config.rules, {"bets": sizes or config.encoding.bets or None} | counting
        )
    else:
        adapter = opened
    if isinstance(adapter, PerfectPlayer):  # It is perfect under whichever rules are played.
        adapter = PerfectPlayer(config.rules, adapter.bets)
    if not adapter.reads_observations:
        config = config_for(_env_of(adapter) | arguments | {"rules": config.rules})
    if adapter.training:
        _check_as_trained(config_for(adapter.env_kwargs | {"rules": config.rules}), config)
    adapter.check(config.encoding)
    if adapter.table and adapter.table.count and not adapter.reads_observations:
        config.rules.need_a_shoe("counting")
    policy = BoundPolicy(name, adapter, config.rules, config.encoding, config.kwargs, deterministic)
    if sizes not in (None, policy.bets):
        mine = ",".join(f"{bet:g}" for bet in policy.bets)
        raise InputError(
            f"{name} bets {mine}; only a counting system, such as hi-lo, takes other bets"
        )
    read_bets(policy.bets, config.rules, or_zero=True)
    return policy


def open_policy(source: PolicySource) -> Opened:
    """Read whatever must be read, once."""
    if isinstance(source, Recipe | Adapter | BoundPolicy):
        return source
    if isinstance(source, str | os.PathLike):
        return _open_named(source)
    if isinstance(source, Mapping | np.ndarray):
        return QTable(source)
    if isinstance(source, type):
        raise InputError(f"{source.__name__} is a class; give an instance of it")
    if isinstance(source, Policy):
        return SB3Adapter(source) if is_sb3(source) else PredictorAdapter(source)
    if callable(source):
        return FunctionAdapter(source)
    raise InputError(
        "a policy is a built-in's name, a file, a strategy, a loaded run, an SB3 model or a "
        f"function of a batch of observations, not {shown(source)}"
    )


def _open_named(source: str | os.PathLike[str]) -> Opened:
    text, path = os.fspath(source), Path(source).expanduser()
    name = _NAMES.get(slug(source), "") if isinstance(source, str) else ""
    exists = os.path.exists(path)  # noqa: PTH110 - never raises
    if name in _FLAT:
        return Recipe(name, lambda rules, _: _FLAT[name](rules), {})
    if name == "perfect":
        return Recipe(name, lambda rules, own: PerfectPlayer(rules, own["bets"]), {}, True)
    if name or not (exists or any(map(str.isalpha, text))):
        system = load_count(name or text)
        return Recipe(
            system.name, lambda rules, own: count_strategy(rules, system, **own), {}, True
        )
    if is_source(text) and not path.is_dir():
        opened = open_policy(cast(PolicySource, load_source(text)))
        return named(opened, path.stem if text.endswith(".py") else text.rpartition(":")[2])
    if not exists and not path.suffix and path.name == text:
        raise unknown("policy or run folder", text, BUILT_IN)
    if path.name == "model.zip" and path.with_name(RUN_RECORD).exists():
        path = path.parent  # The run says what the model reads.
    if path.is_dir() or not (exists or path.suffix):
        from bj_agents.agent import load

        return PredictorAdapter(load(path))
    if path.suffix.lower() == ".zip":
        return load_zip(path)
    card = ChartFile(path)
    own = {"rules": card.written["rules"]} if card.written and "rules" in card.written else {}
    return Recipe(path.stem, lambda rules, _: card_strategy(card, rules), own)


def named(opened: Opened, name: str) -> Opened:
    twin = copy.copy(opened)
    object.__setattr__(twin, "name", name)
    return twin


def with_counting(opened: Opened, options: Mapping[str, Any]) -> Opened:
    """A counting system given by name, with options of `count_strategy`. Others are unchanged."""
    if (
        not options
        or not isinstance(opened, Recipe)
        or not opened.counts
        or opened.name == "perfect"
    ):
        return opened
    return Recipe(
        opened.name,
        lambda rules, own: opened.make(rules, own | dict(options)),
        {},
        "ramp" not in options,
    )


def takes_bets(opened: Opened) -> bool:
    return isinstance(opened, Recipe) and opened.counts


def common_rules(policies: Iterable[Opened]) -> Rules:
    """The rules that all were made for, of those that were made for any."""
    found = {
        rules
        for p in policies
        if "rules" in p.env_kwargs
        for rules in load_casinos(p.env_kwargs["rules"])
    }
    if len(found) > 1:
        raise InputError(
            "these policies were made for different rules; name the rules to compare on"
        )
    return found.pop() if found else load_rules()


def _env_of(adapter: Adapter) -> dict[str, Any]:
    """The env that shows a strategy's count and has its bets."""
    count = adapter.table and adapter.table.count
    shows = {"count": count.source} if count else {}
    bets = tuple(filter(None, adapter.bets or ()))  # In the envs, nobody sits out.
    return shows | ({"bets": bets} if bets not in ((), (1,)) else {})


def _check_as_trained(trained: EnvConfig, asked: EnvConfig) -> None:
    for name in ("observation", "count", "composition", "show_cards", "observe_rules", "bets"):
        mine, theirs = trained.kwargs.get(name), asked.kwargs.get(name)
        if mine != theirs:
            raise InputError(
                f"this agent was trained with {name}={mine!r}, not {theirs!r}; "
                "leave env_kwargs out, or pass agent.env_kwargs"
            )
