"""`BoundPolicy`: a policy that is bound to one env configuration.

Every entry point gets its actions from this class, so a policy plays the same way in all of them.
Probabilities are sampled only if `deterministic` is false. Otherwise the likeliest action wins.
"""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from bj_gym._compiled.records import Array, copy_records
from bj_gym._inputs.errors import InputError
from bj_gym.charts.table import PolicyTable
from bj_gym.game.actions import PLAYS, STAND
from bj_gym.game.counting import CountSystem
from bj_gym.game.env_config import EnvConfig
from bj_gym.game.rule_loading import rules_name
from bj_gym.game.rules import Rules
from bj_gym.game.view import legal_bets
from bj_gym.game.wagers import listed
from bj_gym.observation.encoding import Encoding, Observation, encoding_of
from bj_gym.observation.recognising import fitting_encoding, outlined
from bj_gym.policy.env_actions import ActionMap, any_bet, is_bet
from bj_gym.policy.info import PolicyInfo
from bj_gym.policy.memory import Memory
from bj_gym.policy.protocol import State

Decide: TypeAlias = Callable[[Array, State, Array | None, bool], tuple[Array, State]]
"""Maps (views, state, episode starts, deterministic) to (outputs, next state).

The outputs are either one raw action for each view, or one row of probabilities for each view.
"""
Label: TypeAlias = Callable[[Observation, Encoding, State, Array | None, bool], tuple[Array, State]]
"""Like `Decide`, but it takes a batch of observations and their encoding in place of views."""

TABLE_COST, NET_COST, SOLVER_COST = 1, 4, 300
"""The relative time that a round takes for a lookup table, a network and the solver.

These are constants and not measurements, so that seeded results are reproducible.
"""
_BATCH_SIZE = 8192
_BITS = 1 << np.arange(32)
_ALL, _NO_ACTIONS = slice(None), np.zeros(0, np.int64)


