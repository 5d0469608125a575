"""Advice from the cards still unseen, the cost of mistakes, and the counting quiz."""

import math
from dataclasses import dataclass
from typing import cast

from bj_gym._compiled.records import Array
from bj_gym.game.actions import PLAYS, Action
from bj_gym.game.counting import HI_LO, NO_COUNTING, Counting, CountSystem
from bj_gym.game.rules import Rules
from bj_gym.game.true_count import counts, new_counter
from bj_gym.strategy.base import Strategy
from bj_gym.strategy.chart import basic_strategy
from bj_gym.strategy.counter import CountStrategy, count_strategy

STANDARDS = ("perfect", "chart", "count")


@dataclass
class Coach:
    corrects: bool = False
    quiz_every: int = 0  # rounds
    system: CountSystem = HI_LO
    standard: str = "perfect"
    counting: Counting = NO_COUNTING
    mistakes: int = 0
    cost: float = 0.0  # in money
    quiz_questions: int = 0
    quiz_correct: int = 0
    _counter: Strategy | None = None

    def strategy(self, rules: Rules) -> Strategy | None:
        """The strategy that the player is judged by; None means optimal for the unseen cards."""
        if self.standard == "perfect":
            return None
        if self.standard == "chart":
            return basic_strategy(rules)
        if not self._counter or self._counter.rules != rules:
            self._counter = count_strategy(rules, self.system, **self.counting.given)
        return self._counter

    def bet(self, rules: Rules, views: Array) -> float | None:
        """What the player's own ramp bets now, in money; None if none was given."""
        counter = self.strategy(rules) if self.counting.ramp else None
        if not counter:
            return None
        return float(counter.bets[counter.decide(views)[0] - PLAYS] * rules.min_bet)

    def count_for_bets(self, rules: Rules, views: Array) -> str:
        """Describe the count on which the ramp bases its bet."""
        table = cast(CountStrategy, self.strategy(rules)).table
        count = counts(views, table.counters(rules.deck_count)[-1:]).true[0]
        kind = "running" if self.counting.true_count == "running" else "true"
        return f"a {kind} count of {math.floor(count + 1e-9):+d}"

    def running_count(self, rules: Rules, views: Array) -> float:
        return float(counts(views, new_counter(self.system, rules.deck_count)).running[0])

    def summary(self) -> list[str]:
        lines = []
        if self.corrects:
            lines.append(f"Mistakes: {self.mistakes}, at an expected cost of ${self.cost:,.2f}.")
        if self.quiz_questions:
            lines.append(f"Count quiz: {self.quiz_correct} of {self.quiz_questions} right.")
        return lines


def play_name(play: int, before_peek: bool) -> str:
    if play == Action.STAND and before_peek:
        return "decline"
    return "insure" if play == Action.INSURANCE else Action(play).name.lower()
