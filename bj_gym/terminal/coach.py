"""Advice from the cards still unseen, the cost of mistakes, and the counting quiz."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bj_gym._compiled.records import Array
from bj_gym.actions import INSURANCE, SPLIT, Action, actions_in
from bj_gym.cards import ACE, TEN, card_name, parse_cards, value_name
from bj_gym.counting import HI_LO, CountSystem
from bj_gym.engine.settle import insurance_payoff
from bj_gym.rules import Rules, load_rules
from bj_gym.solver.game import may_run_out
from bj_gym.solver.solution import Solution
from bj_gym.strategy.base import Strategy
from bj_gym.strategy.chart import basic_strategy
from bj_gym.strategy.indices import count_strategy
from bj_gym.view import counts, new_counter

STANDARDS = ("perfect", "chart", "count")


class Values(NamedTuple):
    by_play: dict[Action, float]  # best first
    exact: bool


@dataclass
class Coach:
    corrects: bool = False
    quiz_every: int = 0  # rounds
    system: CountSystem = HI_LO
    standard: str = "perfect"
    mistakes: int = 0
    cost: float = 0.0  # in money
    asked: int = 0
    right: int = 0

    def strategy(self, rules: Rules) -> Strategy | None:
        """What the player is held to; None for the best play for the cards unseen."""
        if self.standard == "perfect":
            return None
        return (
            count_strategy(rules, self.system)
            if self.standard == "count"
            else basic_strategy(rules)
        )

    def running_count(self, rules: Rules, views: Array) -> float:
        return float(counts(views, new_counter(self.system, rules.decks))[0, 0])

    def summary(self) -> list[str]:
        lines = []
        if self.corrects:
            lines.append(f"Mistakes: {self.mistakes}, at an expected cost of ${self.cost:,.2f}.")
        if self.asked:
            lines.append(f"Count quiz: {self.right} of {self.asked} right.")
        return lines


def play_values(rules: Rules, views: Array, cards: Sequence[int], held: int) -> Values:
    """Each legal play's value in bets, for a seat that holds `held` hands."""
    view, exact = views[0], True
    legal = actions_in(int(view.legal))
    if INSURANCE in legal:
        values = {
            Action.STAND: 0.0,
            Action.INSURANCE: insurance_payoff(view.unseen[TEN - 1] / view.unseen.sum()),
        }
    elif view.up == TEN and view.unseen[ACE - 1] == view.unseen.sum() and rules.peek == "ace":
        values = dict.fromkeys(legal, -1.0)  # The unchecked ten can only have an ace under it.
    else:
        if held > 1:
            rules = load_rules(
                rules,
                max_hands=rules.max_hands and rules.max_hands - held + 1,
                double_any_cards=rules.double_any_cards and rules.double_after_split,
            )
        names = [card_name(card) for card in cards]
        in_view = [card.value - 1 for card in parse_cards(names)] + [view.up - 1]
        shoe = view.unseen + np.bincount(in_view, minlength=10)
        solution = Solution(rules, tuple(shoe.tolist()))
        values, exact = (
            solution.values(names, value_name(view.up)),
            not may_run_out(shoe, (rules.max_hands or 4) if SPLIT in legal else 1),
        )
    return Values({p: float(values[p]) for p in sorted(legal, key=lambda p: -values[p])}, exact)


def play_name(play: int, insuring: bool) -> str:
    return (
        "decline"
        if insuring and play == Action.STAND
        else "insure"
        if insuring
        else Action(play).name.lower()
    )
