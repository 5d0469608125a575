"""`Source`: a policy that has been loaded, but is not yet bound to an env."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from bj_gym.game.counting import Counting
from bj_gym.game.env_config import EnvConfig
from bj_gym.game.rules import Rules
from bj_gym.game.wagers import Bets
from bj_gym.policy.bound import BoundPolicy
from bj_gym.policy.info import PolicyInfo


@dataclass(frozen=True)
class Source(PolicyInfo):
    """A policy's metadata (`PolicyInfo`), with the means to build its `BoundPolicy`.

    A source sets either `make` or `compute`.
    """

    make: Callable[[EnvConfig, bool], BoundPolicy] | None = None
    """Builds the `BoundPolicy`. It is called as `make(config, deterministic)`."""
    compute: "Callable[[Rules, Bets, Counting], Source] | None" = None
    """For a built-in strategy or a chart file, which depends on the rules that are played.

    It is called as `compute(rules, bets, counting)`, and returns a source that has `make`.
    """


@dataclass(frozen=True)
class WrappedFunction:
    """The result of `from_logits`, `per_hand`, `per_state` or `per_prompt`.

    It carries a `Source`, so it is accepted as a policy. Calling it calls the original function.
    """

    function: Callable[[Any], object]
    policy_source: Source

    def __call__(self, argument: Any) -> object:
        return self.function(argument)


def name_of(obj: object) -> str:
    """An object's display name: its `name`, or else its `__name__`, or else its class's name."""
    return str(getattr(obj, "name", None) or getattr(obj, "__name__", type(obj).__name__))
