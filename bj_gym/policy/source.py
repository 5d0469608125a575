"""`Source`: a policy as its user gave it, before it is bound to an env."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from bj_gym.config import EnvConfig
from bj_gym.counting import Counting
from bj_gym.policy.bound import BoundPolicy
from bj_gym.policy.info import PolicyInfo
from bj_gym.rules import Rules
from bj_gym.wagers import Bets


@dataclass(frozen=True)
class Source(PolicyInfo):
    """A `PolicyInfo`, with the function that makes the policy for an env."""

    make: Callable[[EnvConfig, bool], BoundPolicy] | None = None
    """Binds it to an env. The flag is `deterministic`."""
    compute: "Callable[[Rules, Bets, Counting], Source] | None" = None
    """In place of `make`, for what is worked out for the table's rules and bets."""


@dataclass(frozen=True)
class WrappedFunction:
    """A function that `from_logits`, `per_hand`, `per_state` or `per_prompt` made a policy."""

    function: Callable[[Any], object]
    policy_source: Source

    def __call__(self, question: Any) -> object:
        return self.function(question)


def name_of(thing: object) -> str:
    return str(getattr(thing, "name", None) or getattr(thing, "__name__", type(thing).__name__))
