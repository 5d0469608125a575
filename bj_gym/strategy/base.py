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
from bj_gym.observation.encoding import Observation
from bj_gym.policy.protocol import Adapter, Answer, Question
from bj_gym.policy.table import PolicyTable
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
        raise InputError(f"no observation shows all that {self.name} looks at; use its act(env)")

    def answer_views(self, views: Array, question: Question) -> Answer:
        if self.table:  # The count is taken for the shoe that is dealt, whatever it was made for.
            return self.table.decide(views, question.encoding.options.decks), None
        return self.decide(views), None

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
        offered = env.unwrapped.config.encoding.bets
        wanted = min(offered)
        if self.table and self.table.bets != (1,):
            for bet in set(self.table.bets) - set(offered):
                raise InputError(f"this strategy bets {bet:g}, but the env's bets are {offered}")
            wanted = self.table.bets[self.decide(views)[0] - PLAYS]
        most = min(wanted, views["bankroll"][0])
        return PLAYS + int(offered.index(max(bet for bet in offered if bet <= most)))

    def _view(self, hand: Cards, up: Cards, held: int, legal: Iterable[int] | None) -> Array:
        place, up_value = find_hand(hand, up, self.rules)
        held = as_int("hands", held, 1, MAX_HANDS)
        split_value = parse_cards(hand)[0].value * (held > 1)
        views = new_records(View)
        for name in ("key", "total", "soft", "pair", "length"):
            views[name] = getattr(all_hands(), name)[place]
        views["up"], views["unseen"] = up_value, full_shoe(self.rules.decks)
        views["legal"] = legal_sets(all_hands(), self.rules, split_value, held)[place]
        if legal is not None:
            views["legal"] &= sum({1 << STAND, *(1 << Action(action) for action in legal)})
        return views


class TableStrategy(Strategy):
    """A strategy that is a lookup table."""

    table: PolicyTable

    def __init__(self, name: str, rules: Rules, table: PolicyTable) -> None:
        self.name, self.rules, self.table = name, rules, table

    def decide(self, views: Array) -> Array:
        return np.asarray(self.table.decide(views, self.rules.decks))
