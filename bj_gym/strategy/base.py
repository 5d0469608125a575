"""What all built-in strategies can do."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Any

import numpy as np

from bj_gym._compiled.records import Array, new_records
from bj_gym._inputs.errors import InputError
from bj_gym._inputs.values import as_int
from bj_gym.actions import PLAYS, STAND, Action
from bj_gym.cards import Cards, full_shoe, parse_cards
from bj_gym.charts.table import PolicyTable
from bj_gym.config import EnvConfig
from bj_gym.counting import CountSystem
from bj_gym.observation.encoding import Encoding, Observation, fitting_encoding
from bj_gym.policy.bound import BoundPolicy, unwrapped_env
from bj_gym.policy.protocol import State
from bj_gym.policy.source import Source
from bj_gym.policy.viewing import from_table, from_views
from bj_gym.rules import MAX_HANDS, Rules
from bj_gym.solver.hands import all_hands, find_hand, legal_sets
from bj_gym.view import View


class Strategy(ABC):
    """A way to play that `simulate`, `grade` and `compare` accept, and that gives advice."""

    name: str
    rules: Rules

    @property
    def bets(self) -> tuple[float, ...]:
        """Its action `PLAYS + i` places `bets[i]`, however an env numbers them."""
        return (1.0,)

    @property
    def count(self) -> CountSystem | None:
        return None

    @property
    def env_kwargs(self) -> dict[str, Any]:
        """The env that has its rules and its bets, and shows its count."""
        found: dict[str, Any] = {"rules": self.rules}
        if self.count:
            found["count"] = self.count.source
        placed = tuple(bet for bet in self.bets if bet)  # In the envs, nobody sits out.
        if placed not in ((), (1,)):
            found["bets"] = placed
        return found

    @abstractmethod
    def decide(self, views: Array) -> Array:
        """An action for each view."""

    def label(self, observations: Observation, encoding: Encoding) -> Array:
        """An action for each stored observation."""
        raise InputError(f"no observation shows all that {self.name} looks at; use its act(env)")

    @property
    def policy_source(self) -> Source:
        reference = "a reference, which is not learned and does not read the task's observations"
        return Source(
            self.name,
            self.bound_to,
            kind="built-in",
            env_kwargs=self.env_kwargs,
            is_computed=True,
            reference=reference,
        )

    def bound_to(self, config: EnvConfig, deterministic: bool = True) -> BoundPolicy:
        return from_views(self.decide, self.label, self.name, config, self.bets)

    def advise(
        self, hand: Cards, up: Cards, *, hands: int = 1, legal: Iterable[int] | None = None
    ) -> Action:
        """A legal play for one hand.

        Arguments:
            hand: the player's cards, such as "T 6".
            up: the dealer's up card.
            hands: how many the seat holds. Above 1, the first card of `hand` is the one that was
                split.
            legal: the plays to choose among, as when the money for a double is lacking.

        Returns:
            The play.
        """
        return Action(self.decide(self._view(hand, up, hands, legal))[0])

    def act(self, env: Any) -> Any:
        """This strategy's action in a bj-gym env as it now stands; for a vector env, an array."""
        return self.bound_to(unwrapped_env(env).config).act(env)

    def predict(
        self,
        observation: Observation,
        state: State = None,
        episode_start: Array | None = None,
        deterministic: bool = True,
    ) -> tuple[Any, State]:
        """As in SB3, for observations in any form. A count in them is taken to be this strategy's.

        An observation does not say what the env's bets are. So where a bet is due, a flat bettor
        answers with a stand, for which the env places its smallest bet; and any other is refused.
        `load_policy` binds a strategy to an env's bets, and to observations with more in them.
        """
        config, observation = self._fitted(observation)
        actions, _ = self.bound_to(config).predict(observation)
        if config.rounds or not np.any(actions >= PLAYS):  # A session's player knows its env.
            return actions, None
        if self.bets != (1,):
            raise InputError(
                "a bet is due, and an observation does not say what the env's bets are; use "
                "strategy.act(env), or load_policy(strategy, env.unwrapped.env_kwargs).predict"
            )
        return actions * (actions < PLAYS), None

    def _fitted(self, observation: Observation) -> tuple[EnvConfig, Observation]:
        """An env that gives such observations; and as much of them as that env shows."""
        own = EnvConfig((self.rules,), count=self.count, bets=self.env_kwargs.get("bets", ()))
        encoding, observation = fitting_encoding(observation, own)
        return encoding.config, observation

    def _view(self, hand: Cards, up: Cards, held: int, legal: Iterable[int] | None) -> Array:
        place, up_value = find_hand(hand, up, self.rules)
        held = as_int("hands", held, 1, MAX_HANDS)
        split_value = parse_cards(hand)[0].value if held > 1 else 0
        views = new_records(View)
        for name in ("key", "total", "soft", "pair", "length"):
            views[name] = getattr(all_hands(), name)[place]
        views["up"], views["unseen"] = up_value, full_shoe(self.rules.deck_count)
        views["legal"] = legal_sets(all_hands(), self.rules, split_value, held)[place, up_value - 1]
        if legal is not None:
            views["legal"] &= sum({1 << STAND, *(1 << Action(action) for action in legal)})
        return views


class TableStrategy(Strategy):
    """A strategy that is a lookup table."""

    def __init__(self, name: str, rules: Rules, table: PolicyTable) -> None:
        self.name, self.rules, self.table = name, rules, table

    @property
    def bets(self) -> tuple[float, ...]:
        return self.table.bets

    @property
    def count(self) -> CountSystem | None:
        return self.table.count

    def decide(self, views: Array) -> Array:
        return np.asarray(self.table.decide(views, self.rules.deck_count))

    def label(self, observations: Observation, encoding: Encoding) -> Array:
        return self.table.read(observations, encoding)

    def bound_to(self, config: EnvConfig, deterministic: bool = True) -> BoundPolicy:
        if self.count:
            config.rules.need_a_shoe("counting")
        return from_table(self.table, self.name, config)
