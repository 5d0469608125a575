"""`BoundPolicy`: the one player inside. Every door asks it, so all find the same player.

Whatever it is made from has its own bets, and numbers them as it likes. `BoundPolicy` answers in
the env's action numbers, by these rules:

- It plays by its chances only if it is not `deterministic`; otherwise it takes the likeliest.
- An illegal action stands, or places its smallest bet, as in the env that it reads.
- A policy without bets of its own places the env's smallest.
- A bet that cannot be paid becomes the largest that can.
"""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from bj_gym._compiled.records import Array, copy_records
from bj_gym._inputs.errors import InputError
from bj_gym.actions import PLAYS, STAND
from bj_gym.charts.table import PolicyTable
from bj_gym.config import EnvConfig
from bj_gym.counting import CountSystem
from bj_gym.observation.encoding import Encoding, Observation, encoding_of, fitting_encoding
from bj_gym.policy.info import PolicyInfo
from bj_gym.policy.memory import Memory
from bj_gym.policy.protocol import State
from bj_gym.rules import Rules, rules_name
from bj_gym.view import as_played, legal_bets, legal_masks
from bj_gym.wagers import listed

Decide: TypeAlias = Callable[[Array, State, Array | None, bool], tuple[Array, State]]
"""From views, a state, episode starts and `deterministic`, to actions or rows of their chances."""
Label: TypeAlias = Callable[[Observation, Encoding, State, Array | None, bool], tuple[Array, State]]
"""The same from a batch of observations."""

TABLE_COST, NET_COST, SOLVER_COST = 1, 4, 300
"""About how long a round takes each kind of policy. It is not timed, so that a seed repeats."""
_BATCH = 8192


