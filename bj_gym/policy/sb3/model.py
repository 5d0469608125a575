"""A Stable-Baselines3 model: live, saved, or its policy network alone."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from bj_gym._compiled.records import Array
from bj_gym._inputs.errors import InputError
from bj_gym._system.extras import require
from bj_gym.config import EnvConfig
from bj_gym.observation.encoding import Encoding, Observation, encoding_of
from bj_gym.policy.bound import BoundPolicy
from bj_gym.policy.observing import from_observations
from bj_gym.policy.predictor import arguments_of
from bj_gym.policy.protocol import State
from bj_gym.policy.sb3.spaces import as_inputs, check_spaces, check_unscaled
from bj_gym.policy.sb3.wrappers import check_wrappers
from bj_gym.policy.source import Source, name_of


@dataclass(frozen=True)
class SavedModel:
    """What a .zip holds, under the names that a live model has for it."""

    name: str
    policy: Any
    _last_obs: Observation
    _last_original_obs: Observation
    num_timesteps: int | None


def is_sb3(source: object) -> bool:
    return hasattr(getattr(source, "policy", source), "obs_to_tensor")


def load_zip(path: Path) -> SavedModel:
    """A saved model of any algorithm. This runs the pickled code in the file."""
    require("train", "stable_baselines3")
    import torch
    from stable_baselines3.common.save_util import load_from_zip_file

    try:
        data, weights, _ = load_from_zip_file(path, device="cpu")
        assert data, "it has no data"
        kind, options = data["policy_class"], dict(data["policy_kwargs"])
        arguments = [data["observation_space"], data["action_space"]]
        if not issubclass(kind, _ars_policy()):
            arguments.append(lambda _: 0.0)  # the learning rate
        with torch.random.fork_rng(devices=[]):  # Its first weights are drawn, and then replaced.
            net = kind(*arguments, **options)
        net.load_state_dict(weights["policy"])
    except Exception as error:  # zip, pickle and torch each fail in their own way
        raise InputError(
            f"cannot read {path} as an SB3 model ({' '.join(str(error).split())[:160]}); "
            "load it with its own algorithm's load, and give the model"
        ) from None
    kept = (data.get(name) for name in ("_last_obs", "_last_original_obs", "num_timesteps"))
    return SavedModel(path.stem, net, *kept)


def _ars_policy() -> Any:
    """The one kind that has no optimiser. A file that holds it has imported its module."""
    return getattr(sys.modules.get("sb3_contrib.ars.policies"), "ARSPolicy", ())


def model_source(model: Any) -> Source:
    knows, env = _env_kwargs_of(model), getattr(model, "env", None)
    return Source(
        name_of(model),
        partial(_bind, model),
        knows=knows,
        is_fixed=bool(knows),
        steps=getattr(model, "num_timesteps", None),
        trained_in=env.get_attr("config")[0] if env and env.has_attr("config") else None,
    )


def _env_kwargs_of(model: Any) -> dict[str, Any]:
    """Of the env that a model holds, if that is one of ours."""
    env = getattr(model, "env", None)
    try:
        if env is None or not env.has_attr("env_kwargs"):
            return {}
        first, *others = env.get_attr("env_kwargs")
    except (EOFError, OSError):
        raise InputError(
            f"the env of {name_of(model)} is closed, so it cannot say what the model reads; "
            "give model.policy with env_kwargs, or grade the model before closing its env"
        ) from None
    if any(other != first for other in others):
        raise InputError(f"the envs of {name_of(model)} differ; give model.policy, and env_kwargs")
    return dict(first)


def _bind(model: Any, config: EnvConfig, deterministic: bool) -> BoundPolicy:
    """We flatten and normalise observations as its env did. Any other change is refused."""
    net, encoding, name = getattr(model, "policy", model), encoding_of(config), name_of(model)
    env = getattr(model, "env", None)
    check_spaces(net, encoding, name, exactly=env is None)
    normalizer = None
    if env is None:
        check_unscaled(model, encoding, name)
    else:
        normalizer = model.get_vec_normalize_env()
        check_wrappers(model, encoding, name)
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
