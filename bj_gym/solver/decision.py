"""The value of one decision, for the cards that are then unseen."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bj_gym._compiled.records import Array
from bj_gym.actions import INSURANCE, SPLIT, Action, actions_in
from bj_gym.cards import ACE, TEN, card_name, parse_cards, value_name
from bj_gym.rules import Rules, load_rules
from bj_gym.solver.game import may_run_out
from bj_gym.solver.solution import Solution


class PlayValues(NamedTuple):
    by_play: dict[Action, float]  # best first
    exact: bool


def play_values(rules: Rules, views: Array, cards: Sequence[int], held: int) -> PlayValues:
    """Each legal play's value in bets, for a seat that holds `held` hands."""
    view, exact = views[0], True
    legal = actions_in(int(view.legal))
    if INSURANCE in legal:
        values = {
            Action.STAND: 0.0,
            Action.INSURANCE: 1.5 * view.unseen[TEN - 1] / view.unseen.sum() - 0.5,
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
    return PlayValues({p: float(values[p]) for p in sorted(legal, key=lambda p: -values[p])}, exact)
