"""`load_policy`: from anything that users call a policy to the one kind that is played."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeAlias

from bj_gym._inputs.errors import InputError, shown, slug, unknown
from bj_gym.counting import SYSTEMS
from bj_gym.envs.config import EnvConfig, config_for
from bj_gym.observation.encoding import Observation
from bj_gym.policy.bound import BoundPolicy
from bj_gym.policy.function import FunctionAdapter
from bj_gym.policy.predictor import PredictorAdapter
from bj_gym.policy.protocol import Adapter, Policy
from bj_gym.policy.sb3 import SB3Adapter, is_sb3
from bj_gym.rules import Rules, RulesSource, load_rules
from bj_gym.strategy.base import Strategy
from bj_gym.strategy.chart import basic_strategy
from bj_gym.strategy.composition import composition_strategy
from bj_gym.strategy.indices import count_strategy
from bj_gym.strategy.naive import RandomPlay, mimic_dealer, never_bust
from bj_gym.wagers import read_bets

PolicySource: TypeAlias = (
    str | os.PathLike[str] | Policy | Adapter | BoundPolicy | Callable[[Observation], object]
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
BUILT_IN = (*_FLAT, *SYSTEMS)
_NAMES = {slug(name): name for name in BUILT_IN} | {
    "basicstrategy": "basic",
    "compositiondependent": "composition",
    "mimicdealer": "mimic",
    "mimicthedealer": "mimic",
}


def built_in_name(source: PolicySource) -> str | None:
    return _NAMES.get(slug(source)) if isinstance(source, str) else None


def bind(
    source: PolicySource,
    rules: RulesSource | None = None,
    env_kwargs: EnvKwargs = None,
    *,
    bets: Bets = None,
    deterministic: bool = True,
) -> BoundPolicy:
    """`rules` defaults to those in `env_kwargs`, then to the policy's own, and else to stardust."""
    opened = open_policy(source)
    arguments = own_kwargs(opened) | dict(env_kwargs or {})
    config = config_for(arguments if rules is None else arguments | {"rules": rules})
    sizes = None if bets is None else read_bets(bets, config.rules)
    if isinstance(opened, BoundPolicy):
        name, adapter = opened.name, opened.adapter
        deterministic &= opened.deterministic
    else:
        adapter = _adapter(opened, config, sizes)
        name = adapter.name
    if adapter.training:
        _check_as_trained(config_for(adapter.env_kwargs | {"rules": config.rules}), config)
    adapter.check(config.encoding)
    policy = BoundPolicy(name, adapter, config.rules, config.encoding, config.kwargs, deterministic)
    if sizes not in (None, policy.bets):
        mine = ",".join(f"{bet:g}" for bet in policy.bets)
        raise InputError(
            f"{name} bets {mine}; only a counting system, such as hi-lo, takes other bets"
        )
    read_bets(policy.bets, config.rules)
    return policy


Opened: TypeAlias = str | Adapter | BoundPolicy
"""A policy in one shape, or the name of one that is made for the rules, once they are known."""


def open_policy(source: PolicySource) -> Opened:
    if isinstance(source, Adapter | BoundPolicy):
        return source
    if isinstance(source, str):
        if name := built_in_name(source):
            return name
        raise unknown("policy", source, BUILT_IN)
    if isinstance(source, Policy):
        return SB3Adapter(source) if is_sb3(source) else PredictorAdapter(source)
    if callable(source):
        return FunctionAdapter(source)
    raise InputError(
        "a policy is a built-in's name, a file, a strategy, a loaded run, an SB3 model or a "
        f"function of a batch of observations, not {shown(source)}"
    )


def own_kwargs(opened: Opened) -> dict[str, Any]:
    return {} if isinstance(opened, str) else opened.env_kwargs


def common_rules(policies: Iterable[Opened]) -> Rules:
    """The rules that all were made for, of those that were made for any."""
    found = {load_rules(own["rules"]) for own in map(own_kwargs, policies) if "rules" in own}
    if len(found) > 1:
        raise InputError(
            "these policies were made for different rules; name the rules to compare on"
        )
    return found.pop() if found else load_rules()


def _adapter(opened: str | Adapter, config: EnvConfig, bets: tuple[float, ...] | None) -> Adapter:
    if not isinstance(opened, str):
        return opened
    if opened in _FLAT:
        return _FLAT[opened](config.rules)
    return count_strategy(config.rules, opened, bets=bets or config.encoding.bets or None)


def _check_as_trained(trained: EnvConfig, asked: EnvConfig) -> None:
    for name in ("observation", "count", "composition", "bets"):
        mine, theirs = trained.kwargs.get(name), asked.kwargs.get(name)
        if mine != theirs:
            raise InputError(
                f"this agent was trained with {name}={mine!r}, not {theirs!r}; "
                "leave env_kwargs out, or pass agent.env_kwargs"
            )
