"""A policy, bound to the rules that it plays under and the observations that it reads."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from bj_gym._compiled.records import Array, new_records
from bj_gym._inputs.errors import InputError
from bj_gym.actions import HIT, PLAYS, STAND
from bj_gym.cards import full_shoe
from bj_gym.charts.table import bets_as_offered
from bj_gym.counting import CountSystem
from bj_gym.observation.encoding import Encoding, Observation, fitting_encoding
from bj_gym.observation.features import Options
from bj_gym.policy.memory import Memory
from bj_gym.policy.protocol import Adapter, Question, State
from bj_gym.rules import Rules, rules_name
from bj_gym.view import View, as_played, legal_bets
from bj_gym.wagers import env_id_for

_BATCH = 8192
"""Tables with a memory are never more, so it is not split."""


@dataclass(frozen=True, repr=False)
class BoundPolicy:
    """What `load_policy` returns. It plays in `gym.make(policy.env_id, **policy.env_kwargs)`."""

    name: str
    adapter: Adapter
    rules: Rules
    encoding: Encoding
    env_kwargs: dict[str, Any]
    deterministic: bool = True

    def __repr__(self) -> str:
        return f"<policy {self.name} on {rules_name(self.rules)}>"

    @property
    def env_id(self) -> str:
        return env_id_for(self.encoding.bets)

    @property
    def bets(self) -> tuple[float, ...]:
        return self.adapter.bets or self.encoding.bets or (1.0,)

    @property
    def count(self) -> CountSystem | None:
        if self.adapter.table:
            return self.adapter.table.bet_count or self.adapter.table.count
        return self.encoding.options.count if self.adapter.reads_observations else None

    def action_probs(self, views: Array) -> Array:
        """[view, action]: the chance of asking for each action, legal or not."""
        answers, actions = self._ask(views), PLAYS + len(self.bets)
        if answers.ndim == 1:
            return np.asarray(np.eye(actions)[answers])
        return np.pad(answers, ((0, 0), (0, actions - answers.shape[1])))

    @property
    def is_shown_cards(self) -> bool:
        return self.adapter.reads_observations and self.encoding.options.show_cards

    @cached_property
    def remembers(self) -> bool:
        """Whether it returns a state, which it must then be given back."""
        if self.adapter.table or not self.adapter.reads_observations:
            return False
        views = new_records(View, 2)
        views["total"], views["up"], views["length"], views["bet"] = 12, 10, 2, self.bets[0]
        views["legal"], views["unseen"] = 1 << STAND | 1 << HIT, full_shoe(self.rules.deck_count)
        memory = Memory(2)
        self._ask(views, memory)
        return memory.state is not None

    def predict(
        self,
        observation: Observation,
        state: State = None,
        episode_start: Array | None = None,
        deterministic: bool = True,
    ) -> tuple[Any, State]:
        """As in SB3: the action that would be played, for one observation or a batch."""
        encoding = self.encoding
        if isinstance(observation, tuple) and not self.adapter.reads_observations:
            encoding, observation = fitting_encoding(observation, Options(encoding.options.decks))
        batch, is_one = encoding.as_batch(observation)
        question = Question(encoding, deterministic, state, episode_start)
        answer, state = self.adapter.answer(batch, question)
        masks, offered = encoding.masks_in(batch), encoding.bets or (1.0,)
        actions = _sampled(self._checked(answer, len(masks)), self._rng)
        if not self.adapter.reads_observations:
            actions = bets_as_offered(actions, self.bets, offered)
        legal = masks @ (1 << np.arange(masks.shape[1]))
        actions = as_played(legal, actions, int(np.argmin(offered)))
        return actions[0] if is_one else actions, state

    @cached_property
    def _rng(self) -> np.random.Generator:
        return np.random.default_rng(0)

    def choose(self, views: Array, rng: np.random.Generator, memory: Memory | None = None) -> Array:
        """The action that is played in each view."""
        actions = _sampled(self._ask(views, memory), rng)
        return np.asarray(as_played(views["legal"], actions, int(np.argmin(self.bets))))

    def choose_bets(
        self, views: Array, rng: np.random.Generator, memory: Memory | None = None
    ) -> Array:
        """The bet that is placed in each view, where money is no limit."""
        bets = np.array(self.bets)
        if len(bets) == 1 and not (memory and self.encoding.bets):
            return np.full(len(views), bets[0])
        views["legal"] = legal_bets(bets, np.inf)
        return np.asarray(bets[self.choose(views, rng, memory) - PLAYS])

    def _ask(self, views: Array, memory: Memory | None = None) -> Array:
        if bankroll := self.encoding.options.bankroll:
            views = views.copy()
            views["bankroll"] = bankroll
        answers = []
        for batch in (views[start : start + _BATCH] for start in range(0, len(views), _BATCH)):
            state, starts = memory.recall() if memory else (None, None)
            question = Question(self.encoding, self.deterministic, state, starts)
            answer, state = self.adapter.answer_views(batch, question)
            if memory:
                memory.keep(state)
            answers.append(self._checked(answer, len(batch)))
        return np.concatenate(answers)

    def _checked(self, answer: object, count: int) -> Array:
        """A policy's answer as whole actions, or as rows of chances."""
        found = np.asarray(answer)
        if not self.adapter.reads_observations:
            return found
        actions = self.encoding.actions
        if found.shape == (count, actions) and found.dtype.kind in "fiub":
            sums = found.sum(axis=1, keepdims=True, dtype=float)
            if not ((found >= 0).all() and (np.abs(sums - 1) < 1e-3).all()):
                raise InputError("a policy's chances must not be negative, and must add up to 1")
            return np.asarray(found / sums)
        if found.shape not in ((count,), (count, 1)) or found.dtype.kind not in "fiub":
            raise InputError(
                f"for {count} observations, a policy must return {count} actions or "
                f"{count} x {actions} chances, not {found.dtype} of shape {found.shape}"
            )
        for bad in found[(found < 0) | (found >= actions) | (found != found // 1)]:
            raise InputError(f"a policy's actions must be from 0 to {actions - 1}, not {bad}")
        return found.astype(np.int64).ravel()


def _sampled(answers: Array, rng: np.random.Generator) -> Array:
    if answers.ndim == 1:
        return answers
    return np.asarray((answers.cumsum(axis=1)[:, :-1] <= rng.random((len(answers), 1))).sum(axis=1))
