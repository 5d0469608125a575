"""A Stable-Baselines3 model: live, saved, or its policy network alone."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from bj_gym._compiled.records import Array
from bj_gym._inputs.errors import InputError
from bj_gym._system.extras import require
from bj_gym.config import EnvConfig
from bj_gym.observation.encoding import Encoding, Observation, encoding_of
from bj_gym.policy.bound import BoundPolicy, name_of
from bj_gym.policy.observing import from_observations
from bj_gym.policy.predictor import Caller
from bj_gym.policy.protocol import State
from bj_gym.policy.sb3_spaces import as_inputs, check_spaces, check_unscaled
from bj_gym.policy.sb3_wrappers import check_wrappers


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


def env_kwargs_of(model: Any) -> dict[str, Any]:
    """Of the env that a model holds, if that is one of ours."""
    env = getattr(model, "env", None)
    try:
        if env is None or not env.has_attr("env_kwargs"):
            return dict(getattr(model, "env_kwargs", None) or {})
        first, *others = env.get_attr("env_kwargs")
    except (EOFError, OSError):
        raise InputError(
            f"the env of {name_of(model)} is closed, so it cannot say what the model reads; "
            "give model.policy with env_kwargs, or grade the model before closing its env"
        ) from None
    if any(other != first for other in others):
        raise InputError(f"the envs of {name_of(model)} differ; give model.policy, and env_kwargs")
    return dict(first)


def from_sb3(model: Any, config: EnvConfig, deterministic: bool) -> BoundPolicy:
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
    answer = _Asker(net, encoding, normalizer)
    return from_observations(answer, name, config, deterministic)


class _Asker:
    def __init__(self, net: Any, encoding: Encoding, normalizer: Any) -> None:
        self._net, self._caller, self._normalizer = net, Caller(net, encoding), normalizer
        self._space = encoding.space()

    def __call__(
        self, observations: Observation, state: State, starts: Array | None, deterministic: bool
    ) -> tuple[Any, State]:
        net, masks = self._net, self._caller.masks(observations)
        inputs = as_inputs(observations, self._space, net.observation_space, self._normalizer)
        with left_as_it_is(net):
            if deterministic or not hasattr(net, "get_distribution"):  # A Q-network has no chances.
                options = {"state": state, "episode_start": starts, "deterministic": True}
                return self._caller.predict(inputs, options | masks)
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
