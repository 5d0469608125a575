"""Adapters for a function of a batch of observations, and for an object with `predict`."""

import inspect
from collections.abc import Callable, Collection
from functools import partial
from typing import Any

from gymnasium import spaces

from bj_gym._compiled.records import Array
from bj_gym._inputs.errors import InputError
from bj_gym._inputs.tensors import as_array, inference_mode, is_module
from bj_gym._inputs.users_code import locate_users_error
from bj_gym.game.env_config import EnvConfig
from bj_gym.observation.encoding import Encoding, Observation, encoding_of
from bj_gym.policy.bound import BoundPolicy
from bj_gym.policy.from_observations import from_observations
from bj_gym.policy.protocol import Policy, State
from bj_gym.policy.source import name_of

_MODULE_HINT = "If this network gives logits or Q values, pass bj_gym.from_logits(net)"
_FUNCTION_HINT = (
    "A function is given a batch of observations. Wrap it with per_state if it takes (total, up "
    "card, usable ace), with per_hand if it takes a Hand, or with from_logits if it returns scores"
)


def from_function(
    function: Callable[[Observation], object], config: EnvConfig, deterministic: bool
) -> BoundPolicy:
    name = name_of(function)
    try:
        return from_observations(partial(_call, function), name, config)
    except Exception as error:  # `from_observations` makes the first call to the function.
        cause = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
        advice = _MODULE_HINT if is_module(function) else _FUNCTION_HINT
        raise InputError(f"{locate_users_error(error) or f'{name}: {cause}'}. {advice}") from error


def _call(function: Callable[[Observation], object], observations: Observation, *_: object) -> Any:
    with inference_mode():
        actions, state = _split_state(function(observations))
    if state is not None:
        raise InputError(
            f"{name_of(function)} returns a state, but a plain function cannot receive it back; "
            "pass an object whose predict takes the state"
        )
    return actions, None


def from_predictor(policy: Policy, config: EnvConfig, deterministic: bool) -> BoundPolicy:
    space = getattr(policy, "observation_space", None)
    if space is not None:
        check_structure(space, encoding_of(config).space())
    predict = partial(_predict, policy, accepted_arguments(policy))
    return from_observations(predict, name_of(policy), config)


def accepted_arguments(
    policy: Policy, passed_on: Collection[str] = ("state", "episode_start", "deterministic")
) -> set[str]:
    """The names of the arguments that the policy's `predict` accepts.

    If `predict` has `**kwargs`, it is assumed to accept the names in `passed_on` too.
    """
    parameters = inspect.signature(policy.predict).parameters
    has_kwargs = any(param.kind == param.VAR_KEYWORD for param in parameters.values())
    return {*parameters, *(passed_on if has_kwargs else ())}


def _predict(
    policy: Policy,
    accepted_args: set[str],
    observations: Observation,
    encoding: Encoding,
    *rest: Any,
) -> tuple[Any, State]:
    masks = encoding.masks_in(observations) if "action_masks" in accepted_args else None
    with inference_mode():
        return call_predict(policy, accepted_args, observations, masks, *rest)


def call_predict(
    policy: Policy,
    accepted_args: set[str],
    observations: Observation,
    masks: Array | None,
    state: State,
    starts: Array | None,
    deterministic: bool,
) -> tuple[Any, State]:
    """Call `predict`, passing only those of SB3's arguments that are named in `accepted_args`."""
    sb3_args: dict[str, Any] = {
        "state": state,
        "episode_start": starts,
        "deterministic": deterministic,
        "action_masks": masks,
    }
    kwargs = {name: value for name, value in sb3_args.items() if name in accepted_args}
    return _split_state(policy.predict(observations, **kwargs))


def _split_state(output: Any) -> tuple[Any, State]:
    """Split an output into (actions, state). It is either actions alone, or SB3's pair."""
    if isinstance(output, tuple) and len(output) == 2 and as_array(output[0]).ndim > 0:
        return output
    return output, None


def check_structure(
    space: spaces.Space[Any], env_space: spaces.Space[Any], advice: str = ""
) -> None:
    """Raise unless a model's observation space has the same keys or shape as the env's."""
    if _describe_space(space) != _describe_space(env_space):
        raise InputError(
            f"this model reads {_describe_space(space)}, but env_kwargs give "
            f"{_describe_space(env_space)}; pass the env_kwargs that it was trained with{advice}"
        )


def _describe_space(space: spaces.Space[Any]) -> str:
    if isinstance(space, spaces.Dict):
        return f"Dict observations with {', '.join(sorted(space.keys()))}"
    return f"{type(space).__name__} observations of shape {space.shape}"
