"""Policies that read a seat's view itself, whatever the env shows. They have no memory."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from bj_gym._compiled.records import Array
from bj_gym.charts.table import PolicyTable, bets_as_offered
from bj_gym.config import EnvConfig
from bj_gym.observation.encoding import Encoding, Observation, encoding_of, fitting_encoding
from bj_gym.policy.bound import TABLE_COST, BoundPolicy, played_in, sampled
from bj_gym.policy.protocol import State

Label: TypeAlias = Callable[[Observation, Encoding], Array]
"""The same policy's actions or chances for stored observations, from what those show."""


def from_views(
    choose: Callable[[Array], Array],
    label: Label,
    name: str,
    config: EnvConfig,
    bets: tuple[float, ...] = (1.0,),
) -> BoundPolicy:
    predict = partial(_predict, label, config, bets, np.random.default_rng(0))
    sees = "" if config.rules.has_pairs else "it sees its hand and the up card"
    return BoundPolicy(name, config, bets, partial(_decide, choose), predict, sees=sees)


def from_table(table: PolicyTable, name: str, config: EnvConfig) -> BoundPolicy:
    """The count is taken for the shoe that is dealt, whatever the table was made for."""
    choose = partial(table.decide, decks=config.decks)
    policy = from_views(choose, table.read, name, config, table.bets)
    return replace(policy, table=table, count=table.bet_count or table.count, cost=TABLE_COST)


def _decide(
    choose: Callable[[Array], Array], views: Array, state: State, starts: Array | None
) -> tuple[Array, State]:
    return choose(views), None


def _predict(
    label: Label,
    config: EnvConfig,
    bets: tuple[float, ...],
    rng: np.random.Generator,
    observation: Observation,
    state: State = None,
    episode_start: Array | None = None,
    deterministic: bool = True,
) -> tuple[Any, State]:
    encoding = encoding_of(config)
    if isinstance(observation, tuple):  # from the textbook env
        encoding, observation = fitting_encoding(observation, EnvConfig(config.casinos, count=None))
    return labelled(label, bets, encoding, observation, rng), None


def labelled(
    label: Label,
    bets: tuple[float, ...],
    encoding: Encoding,
    observation: Observation,
    rng: np.random.Generator,
) -> Any:
    """The action that would be played, for one observation or a batch."""
    batch, is_one = encoding.as_batch(observation)
    actions = sampled(label(batch, encoding), rng)
    actions = bets_as_offered(actions, bets, encoding.config.bets or (1.0,))
    actions = played_in(encoding, batch, actions)
    return actions[0] if is_one else actions
