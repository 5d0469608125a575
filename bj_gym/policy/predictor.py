"""Anything with `predict`. It is given as much of SB3's signature as it takes."""

import inspect
from typing import Any

from gymnasium import spaces

from bj_gym._compiled.records import Array
from bj_gym._inputs.errors import InputError
from bj_gym.config import EnvConfig
from bj_gym.observation.encoding import Encoding, Observation, encoding_of
from bj_gym.policy.bound import BoundPolicy, name_of
from bj_gym.policy.function import with_state
from bj_gym.policy.observing import from_observations
from bj_gym.policy.protocol import Policy, State


def from_predictor(policy: Policy, config: EnvConfig, deterministic: bool) -> BoundPolicy:
    encoding = encoding_of(config)
    space = getattr(policy, "observation_space", None)
    if space is not None:
        check_outline(space, encoding.space())
    return from_observations(Caller(policy, encoding), name_of(policy), config, deterministic)


class Caller:
    """Calls a `predict` with those arguments that it has a place for."""

    def __init__(self, policy: Any, encoding: Encoding) -> None:
        self._policy, self._encoding = policy, encoding
        self._takes = set(parameters := inspect.signature(policy.predict).parameters)
        if any(each.kind == each.VAR_KEYWORD for each in parameters.values()):
            self._takes |= {"state", "episode_start", "deterministic"}

    def __call__(
        self, observations: Observation, state: State, starts: Array | None, deterministic: bool
    ) -> tuple[Any, State]:
        gives_chances = hasattr(self._policy, "action_probs")
        if gives_chances and not deterministic and not self._encoding.config.show_cards:
            return self._policy.action_probs(observations), None
        options = {"state": state, "episode_start": starts, "deterministic": deterministic}
        return self.predict(observations, options | self.masks(observations))

    def masks(self, observations: Observation) -> dict[str, Any]:
        if "action_masks" not in self._takes:
            return {}
        return {"action_masks": self._encoding.masks_in(observations)}

    def predict(self, observations: Observation, options: dict[str, Any]) -> tuple[Any, State]:
        taken = {name: value for name, value in options.items() if name in self._takes}
        return with_state(self._policy.predict(observations, **taken))


def check_outline(space: spaces.Space[Any], ours: spaces.Space[Any]) -> None:
    if _outline(space) != _outline(ours):
        raise InputError(
            f"this model reads {_outline(space)}, but env_kwargs give {_outline(ours)}; "
            "pass the env_kwargs that it was trained with"
        )


def _outline(space: spaces.Space[Any]) -> str:
    if isinstance(space, spaces.Dict):
        return f"Dict observations with {', '.join(sorted(space.keys()))}"
    return f"{type(space).__name__} observations of shape {space.shape}"
