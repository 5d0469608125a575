"""Detects whether an SB3 model was trained on observations that a wrapper had changed."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces

from bj_gym._compiled.records import Array
from bj_gym._inputs.errors import InputError
from bj_gym.actions import STAND
from bj_gym.cards import DECK
from bj_gym.config import EnvConfig
from bj_gym.observation.encoding import Encoding, Observation, encoding_of
from bj_gym.observation.stamp import config_on
from bj_gym.policy.sb3.asking import network_of, workaround
from bj_gym.policy.source import name_of


def check_unscaled(model: Any, encoding: Encoding) -> None:
    """Raise if the model was trained on observations that no bj-gym env could have produced."""
    space, last_obs = network_of(model).observation_space, getattr(model, "_last_obs", None)
    trained = encoding_of(original) if (original := config_on(space)) else encoding
    if last_obs is not None:
        is_scaled = not _could_be_raw(last_obs, trained)
    elif trained.form == "vector":
        columns = [trained.columns("legal_plays").start + STAND]
        if trained.config.bets:  # Exactly one is legal: standing, or the smallest bet.
            columns.append(
                trained.columns("legal_bets").start + int(np.argmin(trained.config.bets))
            )
        is_scaled = was_normalized(model, columns)
    else:
        is_scaled = was_normalized(model, [])
    if is_scaled:
        raise scaled_error(model)


def scaled_error(model: Any, extra_hint: str = "") -> InputError:
    return InputError(
        f"{name_of(model)} was trained on observations that a wrapper had changed. If that was "
        "VecNormalize, load the model with env=VecNormalize.load(...), and pass the model; "
        f"or else {workaround(model, normalized=True)}{extra_hint}"
    )


def was_normalized(model: Any, columns: list[int]) -> bool:
    """Whether the model was trained on normalised observations, judged by its optimiser's state.

    This is the fallback for a model without `_last_obs`, which SB3 drops on `load(env=...)`.

    `columns` add up to 1 in every raw observation. So if the model learned from raw ones, the
    gradients of those inputs' weights add up to the gradient of the bias, and so do the running
    means of the gradients that its optimiser has kept. Normalised inputs break that equality.
    """
    net = network_of(model)
    if not isinstance(net.observation_space, spaces.Box | spaces.Dict):
        return False  # VecNormalize refuses to scale any other space.
    for name in ("exp_avg", "square_avg")[: 2 if len(columns) == 1 else 1]:  # Adam's; RMSprop's
        weights, bias = (_optimizer_state(net, part).get(name) for part in ("weight", "bias"))
        if columns and weights is not None and bias is not None and bias.any():
            return bool((weights[:, columns].sum(dim=1) - bias).norm() > 1e-3 * bias.norm())
    # An on-policy model has `_last_original_obs` only under VecNormalize, even without `norm_obs`.
    is_on_policy = hasattr(net, "get_distribution")
    return is_on_policy and getattr(model, "_last_original_obs", None) is not None


def _optimizer_state(net: Any, part: str) -> Mapping[str, Any]:
    """The optimiser's state for the first layer's "weight" or "bias".

    It is empty unless that layer is linear, reads the observation directly and has no weight decay.
    """
    layers = list(net.modules())
    extractors = {type(x).__name__ for x in layers if hasattr(x, "features_dim") and x is not net}
    first = next((x for x in layers if next(x.parameters(recurse=False), None) is not None), None)
    optimizer = getattr(net, "optimizer", None)
    is_plain = type(first).__name__ == "Linear" and extractors <= {"FlattenExtractor", "QNetwork"}
    if not (is_plain and optimizer) or optimizer.defaults.get("weight_decay"):
        return {}
    return dict(optimizer.state.get(getattr(first, part), {}))


def _could_be_raw(batch: Observation, encoding: Encoding) -> bool:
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
        running_count, true_count = (
            parts["running_count"].astype(float),
            parts["true_count"].astype(float),
        )
        is_usable = (np.abs(true_count) > 1e-6) & (
            np.abs(true_count) < 50
        )  # The vector form clips at 50.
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
