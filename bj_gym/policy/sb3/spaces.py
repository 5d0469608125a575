"""Checks an SB3 model's spaces against an env, and gives it observations in its own form."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from gymnasium import spaces

from bj_gym._compiled.records import Array
from bj_gym._inputs.errors import InputError
from bj_gym.config import EnvConfig
from bj_gym.observation.encoding import Encoding, Observation, encoding_of
from bj_gym.policy.predictor import check_structure
from bj_gym.policy.sb3.asking import network_of, workaround
from bj_gym.policy.source import name_of
from bj_gym.rules import MAX_DECKS, Rules


def check_spaces(model: Any, encoding: Encoding, *, exactly: bool) -> None:
    """Where it cannot say its env, bounds must fit too: they tell apart features of one width."""
    net, name = network_of(model), name_of(model)
    space, ours = net.observation_space, encoding.space()
    if space.shape == (3,) or isinstance(space, spaces.Discrete):
        raise InputError(
            f"{name} reads {space}, which does not say what its numbers mean. If they are the "
            "textbook's (total, up card, usable ace), wrap it in a function that builds its "
            "observation from those as its env does, and mark that with per_state"
        )
    if not _is_flattened(ours, space):
        check_structure(space, ours)
    if exactly and not any(space == each for each in _spaces_like(encoding.config)):
        raise InputError(
            f"the observations of {name} have other bounds than env_kwargs give; pass the "
            f"env_kwargs that it was trained with, or if a wrapper changed them, "
            f"{workaround(model)}"
        )
    actions = spaces.Discrete(encoding.actions)
    if net.action_space != actions:
        raise InputError(
            f"{name} has the action space {net.action_space}, but the env's is {actions}; "
            f"if a wrapper changed its actions, {workaround(model)}"
        )


def _spaces_like(config: EnvConfig) -> Iterator[spaces.Space[Any]]:
    """The bounds of a count depend on the decks, and a model may be tried in another casino."""
    for decks in (config.decks, *range(1, MAX_DECKS + 1)):
        space = encoding_of(replace(config, casinos=(Rules(decks=decks),))).space()
        yield space
        yield spaces.flatten_space(space)


def _is_flattened(ours: spaces.Space[Any], theirs: spaces.Space[Any]) -> bool:
    if isinstance(ours, spaces.Box) or not isinstance(theirs, spaces.Box):
        return False
    return theirs.shape == (spaces.flatdim(ours),)


def as_inputs(
    batch: Observation, ours: spaces.Space[Any], theirs: spaces.Space[Any], normalizer: Any
) -> Observation:
    """Our observations, as `FlattenObservation` and `VecNormalize` would pass them on."""
    if _is_flattened(ours, theirs):
        batch = flattened(ours, batch).astype(theirs.dtype)
    return batch if normalizer is None else normalizer.normalize_obs(batch)


def flattened(space: spaces.Space[Any], batch: Observation) -> Array:
    """Gymnasium's `flatten`, for a whole batch at once."""
    if isinstance(space, spaces.Dict):
        return np.hstack([flattened(part, batch[name]) for name, part in space.items()])
    if isinstance(space, spaces.MultiDiscrete):
        return np.hstack([np.eye(size)[batch[:, i]] for i, size in enumerate(space.nvec)])
    if isinstance(space, spaces.Discrete):
        return np.asarray(np.eye(space.n)[batch])
    return np.asarray(batch)
