"""`PolicyInfo`: what is known about a policy, apart from how it plays."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Literal

from bj_gym._compiled.records import Array
from bj_gym.config import EnvConfig
from bj_gym.observation.encoding import Observation
from bj_gym.policy.protocol import State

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
class PolicyInfo:
    """Everything that the rest of the code may ask about a policy's kind and origin."""

    name: str
    _: KW_ONLY
    kind: Kind = "function"
    identity: Hashable = None  # equal in two sources only if they are the same file, object or seed
    recipe: Mapping[str, Any] = field(default_factory=dict)  # what the seeds of one learner share
    env_reason: str = (
        ""  # for results to print: why it is graded in the env that `env_kwargs` gives
    )
    env_kwargs: Mapping[str, Any] = field(default_factory=dict)  # the env arguments it was made for
    fixed_observations: bool = (
        False  # it reads the observations that `env_kwargs` gives, and no others
    )
    is_computed: bool = False  # one of our strategies, and so not learned
    takes_counting: bool = False  # a counting system, whose options are still open
    reference: str = ""  # why it can be no entry of the benchmark
    steps: int | None = None  # that it learned from, if known
    trained_in: tuple[EnvConfig, ...] = ()  # the envs that it is known to have learned in
    run: dict[str, Any] | None = None  # a run folder's record of its training
    values: Callable[[Observation], Array] | None = None  # its own estimates of returns
    worth: Callable[[Observation, State], tuple[Array, State]] | None = None  # of a round
