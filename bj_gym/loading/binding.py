"""`load_policy`, and the functions that bind policies to envs for every entry point."""

from collections.abc import Sequence
from dataclasses import replace

from bj_gym._inputs.errors import InputError
from bj_gym.game.env_config import EnvConfig
from bj_gym.game.wagers import listed, read_bets
from bj_gym.loading.options import (
    EnvKwargs,
    PolicyOptions,
    resolve_casinos,
    resolve_config,
    with_shared_table,
)
from bj_gym.loading.sources import PolicySource, read_source
from bj_gym.policy.bound import BoundPolicy
from bj_gym.policy.source import Source


def load_policy(source: PolicySource, env_kwargs: EnvKwargs = None) -> BoundPolicy:
    """Load any kind of policy, and bind it to the env whose observations it reads.

    Arguments:
        source: a built-in's name, a strategy, a run or its folder, an SB3 model or its .zip, a
            chart file, a Q table, a function, anything with `predict`, `file.py:name` or
            `module:name`. Loading Python code runs it.
        env_kwargs: the env arguments that determine its observations, if it does not record them.

    Returns:
        A policy with SB3's `predict`, for `gym.make(policy.env_id, **policy.env_kwargs)`.
    """
    return bind(source, PolicyOptions(env_kwargs=env_kwargs))


def bind(policy: PolicySource, options: PolicyOptions) -> BoundPolicy:
    """Load a policy, resolve its env from `options`, and bind it to that env."""
    return _bind_in_one_casino([read_source(policy)], options)[0]


def bind_with_bets(policy: PolicySource, options: PolicyOptions) -> BoundPolicy:
    """Like `bind`, but raise if the policy does not use the given `options.bets`."""
    player = bind(policy, options)
    check_bets_used([player], options)
    return player


def bind_together(policies: Sequence[PolicySource], options: PolicyOptions) -> list[BoundPolicy]:
    """Bind several policies with the same rules, shuffle and number of other players."""
    sources = list(map(read_source, policies))
    return _bind_in_one_casino(sources, with_shared_table(sources, options))


def _bind_in_one_casino(sources: Sequence[Source], options: PolicyOptions) -> list[BoundPolicy]:
    rules, *others = resolve_casinos(sources, options)
    if others:
        raise InputError(
            "name one of the casinos to play in, with rules (--rules); only grade (bj-gym grade) "
            "takes a list"
        )
    return [
        _bind_source(source, config, options.deterministic)
        for source, config in resolve_config(sources, options, rules)
    ]


def bind_in_casinos(policy: PolicySource, options: PolicyOptions) -> list[BoundPolicy]:
    """Bind one policy once for each casino in `options`. The policy is loaded only once."""
    source = read_source(policy)
    casinos = resolve_casinos([source], options)
    return [
        _bind_source(*resolve_config([source], options, rules)[0], options.deterministic)
        for rules in casinos
    ]


def bind_as_trained(policy: PolicySource, options: PolicyOptions) -> list[BoundPolicy]:
    """Like `bind_in_casinos`, but beside the other players that the policy was trained with."""
    source = read_source(policy)
    return bind_in_casinos(source, with_shared_table([source], options))


def _bind_source(source: Source, config: EnvConfig, deterministic: bool) -> BoundPolicy:
    """Build the `BoundPolicy`, and check that its bets are within the table's limits."""
    assert source.make
    player = source.make(config, deterministic)
    read_bets(player.bets, config.rules, or_zero=True)
    return replace(player, name=source.name, source=source, deterministic=deterministic)


def check_bets_used(players: Sequence[BoundPolicy], options: PolicyOptions) -> None:
    """Raise if `options.bets` is given, but none of the policies uses those bets.

    Call this only if `options.bets` has no other purpose, such as setting the ceiling's bets.
    """
    if options.bets is None:
        return
    requested = set(read_bets(options.bets, players[0].rules))
    if all(set(player.bets) != requested for player in players):
        summary = "; ".join(f"{player.name} bets {listed(player.bets)}" for player in players)
        raise InputError(
            f"{summary}; only a counting system without a ramp, such as hi-lo, takes other bets"
        )
