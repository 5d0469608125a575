"""Checks what an SB3 model stores, its spaces and its last observations, against an env."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from gymnasium import spaces

from bj_gym._compiled.records import Array
from bj_gym._inputs.errors import InputError
from bj_gym.cards import DECK
from bj_gym.config import EnvConfig
from bj_gym.observation.encoding import Encoding, Observation, encoding_of
from bj_gym.observation.stamp import config_on
from bj_gym.policy.predictor import check_outline
from bj_gym.rules import MAX_DECKS, Rules

WAY_OUT = "wrap it in a function that does the same to observations and actions, and give that"


def check_spaces(net: Any, encoding: Encoding, name: str, *, exactly: bool) -> None:
    """Where it cannot say its env, bounds must fit too: they tell apart features of one width."""
    space, ours = net.observation_space, encoding.space()
    if not _is_flattened(ours, space):
        check_outline(space, ours)
    if exactly and not any(space == each for each in _spaces_like(encoding.config)):
        raise InputError(
            f"the observations of {name} have other bounds than env_kwargs give; pass the "
            f"env_kwargs that it was trained with, or if a wrapper changed them, {WAY_OUT}"
        )
    actions = spaces.Discrete(encoding.actions)
    if net.action_space != actions:
        raise InputError(
            f"{name} has the action space {net.action_space}, but the env's is {actions}; "
            f"if a wrapper changed its actions, {WAY_OUT}"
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


def check_unscaled(model: Any, encoding: Encoding, name: str) -> None:
    """Refuse a model whose last observations no env of ours could have given."""
    net = getattr(model, "policy", model)
    last, first = getattr(model, "_last_obs", None), config_on(net.observation_space)
    if (
        last is None
    ):  # Loading drops them. An on-policy learner kept these under VecNormalize alone.
        is_on_policy = hasattr(net, "get_distribution")
        is_scaled = is_on_policy and getattr(model, "_last_original_obs", None) is not None
    else:
        is_scaled = not _could_be_ours(last, encoding_of(first) if first else encoding)
    if is_scaled:
        raise InputError(
            f"{name} was trained on observations that a wrapper had changed; if that was "
            "VecNormalize, load the model with env=VecNormalize.load(...), and give that; "
            f"otherwise {WAY_OUT}"
        )


def _could_be_ours(batch: Observation, encoding: Encoding) -> bool:
    space = encoding.space()
    if isinstance(batch, Mapping):
        parts = batch
    elif batch.shape[1:] != space.shape:
        return _could_be_flattened(batch, encoding)
    elif encoding.form == "discrete":
        return True
    else:
        parts = {name: batch[:, encoding.columns(name)] for name in encoding.names}
        flags = np.hstack([parts[name] for name in ("total", "up_card", "legal_plays")])
        if not np.isin(flags, (0, 1)).all():
            return False
        parts = {name: part * encoding.unit(name) for name, part in parts.items()}
        parts.pop("bet", None)
    return _fit_together(parts, encoding.config)


def _could_be_flattened(batch: Array, encoding: Encoding) -> bool:
    space = encoding.space()
    if not isinstance(space, spaces.Dict):
        return bool(np.isin(batch, (0, 1)).all())
    ends = np.cumsum([spaces.flatdim(part) for part in space.values()])
    parts = dict(zip(space, np.hsplit(batch, ends[:-1]), strict=True))
    return bool(np.isin(parts["total"], (0, 1)).all()) and _fit_together(parts, encoding.config)


def _fit_together(parts: Mapping[str, Array], config: EnvConfig) -> bool:
    """Whether the numbers that are not flags stand for whole cards and real bets."""
    checks: list[Any] = [True]
    if "true_count" in parts:
        running, true = parts["running_count"].astype(float), parts["true_count"].astype(float)
        counted = (np.abs(true) > 1e-6) & (np.abs(true) < 50)  # The vector form clips at 50.
        unseen = DECK * running[counted] / true[counted]
        checks += [_are_whole(unseen), (unseen > 0.5).all()]
        checks += [(np.abs(running[np.abs(true) <= 1e-6]) < 1e-4).all()]
        # Any number of decks divides 840.
        checks += [_are_whole(parts["depletion"].astype(float) * DECK * 840)]
    if "composition" in parts:
        checks += [np.allclose(parts["composition"].sum(axis=1), 1, atol=1e-4)]
    if "shown" in parts:
        checks += [_are_whole(parts["shown"])]
    if "bet" in parts:
        checks += [np.isin(parts["bet"], np.array([0, *config.bets], np.float32)).all()]
    for name in parts.keys() & {"depletion", "shown", "rules", "bankroll"}:
        checks += [parts[name].min() >= 0]
    return all(checks)


def _are_whole(numbers: Array) -> bool:
    return bool((np.abs(numbers - np.rint(numbers)) < 0.005).all())
