"""Checks the wrappers of a live model's env, by stepping a copy of that env.

bj-gym can reproduce flattening and `VecNormalize`. A wrapper that changes observations, actions or
masks in any other way would make the model's grade wrong, so the model is rejected.
"""

import copy
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any

import gymnasium
import numpy as np

from bj_gym._compiled.records import Array, join_records
from bj_gym._inputs.errors import InputError
from bj_gym.actions import STAND
from bj_gym.observation.encoding import Encoding, Observation, encoding_of
from bj_gym.policy.sb3.asking import workaround
from bj_gym.policy.sb3.spaces import to_model_inputs
from bj_gym.policy.source import name_of
from bj_gym.view import as_played

_PROBE_STEPS, _MIN_CALLS = 400, 24
_COMMON_WRAPPERS = {
    *("OrderEnforcing", "PassiveEnvChecker", "TimeLimit", "RecordEpisodeStatistics", "Monitor"),
    *("VecMonitor", "VecNormalize", "VecCheckNan", "VecVideoRecorder", "RecordVideo"),
}
"""Wrappers that error messages omit, as they are seldom the cause. The probe still tests them."""


def check_wrappers(model: Any, encoding: Encoding) -> None:
    """Raise if the model's env, with its wrappers, does not behave as `encoding` describes."""
    base_envs = probe_wrappers(
        model, lambda env, base_envs: _WrapperProbe(env, base_envs).first_difference()
    )
    features = encoding_of(base_envs[0].config).names if base_envs else encoding.names
    if features != encoding.names:
        missing = ", ".join(set(features) - set(encoding.names))
        raise InputError(
            f"{name_of(model)} was trained to read {missing}, "
            "which env_kwargs remove from the observation; leave env_kwargs out"
        )


def probe_wrappers(
    model: Any,
    probe: Callable[[Any, list[Any]], str | None],
    allow_flatten: bool = False,
    extra_hint: str = "",
) -> list[Any]:
    """Run `probe` on a copy of the model's env, and raise if a wrapper changes its behaviour.

    `probe` takes the copy and the unwrapped envs inside it. It returns the name of what differs, or
    None. If the env cannot be copied or run, its wrappers are judged by their types instead, and
    `allow_flatten` then accepts `FlattenObservation`. `extra_hint` is appended to any error.

    Returns the copy's unwrapped envs, or an empty list if the probe could not run.
    """
    name, layers = name_of(model), [model.env]
    while "venv" in vars(layers[-1]):
        layers.append(layers[-1].venv)
    suspects = ", ".join(
        wrapper for wrapper in _wrapper_names(layers) if wrapper not in _COMMON_WRAPPERS
    )
    try:
        env_copy, base_envs = _copy_env(model, layers)
        changed = probe(env_copy, base_envs)
    except Exception:  # Copying, and then running, a user's wrappers can fail in any way.
        if not (allow_flatten and suspects == "FlattenObservation"):
            _check_wrapper_types(model, suspects, extra_hint)
        return []
    if changed:
        raise InputError(
            f"a wrapper of the env of {name} ({suspects or 'unknown'}) changes its {changed}, "
            f"which bj-gym cannot reproduce; {workaround(model)}{extra_hint}"
        )
    return base_envs


def find_normalizer(env: Any) -> Any:
    """The `VecNormalize` among a vector env's wrappers, or None."""
    while env is not None and not hasattr(type(env), "normalize_obs"):
        env = vars(env).get("venv")
    return env


def _wrapper_names(layers: list[Any]) -> list[str]:
    names = [type(layer).__name__ for layer in layers[:-1]]
    if hasattr(layers[-1], "envs"):
        names += [type(wrapper).__name__ for wrapper in _gymnasium_layers(layers[-1])]
    elif not hasattr(layers[-1], "views"):
        # Only text is safe to fetch from a subprocess. An env prints as <Outer<Inner<Env<id>>>>.
        printed = (name for text in layers[-1].env_method("__str__") for name in text.split("<"))
        names += [name for name in printed if name.isidentifier() and not name.endswith("Env")]
    return list(dict.fromkeys(names))


def _check_wrapper_types(model: Any, suspects: str, extra_hint: str) -> None:
    """Judge wrappers by type, for an env that cannot be copied, such as one in subprocesses."""
    env, name = model.env, name_of(model)
    for kind in (gymnasium.ObservationWrapper, gymnasium.ActionWrapper):
        if any(env.env_is_wrapped(kind)):
            raise InputError(
                f"the env of {name} has an {kind.__name__} ({suspects}), which bj-gym cannot "
                f"reproduce; {workaround(model)}{extra_hint}"
            )
    if suspects:
        raise InputError(
            f"the env of {name} cannot be copied and tested, so the effect of {suspects} is "
            f"unknown; {workaround(model)}{extra_hint}"
        )


