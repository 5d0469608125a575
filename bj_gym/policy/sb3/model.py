"""The adapter for an SB3 model, whether live, loaded from a .zip, or only its `policy`."""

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
from bj_gym.policy.sb3.asking import network_of, predict_arguments, query_model, workaround
from bj_gym.policy.sb3.scaling import check_unscaled
from bj_gym.policy.sb3.spaces import check_spaces, to_model_inputs
from bj_gym.policy.sb3.wrappers import check_wrappers
from bj_gym.policy.source import Source, name_of

ATTACHED_ENV_REASON = "the env that the model holds"
DEFAULT_ENV_REASON = "the default env, since the model does not name its own"
_ORIGINAL_ENV_REASON = "the env that the model was created in, since it records no later one"


def is_sb3(source: object) -> bool:
    return hasattr(network_of(source), "obs_to_tensor")


def model_source(model: Any) -> Source:
    """Build the `Source` of an SB3 model.

    The model is graded in the env that it holds (`model.env`). If it holds none of bj-gym's, it is
    graded in the env that it was created in, which is recorded on its observation space.
    """
    current, original = _attached_config(model), config_on(network_of(model).observation_space)
    for name in OBSERVATION_ARGUMENTS:
        if current and original and current.kwargs.get(name) != original.kwargs.get(name):
            raise InputError(
                f"{name_of(model)} was created with {name}={original.kwargs.get(name)!r}, "
                f"but holds an env with {current.kwargs.get(name)!r}; {workaround(model)}"
            )
    config = current or original
    return Source(
        name_of(model),
        partial(_bind, model),
        env_kwargs=config.kwargs if config else {},
        fixed_observations=config is not None,
        env_reason=ATTACHED_ENV_REASON
        if current
        else _ORIGINAL_ENV_REASON
        if original
        else DEFAULT_ENV_REASON,
        trained_in=tuple(dict.fromkeys(filter(None, (original, current)))),
        **describe_model(model, config.all_kwargs if config else {}),
    )


def describe_model(model: Any, env_kwargs: dict[str, Any]) -> dict[str, Any]:
    """The fields of a `Source` that any SB3 model has."""
    net = network_of(model)
    return {
        "kind": "dqn" if hasattr(net, "q_net") or hasattr(net, "quantile_net") else "ppo",
        "identity": _identity(model),
        "training_setup": {"network": repr(net), "env": env_kwargs},
        "steps": getattr(model, "num_timesteps", None),
    }


def _identity(model: Any) -> Hashable:
    """What tells this model from others: its seed if it has one, or else a hash of its weights."""
    if getattr(model, "seed", None) is not None:
        return "seed", model.seed
    weights = [param.detach().cpu().numpy().tobytes() for param in network_of(model).parameters()]
    return hashlib.sha256(b"".join(weights)).digest() if weights else None


def env_attribute(model: Any, name: str) -> list[Any]:
    """The attribute `name` of each env in `model.env`, or an empty list if there is none."""
    env = getattr(model, "env", None)
    try:
        return env.get_attr(name) if env is not None and env.has_attr(name) else []
    except (EOFError, OSError):
        raise InputError(
            f"the env of {name_of(model)} is closed, so the model's observations are unknown; "
            f"grade the model before closing its env, or else {workaround(model)}"
        ) from None


def _attached_config(model: Any) -> EnvConfig | None:
    """The configuration of `model.env`, or None if that is not a bj-gym env."""
    first, *others = env_attribute(model, "bj_gym_config") or [None]
    if any(other.kwargs != first.kwargs for other in others):
        raise InputError(
            f"the envs of {name_of(model)} differ from each other; {workaround(model)}"
        )
    return cast(EnvConfig | None, first)


def _bind(model: Any, config: EnvConfig, deterministic: bool) -> BoundPolicy:
    """Bind a model, reproducing any flattening and normalisation that its env applies.

    A model whose env changes observations or actions in any other way is rejected.
    """
    net, encoding, env = network_of(model), encoding_of(config), getattr(model, "env", None)
    check_spaces(model, encoding, exactly=env is None and not config_on(net.observation_space))
    normalizer = None if env is None else model.get_vec_normalize_env()
    if env is not None:
        check_wrappers(model, encoding)
    if normalizer is None or not normalizer.norm_obs:
        check_unscaled(model, encoding)
    preprocess = partial(
        to_model_inputs,
        env_space=encoding.space(),
        model_space=net.observation_space,
        normalizer=normalizer,
    )
    predict = partial(_predict, model, predict_arguments(model), preprocess)
    return from_observations(predict, name_of(model), config)


def _predict(
    model: Any,
    accepted_args: set[str],
    preprocess: Callable[[Observation], Observation],
    observations: Observation,
    encoding: Encoding,
    state: State,
    starts: Array | None,
    deterministic: bool,
) -> tuple[Any, State]:
    masks = encoding.masks_in(observations) if "action_masks" in accepted_args else None
    return query_model(
        model, accepted_args, preprocess(observations), masks, state, starts, deterministic
    )
