"""`Source`: a policy as its user gave it, before it is bound to an env."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

from bj_gym._compiled.records import Array
from bj_gym.config import EnvConfig
from bj_gym.counting import Counting
from bj_gym.observation.encoding import Observation
from bj_gym.policy.protocol import State
from bj_gym.rules import Rules
from bj_gym.wagers import Bets

if TYPE_CHECKING:
    from bj_gym.policy.bound import BoundPolicy

Kind = Literal[
    "built-in",
    "chart",
    "run",
    "ppo",
    "dqn",
    "table",
    "function",
    "per_hand",
    "per_state",
    "per_prompt",
]
"""An SB3 model is "ppo" if it has a policy network, and "dqn" if it has a Q-network."""


@dataclass(frozen=True)
class Source:
    """All that the rest of the code may ask about a policy's kind."""

    name: str
    make: "Callable[[EnvConfig, bool], BoundPolicy] | None" = None
    """Binds it to an env. The flag is `deterministic`."""
    compute: "Callable[[Rules, Bets, Counting], Source] | None" = None
    """In place of `make`, for what is worked out for the table's rules and bets."""
    kind: Kind = "function"
    identity: Hashable = None  # equal in two sources only if they are the same file, object or seed
    recipe: Mapping[str, Any] = field(default_factory=dict)  # what the seeds of one learner share
    env_reason: str = ""  # for results to print: why it is graded in the env that `knows` gives
    knows: Mapping[str, Any] = field(default_factory=dict)  # the env arguments it was made for
    is_fixed: bool = False  # it reads the observations that `knows` gives, and no others
    is_computed: bool = False  # one of our strategies, and so not learned
    takes_counting: bool = False  # a counting system, whose options are still open
    reference: str = ""  # why it can be no entry of the benchmark
    steps: int | None = None  # that it learned from, if known
    trained_in: tuple[EnvConfig, ...] = ()  # the envs that it is known to have learned in
    run: dict[str, Any] | None = None  # a run folder's record of its training
    values: Callable[[Observation], Array] | None = None  # its own estimates of returns
    worth: Callable[[Observation, State], tuple[Array, State]] | None = None  # of a round


@dataclass(frozen=True)
class Marked:
    """A function that `from_logits`, `per_hand`, `per_state` or `per_prompt` made a policy."""

    function: Callable[[Any], object]
    policy_source: Source

    def __call__(self, question: Any) -> object:
        return self.function(question)


def name_of(thing: object) -> str:
    return str(getattr(thing, "name", None) or getattr(thing, "__name__", type(thing).__name__))
