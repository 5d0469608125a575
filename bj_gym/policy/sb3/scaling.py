"""Detects whether an SB3 model's stored last observations were changed by a wrapper."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from gymnasium import spaces

from bj_gym._compiled.records import Array
from bj_gym._inputs.errors import InputError
from bj_gym.game.cards import DECK
from bj_gym.game.env_config import EnvConfig
from bj_gym.observation.encoding import Encoding, Observation
from bj_gym.policy.sb3.asking import normalizer_of, workaround
from bj_gym.policy.source import name_of


def check_unscaled(model: Any, is_raw: Callable[[Observation], bool]) -> None:
    """Raise if the model's last observations are not the plain env's, nor its normaliser's."""
    last_obs, normalizer = getattr(model, "_last_obs", None), normalizer_of(model)
    if not (last_obs is None or (normalizer and normalizer.norm_obs) or is_raw(last_obs)):
        raise InputError(
            f"{name_of(model)} was trained on observations that a wrapper had changed. Load it "
            "with its wrapped env, as in env=VecNormalize.load(...), and pass the model; or, if "
            f"that wrapper was VecNormalize, {workaround(model, 'env.normalize_obs(obs)')}"
        )


def could_be_raw(encoding: Encoding, batch: Observation) -> bool:
    """Whether the unwrapped env could have produced this batch of observations."""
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
    return _are_consistent(parts, encoding.config)


def _could_be_flattened(batch: Array, encoding: Encoding) -> bool:
    """Whether this batch could be the env's observations after `FlattenObservation`."""
    space = encoding.space()
    if not isinstance(space, spaces.Dict):
        return bool(np.isin(batch, (0, 1)).all())
    ends = np.cumsum([spaces.flatdim(part) for part in space.values()])
    parts = dict(zip(space, np.hsplit(batch, ends[:-1]), strict=True))
    return bool(np.isin(parts["total"], (0, 1)).all()) and _are_consistent(parts, encoding.config)


def _are_consistent(parts: Mapping[str, Array], config: EnvConfig) -> bool:
    """Whether the numeric features are consistent with whole cards and the env's bets."""
    checks: list[Any] = [True]
    if "true_count" in parts:
        running_count, true_count = (parts[f"{x}_count"].astype(float) for x in ("running", "true"))
        # The vector form clips the true count at 50.
        is_usable = (np.abs(true_count) > 1e-6) & (np.abs(true_count) < 50)
        unseen = DECK * running_count[is_usable] / true_count[is_usable]
        checks += [_are_whole(unseen), (unseen > 0.5).all()]
        checks += [(np.abs(running_count[np.abs(true_count) <= 1e-6]) < 1e-4).all()]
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
