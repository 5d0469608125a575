"""A function from a batch of observations to actions, or to rows of chances."""

from collections.abc import Callable
from typing import Any, cast

import numpy as np

from bj_gym._inputs.errors import InputError
from bj_gym.observation.encoding import Observation
from bj_gym.policy.protocol import Adapter, Answer, Question


class FunctionAdapter(Adapter):
    def __init__(self, function: Callable[[Observation], object]) -> None:
        self.name, self._function = name_of(function), function

    @property
    def env_kwargs(self) -> dict[str, Any]:
        return dict(getattr(self._function, "env_kwargs", None) or {})

    def answer(self, observations: Observation, question: Question) -> Answer:
        found = self._function(observations)
        actions, state = as_answer(found)
        if state is not None:
            raise InputError(
                f"{self.name} returns a state, which a function is never given back; "
                "pass the object whose predict takes it"
            )
        return actions, None


def name_of(source: object) -> str:
    return str(getattr(source, "name", None) or getattr(source, "__name__", type(source).__name__))


def as_answer(found: object) -> Answer:
    """Actions may come alone, or with a state as from SB3."""
    is_pair = isinstance(found, tuple) and len(found) == 2 and np.ndim(found[0]) > 0
    return cast(Answer, found) if is_pair else (found, None)
