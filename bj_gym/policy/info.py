"""`PolicyInfo`: a policy's metadata, such as its kind and the env that it was made for."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Literal

from bj_gym._compiled.records import Array
from bj_gym.game.env_config import EnvConfig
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
"""An SB3 model's kind is "dqn" if it has a Q-network, and otherwise "ppo", for any algorithm."""


@dataclass(frozen=True)
class PolicyInfo:
    """A policy's metadata, without the means to choose actions.

    `Source` extends this class with the functions that build a `BoundPolicy`. A `BoundPolicy` holds
    its metadata in its `source` field.
    """

    name: str
    _: KW_ONLY
    kind: Kind = "function"
    identity: Hashable = None
    """Identifies the file, object, seed or weights, so that a repeated policy can be detected."""
    training_setup: Mapping[str, Any] = field(default_factory=dict)
    """The training setup, less the seed. It is equal for all seeds of one experiment."""
    env_reason: str = ""
    """Names the env that the policy is graded in, and why. Results print it after "graded in"."""
    env_kwargs: Mapping[str, Any] = field(default_factory=dict)
    """The arguments of the env that the policy was trained in or made for, as far as known."""
    fixed_observations: bool = False
    """True if the policy can read only the observations that `env_kwargs` gives."""
    is_computed: bool = False
    """True for one of bj-gym's own strategies, which are computed and not learned."""
    takes_counting: bool = False
    """True for a counting system that still accepts options, such as a ramp or indices."""
    reference: str = ""
    """If not empty, the reason why the benchmark counts it as a reference and not an entry."""
    steps: int | None = None
    """The number of env steps that the policy was trained for, if known."""
    trained_in: tuple[EnvConfig, ...] = ()
    """The envs that the policy is known to have been trained in, earliest first."""
    run: dict[str, Any] | None = None
    """The record of the training, if the policy comes from a run folder."""
    unfinished: str = ""
    """If the policy comes from a run that did not finish, a phrase that says how far it got."""
    values: Callable[[Observation], Array] | None = None
    """Gives the policy's own value estimates for a batch of observations."""
    worth: Callable[[Observation, State], tuple[Array, State]] | None = None
    """Gives the policy's own estimate of the next round's value, and its next recurrent state."""

    @property
    def seed(self) -> int | None:
        """The training seed, if the policy records one."""
        identity = self.identity
        return int(identity[1]) if isinstance(identity, tuple) and identity[0] == "seed" else None
