"""`load_policy`, and the binding behind it. CONTRIBUTING.md follows a policy through here."""

from collections.abc import Sequence
from dataclasses import replace

from bj_gym._inputs.errors import InputError
from bj_gym.config import EnvConfig
from bj_gym.loading.options import (
    EnvKwargs,
    PolicyOptions,
    at_one_table,
    resolve_casinos,
    resolve_config,
)
from bj_gym.loading.sources import PolicySource, read_source
from bj_gym.policy.bound import BoundPolicy
from bj_gym.policy.source import Source
from bj_gym.wagers import listed, read_bets


def load_policy(source: PolicySource, env_kwargs: EnvKwargs = None) -> BoundPolicy:
    """Bind any policy to the observations that it reads.

    Arguments:
        source: a built-in's name, a strategy, a run or its folder, an SB3 model or its .zip, a
            chart file, a Q table, a function, anything with `predict`, `file.py:name` or
            `module:name`. Loading Python code runs it.
        env_kwargs: the env arguments that shape its observations, where it does not know them.

    Returns:
        A policy with SB3's `predict`, for `gym.make(policy.env_id, **policy.env_kwargs)`.
    """
    return bind(source, PolicyOptions(env_kwargs=env_kwargs))


def bind(policy: PolicySource, options: PolicyOptions) -> BoundPolicy:
    return _in_one_casino([read_source(policy)], options)[0]


def bind_with_bets(policy: PolicySource, options: PolicyOptions) -> BoundPolicy:
    player = bind(policy, options)
    check_bets_taken([player], options)
    return player


def bind_together(policies: Sequence[PolicySource], options: PolicyOptions) -> list[BoundPolicy]:
    """Several policies, at one table: its rules, shuffle and other players are the same for all."""
    sources = list(map(read_source, policies))
    return _in_one_casino(sources, at_one_table(sources, options))


def _in_one_casino(sources: Sequence[Source], options: PolicyOptions) -> list[BoundPolicy]:
    rules, *others = resolve_casinos(sources, options)
    if others:
        raise InputError("name one of the casinos to play in; only grade takes a list")
    return [
        _bound(*each, options.deterministic) for each in resolve_config(sources, options, rules)
    ]


def bind_in_casinos(policy: PolicySource, options: PolicyOptions) -> list[BoundPolicy]:
    """One policy, in each of the casinos. Its file is read once."""
    source = read_source(policy)
    casinos = resolve_casinos([source], options)
    return [
        _bound(*resolve_config([source], options, rules)[0], options.deterministic)
        for rules in casinos
    ]


def _bound(source: Source, config: EnvConfig, deterministic: bool) -> BoundPolicy:
    assert source.make
    player = source.make(config, deterministic)
    read_bets(player.bets, config.rules, or_zero=True)
    return replace(player, name=source.name, source=source, deterministic=deterministic)


def check_bets_taken(players: Sequence[BoundPolicy], options: PolicyOptions) -> None:
    """Refuse `bets` that went to nobody, where no ceiling has a use for them either."""
    if options.bets is None:
        return
    given = set(read_bets(options.bets, players[0].rules))
    if all(set(player.bets) != given for player in players):
        own = "; ".join(f"{player.name} bets {listed(player.bets)}" for player in players)
        raise InputError(
            f"{own}; only a counting system without a ramp, such as hi-lo, takes other bets"
        )
