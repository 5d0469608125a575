"""`load_policy`, and the binding behind it. CONTRIBUTING.md follows a policy through here."""

from collections.abc import Sequence
from dataclasses import replace

from bj_gym._inputs.errors import InputError
from bj_gym.config import EnvConfig
from bj_gym.loading.settling import EnvKwargs, Terms, at_one_table, settle, settle_casinos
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
    return bind(source, Terms(env_kwargs=env_kwargs))


def bind(policy: PolicySource, terms: Terms) -> BoundPolicy:
    return _in_one_casino([read_source(policy)], terms)[0]


def bind_with_bets(policy: PolicySource, terms: Terms) -> BoundPolicy:
    player = bind(policy, terms)
    check_bets_taken([player], terms)
    return player


def bind_together(policies: Sequence[PolicySource], terms: Terms) -> list[BoundPolicy]:
    """Several policies, at one table: its rules, shuffle and other players are the same for all."""
    sources = list(map(read_source, policies))
    return _in_one_casino(sources, at_one_table(sources, terms))


def _in_one_casino(sources: Sequence[Source], terms: Terms) -> list[BoundPolicy]:
    rules, *others = settle_casinos(sources, terms)
    if others:
        raise InputError("name one of the casinos to play in; only grade takes a list")
    return [_bound(*each, terms.deterministic) for each in settle(sources, terms, rules)]


def bind_in_casinos(policy: PolicySource, terms: Terms) -> list[BoundPolicy]:
    """One policy, in each of the casinos. Its file is read once."""
    source = read_source(policy)
    casinos = settle_casinos([source], terms)
    return [_bound(*settle([source], terms, rules)[0], terms.deterministic) for rules in casinos]


def _bound(source: Source, config: EnvConfig, deterministic: bool) -> BoundPolicy:
    assert source.make
    player = source.make(config, deterministic)
    read_bets(player.bets, config.rules, or_zero=True)
    return replace(player, name=source.name, source=source, deterministic=deterministic)


def check_bets_taken(players: Sequence[BoundPolicy], terms: Terms) -> None:
    """Refuse `bets` that went to nobody, where no ceiling has a use for them either."""
    if terms.bets is None:
        return
    given = set(read_bets(terms.bets, players[0].rules))
    if all(set(player.bets) != given for player in players):
        own = "; ".join(f"{player.name} bets {listed(player.bets)}" for player in players)
        raise InputError(
            f"{own}; only a counting system without a ramp, such as hi-lo, takes other bets"
        )
