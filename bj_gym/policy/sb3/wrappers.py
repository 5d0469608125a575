"""Tries a copy of a live model's env, to see that its wrappers change nothing that we do not."""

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
from bj_gym.policy.sb3.spaces import as_inputs
from bj_gym.policy.source import name_of
from bj_gym.view import as_played

_STEPS, _MIN_CALLS = 400, 24
_USUAL = {
    *("OrderEnforcing", "PassiveEnvChecker", "TimeLimit", "RecordEpisodeStatistics", "Monitor"),
    *("VecMonitor", "VecNormalize", "VecCheckNan", "VecVideoRecorder", "RecordVideo"),
}
"""Left out of messages, as they are seldom the cause. Nothing is accepted for being here."""


def check_wrappers(model: Any, encoding: Encoding) -> None:
    bare = try_wrappers(model, lambda env, bare: _Trial(env, bare).first_difference())
    shown = encoding_of(bare[0].config).names if bare else encoding.names
    if shown != encoding.names:
        raise InputError(
            f"{name_of(model)} was trained to read {', '.join(set(shown) - set(encoding.names))}, "
            "which env_kwargs do not show; leave env_kwargs out"
        )


def try_wrappers(
    model: Any,
    trial: Callable[[Any, list[Any]], str | None],
    flattening: bool = False,
    more: str = "",
) -> list[Any]:
    """`trial` plays a copy of the env, and names what differs. Returns the bare envs, if copied.

    `more` is added to the advice of a refusal.
    """
    name, layers = name_of(model), [model.env]
    while "venv" in vars(layers[-1]):
        layers.append(layers[-1].venv)
    suspects = ", ".join(each for each in _wrapper_names(layers) if each not in _USUAL)
    try:
        twin, bare = _copy(model, layers)
        changed = trial(twin, bare)
    except Exception:  # Copying, and then running, a user's wrappers can fail in any way.
        if not (flattening and suspects == "FlattenObservation"):
            _judge_by_kind(model, suspects, more)
        return []
    if changed:
        raise InputError(
            f"a wrapper of the env of {name} ({suspects or 'unknown'}) changes its {changed}, "
            f"which cannot be followed; {workaround(model)}{more}"
        )
    return bare


def normalizer_in(env: Any) -> Any:
    while env is not None and not hasattr(type(env), "normalize_obs"):
        env = vars(env).get("venv")
    return env


def _wrapper_names(layers: list[Any]) -> list[str]:
    names = [type(layer).__name__ for layer in layers[:-1]]
    if hasattr(layers[-1], "envs"):
        names += [type(wrapper).__name__ for wrapper in _gymnasium_layers(layers[-1])]
    elif not hasattr(layers[-1], "views"):
        # From another process only text comes safely. An env prints as <Outer<Inner<Env<id>>>>.
        printed = (name for text in layers[-1].env_method("__str__") for name in text.split("<"))
        names += [name for name in printed if name.isidentifier() and not name.endswith("Env")]
    return list(dict.fromkeys(names))


def _judge_by_kind(model: Any, suspects: str, more: str) -> None:
    """For an env that cannot be copied, such as one in other processes."""
    env, name = model.env, name_of(model)
    for kind in (gymnasium.ObservationWrapper, gymnasium.ActionWrapper):
        if any(env.env_is_wrapped(kind)):
            raise InputError(
                f"the env of {name} has an {kind.__name__} ({suspects}), which cannot be "
                f"followed; {workaround(model)}{more}"
            )
    if suspects:
        raise InputError(
            f"the env of {name} cannot be copied and tried, so what {suspects} may do is unknown; "
            f"{workaround(model)}{more}"
        )


def _copy(model: Any, layers: list[Any]) -> tuple[Any, list[Any]]:
    """A copy of the whole env that writes no log, and the bare envs of ours inside it."""
    *wrappers, base = layers
    if base.render_mode == "human" or any("Video" in each for each in _wrapper_names(layers)):
        raise TypeError("a trial would be drawn or filmed")
    replaced = {id(model): model}
    for layer in [*wrappers, *_gymnasium_layers(base)]:
        if writer := vars(layer).get("results_writer"):
            replaced[id(writer)] = None
    if not hasattr(base, "views") and not hasattr(base, "envs"):
        raise TypeError("its envs are in other processes")
    twin = copy.deepcopy(base, replaced)
    bare = [twin] if hasattr(twin, "views") else [env.unwrapped for env in twin.envs]
    for wrapper in reversed(wrappers):  # `deepcopy` cannot rebuild SB3's wrappers by itself.
        inner, twin = twin, object.__new__(type(wrapper))
        shared = {id(wrapper.venv): inner, id(wrapper.class_attributes): wrapper.class_attributes}
        vars(twin).update(copy.deepcopy(vars(wrapper), replaced | shared))
    return twin, bare


def _gymnasium_layers(base: Any) -> Iterator[Any]:
    for env in getattr(base, "envs", ()):
        while isinstance(env, gymnasium.Wrapper):
            yield env
            env = env.env


class _Trial:
    """Plays seeded actions into the wrapped env, and watches the bare envs inside it."""

    def __init__(self, env: Any, bare: list[Any]) -> None:
        self._env, self._bare, self._encoding = env, bare, encoding_of(bare[0].config)
        self._normalizer = normalizer_in(env)
        self._made: list[list[int]] = []  # by table: the real choices that reached it
        for place, game in enumerate(bare):
            method = "step_async" if hasattr(game, "step_async") else "step"
            setattr(game, method, partial(self._watch, place, getattr(game, method)))

    def first_difference(self) -> str | None:
        env, rng = self._env, np.random.default_rng(0)
        self._made = [[] for _ in range(env.num_envs)]
        env.seed(0)
        seen = env.reset()
        if any(self._made):
            return "actions"
        for _ in range(max(_STEPS // env.num_envs, _MIN_CALLS)):
            views = join_records([game.views() for game in self._bare])
            masks = self._encoding.masks(views)
            if not _same(seen, self._as_we_give(views)):
                return "observations"
            if env.has_attr("action_masks") and not _same(env.env_method("action_masks"), masks):
                return "masks"
            # Mostly legal actions; and rare ones, such as splits, whenever they are.
            is_strict = self._encoding.config.on_illegal == "raise"
            actions = (rng.random(masks.shape) + (1 if is_strict else 0.6) * masks).argmax(axis=1)
            self._made = [[] for _ in actions]
            seen = env.step(actions)[0]
            if self._made != self._choices(views, actions):
                return "actions"
        return None

    def _as_we_give(self, views: Array) -> Observation:
        ours, theirs = self._encoding.space(), self._env.observation_space
        return as_inputs(self._encoding.encode(views), ours, theirs, self._normalizer)

    def _watch(self, place: int, step: Callable[[Any], Any], actions: Any) -> Any:
        choices = self._choices(self._bare[place].views(), np.ravel(actions))
        for table, choice in enumerate(choices, place):
            self._made[table] += choice
        return step(actions)

    def _choices(self, views: Array, actions: Array) -> list[list[int]]:
        """Each action as it is played; or nothing, where only standing is legal."""
        legal, smallest = views["legal"], int(np.argmin(self._encoding.config.bets or [1]))
        played = as_played(legal, actions, smallest).tolist()
        return [[a] if each != 1 << STAND else [] for a, each in zip(played, legal, strict=True)]


def _same(theirs: Any, ours: Any) -> bool:
    if isinstance(ours, Mapping):
        return all(_same(theirs[name], ours[name]) for name in ours)
    return np.shape(theirs) == np.shape(ours) and np.allclose(theirs, ours, atol=1e-5)