def _copy_env(model: Any, layers: list[Any]) -> tuple[Any, list[Any]]:
    """A deep copy of the wrapped env that writes no logs, and the unwrapped envs inside it."""
    *wrappers, base = layers
    if base.render_mode == "human" or any("Video" in name for name in _wrapper_names(layers)):
        raise TypeError("the probe would be rendered or recorded")
    memo = {id(model): model}
    for layer in [*wrappers, *_gymnasium_layers(base)]:
        if writer := vars(layer).get("results_writer"):
            memo[id(writer)] = None
    if not hasattr(base, "views") and not hasattr(base, "envs"):
        raise TypeError("its envs are in other processes")
    env_copy = copy.deepcopy(base, memo)
    base_envs = (
        [env_copy] if hasattr(env_copy, "views") else [env.unwrapped for env in env_copy.envs]
    )
    for wrapper in reversed(wrappers):  # `deepcopy` cannot rebuild SB3's wrappers by itself.
        inner, env_copy = env_copy, object.__new__(type(wrapper))
        shared = {id(wrapper.venv): inner, id(wrapper.class_attributes): wrapper.class_attributes}
        vars(env_copy).update(copy.deepcopy(vars(wrapper), memo | shared))
    return env_copy, base_envs


def _gymnasium_layers(base: Any) -> Iterator[Any]:
    for env in getattr(base, "envs", ()):
        while isinstance(env, gymnasium.Wrapper):
            yield env
            env = env.env


class _WrapperProbe:
    """Steps a wrapped env with seeded actions, and compares it with the unwrapped envs inside."""

    def __init__(self, env: Any, base_envs: list[Any]) -> None:
        self._env, self._base_envs = env, base_envs
        self._encoding = encoding_of(base_envs[0].config)
        self._normalizer = find_normalizer(env)
        self._received: list[list[int]] = []  # the decisions that reached each unwrapped env
        for index, base_env in enumerate(base_envs):
            method = "step_async" if hasattr(base_env, "step_async") else "step"
            setattr(base_env, method, partial(self._record_step, index, getattr(base_env, method)))

    def first_difference(self) -> str | None:
        """What the wrappers change: "observations", "masks", "actions", or None."""
        env, rng = self._env, np.random.default_rng(0)
        self._received = [[] for _ in range(env.num_envs)]
        env.seed(0)
        observations = env.reset()
        if any(self._received):
            return "actions"
        for _ in range(max(_PROBE_STEPS // env.num_envs, _MIN_CALLS)):
            views = join_records([base_env.views() for base_env in self._base_envs])
            masks = self._encoding.masks(views)
            if not _all_close(observations, self._expected_observations(views)):
                return "observations"
            has_masks = env.has_attr("action_masks")
            if has_masks and not _all_close(env.env_method("action_masks"), masks):
                return "masks"
            # Favour legal actions, so that rare ones such as splits get tried when possible.
            is_strict = self._encoding.config.on_illegal == "raise"
            actions = (rng.random(masks.shape) + (1 if is_strict else 0.6) * masks).argmax(axis=1)
            self._received = [[] for _ in actions]
            observations = env.step(actions)[0]
            if self._received != self._decisions(views, actions):
                return "actions"
        return None

    def _expected_observations(self, views: Array) -> Observation:
        """The observations that the model would be given for these views during evaluation."""
        env_space, model_space = self._encoding.space(), self._env.observation_space
        return to_model_inputs(
            self._encoding.encode(views), env_space, model_space, self._normalizer
        )

    def _record_step(self, index: int, step: Callable[[Any], Any], actions: Any) -> Any:
        """Record the actions that reach an unwrapped env, and then step it."""
        decisions = self._decisions(self._base_envs[index].views(), np.ravel(actions))
        for table, decision in enumerate(decisions, index):
            self._received[table] += decision
        return step(actions)

    def _decisions(self, views: Array, actions: Array) -> list[list[int]]:
        """For each view, a list of the action as played; empty where only standing is legal."""
        legal, smallest = views["legal"], int(np.argmin(self._encoding.config.bets or [1]))
        played = as_played(legal, actions, smallest).tolist()
        return [[a] if mask != 1 << STAND else [] for a, mask in zip(played, legal, strict=True)]


def _all_close(actual: Any, expected: Any) -> bool:
    if isinstance(expected, Mapping):
        return all(_all_close(actual[name], expected[name]) for name in expected)
    return np.shape(actual) == np.shape(expected) and np.allclose(actual, expected, atol=1e-5)
