"""An SB3 model of the textbook env, or of `Blackjack-v1`, flattened or as a `MultiDiscrete`."""

from collections.abc import Callable, Sequence
from contextlib import suppress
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
from bj_gym.policy.q_table import from_hit_chances
from bj_gym.policy.sb3.model import left_as_it_is
from bj_gym.policy.sb3.spaces import WAY_OUT, flattened
from bj_gym.policy.sb3.wrappers import normalizer_in, try_wrappers
from bj_gym.policy.source import Source, name_of
from bj_gym.rules import Rules, load_rules, textbook_rules

_SIZES = np.array([32, 11, 2])
_STATES = spaces.MultiDiscrete(_SIZES)
_STEPS = 200


def reads_textbook_states(model: Any) -> bool:
    net = getattr(model, "policy", model)
    fits = net.observation_space.shape == (_SIZES.sum(),) or net.observation_space == _STATES
    return bool(fits and net.action_space == spaces.Discrete(2))


def textbook_source(model: Any) -> Source:
    knows, steps = {"rules": _rules_of(model)}, getattr(model, "num_timesteps", None)
    return Source(name_of(model), partial(_bind, model), knows=knows, steps=steps)


def _rules_of(model: Any) -> Rules:
    env = getattr(model, "env", None)
    with suppress(EOFError, OSError):  # It may be closed.
        if env is not None and env.has_attr("rules"):
            return load_rules(env.get_attr("rules")[0])
        if env is not None and env.has_attr("sab"):
            return textbook_rules("sutton-barto", *(env.get_attr(a)[0] for a in ("sab", "natural")))
    return load_rules("sutton-barto")


def _bind(model: Any, config: EnvConfig, deterministic: bool) -> BoundPolicy:
    net, name = getattr(model, "policy", model), name_of(model)
    inputs = _inputs(STATES, net.observation_space)
    if getattr(model, "env", None) is None:
        last = getattr(model, "_last_obs", None)
        possible = _inputs(list(np.ndindex(*_SIZES)), net.observation_space)
        if last is not None and not {*map(tuple, last)} <= {*map(tuple, possible)}:
            raise InputError(f"{name} was trained on changed observations; {WAY_OUT}, as per_state")
    else:
        try_wrappers(model, name, _first_difference, flattening=True)
        normalizer = model.get_vec_normalize_env()
        inputs = inputs if normalizer is None else normalizer.normalize_obs(inputs)
    if hasattr(net, "lstm_actor"):
        raise InputError(f"{name} has a memory, so it is no table of states; {WAY_OUT}")
    with left_as_it_is(net):
        if hasattr(net, "get_distribution"):
            chances = net.get_distribution(net.obs_to_tensor(inputs)[0]).distribution.probs
            hits = chances[:, HIT].detach().cpu().double().numpy()
        else:
            hits = net.predict(inputs, deterministic=True)[0]
    return from_hit_chances(hits, name, config, deterministic)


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
