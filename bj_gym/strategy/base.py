"""What all built-in strategies can do."""

from abc import abstractmethod
from collections.abc import Iterable
from typing import Any

import numpy as np

from bj_gym._compiled.records import Array, new_records
from bj_gym._inputs.errors import InputError
from bj_gym._inputs.values import as_int
from bj_gym.actions import PLAYS, STAND, Action
from bj_gym.cards import Cards, full_shoe, parse_cards
from bj_gym.charts.table import PolicyTable, bets_as_offered
from bj_gym.observation.encoding import Observation, fitting_encoding
from bj_gym.observation.features import Options
from bj_gym.policy.bound import BoundPolicy
from bj_gym.policy.protocol import Adapter, Answer, Question, State
from bj_gym.rules import MAX_HANDS, Rules
from bj_gym.solver.hands import all_hands, find_hand, legal_sets
from bj_gym.view import View


class Strategy(Adapter):
    """A way to play that `simulate`, `grade` and `compare` accept, and that gives advice."""

    rules: Rules
    reads_observations = False

    @property
    def env_kwargs(self) -> dict[str, Any]:
        return {"rules": self.rules}

    @abstractmethod
    def decide(self, views: Array) -> Array:
        """An action for each view."""

    def answer(self, observations: Observation, question: Question) -> Answer:
        if not self.table:
            raise InputError(
                f"no observation shows all that {self.name} looks at; use its act(env)"
            )
        return self.table.read(observations, question.encoding), None

    def answer_views(self, views: Array, question: Question) -> Answer:
        return super().answer_views(views, question) if self.table else (self.decide(views), None)

    def advise(
        self, hand: Cards, up: Cards, *, hands: int = 1, legal: Iterable[int] | None = None
    ) -> Action:
        """A legal play for `hand` against `up`.

        `hands` is how many the seat holds; above 1, the first card of `hand` is the one that was
        split. `legal` narrows the choice further, as when the money for a double is lacking.
        """
        return Action(self.decide(self._view(hand, up, hands, legal))[0])

    def act(self, env: Any) -> int:
        """This strategy's action in a bj-gym env, as that env now stands."""
        views = env.unwrapped.views()
        if views["total"][0]:
            return int(self.decide(views)[0])
        offered, bets = env.unwrapped.config.encoding.bets, self.bets or (1,)
        wanted = bets_as_offered(
            self.decide(views) if bets != (1,) else np.array([PLAYS]), bets, offered
        )
        most = min(offered[wanted[0] - PLAYS], views["bankroll"][0])
        return PLAYS + int(offered.index(max(bet for bet in offered if bet <= most)))

    def predict(
        self,
        observation: Observation,
        state: State = None,
        episode_start: Array | None = None,
        deterministic: bool = True,
    ) -> tuple[Any, State]:
        """As in SB3, for observations in any form. A count in them is taken to be this strategy's.

        `load_policy` binds a strategy to observations with more in them.
        """
        count, bets = self.table.count if self.table else None, self.bets or (1,)
        options = Options(self.rules.deck_count, count, bets=bets * (len(bets) > 1))
        encoding, observation = fitting_encoding(observation, options)
        return BoundPolicy(self.name, self, self.rules, encoding, {}).predict(observation)

    def _view(self, hand: Cards, up: Cards, held: int, legal: Iterable[int] | None) -> Array:
        place, up_value = find_hand(hand, up, self.rules)
        held = as_int("hands", held, 1, MAX_HANDS)
        split_value = parse_cards(hand)[0].value * (held > 1)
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

    table: PolicyTable

    def __init__(self, name: str, rules: Rules, table: PolicyTable) -> None:
        self.name, self.rules, self.table = name, rules, table

    def decide(self, views: Array) -> Array:
        return np.asarray(self.table.decide(views, self.rules.deck_count))
