"""Checks an SB3 model's spaces against an env's, and converts observations for the model."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from gymnasium import spaces

from bj_gym._compiled.records import Array
from bj_gym._inputs.errors import InputError
from bj_gym.game.env_config import EnvConfig
from bj_gym.game.rules import MAX_DECKS, Rules
from bj_gym.observation.encoding import Encoding, Observation, encoding_of
from bj_gym.policy.predictor import check_structure
from bj_gym.policy.sb3.asking import network_of, workaround
from bj_gym.policy.source import name_of


def check_spaces(model: Any, encoding: Encoding, *, exactly: bool) -> None:
    """Raise unless the model's observation and action spaces match the env's.

    Set `exactly` if the model's env is unknown. The bounds must then match too, because only they
    distinguish two features of the same width.
    """
    net, name = network_of(model), name_of(model)
    space, env_space = net.observation_space, encoding.space()
    if space.shape == (3,) or isinstance(space, spaces.Discrete):
        raise InputError(
            f"{name} has the observation space {space}, whose meaning is unknown. If it encodes "
            "(total, up card, usable ace), write a function that encodes that state and calls the "
            "model, and wrap the function with per_state"
        )
    if_wrapped = f"; or if a wrapper changed them, {workaround(model, 'transform(obs)')}"
    if not _is_flattened(env_space, space):
        check_structure(space, env_space, if_wrapped)
    if exactly and not any(space == candidate for candidate in _compatible_spaces(encoding.config)):
        raise InputError(
            f"the observations of {name} have other bounds than env_kwargs give; pass the "
            f"env_kwargs that it was trained with{if_wrapped}"
        )
    action_space = spaces.Discrete(encoding.actions)
    if net.action_space != action_space:
        raise InputError(
            f"{name} has the action space {net.action_space}, but the env's is {action_space}; "
            f"if a wrapper changed its actions, {workaround(model)}"
        )


def _compatible_spaces(config: EnvConfig) -> Iterator[spaces.Space[Any]]:
    """The env's observation space for every number of decks, both plain and flattened.

    A count's bounds depend on the number of decks, and a model may be evaluated under other rules.
    """
    for decks in (config.decks, *range(1, MAX_DECKS + 1)):
        space = encoding_of(replace(config, casinos=(Rules(decks=decks),))).space()
        yield space
        yield spaces.flatten_space(space)


def _is_flattened(env_space: spaces.Space[Any], model_space: spaces.Space[Any]) -> bool:
    """Whether the model's space is the env's space after `FlattenObservation`."""
    if isinstance(env_space, spaces.Box) or not isinstance(model_space, spaces.Box):
        return False
    return model_space.shape == (spaces.flatdim(env_space),)


def to_model_inputs(
    batch: Observation,
    env_space: spaces.Space[Any],
    model_space: spaces.Space[Any],
    normalizer: Any,
) -> Observation:
    """Transform the env's observations as `FlattenObservation` and `VecNormalize` would."""
    if _is_flattened(env_space, model_space):
        batch = flatten_batch(env_space, batch).astype(model_space.dtype)
    return batch if normalizer is None else normalizer.normalize_obs(batch)


def flatten_batch(space: spaces.Space[Any], batch: Observation) -> Array:
    """Gymnasium's `flatten`, for a whole batch at once."""
    if isinstance(space, spaces.Dict):
        return np.hstack([flatten_batch(part, batch[name]) for name, part in space.items()])
    if isinstance(space, spaces.MultiDiscrete):
        return np.hstack([np.eye(size)[batch[:, i]] for i, size in enumerate(space.nvec)])
    if isinstance(space, spaces.Discrete):
        return np.asarray(np.eye(space.n)[batch])
    return np.asarray(batch)
