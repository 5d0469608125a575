"""A function of a batch of observations; or anything with some or all of SB3's `predict`."""

import inspect
from collections.abc import Callable, Collection
from functools import partial
from typing import Any

from gymnasium import spaces

from bj_gym._compiled.records import Array
from bj_gym._inputs.blame import blame
from bj_gym._inputs.errors import InputError
from bj_gym._inputs.tensors import as_array, is_module
from bj_gym.config import EnvConfig
from bj_gym.observation.encoding import Encoding, Observation, encoding_of
from bj_gym.policy.bound import BoundPolicy
from bj_gym.policy.observing import from_observations
from bj_gym.policy.protocol import Policy, State
from bj_gym.policy.source import name_of

_FOR_A_MODULE = "If this network gives logits or Q values, give bj_gym.from_logits(net)"
_FOR_A_FUNCTION = (
    "A function is given a batch of observations. Mark it with per_state if it takes (total, up "
    "card, usable ace), with per_hand if it takes a Hand, or with from_logits if it returns scores"
)


def from_function(
    function: Callable[[Observation], object], config: EnvConfig, deterministic: bool
) -> BoundPolicy:
    name = name_of(function)
    try:
        return from_observations(partial(_call, function), name, config)
    except Exception as error:  # It has just been asked for the first time.
        cause = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
        advice = _FOR_A_MODULE if is_module(function) else _FOR_A_FUNCTION
        raise InputError(f"{blame(error) or f'{name}: {cause}'}. {advice}") from error


def _call(function: Callable[[Observation], object], observations: Observation, *_: object) -> Any:
    actions, state = _with_state(function(observations))
    if state is not None:
        raise InputError(
            f"{name_of(function)} returns a state, which a function is never given back; "
            "pass the object whose predict takes it"
        )
    return actions, None


def from_predictor(policy: Policy, config: EnvConfig, deterministic: bool) -> BoundPolicy:
    space = getattr(policy, "observation_space", None)
    if space is not None:
        check_structure(space, encoding_of(config).space())
    answer = partial(_predict, policy, arguments_of(policy))
    return from_observations(answer, name_of(policy), config)


def arguments_of(
    policy: Policy, passed_on: Collection[str] = ("state", "episode_start", "deterministic")
) -> set[str]:
    """Those that its `predict` has a place for. Its `**kwargs` stand for those in `passed_on`."""
    parameters = inspect.signature(policy.predict).parameters
    takes_any = any(each.kind == each.VAR_KEYWORD for each in parameters.values())
    return {*parameters, *(passed_on if takes_any else ())}


def _predict(
    policy: Policy, takes: set[str], observations: Observation, encoding: Encoding, *rest: Any
) -> tuple[Any, State]:
    masks = encoding.masks_in(observations) if "action_masks" in takes else None
    return call_predict(policy, takes, observations, masks, *rest)


def call_predict(
    policy: Policy,
    takes: set[str],
    observations: Observation,
    masks: Array | None,
    state: State,
    starts: Array | None,
    deterministic: bool,
) -> tuple[Any, State]:
    """Call `predict` with those of SB3's arguments that it `takes`."""
    options: dict[str, Any] = {
        "state": state,
        "episode_start": starts,
        "deterministic": deterministic,
        "action_masks": masks,
    }
    taken = {name: value for name, value in options.items() if name in takes}
    return _with_state(policy.predict(observations, **taken))


def _with_state(found: Any) -> tuple[Any, State]:
    """Actions may come alone, or with a state as from SB3."""
    if isinstance(found, tuple) and len(found) == 2 and as_array(found[0]).ndim > 0:
        return found
    return found, None


def check_structure(space: spaces.Space[Any], ours: spaces.Space[Any]) -> None:
    if _outline(space) != _outline(ours):
        raise InputError(
            f"this model reads {_outline(space)}, but env_kwargs give {_outline(ours)}; "
            "pass the env_kwargs that it was trained with"
        )


def _outline(space: spaces.Space[Any]) -> str:
    if isinstance(space, spaces.Dict):
        return f"Dict observations with {', '.join(sorted(space.keys()))}"
    return f"{type(space).__name__} observations of shape {space.shape}"
