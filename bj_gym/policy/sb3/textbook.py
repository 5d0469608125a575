"""An SB3 model of the textbook env, or of `Blackjack-v1`, flattened or as a `MultiDiscrete`."""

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
from bj_gym.policy.sb3.asking import ask, network_of, predict_arguments, workaround
from bj_gym.policy.sb3.model import HELD_ENV, NO_ENV, describe_model, env_attribute
from bj_gym.policy.sb3.scaling import scaled_error, was_normalized
from bj_gym.policy.sb3.spaces import flattened
from bj_gym.policy.sb3.wrappers import normalizer_in, try_wrappers
from bj_gym.policy.source import Source, name_of
from bj_gym.rules import Rules, load_rules, textbook_rules

_SIZES = np.array([32, 11, 2])
_STATES = spaces.MultiDiscrete(_SIZES)
_STEPS = 200
_AS_PER_STATE = ". For the textbook's states, mark the function with per_state"


def reads_textbook_states(model: Any) -> bool:
    net = network_of(model)
    fits = net.observation_space.shape == (_SIZES.sum(),) or net.observation_space == _STATES
    return bool(fits and net.action_space == spaces.Discrete(2))


def textbook_source(model: Any) -> Source:
    rules = _rules_held(model)
    env_kwargs = {"rules": rules or load_rules("sutton-barto")}
    return Source(
        name_of(model),
        partial(_bind, model),
        env_kwargs=env_kwargs,
        env_reason=HELD_ENV if rules else NO_ENV,
        **describe_model(model, env_kwargs),
    )


def _rules_held(model: Any) -> Rules | None:
    if ours := env_attribute(model, "bj_gym_rules"):
        return load_rules(ours[0])
    sab, natural = env_attribute(model, "sab"), env_attribute(model, "natural")
    return textbook_rules("sutton-barto", sab[0], natural[0]) if sab and natural else None


def _bind(model: Any, config: EnvConfig, deterministic: bool) -> BoundPolicy:
    net, name, normalizer = network_of(model), name_of(model), None
    if getattr(model, "env", None) is not None:
        try_wrappers(model, _first_difference, flattening=True, more=_AS_PER_STATE)
        normalizer = model.get_vec_normalize_env()
    if (normalizer is None or not normalizer.norm_obs) and _was_scaled(model):
        raise scaled_error(model, _AS_PER_STATE)
    if hasattr(net, "lstm_actor"):
        raise InputError(f"{name} has a memory, so it is no table of states; {workaround(model)}")
    inputs = _inputs(STATES, net.observation_space)
    if normalizer is not None:
        inputs = normalizer.normalize_obs(inputs)
    answers = ask(model, predict_arguments(model), inputs, None, None, None, deterministic)[0]
    hits = np.ravel(answers) if deterministic else answers[:, HIT]
    return from_hit_probs(hits, name, config, deterministic)


def _was_scaled(model: Any) -> bool:
    space, last = network_of(model).observation_space, getattr(model, "_last_obs", None)
    if last is None:
        return was_normalized(model, [-2, -1])  # Flattened, an ace is either usable or not.
    return not {*map(tuple, last)} <= {*map(tuple, _inputs(list(np.ndindex(*_SIZES)), space))}


def _inputs(states: Sequence[Any], space: spaces.Space[Any]) -> Array:
    return np.array(states, int) if space == _STATES else flattened(_STATES, np.array(states, int))


def _first_difference(env: Any, bare: list[Any]) -> str | None:
    """Plays a copy of the env, and watches the bare games inside it."""
    states: list[Any] = [None] * len(bare)
    played: list[Any] = [None] * len(bare)

    def watch(place: int, call: Callable[..., Any], *action: Any, **options: Any) -> Any:
        found = call(*action, **options)
        states[place], played[place] = found[0], int(action[0]) if action else played[place]
        return found

    for place, game in enumerate(bare):
        for name in ("step", "reset"):
            call = getattr(game, name)
            setattr(game, name, wraps(call)(partial(watch, place, call)))
    env.seed(0)
    seen, normalizer = env.reset(), normalizer_in(env)
    for actions in np.random.default_rng(0).integers(2, size=(_STEPS, len(bare))):
        ours = _inputs(states, env.observation_space)
        if not np.allclose(seen, normalizer.normalize_obs(ours) if normalizer else ours, atol=1e-5):
            return "observations"
        seen = env.step(actions)[0]
        if played != actions.tolist():
            return "actions"
    return None
