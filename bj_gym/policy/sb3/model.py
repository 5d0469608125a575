"""A Stable-Baselines3 model: live, saved, or its policy network alone."""

import hashlib
from collections.abc import Callable, Hashable
from functools import partial
from typing import Any, cast

from bj_gym._compiled.records import Array
from bj_gym._inputs.errors import InputError
from bj_gym.config import OBSERVATION_ARGUMENTS, EnvConfig
from bj_gym.observation.encoding import Encoding, Observation, encoding_of
from bj_gym.observation.stamp import config_on
from bj_gym.policy.bound import BoundPolicy
from bj_gym.policy.observing import from_observations
from bj_gym.policy.protocol import State
from bj_gym.policy.sb3.asking import ask, network_of, predict_arguments, workaround
from bj_gym.policy.sb3.scaling import check_unscaled
from bj_gym.policy.sb3.spaces import as_inputs, check_spaces
from bj_gym.policy.sb3.wrappers import check_wrappers
from bj_gym.policy.source import Source, name_of

HELD_ENV = "the env that the model holds"
NO_ENV = "the default env, since the model does not name its own"
_FIRST_ENV = "the env that the model was created in, since it records no later one"


def is_sb3(source: object) -> bool:
    return hasattr(network_of(source), "obs_to_tensor")


def model_source(model: Any) -> Source:
    """A model is graded in the env that it holds; or else in the one that it was created in."""
    held, first = _config_held(model), config_on(network_of(model).observation_space)
    for name in OBSERVATION_ARGUMENTS:
        if held and first and held.kwargs.get(name) != first.kwargs.get(name):
            raise InputError(
                f"{name_of(model)} was created with {name}={first.kwargs.get(name)!r}, but holds "
                f"an env with {held.kwargs.get(name)!r}; {workaround(model)}"
            )
    own = held or first
    return Source(
        name_of(model),
        partial(_bind, model),
        env_kwargs=own.kwargs if own else {},
        fixed_observations=own is not None,
        env_reason=HELD_ENV if held else _FIRST_ENV if first else NO_ENV,
        trained_in=tuple(dict.fromkeys(filter(None, (first, held)))),
        **describe_model(model, own.all_kwargs if own else {}),
    )


def describe_model(model: Any, env_kwargs: dict[str, Any]) -> dict[str, Any]:
    """The fields of a `Source` that any SB3 model has."""
    net = network_of(model)
    return {
        "kind": "dqn" if hasattr(net, "q_net") or hasattr(net, "quantile_net") else "ppo",
        "identity": _identity(model),
        "recipe": {"network": repr(net), "env": env_kwargs},
        "steps": getattr(model, "num_timesteps", None),
    }


def _identity(model: Any) -> Hashable:
    """Its seed if it was given one, and else its weights."""
    if getattr(model, "seed", None) is not None:
        return "seed", model.seed
    weights = [each.detach().cpu().numpy().tobytes() for each in network_of(model).parameters()]
    return hashlib.sha256(b"".join(weights)).digest() if weights else None


def env_attribute(model: Any, name: str) -> list[Any]:
    """That attribute of each env that a model holds; empty if they lack it, or it holds none."""
    env = getattr(model, "env", None)
    try:
        return env.get_attr(name) if env is not None and env.has_attr(name) else []
    except (EOFError, OSError):
        raise InputError(
            f"the env of {name_of(model)} is closed, so it cannot say what the model reads; grade "
            f"the model before closing its env, or else {workaround(model)}"
        ) from None


def _config_held(model: Any) -> EnvConfig | None:
    """Of the env that a model holds, if that is one of ours."""
    first, *others = env_attribute(model, "bj_gym_config") or [None]
    if any(other.kwargs != first.kwargs for other in others):
        raise InputError(
            f"the envs of {name_of(model)} differ from each other; {workaround(model)}"
        )
    return cast(EnvConfig | None, first)


def _bind(model: Any, config: EnvConfig, deterministic: bool) -> BoundPolicy:
    """We flatten and normalise observations as its env did. Any other change is refused."""
    net, encoding, env = network_of(model), encoding_of(config), getattr(model, "env", None)
    check_spaces(model, encoding, exactly=env is None and not config_on(net.observation_space))
    normalizer = None if env is None else model.get_vec_normalize_env()
    if env is not None:
        check_wrappers(model, encoding)
    if normalizer is None or not normalizer.norm_obs:
        check_unscaled(model, encoding)
    inputs = partial(
        as_inputs, ours=encoding.space(), theirs=net.observation_space, normalizer=normalizer
    )
    answer = partial(_answer, model, predict_arguments(model), inputs)
    return from_observations(answer, name_of(model), config)


def _answer(
    model: Any,
    takes: set[str],
    inputs_of: Callable[[Observation], Observation],
    observations: Observation,
    encoding: Encoding,
    state: State,
    starts: Array | None,
    deterministic: bool,
) -> tuple[Any, State]:
    masks = encoding.masks_in(observations) if "action_masks" in takes else None
    return ask(model, takes, inputs_of(observations), masks, state, starts, deterministic)
