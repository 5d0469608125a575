"""`load_policy`, and the binding behind it. CONTRIBUTING.md follows a policy through here."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from bj_gym._inputs.errors import InputError, shown
from bj_gym._inputs.values import as_int
from bj_gym.config import MAX_SEATS, EnvConfig, read_config
from bj_gym.counting import CountSystem
from bj_gym.loading.built_in import made_for
from bj_gym.loading.sources import PolicySource, own_env_kwargs, read_source
from bj_gym.loading.terms import EnvKwargs, Terms
from bj_gym.policy.bound import BoundPolicy
from bj_gym.policy.function import from_function
from bj_gym.policy.per_hand import PerHand, from_per_hand
from bj_gym.policy.per_prompt import PerPrompt, from_per_prompt
from bj_gym.policy.per_state import PerState, from_per_state
from bj_gym.policy.predictor import from_predictor
from bj_gym.policy.protocol import Policy
from bj_gym.policy.q_table import from_q_table
from bj_gym.policy.run import TrainedAgent, from_run
from bj_gym.policy.sb3 import from_sb3, is_sb3
from bj_gym.policy.sb3_textbook import from_textbook_model, reads_textbook_states
from bj_gym.pools import load_casinos
from bj_gym.rules import Rules, load_rules
from bj_gym.strategy.base import Strategy
from bj_gym.wagers import read_bets

_NO_TERMS = Terms()


def load_policy(source: PolicySource, env_kwargs: EnvKwargs = None) -> BoundPolicy:
    """Bind any policy to the observations that it reads.

    Arguments:
        source: a built-in's name, a strategy, a run or its folder, an SB3 model or its .zip, a
            chart file, a Q table, a function, anything with `predict`, `file.py:name` or
            `module:name`. Loading a .zip or Python code runs what is in it.
        env_kwargs: the env arguments that shape its observations, where it does not know them.

    Returns:
        A policy with SB3's `predict`, for `gym.make(policy.env_id, **policy.env_kwargs)`.
    """
    return bind(source, Terms(env_kwargs=env_kwargs))


def bind(source: PolicySource, terms: Terms = _NO_TERMS) -> BoundPolicy:
    return bind_together([source], terms)[0]


def bind_together(sources: Sequence[PolicySource], terms: Terms) -> list[BoundPolicy]:
    """Several policies, under one set of rules."""
    return bind_in_casinos(sources, terms, only_one=True)[0]


def bind_in_casinos(
    sources: Sequence[PolicySource], terms: Terms, *, only_one: bool = False
) -> list[list[BoundPolicy]]:
    """[casino][policy]. Each file is read once."""
    names, things = zip(*map(read_source, sources), strict=True)
    check_counting(things, terms)
    owns = [own_env_kwargs(thing) for thing in things]
    casinos = chosen_casinos(terms, owns)
    if only_one and len(casinos) > 1:
        raise InputError("name one of the casinos to play in; only grade takes a list")
    offers = [terms.bets, terms.menu, _asked(terms).get("bets")]
    offers += [own.get("bets") for own in owns if "observation" in own]  # those of agents
    menu = next((offer for offer in offers if offer is not None), None)
    return [
        [
            _bind_one(made_for(thing, rules, menu, terms), name, own, rules, terms)
            for name, thing, own in zip(names, things, owns, strict=True)
        ]
        for rules in casinos
    ]


def check_counting(things: Sequence[Any], terms: Terms) -> None:
    given = [*terms.counting.given, *(["kelly"] if terms.kelly else [])]
    if given and not any(isinstance(thing, CountSystem) for thing in things):
        flag = given[0].replace("_", "-")
        raise InputError(f"--{flag} needs a counting system as the policy, such as hi-lo")


def chosen_casinos(terms: Terms, owns: Sequence[Mapping[str, Any]]) -> tuple[Rules, ...]:
    """The rules that were asked for; or else those that the policies were made for, or stardust."""
    asked = _asked(terms).get("rules") if terms.rules is None else terms.rules
    if asked is None:
        found = {load_casinos(own["rules"]) for own in owns if "rules" in own}
        if len(found) > 1:
            raise InputError(
                "these policies were made for different rules; name the rules to compare on"
            )
        asked = found.pop() if found else "stardust"
    return tuple(load_rules(each, **terms.changes or {}) for each in load_casinos(asked))


def _asked(terms: Terms) -> dict[str, Any]:
    return {**(terms.assumed or {}), **(terms.env_kwargs or {})}


def _bind_one(
    thing: Any, name: str | None, own: dict[str, Any], rules: Rules, terms: Terms
) -> BoundPolicy:
    if isinstance(thing, Strategy):
        own = thing.env_kwargs
    config = _config(own, rules, terms)
    if isinstance(thing, BoundPolicy):
        if (thing.config, thing.deterministic) == (config, terms.deterministic):
            policy = thing
        else:
            policy = replace(_make(thing.source, config, terms.deterministic), name=thing.name)
    else:
        policy = _make(thing, config, terms.deterministic)
    if terms.bets is not None and read_bets(terms.bets, rules) != policy.bets:
        mine = ",".join(f"{bet:g}" for bet in policy.bets)
        raise InputError(
            f"{name or policy.name} bets {mine}; only a counting system, such as hi-lo, takes "
            "other bets"
        )
    read_bets(policy.bets, rules, or_zero=True)
    return replace(policy, name=name or policy.name)


def _config(own: dict[str, Any], rules: Rules, terms: Terms) -> EnvConfig:
    assumed = {} if "observation" in own else dict(terms.assumed or {})
    arguments = assumed | own | dict(terms.env_kwargs or {}) | {"rules": rules}
    others = {
        as_int("other_players", given, 0, MAX_SEATS - 1)
        for given in (terms.other_players, _asked(terms).get("other_players", 0))
    } - {0}
    if len(others) > 1:
        raise InputError("other_players is given twice, here and in env_kwargs; keep one")
    if others:
        arguments["other_players"] = others.pop()
    return read_config(arguments)


def _make(source: Any, config: EnvConfig, deterministic: bool) -> BoundPolicy:
    """One line for each kind of policy."""
    if isinstance(source, type):
        raise InputError(f"{source.__name__} is a class; give an instance of it")
    if isinstance(source, Strategy):
        policy = source.bound_to(config)
    elif isinstance(source, PerHand):
        policy = from_per_hand(source, config)
    elif isinstance(source, Mapping | np.ndarray):
        policy = from_q_table(source, config, deterministic)
    elif isinstance(source, PerState):
        policy = from_per_state(source, config)
    elif isinstance(source, PerPrompt):
        policy = from_per_prompt(source, config)
    elif is_sb3(source) and reads_textbook_states(source):
        policy = from_textbook_model(source, config, deterministic)
    elif is_sb3(source):
        policy = from_sb3(source, config, deterministic)
    elif isinstance(source, TrainedAgent):
        policy = from_run(source, config, deterministic)
    elif isinstance(source, Policy):
        policy = from_predictor(source, config, deterministic)
    elif callable(source):
        policy = from_function(source, config)
    else:
        raise InputError(
            "a policy is a built-in's name, a file, a strategy, a loaded run, an SB3 model or a "
            f"function of a batch of observations, not {shown(source)}"
        )
    return replace(policy, source=source, deterministic=deterministic)
