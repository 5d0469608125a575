"""`BoundPolicy`: the one policy inside, bound to the rules and the observations of an env."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from bj_gym._compiled.records import Array, copy_records
from bj_gym.actions import PLAYS
from bj_gym.charts.table import PolicyTable
from bj_gym.config import EnvConfig
from bj_gym.counting import CountSystem
from bj_gym.observation.encoding import Encoding, Observation
from bj_gym.policy.memory import Memory
from bj_gym.policy.protocol import State
from bj_gym.rules import Rules, rules_name
from bj_gym.view import as_played, legal_bets

Decide: TypeAlias = Callable[[Array, State, Array | None], tuple[Array, State]]
"""From views, a state and episode starts, to actions or rows of chances, and the next state."""

TABLE_COST, NET_COST, SOLVER_COST = 1, 4, 300
"""About how long a round takes each kind of policy. It is not timed, so that a seed repeats."""
_BATCH = 8192
"""Tables with a memory are never more, so it is not split."""


@dataclass(frozen=True, repr=False)
class BoundPolicy:
    """What `load_policy` returns. It plays in `gym.make(policy.env_id, **policy.env_kwargs)`."""

    name: str
    config: EnvConfig
    bets: tuple[float, ...]  # its action `PLAYS + i` places `bets[i]`
    decide: Decide
    predict: Callable[..., tuple[Any, State]]  # as in `Policy`, for users
    count: CountSystem | None = None  # that it bets by
    remembers: bool = False  # it must meet each episode whole, and be given its state back
    cost: int = NET_COST
    table: PolicyTable | None = None  # lets compiled code play it
    run: dict[str, Any] | None = None  # a run folder's record of its training
    source: Any = None  # what it was made from, for binding it to another env
    deterministic: bool = True
    replies: Sequence[bool] = ()  # to the prompts so far: whether each named one legal play
    sees: str = ""  # for results to print, where the config's observations would mislead

    def __repr__(self) -> str:
        return f"<policy {self.name} on {rules_name(self.rules)}>"

    @property
    def rules(self) -> Rules:
        return self.config.rules

    @property
    def env_id(self) -> str:
        return self.config.env_id

    @property
    def env_kwargs(self) -> dict[str, Any]:
        return self.config.all_kwargs

    def action_probs(self, views: Array, memory: Memory | None = None) -> Array:
        """[view, action]: the chance of asking for each action, legal or not."""
        answers, actions = self._ask(views, memory), PLAYS + len(self.bets)
        if answers.ndim == 1:
            return np.asarray(np.eye(actions)[answers])
        return np.pad(answers, ((0, 0), (0, actions - answers.shape[1])))

    def choose(self, views: Array, rng: np.random.Generator, memory: Memory | None = None) -> Array:
        """The action that is played in each view."""
        actions = sampled(self._ask(views, memory), rng)
        return np.asarray(as_played(views["legal"], actions, int(np.argmin(self.bets))))

    def choose_bets(
        self, views: Array, rng: np.random.Generator, memory: Memory | None = None
    ) -> Array:
        """The bet that is placed in each view, where money is no limit."""
        bets = np.array(self.bets)
        must_see_the_step = memory is not None and bool(self.config.bets)
        if len(bets) == 1 and not must_see_the_step:
            return np.full(len(views), bets[0])
        views["legal"] = legal_bets(bets, np.inf)
        return np.asarray(bets[self.choose(views, rng, memory) - PLAYS])

    def _ask(self, views: Array, memory: Memory | None = None) -> Array:
        if self.config.bankroll or self.config.rounds:  # Outside a session, it sees one's start.
            views = copy_records(views)
            views["bankroll"][np.isinf(views["bankroll"])] = self.config.bankroll or np.inf
            views["rounds_left"][views["rounds_left"] == 0] = self.config.rounds or 0
        answers = []
        for start in range(0, len(views), _BATCH):
            state, starts = memory.recall() if memory else (None, None)
            answer, state = self.decide(views[start : start + _BATCH], state, starts)
            if memory:
                memory.keep(state)
            answers.append(answer)
        return np.concatenate(answers)


def sampled(answers: Array, rng: np.random.Generator) -> Array:
    """Actions, from actions or rows of chances."""
    if answers.ndim == 1:
        return answers
    return np.asarray((answers.cumsum(axis=1)[:, :-1] <= rng.random((len(answers), 1))).sum(axis=1))


def played_in(encoding: Encoding, observations: Observation, actions: Array) -> Array:
    """What the env that gave these observations would make of each action."""
    masks = encoding.masks_in(observations)
    legal = masks @ (1 << np.arange(masks.shape[1]))
    return np.asarray(as_played(legal, actions, int(np.argmin(encoding.config.bets or [1]))))


def name_of(source: object) -> str:
    return str(getattr(source, "name", None) or getattr(source, "__name__", type(source).__name__))