@dataclass(frozen=True, repr=False)
class BoundPolicy:
    """A policy that is bound to an env's configuration, as `load_policy` returns it.

    It plays in `gym.make(policy.env_id, **policy.env_kwargs)`.
    """

    name: str
    config: EnvConfig  # the env whose observations the policy reads
    env_bets: tuple[float, ...]  # the bets of the env or session that the policy plays in
    own_bets: tuple[float, ...]  # the raw action `PLAYS + i` requests `own_bets[i]`
    decide: Decide
    label: Label
    source: PolicyInfo = PolicyInfo("")
    deterministic: bool = True
    always_samples: bool = False  # samples even if `deterministic`, as `random` must
    observes: bool = False  # reads the env's observations, and not `View` records
    remembers: bool = False  # has a memory: needs whole episodes, and its state passed back
    count: CountSystem | None = None  # the counting system that its bets depend on
    replies: Sequence[bool] = ()  # for each prompt so far, whether the reply could be parsed
    sees: str = ""  # describes its inputs in results, if they are not the config's observations
    textbook_ace: int = 0  # the dealer's ace (1 or 11) if it reads textbook states; otherwise 0
    cost: int = NET_COST  # the relative time of a round, used to plan sampling
    table: PolicyTable | None = None  # the policy as a lookup table, for compiled code to play
    _rng: np.random.Generator = field(default_factory=lambda: np.random.default_rng(0))

    def __post_init__(self) -> None:
        if missing := set(self.bets) - set(self.bets_by_action):
            raise InputError(
                f"{self.name} bets {min(missing):g}, but the env's bets are "
                f"{listed(self.env_bets)}; add that bet to the env's bets"
            )

    def __repr__(self) -> str:
        return f"<policy {self.name} on {rules_name(self.rules)}>"

    @property
    def rules(self) -> Rules:
        return self.config.rules

    @cached_property
    def encoding(self) -> Encoding:
        return encoding_of(self.config)

    @property
    def env_id(self) -> str:
        return self.config.env_id

    @property
    def env_kwargs(self) -> dict[str, Any]:
        return self.config.all_kwargs

    @property
    def policy_source(self) -> PolicyInfo:
        """The policy's metadata, updated with the env that it is now bound to."""
        fixed_observations = self.source.fixed_observations or self.observes
        return replace(
            self.source,
            name=self.name,
            env_kwargs=self.env_kwargs,
            fixed_observations=fixed_observations,
        )

    @property
    def bets(self) -> tuple[float, ...]:
        """The bets that the policy may request."""
        return self.own_bets or (min(self.env_bets, default=1.0),)

    @cached_property
    def bets_by_action(self) -> tuple[float, ...]:
        """The bets by env action: the action `PLAYS + i` places `bets_by_action[i]`.

        If the policy can sit out, a bet of 0 comes last. No env offers that bet.
        """
        return self.env_bets + (0.0,) * (0 in self.bets) if self.env_bets else self.bets

    @property
    def varies_bet(self) -> bool:
        return len(set(self.bets)) > 1

    def check_not_in_session(self) -> None:
        if self.config.bankroll or self.config.rounds:
            raise InputError(
                f"{self.name} observes its bankroll or its rounds left, but simulated shoes have "
                "no limit of money or rounds; use grade_session, or bj-gym session"
            )

    def check_never_sits_out(self) -> None:
        if 0 in self.bets:
            raise InputError(
                f"{self.name} bets 0, but an env does not allow sitting out; use simulate"
            )

    def new_memory(self, tables: int) -> Memory | None:
        return Memory(tables) if self.remembers else None

    def choose(
        self,
        views: Array,
        rng: np.random.Generator,
        memory: Memory | None = None,
        tables: Array | None = None,
    ) -> Array:
        """The env action that is played in each view.

        With a `memory`, `tables` must give the index of each view's table.
        """
        rows, outputs = self._query(views, memory, tables)
        raw_actions = sample_actions(outputs, rng)
        if len(raw_actions) < len(views):
            sampled, raw_actions = raw_actions, np.zeros(len(views), np.int64)
            raw_actions[rows] = sampled
        return self._action_map.played(views["legal"], raw_actions)

    def choose_bets(
        self,
        views: Array,
        rng: np.random.Generator,
        memory: Memory | None = None,
        money: float = np.inf,
    ) -> Array:
        """The bet that the policy places at each table, given a bankroll of `money`."""
        bets_by_action = np.array(self.bets_by_action)
        if len(bets_by_action) == 1 and not memory:
            return np.full(len(views), bets_by_action[0])
        views["legal"] = legal_bets(bets_by_action, money)
        return np.asarray(
            bets_by_action[self.choose(views, rng, memory, np.arange(len(views))) - PLAYS]
        )

    def raw_probs(
        self, views: Array, memory: Memory | None = None, tables: Array | None = None
    ) -> Array:
        """The probability of each raw action, legal or not, with shape [view, raw action]."""
        rows, outputs = self._query(views, memory, tables)
        one_hot = np.eye(PLAYS + len(self.bets))
        probs = np.tile(one_hot[STAND], (len(views), 1))
        probs[rows] = one_hot[outputs] if outputs.ndim == 1 else outputs @ one_hot[: len(outputs.T)]
        return probs

    def probs(
        self, views: Array, memory: Memory | None = None, tables: Array | None = None
    ) -> Array:
        """The probability that each env action is played, with shape [view, action]."""
        raw_probs = self.raw_probs(views, memory, tables)
        rows, actions = np.nonzero(raw_probs)
        probs = np.zeros((len(views), PLAYS + len(self.bets_by_action)))
        np.add.at(
            probs,
            (rows, self._action_map.played(views["legal"][rows], actions)),
            raw_probs[rows, actions],
        )
        return probs

    def repeats(self, views: Array, probs: Array) -> bool:
        """Whether a second query gives the same `probs`. If not, the policy samples internally."""
        return self.source.is_computed or np.allclose(probs, self.probs(views), 0, 1e-6)

    def predict(
        self,
        observation: Observation,
        state: State = None,
        episode_start: Array | None = None,
        deterministic: bool = True,
    ) -> tuple[Any, State]:
        """SB3's `predict`: a legal action, or an array of them for a batch, and the next state."""
        encoding = self.encoding
        if isinstance(observation, tuple) and not self.observes:  # from the textbook env
            observation, outline = outlined(observation)
            encoding = fitting_encoding(outline, EnvConfig(self.config.casinos, count=None))
            observation = encoding.without_later_features(observation)
        batch, is_single = encoding.as_batch(observation)
        outputs, state = self.label(batch, encoding, state, episode_start, deterministic)
        raw_actions = sample_actions(self._apply_deterministic(outputs, deterministic), self._rng)
        legal = encoding.masks_in(batch).dot(_BITS[: encoding.actions])
        actions = self._checked_for_env(self._action_map.played(legal, raw_actions))
        return actions[0] if is_single else actions, state

    def act(self, env: Any) -> Any:
        """The action for the current state of a bj-gym env, or an array for a vector env."""
        base_env = unwrapped_env(env)
        if self.remembers:
            raise InputError(
                f"{self.name} has a memory, which act cannot keep; call its predict, and pass the "
                "returned state back at each step"
            )
        env_bets = base_env.config.bets
        policy = self if env_bets == self.env_bets else replace(self, env_bets=env_bets)
        actions = self._checked_for_env(policy.choose(base_env.tables()[1], self._rng))
        return actions if hasattr(base_env, "num_envs") else actions.item()

    def _checked_for_env(self, actions: Array) -> Array:
        """Return `actions`, but raise if they include a bet and the policy can sit out."""
        if 0 in self.own_bets and (actions >= PLAYS).any():
            self.check_never_sits_out()
        return actions

    def _query(
        self, views: Array, memory: Memory | None, tables: Array | None
    ) -> tuple[Array | slice, Array]:
        """Query the underlying policy in batches, skipping views where it has only one bet.

        Returns which views were queried, and the raw actions or probabilities for them.
        """
        rows: Array | slice = _ALL
        if memory and tables is None:
            tables = np.arange(len(views))
        if self.config.bankroll or self.config.rounds or any_bet(views["legal"]):
            # A policy with memory must see the betting step even if it has only one bet.
            if len(self.bets) == 1 and not (memory and self.config.bets):
                rows = np.flatnonzero(~is_bet(views["legal"]))
            views = self._policy_views(copy_records(views, rows))
        outputs = []
        for start in range(0, len(views), _BATCH_SIZE):
            batch = views[start : start + _BATCH_SIZE] if len(views) > _BATCH_SIZE else views
            if memory and tables is not None:
                table_ids = tables[rows][start : start + _BATCH_SIZE]
                output, state = self.decide(batch, *memory.get_state(table_ids), self.deterministic)
                memory.set_state(table_ids, state)
            else:
                output, _ = self.decide(batch, None, None, self.deterministic)
            outputs.append(self._apply_deterministic(output, self.deterministic))
        return rows, outputs[0] if len(outputs) == 1 else np.concatenate(outputs or [_NO_ACTIONS])

    def _policy_views(self, views: Array) -> Array:
        """Edit `views` in place to match the env that the policy reads.

        The legal bets become the policy's own bets. If the policy expects a session but is not
        playing one, it sees the bankroll and the rounds left at the start of its session.
        """
        bets_due = is_bet(views["legal"])
        views["legal"][bets_due] = self._action_map.legal_raw_bets(views["legal"][bets_due])
        views["bankroll"][np.isinf(views["bankroll"])] = self.config.bankroll or np.inf
        views["rounds_left"][views["rounds_left"] == 0] = self.config.rounds or 0
        return views

    def _apply_deterministic(self, outputs: Array, deterministic: bool) -> Array:
        """Make probabilities one-hot at the likeliest action, if play is deterministic."""
        if outputs.ndim == 1 or self.always_samples or not deterministic:
            return outputs
        return np.asarray(np.eye(outputs.shape[1])[greedy_actions(outputs, self.name)])

    @cached_property
    def _action_map(self) -> ActionMap:
        return ActionMap(
            self.bets, self.bets_by_action, bool(self.observes and self.config.bankroll)
        )


def greedy_actions(probs: Array, name: str) -> Array:
    """The likeliest action in each row. Warns if there is a tie."""
    if ((probs == probs.max(axis=1, keepdims=True)).sum(axis=1) > 1).any():
        warnings.warn(
            f"{name} gives several actions the same highest probability, and the first is played; "
            "pass deterministic=False (--stochastic) to sample from its probabilities",
            stacklevel=1,
        )
    return np.asarray(probs.argmax(axis=1))


def sample_actions(outputs: Array, rng: np.random.Generator) -> Array:
    """Sample an action from each row of probabilities. An array of actions is returned as is."""
    if outputs.ndim == 1:
        return outputs
    return np.asarray((outputs.cumsum(axis=1)[:, :-1] <= rng.random((len(outputs), 1))).sum(axis=1))


def unwrapped_env(env: Any) -> Any:
    base_env = env.unwrapped
    if not hasattr(base_env, "views"):
        raise InputError(
            "act needs one of bj-gym's own envs; for Gymnasium's sync vector env, "
            "call act on each env in env.envs"
        )
    return base_env
