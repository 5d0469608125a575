"""The adapter for an SB3 model, whether live, loaded from a .zip, or only its `policy`."""

import hashlib
from collections.abc import Hashable
from functools import partial
from typing import Any, cast

from bj_gym._inputs.errors import InputError
from bj_gym.game.env_config import OBSERVATION_ARGUMENTS, EnvConfig
from bj_gym.observation.encoding import Encoding, Observation, encoding_of
from bj_gym.observation.stored_config import config_on
from bj_gym.policy.bound import BoundPolicy
from bj_gym.policy.from_observations import from_observations
from bj_gym.policy.protocol import State
from bj_gym.policy.sb3.asking import (
    network_of,
    normalizer_of,
    predict_arguments,
    query_model,
    workaround,
)
from bj_gym.policy.sb3.scaling import check_unscaled, could_be_raw
from bj_gym.policy.sb3.spaces import check_spaces, to_model_inputs
from bj_gym.policy.sb3.wrappers import BlackjackProbe, check_wrappers
from bj_gym.policy.source import Source, name_of

ATTACHED_ENV_REASON = "the env that the model holds"
_PLAIN = "on that env's plain observations and masks, since it holds no env and no wrappers"
DEFAULT_ENV_REASON = f"the default env, {_PLAIN}"
_ORIGINAL_ENV_REASON = f"the env that the model was created in, {_PLAIN}"


def is_sb3(source: object) -> bool:
    return hasattr(network_of(source), "obs_to_tensor")


def model_source(model: Any) -> Source:
    """Build the `Source` of an SB3 model, which plays as its `predict` does in `model.env`.

    Without that env, it plays in the plain env that is recorded on its observation space.
    """
    current, original = _attached_config(model), config_on(network_of(model).observation_space)
    for name in OBSERVATION_ARGUMENTS:
        if current and original and current.kwargs.get(name) != original.kwargs.get(name):
            raise InputError(
                f"{name_of(model)} was created with {name}={original.kwargs.get(name)!r}, "
                f"but holds an env with {current.kwargs.get(name)!r}; {workaround(model)}"
            )
    config, reason = current or original, _ORIGINAL_ENV_REASON if original else DEFAULT_ENV_REASON
    return Source(
        name_of(model),
        partial(_bind, model),
        env_kwargs=config.kwargs if config else {},
        fixed_observations=config is not None,
        env_reason=ATTACHED_ENV_REASON if current else reason,
        trained_in=tuple(dict.fromkeys(filter(None, (original, current)))),
        **describe_model(model, config.all_kwargs if config else {}),
    )


def describe_model(model: Any, env_kwargs: dict[str, Any]) -> dict[str, Any]:
    """The fields of a `Source` that any SB3 model has."""
    net = network_of(model)
    return {
        "kind": "dqn" if any(hasattr(net, x) for x in ("q_net", "quantile_net", "qf")) else "ppo",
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
    """Bind a model, reproducing any flattening and normalisation that its env applies."""
    space, encoding = network_of(model).observation_space, encoding_of(config)
    current, original = _attached_config(model), config_on(space)
    trained = encoding_of(original or current or config)
    check_wrappers(model, BlackjackProbe)
    check_spaces(model, encoding, exactly=not (current or original))
    if current and (missing := ", ".join(set(trained.names) - set(encoding.names))):
        raise InputError(
            f"{name_of(model)} was trained to read {missing}, "
            "which env_kwargs remove from the observation; leave env_kwargs out"
        )
    check_unscaled(model, partial(could_be_raw, trained))
    accepted_args, env_space = predict_arguments(model), encoding.space()

    def predict(batch: Observation, encoding: Encoding, *rest: Any) -> tuple[Any, State]:
        masks = encoding.masks_in(batch) if "action_masks" in accepted_args else None
        inputs = to_model_inputs(batch, env_space, space, normalizer_of(model))
        return query_model(model, accepted_args, inputs, masks, *rest)

    return from_observations(predict, name_of(model), config)
