"""A Stable-Baselines3 model: live, saved, or its policy network alone."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, cast

import numpy as np

from bj_gym._compiled.records import Array
from bj_gym._inputs.errors import InputError
from bj_gym.config import SHAPING, EnvConfig
from bj_gym.observation.encoding import Encoding, Observation, encoding_of
from bj_gym.observation.stamp import config_on
from bj_gym.policy.bound import BoundPolicy
from bj_gym.policy.observing import from_observations
from bj_gym.policy.predictor import arguments_of
from bj_gym.policy.protocol import State
from bj_gym.policy.sb3.spaces import as_inputs, check_spaces, check_unscaled
from bj_gym.policy.sb3.wrappers import check_wrappers
from bj_gym.policy.source import Source, name_of


def is_sb3(source: object) -> bool:
    return hasattr(getattr(source, "policy", source), "obs_to_tensor")


def model_source(model: Any) -> Source:
    """A model is judged in the env that it holds; or else in the one that it learned in."""
    held, first = _config_held(model), config_on(getattr(model, "policy", model).observation_space)
    for name in SHAPING:
        if held and first and held.kwargs.get(name) != first.kwargs.get(name):
            raise InputError(
                f"{name_of(model)} learned with {name}={first.kwargs.get(name)!r}, but holds "
                f"an env with {held.kwargs.get(name)!r}; load it with no env, or give model.policy"
            )
    own = held or first
    return Source(
        name_of(model),
        partial(_bind, model),
        knows=own.kwargs if own else {},
        is_fixed=own is not None,
        steps=getattr(model, "num_timesteps", None),
        trained_in=tuple(dict.fromkeys(filter(None, (first, held)))),
    )


def _config_held(model: Any) -> EnvConfig | None:
    """Of the env that a model holds, if that is one of ours."""
    env = getattr(model, "env", None)
    try:
        if env is None or not env.has_attr("env_kwargs"):
            return None
        first, *others = env.get_attr("config")
    except (EOFError, OSError):
        raise InputError(
            f"the env of {name_of(model)} is closed, so it cannot say what the model reads; "
            "give model.policy, or grade the model before closing its env"
        ) from None
    if any(other.kwargs != first.kwargs for other in others):
        raise InputError(f"the envs of {name_of(model)} differ; give model.policy, and env_kwargs")
    return cast(EnvConfig, first)


def _bind(model: Any, config: EnvConfig, deterministic: bool) -> BoundPolicy:
    """We flatten and normalise observations as its env did. Any other change is refused."""
    net, encoding, name = getattr(model, "policy", model), encoding_of(config), name_of(model)
    env = getattr(model, "env", None)
    check_spaces(net, encoding, name, exactly=env is None and not config_on(net.observation_space))
    normalizer = None if env is None else model.get_vec_normalize_env()
    if env is not None:
        check_wrappers(model, encoding, name)
    if normalizer is None:
        check_unscaled(model, encoding, name)
    takes_masks = "action_masks" in arguments_of(net)
    inputs = partial(
        as_inputs, ours=encoding.space(), theirs=net.observation_space, normalizer=normalizer
    )
    return from_observations(partial(_answer, net, inputs, takes_masks), name, config)


def _answer(
    net: Any,
    inputs_of: Callable[[Observation], Observation],
    takes_masks: bool,
    observations: Observation,
    encoding: Encoding,
    state: State,
    starts: Array | None,
    deterministic: bool,
) -> tuple[Any, State]:
    masks = {"action_masks": encoding.masks_in(observations)} if takes_masks else {}
    inputs = inputs_of(observations)
    with left_as_it_is(net):
        if deterministic or not hasattr(net, "get_distribution"):  # A Q-network has no chances.
            return net.predict(inputs, state, starts, True, **masks)  # type: ignore[no-any-return]
        seen = net.obs_to_tensor(inputs)[0]
        if hasattr(net, "lstm_actor"):
            found, state = _recurrent_chances(net, seen, state, starts)
        else:
            found = net.get_distribution(seen, **masks)
        return found.distribution.probs.detach().cpu().numpy(), state


def _recurrent_chances(
    net: Any, seen: Any, state: State, starts: Array | None
) -> tuple[Any, State]:
    import torch

    tables = len(seen["action_mask"] if isinstance(seen, dict) else seen)
    layers, _, units = net.lstm_hidden_state_shape
    before = state or (np.zeros((layers, tables, units)),) * 2
    hidden, cell, begins = (
        torch.as_tensor(part, dtype=torch.float32, device=net.device)
        for part in (*before, np.zeros(tables) if starts is None else starts)
    )
    found, after = net.get_distribution(seen, (hidden, cell), begins)
    return found, tuple(part.detach().cpu().numpy() for part in after)


@contextmanager
def left_as_it_is(net: Any) -> Iterator[None]:
    """In training mode, batch norm would learn from our questions, and dropout would guess."""
    modes = [(module, module.training) for module in net.modules()]
    net.eval()
    try:
        yield
    finally:
        for module, training in modes:
            module.training = training
