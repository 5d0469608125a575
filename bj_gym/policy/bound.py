"""A policy, bound to the rules that it plays under and the observations that it reads."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from bj_gym._compiled.records import Array
from bj_gym._inputs.errors import InputError
from bj_gym.actions import PLAYS
from bj_gym.counting import CountSystem
from bj_gym.observation.encoding import Encoding
from bj_gym.policy.protocol import Adapter, Question
from bj_gym.rules import Rules, rules_name
from bj_gym.view import as_played, legal_bets

_BATCH = 8192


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
        return f"CasinoBlackjack{'Betting' * bool(self.encoding.bets)}-v0"

    @property
    def bets(self) -> tuple[float, ...]:
        if self.adapter.table:
            return self.adapter.table.bets
        return (self.adapter.reads_observations and self.encoding.bets) or (1.0,)

    @property
    def count(self) -> CountSystem | None:
        if self.adapter.table:
            return self.adapter.table.count
        return self.encoding.options.count if self.adapter.reads_observations else None

    def action_probs(self, views: Array) -> Array:
        """[view, action]: the chance of asking for each action, legal or not."""
        answers, actions = self._ask(views), PLAYS + len(self.bets)
        if answers.ndim == 1:
            return np.asarray(np.eye(actions)[answers])
        return np.pad(answers, ((0, 0), (0, actions - answers.shape[1])))

    def choose(self, views: Array, rng: np.random.Generator) -> Array:
        """The action that is played in each view."""
        actions = _sampled(self._ask(views), rng)
        return np.asarray(as_played(views["legal"], actions, int(np.argmin(self.bets))))

    def choose_bets(self, views: Array, rng: np.random.Generator) -> Array:
        """The bet that is placed in each view, where money is no limit."""
        bets = np.array(self.bets)
        if len(bets) == 1:
            return np.full(len(views), bets[0])
        views["legal"] = legal_bets(bets, np.inf)
        return np.asarray(bets[self.choose(views, rng) - PLAYS])

    def _ask(self, views: Array) -> Array:
        if bankroll := self.encoding.options.bankroll:
            views = views.copy()
            views["bankroll"] = bankroll
        answers = []
        for batch in (views[start : start + _BATCH] for start in range(0, len(views), _BATCH)):
            answer, _ = self.adapter.answer_views(
                batch, Question(self.encoding, self.deterministic)
            )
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
