"""The adapter for an SB3 model of the textbook env or of `Blackjack-v1`.

The model's observations must be flattened, or be a `MultiDiscrete`.
"""

from collections.abc import Callable, Sequence
from functools import partial, wraps
from typing import Any

import numpy as np
from gymnasium import spaces

from bj_gym._compiled.records import Array
from bj_gym._inputs.errors import InputError
from bj_gym.actions import HIT
from bj_gym.config import EnvConfig
from bj_gym.formats.q_tables import STATES
from bj_gym.policy.bound import BoundPolicy
from bj_gym.policy.q_table import from_hit_probs
from bj_gym.policy.sb3.asking import network_of, predict_arguments, query_model, workaround
from bj_gym.policy.sb3.model import (
    ATTACHED_ENV_REASON,
    DEFAULT_ENV_REASON,
    describe_model,
    env_attribute,
)
from bj_gym.policy.sb3.scaling import scaled_error, was_normalized
from bj_gym.policy.sb3.spaces import flatten_batch
from bj_gym.policy.sb3.wrappers import find_normalizer, probe_wrappers
from bj_gym.policy.source import Source, name_of
from bj_gym.rules import Rules, load_rules, textbook_rules

_SIZES = np.array([32, 11, 2])
_STATE_SPACE = spaces.MultiDiscrete(_SIZES)
_PROBE_STEPS = 200
_PER_STATE_HINT = ". If the function takes (total, up card, usable ace), wrap it with per_state"


def reads_textbook_states(model: Any) -> bool:
    net = network_of(model)
    fits = net.observation_space.shape == (_SIZES.sum(),) or net.observation_space == _STATE_SPACE
    return bool(fits and net.action_space == spaces.Discrete(2))


def textbook_source(model: Any) -> Source:
    rules = _attached_rules(model)
    env_kwargs = {"rules": rules or load_rules("sutton-barto")}
    return Source(
        name_of(model),
        partial(_bind, model),
        env_kwargs=env_kwargs,
        env_reason=ATTACHED_ENV_REASON if rules else DEFAULT_ENV_REASON,
        **describe_model(model, env_kwargs),
    )


def _attached_rules(model: Any) -> Rules | None:
    """The rules of `model.env`, if that is the textbook env or `Blackjack-v1`."""
    if rules := env_attribute(model, "bj_gym_rules"):
        return load_rules(rules[0])
    sab, natural = env_attribute(model, "sab"), env_attribute(model, "natural")
    return textbook_rules("sutton-barto", sab[0], natural[0]) if sab and natural else None


def _bind(model: Any, config: EnvConfig, deterministic: bool) -> BoundPolicy:
    net, name, normalizer = network_of(model), name_of(model), None
    if getattr(model, "env", None) is not None:
        probe_wrappers(model, _first_difference, allow_flatten=True, extra_hint=_PER_STATE_HINT)
        normalizer = model.get_vec_normalize_env()
    if (normalizer is None or not normalizer.norm_obs) and _was_scaled(model):
        raise scaled_error(model, _PER_STATE_HINT)
    if hasattr(net, "lstm_actor"):
        raise InputError(
            f"{name} has a memory, so it cannot be graded state by state; {workaround(model)}"
        )
    inputs = _inputs(STATES, net.observation_space)
    if normalizer is not None:
        inputs = normalizer.normalize_obs(inputs)
    outputs = query_model(model, predict_arguments(model), inputs, None, None, None, deterministic)[
        0
    ]
    hit_probs = np.ravel(outputs) if deterministic else outputs[:, HIT]
    return from_hit_probs(hit_probs, name, config, deterministic)


def _was_scaled(model: Any) -> bool:
    space, last_obs = network_of(model).observation_space, getattr(model, "_last_obs", None)
    if last_obs is None:
        return was_normalized(model, [-2, -1])  # These columns are the one-hot usable ace.
    return not {*map(tuple, last_obs)} <= {*map(tuple, _inputs(list(np.ndindex(*_SIZES)), space))}


def _inputs(states: Sequence[Any], space: spaces.Space[Any]) -> Array:
    """Encode (total, up card, usable ace) states for a model with this observation space."""
    return (
        np.array(states, int)
        if space == _STATE_SPACE
        else flatten_batch(_STATE_SPACE, np.array(states, int))
    )


def _first_difference(env: Any, base_envs: list[Any]) -> str | None:
    """Step a copy of the env, and return what its wrappers change, or None."""
    states: list[Any] = [None] * len(base_envs)
    played: list[Any] = [None] * len(base_envs)

    def record(index: int, call: Callable[..., Any], *action: Any, **kwargs: Any) -> Any:
        result = call(*action, **kwargs)
        states[index], played[index] = result[0], int(action[0]) if action else played[index]
        return result

    for index, base_env in enumerate(base_envs):
        for name in ("step", "reset"):
            call = getattr(base_env, name)
            setattr(base_env, name, wraps(call)(partial(record, index, call)))
    env.seed(0)
    observations, normalizer = env.reset(), find_normalizer(env)
    for actions in np.random.default_rng(0).integers(2, size=(_PROBE_STEPS, len(base_envs))):
        expected = _inputs(states, env.observation_space)
        if not np.allclose(
            observations, normalizer.normalize_obs(expected) if normalizer else expected, atol=1e-5
        ):
            return "observations"
        observations = env.step(actions)[0]
        if played != actions.tolist():
            return "actions"
    return None
