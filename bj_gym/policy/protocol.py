"""What a policy is to users, and the one shape that every kind is adapted to."""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple, Protocol, TypeAlias, runtime_checkable

from bj_gym._compiled.records import Array
from bj_gym.charts.table import PolicyTable
from bj_gym.observation.encoding import Encoding, Observation

State: TypeAlias = tuple[Array, ...] | None
"""What a policy remembers. As in SB3, the tables run along the second axis of each array."""


@runtime_checkable
class Policy(Protocol):
    """Anything with Stable-Baselines3's `predict`: it returns the actions and the next state."""

    def predict(
        self,
        observation: Observation,
        state: State = None,
        episode_start: Array | None = None,
        deterministic: bool = True,
    ) -> tuple[Any, State]: ...


class Question(NamedTuple):
    """All that goes with a batch of observations."""

    encoding: Encoding
    deterministic: bool = True
    state: State = None
    episode_start: Array | None = None


Answer: TypeAlias = tuple[Any, State]
"""Actions, or a row of chances for each observation; and the next state."""


class Adapter(ABC):
    """One kind of policy."""

    name: str
    table: PolicyTable | None = None  # lets compiled code play it
    training: dict[str, Any] | None = None  # of a run
    reads_observations = True  # or else views, whatever the env shows

    @property
    def env_kwargs(self) -> dict[str, Any]:
        """The env arguments that it is known to be made for."""
        return {}

    @property
    def bets(self) -> tuple[float, ...] | None:
        """Its own bets; None if it chooses among the env's."""
        return self.table.bets if self.table else None if self.reads_observations else (1.0,)

    def check(self, encoding: Encoding) -> None:  # noqa: B027
        """Refuse observations that it cannot read."""

    @abstractmethod
    def answer(self, observations: Observation, question: Question) -> Answer: ...

    def answer_views(self, views: Array, question: Question) -> Answer:
        if self.table:  # The count is taken for the shoe that is dealt, whatever it was made for.
            return self.table.decide(views, question.encoding.options.decks), None
        return self.answer(question.encoding.encode(views), question)
