"""Checks the wrappers of a live model's env, by stepping a copy of that env.

bj-gym can reproduce flattening and `VecNormalize`. A wrapper that changes observations, actions or
masks in any other way would make the model's grade wrong, so the model is rejected.
"""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np
from gymnasium import ObservationWrapper, Wrapper, spaces

from bj_gym._compiled.records import Array, join_records
from bj_gym._inputs.errors import InputError
from bj_gym.game.actions import STAND
from bj_gym.game.view import as_played
from bj_gym.observation.encoding import Observation, encoding_of
from bj_gym.policy.sb3.asking import normalizer_of, workaround
from bj_gym.policy.sb3.spaces import to_model_inputs
from bj_gym.policy.source import name_of

_PROBE_STEPS, _MIN_CALLS = 400, 24
_COMMON_WRAPPERS = {
    *("OrderEnforcing", "PassiveEnvChecker", "TimeLimit", "RecordEpisodeStatistics", "Monitor"),
    *("VecMonitor", "VecNormalize", "VecCheckNan", "VecVideoRecorder", "RecordVideo"),
    "FlattenObservation",
}
"""Wrappers that are trusted in an env that cannot be tested, and that errors do not name."""
_NORMALIZED = "(obs - (rms := model.env.get_attr('obs_rms')[0]).mean) / (rms.var + 1e-8) ** 0.5"


def check_wrappers(model: Any, probe: "type[Probe]") -> None:
    """Raise if a wrapper of the model's env changes its observations, masks or actions."""
    if getattr(model, "env", None) is None:
        return
    name, layers = name_of(model), [model.env]
    while "venv" in vars(layers[-1]):
        layers.append(layers[-1].venv)
    suspects = ", ".join(x for x in _wrapper_names(layers) if x not in _COMMON_WRAPPERS)
    is_known = suspects == "NormalizeObservation" and not normalizer_of(model)
    transformed = _NORMALIZED if is_known else f"like_{suspects.replace(', ', '_and_')}(obs)"
    measure = "SB3's evaluate_policy(model, model.env) measures it by real rounds. To grade it"
    try:
        changed = probe(*_copy_env(model, layers)).first_difference()
    except Exception:  # Copying, and then running, a user's wrappers can fail in any way.
        if not suspects:
            return
        is_changed = "FrameStack" in suspects or any(model.env.env_is_wrapped(ObservationWrapper))
        raise InputError(
            f"the env of {name} cannot be copied and tested, so the effect of {suspects} is "
            f"unknown. Use a DummyVecEnv, which can be tested, or leave out {suspects}. {measure} "
            f"as it is, {workaround(model, transformed if is_changed else '')}"
        ) from None
    if changed:
        raise InputError(
            f"a wrapper of the env of {name} ({suspects or 'unknown'}) changes its {changed}, "
            f"which bj-gym cannot reproduce. {measure}, "
            f"{workaround(model, transformed if changed == 'observations' else '')}"
        )


def _wrapper_names(layers: list[Any]) -> list[str]:
    names = [type(layer).__name__ for layer in layers[:-1]]
    if hasattr(layers[-1], "envs"):
        names += [type(wrapper).__name__ for wrapper in _gymnasium_layers(layers[-1])]
    elif not hasattr(layers[-1], "views"):
        # Only text is safe to fetch from a subprocess. An env prints as <Outer<Inner<Env<id>>>>.
        printed = (name for text in layers[-1].env_method("__str__") for name in text.split("<"))
        names += [name for name in printed if name.isidentifier() and not name.endswith("Env")]
    return list(dict.fromkeys(names))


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
        while isinstance(env, Wrapper):
            yield env
            env = env.env


class Probe(ABC):
    """Steps a wrapped env with seeded actions, and compares it with the unwrapped envs inside."""

    def __init__(self, env: Any, base_envs: list[Any]) -> None:
        self._env, self._base_envs = env, base_envs
        self._received: list[tuple[int, int]] = []  # the decisions that reach the unwrapped envs
        for index, base_env in enumerate(base_envs):
            method = "step_async" if hasattr(base_env, "step_async") else "step"
            setattr(base_env, method, partial(self._record_step, index, getattr(base_env, method)))

    @abstractmethod
    def expected(self) -> tuple[Observation, spaces.Space[Any], Array]:
        """The unwrapped envs' observations, the space of those, and the masks of legal actions."""

    def decisions(self, index: int, actions: Array) -> list[tuple[int, int]]:
        """The (table, action) pairs that these actions make in one of the unwrapped envs."""
        return list(enumerate(actions.tolist(), index))

    def first_difference(self) -> str | None:
        """What the wrappers change: "observations", "masks", "actions", or None."""
        from stable_baselines3.common.vec_env import unwrap_vec_normalize

        env, rng, intended = self._env, np.random.default_rng(0), list[tuple[int, int]]()
        env.seed(0)
        observations, normalizer = env.reset(), unwrap_vec_normalize(env)
        for _ in range(max(_PROBE_STEPS // env.num_envs, _MIN_CALLS)):
            if self._received != intended:
                return "actions"
            raw, space, masks = self.expected()
            if not _all_close(
                observations, to_model_inputs(raw, space, env.observation_space, normalizer)
            ):
                return "observations"
            if env.has_attr("action_masks") and not _all_close(
                env.env_method("action_masks"), masks
            ):
                return "masks"
            # Favour legal actions, so that rare ones such as splits get tried when possible.
            config = getattr(self._base_envs[0], "config", None)
            is_strict = getattr(config, "on_illegal", None) == "raise"
            actions = (rng.random(masks.shape) + (1 if is_strict else 0.6) * masks).argmax(axis=1)
            parts = enumerate(np.split(actions, len(self._base_envs)))
            intended += [pair for index, part in parts for pair in self.decisions(index, part)]
            observations = env.step(actions)[0]
        return None

    def _record_step(self, index: int, step: Callable[[Any], Any], actions: Any) -> Any:
        self._received += self.decisions(index, np.ravel(actions))
        return step(actions)


class BlackjackProbe(Probe):
    def expected(self) -> tuple[Observation, spaces.Space[Any], Array]:
        encoding = encoding_of(self._base_envs[0].config)
        views = join_records([base_env.views() for base_env in self._base_envs])
        return encoding.encode(views), encoding.space(), encoding.masks(views)

    def decisions(self, index: int, actions: Array) -> list[tuple[int, int]]:
        """The actions as they are played, at the tables that have a choice."""
        base_env = self._base_envs[index]
        legal, smallest = base_env.views()["legal"], int(np.argmin(base_env.config.bets or [1]))
        played = super().decisions(index, as_played(legal, actions, smallest))
        return [pair for pair, mask in zip(played, legal, strict=True) if mask != 1 << STAND]


def _all_close(actual: Any, expected: Any) -> bool:
    if isinstance(expected, Mapping):
        return all(_all_close(actual[name], expected[name]) for name in expected)
    return np.shape(actual) == np.shape(expected) and np.allclose(actual, expected, atol=1e-5)
