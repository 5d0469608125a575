"""Anything with `predict`. It is given as much of SB3's signature as it takes."""

import inspect
from typing import Any

from gymnasium import spaces

from bj_gym._compiled.records import Array
from bj_gym._inputs.errors import InputError
from bj_gym.observation.encoding import Encoding, Observation
from bj_gym.policy.function import as_answer, name_of
from bj_gym.policy.protocol import Adapter, Answer, Policy, Question


class PredictorAdapter(Adapter):
    def __init__(self, policy: Policy) -> None:
        self.name, self._policy = name_of(policy), policy
        self._takes = inspect.signature(policy.predict).parameters
        # A loaded run has these too.
        self.table = getattr(policy, "policy_table", None)
        training = getattr(policy, "training", None)
        self.training = training if isinstance(training, dict) else None

    @property
    def env_kwargs(self) -> dict[str, Any]:
        return dict(getattr(self._policy, "env_kwargs", None) or {})

    def check(self, encoding: Encoding) -> None:
        space, mine = getattr(self._policy, "observation_space", None), encoding.space()
        if space is not None and _outline(space) != _outline(mine):
            raise InputError(
                f"this model reads {_outline(space)}, but env_kwargs give {_outline(mine)}; "
                "pass the env_kwargs that it was trained with"
            )

    def answer(self, observations: Observation, question: Question) -> Answer:
        forgets = not question.encoding.options.show_cards
        if not question.deterministic and forgets and hasattr(self._policy, "action_probs"):
            return self._policy.action_probs(observations), None
        return self._predict(observations, question, self._masks(observations, question))

    def _masks(self, observations: Observation, question: Question) -> dict[str, Array]:
        if "action_masks" not in self._takes:
            return {}
        return {"action_masks": question.encoding.masks_in(observations)}

    def _predict(
        self, observations: Observation, question: Question, masks: dict[str, Any]
    ) -> Answer:
        takes_all = any(each.kind == each.VAR_KEYWORD for each in self._takes.values())
        names = "state", "episode_start", "deterministic"
        options = {n: getattr(question, n) for n in names if takes_all or n in self._takes}
        return as_answer(self._policy.predict(observations, **options, **masks))


def _outline(space: spaces.Space[Any]) -> str:
    parts = (
        f"with {', '.join(sorted(space.keys()))}"
        if isinstance(space, spaces.Dict)
        else f"of shape {space.shape}"
    )
    return f"{type(space).__name__} observations {parts}"
