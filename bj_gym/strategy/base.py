"""The base classes of the built-in strategies."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

import numpy as np

from bj_gym._compiled.records import Array, new_records
from bj_gym._inputs.errors import InputError
from bj_gym._inputs.values import as_int
from bj_gym.charts.table import PolicyTable
from bj_gym.game.actions import PLAYS, STAND, Action
from bj_gym.game.cards import Cards, full_shoe, parse_cards
from bj_gym.game.counting import CountSystem
from bj_gym.game.env_config import EnvConfig
from bj_gym.game.rules import MAX_HANDS, Rules
from bj_gym.game.view import View
from bj_gym.observation.encoding import Encoding, Observation
from bj_gym.observation.recognising import Outline, fitting_encoding, outlined
from bj_gym.policy.bound import BoundPolicy, unwrapped_env
from bj_gym.policy.from_views import from_table, from_views
from bj_gym.policy.protocol import State
from bj_gym.policy.source import Source
from bj_gym.solver.hands import all_hands, find_hand, legal_sets


class Strategy(ABC):
    """A built-in policy. `simulate`, `grade` and `compare` accept it, and it can advise a play."""

    name: str
    rules: Rules

    @property
    def bets(self) -> tuple[float, ...]:
        """The strategy's bet sizes. In `decide`, action `PLAYS + i` places `bets[i]`."""
        return (1.0,)

    @property
    def count(self) -> CountSystem | None:
        return None

    @property
    def env_kwargs(self) -> dict[str, Any]:
        """The arguments of an env with this strategy's rules, bets and counting system."""
        kwargs: dict[str, Any] = {"rules": self.rules}
        if self.count:
            kwargs["count"] = self.count.source
        placed = tuple(bet for bet in self.bets if bet)  # The envs have no bet of 0.
        if placed not in ((), (1,)):
            kwargs["bets"] = placed
        return kwargs

    @abstractmethod
    def decide(self, views: Array) -> Array:
        """Choose an action for each view."""

    def label(self, observations: Observation, encoding: Encoding) -> Array:
        """Choose an action for each observation in a batch, without access to the env."""
        raise InputError(f"{self.name} needs more than an observation shows; use its act(env)")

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
        """Recommend a legal play for one hand.

        Arguments:
            hand: the player's cards, such as "T 6".
            up: the dealer's up card.
            hands: the number of hands that the seat holds. If it is more than 1, the first card of
                `hand` is the card that was split.
            legal: the plays to choose from, for example to rule out a double that the player
                cannot afford. Standing is always allowed. None allows every legal play.

        Returns:
            The recommended `Action`.
        """
        return Action(self.decide(self._view(hand, up, hands, legal))[0])

    def act(self, env: Any) -> Any:
        """Choose an action for the current state of a bj-gym env, or an array for a vector env."""
        base_env = unwrapped_env(env)
        return _bound_to_env(self, base_env.encoding).act(base_env)

    def predict(
        self,
        observation: Observation,
        state: State = None,
        episode_start: Array | None = None,
        deterministic: bool = True,
    ) -> tuple[Any, State]:
        """Choose actions from observations in any form, as SB3's `predict` does.

        A count in the observation is assumed to be from this strategy's counting system.

        An observation does not list the env's bet sizes. When a bet is due, a flat-betting strategy
        therefore returns `STAND`, which the env replaces with its smallest bet. Any other strategy
        raises an error. Use `load_policy` to bind a strategy to an env's bets, or to observations
        with extra features.
        """
        observation, outline = outlined(observation)
        policy = _bound_to_outline(self, outline)
        if policy.config.rounds:  # A session player knows its env, and so its bets.
            return policy.predict(observation)
        actions, _ = policy.predict(policy.encoding.without_later_features(observation))
        if (actions.max(initial=0) if actions.ndim else actions) < PLAYS:
            return actions, None
        if self.bets != (1,):
            raise InputError(
                "a bet is due, and an observation does not say what the env's bets are; use "
                "strategy.act(env), or load_policy(strategy, env.unwrapped.env_kwargs).predict"
            )
        return actions * (actions < PLAYS), None

    def infer_config(self, outline: Outline) -> EnvConfig:
        """The config of the env that an observation is taken to come from."""
        config = EnvConfig((self.rules,), count=self.count, bets=self.env_kwargs.get("bets", ()))
        return fitting_encoding(outline, config).config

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


@lru_cache(maxsize=16)
def _bound_to_env(strategy: Strategy, encoding: Encoding) -> BoundPolicy:
    return strategy.bound_to(encoding.config)


@lru_cache(maxsize=16)
def _bound_to_outline(strategy: Strategy, outline: Outline) -> BoundPolicy:
    return strategy.bound_to(strategy.infer_config(outline))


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
            config.rules.require_finite_shoe("counting")
        return from_table(self.table, self.name, config)