@dataclass(frozen=True, repr=False)
class BoundPolicy:
    """What `load_policy` returns. It plays in `gym.make(policy.env_id, **policy.env_kwargs)`."""

    name: str
    config: EnvConfig  # of the env that it reads
    offered: tuple[float, ...]  # the bets of the env that it answers: in a session, the session's
    own_bets: tuple[float, ...]  # its own action `PLAYS + i` wants `own_bets[i]`
    decide: Decide
    label: Label
    source: PolicyInfo = PolicyInfo("")
    deterministic: bool = True
    always_samples: bool = False  # it is nothing but its chances, as `random` is
    observes: bool = False  # it reads the env's observations, and not a seat's view
    remembers: bool = False  # it must meet each episode whole, and be given its state back
    count: CountSystem | None = None  # that it bets by
    replies: Sequence[bool] = ()  # to the prompts so far: whether each was read
    sees: str = ""  # for results to print, where the config's observations would mislead
    textbook_ace: int = 0  # if it reads the textbook's states: its number for the dealer's ace
    cost: int = NET_COST  # for speed alone
    table: PolicyTable | None = None  # likewise: it lets compiled code play
    _rng: np.random.Generator = field(default_factory=lambda: np.random.default_rng(0))

    def __post_init__(self) -> None:
        if missing := set(self.bets) - set(self.menu):
            raise InputError(
                f"{self.name} bets {min(missing):g}, but the env's bets are {listed(self.offered)}"
            )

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

    @property
    def policy_source(self) -> PolicyInfo:
        fixed_observations = self.source.fixed_observations or self.observes
        return replace(
            self.source,
            name=self.name,
            env_kwargs=self.env_kwargs,
            fixed_observations=fixed_observations,
        )

    @property
    def bets(self) -> tuple[float, ...]:
        """Those that it may want to place."""
        return self.own_bets or (min(self.offered, default=1.0),)

    @cached_property
    def menu(self) -> tuple[float, ...]:
        """Action `PLAYS + i` places `menu[i]`. Sitting out, which no env offers, comes last."""
        return self.offered + (0.0,) * (0 in self.bets) if self.offered else self.bets

    def check_never_sits_out(self) -> None:
        if 0 in self.bets:
            raise InputError(f"{self.name} bets 0, but in an env nobody sits out; use simulate")

    def new_memory(self, tables: int) -> Memory | None:
        return Memory(tables) if self.remembers else None

    def choose(
        self,
        views: Array,
        rng: np.random.Generator,
        memory: Memory | None = None,
        tables: Array | None = None,
    ) -> Array:
        """The action that is played in each view. A `memory` needs the `tables` of the views."""
        rows, answers = self._ask(views, memory, tables)
        asked = np.zeros(len(views), np.int64)
        asked[rows] = sample_actions(answers, rng)
        return self._played(views["legal"], asked)

    def choose_bets(
        self,
        views: Array,
        rng: np.random.Generator,
        memory: Memory | None = None,
        money: float = np.inf,
    ) -> Array:
        """The bet that is placed at every table, by a player who has this much money."""
        menu = np.array(self.menu)
        if len(menu) == 1 and not memory:
            return np.full(len(views), menu[0])
        views["legal"] = legal_bets(menu, money)
        return np.asarray(menu[self.choose(views, rng, memory, np.arange(len(views))) - PLAYS])

    def raw_probs(
        self, views: Array, memory: Memory | None = None, tables: Array | None = None
    ) -> Array:
        """[view, own action]: the chance of asking for each, legal or not."""
        rows, answers = self._ask(views, memory, tables)
        actions = np.eye(PLAYS + len(self.bets))
        probs = np.tile(actions[STAND], (len(views), 1))
        probs[rows] = actions[answers] if answers.ndim == 1 else answers @ actions[: len(answers.T)]
        return probs

    def probs(
        self, views: Array, memory: Memory | None = None, tables: Array | None = None
    ) -> Array:
        """[view, action]: the chance of playing each."""
        asked = self.raw_probs(views, memory, tables)
        rows, actions = np.nonzero(asked)
        probs = np.zeros((len(views), PLAYS + len(self.menu)))
        np.add.at(probs, (rows, self._played(views["legal"][rows], actions)), asked[rows, actions])
        return probs

    def repeats(self, views: Array, probs: Array) -> bool:
        """Whether it gives these `probs` again. If not, it draws its own actions."""
        return self.source.is_computed or np.allclose(probs, self.probs(views), 0, 1e-6)

    def predict(
        self,
        observation: Observation,
        state: State = None,
        episode_start: Array | None = None,
        deterministic: bool = True,
    ) -> tuple[Any, State]:
        """As in SB3: a legal action for one observation, or an array of them for a batch."""
        encoding = encoding_of(self.config)
        if isinstance(observation, tuple) and not self.observes:  # from the textbook env
            textbook = EnvConfig(self.config.casinos, count=None)
            encoding, observation = fitting_encoding(observation, textbook)
        batch, is_one = encoding.as_batch(observation)
        answers, state = self.label(batch, encoding, state, episode_start, deterministic)
        asked = sample_actions(self._settled(answers, deterministic), self._rng)
        masks = encoding.masks_in(batch)
        actions = self._for_an_env(self._played(masks @ (1 << np.arange(masks.shape[1])), asked))
        return actions[0] if is_one else actions, state

    def act(self, env: Any) -> Any:
        """Its action in a bj-gym env as that now stands; for a vector env, an array."""
        game = unwrapped_env(env)
        if self.remembers:
            raise InputError(f"{self.name} has a memory; call its predict, and keep its state")
        seated = replace(self, offered=game.config.bets)
        actions = self._for_an_env(seated.choose(game.views(), self._rng))
        return actions if hasattr(game, "num_envs") else int(actions[0])

    def _for_an_env(self, actions: Array) -> Array:
        if (actions >= PLAYS).any():
            self.check_never_sits_out()
        return actions

    def _ask(
        self, views: Array, memory: Memory | None, tables: Array | None
    ) -> tuple[Array, Array]:
        """The views that it is asked about; and there, its own actions or their chances."""
        rows, is_bet = np.arange(len(views)), _is_bet(views["legal"])
        if is_bet.any() or self.config.bankroll or self.config.rounds:
            # A memory must see a bet even where there is no choice.
            if len(self.bets) == 1 and not (memory and self.config.bets):
                rows = rows[~is_bet]
            views = self._as_shown(copy_records(views, rows))
        answers = []
        for start in range(0, len(rows), _BATCH):
            part = slice(start, start + _BATCH)
            at = rows[part] if tables is None else tables[rows[part]]
            state, starts = memory.recall(at) if memory else (None, None)
            answer, state = self.decide(views[part], state, starts, self.deterministic)
            if memory:
                memory.keep(at, state)
            answers.append(self._settled(answer, self.deterministic))
        return rows, np.concatenate(answers) if answers else rows

    def _as_shown(self, views: Array) -> Array:
        """With its own bets as the legal ones. Outside a session, it sees the start of one."""
        is_bet = _is_bet(views["legal"])
        views["legal"][is_bet] = self._open_bets(views["legal"][is_bet])
        views["bankroll"][np.isinf(views["bankroll"])] = self.config.bankroll or np.inf
        views["rounds_left"][views["rounds_left"] == 0] = self.config.rounds or 0
        return views

    def _settled(self, answers: Array, deterministic: bool) -> Array:
        if answers.ndim == 1 or self.always_samples or not deterministic:
            return answers
        return np.asarray(np.eye(answers.shape[1])[greedy_actions(answers, self.name)])

    @cached_property
    def _places(self) -> Array:
        """The action for each of its own bets."""
        return np.array([PLAYS + self.menu.index(bet) for bet in self.bets])

    def _open_bets(self, legal: Array) -> Array:
        """Sets of its own bets: all of them, unless its observations show which it can pay."""
        if not (self.observes and self.config.bankroll):
            return np.full(len(legal), 2 ** len(self.bets) - 1 << PLAYS)
        can_pay = legal[:, None] >> self._places & 1
        return np.asarray(can_pay @ (1 << PLAYS + np.arange(len(self.bets))))

    def _played(self, legal: Array, asked: Array) -> Array:
        """The env's actions, for its own."""
        played, bets = as_played(legal, asked, 0), np.flatnonzero(_is_bet(legal))
        if len(bets):
            own = as_played(self._open_bets(legal[bets]), asked[bets], int(np.argmin(self.bets)))
            played[bets] = self._places[own - PLAYS]
            short, menu = bets[legal[bets] >> played[bets] & 1 == 0], np.array(self.menu)
            can_pay = legal_masks(legal[short] >> PLAYS, len(menu))
            is_within = can_pay & (menu < menu[played[short] - PLAYS, None])
            played[short] = PLAYS + np.where(is_within, menu, -menu).argmax(axis=1)
        return np.asarray(played)


def _is_bet(legal: Array) -> Array:
    return np.asarray(legal >> STAND & 1 == 0)


def greedy_actions(probs: Array, name: str) -> Array:
    if ((probs == probs.max(axis=1, keepdims=True)).sum(axis=1) > 1).any():
        warnings.warn(
            f"{name} gives even chances, and the first of those actions is played; "
            "pass deterministic=False (--stochastic) to play by its chances",
            stacklevel=1,
        )
    return np.asarray(probs.argmax(axis=1))


def sample_actions(answers: Array, rng: np.random.Generator) -> Array:
    """Actions, from actions or rows of chances."""
    if answers.ndim == 1:
        return answers
    return np.asarray((answers.cumsum(axis=1)[:, :-1] <= rng.random((len(answers), 1))).sum(axis=1))


def unwrapped_env(env: Any) -> Any:
    if not hasattr(env.unwrapped, "views"):
        raise InputError(
            "act needs one of bj-gym's own envs; for Gymnasium's sync vector env, "
            "ask about each of env.envs"
        )
    return env.unwrapped
