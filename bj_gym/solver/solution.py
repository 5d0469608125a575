"""`solve` and `Solution`: the solver's public interface."""

from collections.abc import Sequence
from functools import cached_property, lru_cache

import numpy as np

from bj_gym._inputs.errors import InputError
from bj_gym.game.actions import SURRENDER, Action, actions_in
from bj_gym.game.cards import TEN, Cards, value_name
from bj_gym.game.rule_loading import RulesSource, load_rules
from bj_gym.game.rules import Rules, read_shoe
from bj_gym.solver.dealer import removal_of
from bj_gym.solver.game import Game
from bj_gym.solver.hands import VALUES, find_hand, offers_early_surrender


class Solution:
    """The exact values of a round under optimal play, without insurance.

    The play is composition-dependent: it depends on the cards in the hand, not only on their total.
    """

    def __init__(self, rules: Rules, shoe: tuple[int, ...]) -> None:
        self.rules = rules
        self.shoe = shoe

    @cached_property
    def _game(self) -> Game:
        return game_of(self.rules, self.shoe)

    @cached_property
    def ev(self) -> float:
        """The expected profit of a round, in bets."""
        return self._game.ev

    @property
    def exact(self) -> bool:
        """False if `ev` relies on an approximation, which `note` then describes."""
        return not self.note

    @cached_property
    def note(self) -> str:
        """Why `ev` is approximate, or "" if it is exact."""
        return self._game.approximation()

    def values(self, hand: Cards, up: Cards) -> dict[Action, float]:
        """The expected profit of each legal play, in bets, with optimal play afterwards.

        If the dealer peeks under this up card, the values assume that the peek found no natural. If
        the dealer does not peek, or surrender is offered before the peek, the values include the
        risk of a dealer's natural.
        """
        place, up_value = find_hand(hand, up, self.rules)
        game = self._game
        needed = game.hands.counts[place] + (up_value == VALUES)
        lacking = VALUES[removal_of(self.rules) * needed > self.shoe]
        if len(lacking):
            value = lacking[0]
            raise InputError(
                f"the hand and up card need {needed[value - 1]} cards of value "
                f"{value_name(value)}, but the shoe has {self.shoe[value - 1]}"
            )
        alive = game.hand_values.alive[place, up_value - 1]
        is_early = (
            offers_early_surrender(self.rules)[up_value - 1]
            and game.legal[place, up_value - 1] >> SURRENDER & 1
        )
        lost = 0.0
        if is_early or (self.rules.peek == "ace" and up_value == TEN):
            lost, alive = game.lost_at_peek[place, up_value - 1], 1.0
        if alive <= 0:
            raise InputError("with that shoe, the dealer is certain to have a natural")
        legal = actions_in(game.legal[place, up_value - 1])
        values = (game.values if Action.SPLIT in legal else game.unsplit)[place, up_value - 1]
        return {action: float((values[action] - lost) / alive) for action in legal}

    def __repr__(self) -> str:
        return f"Solution(ev={self.ev:.9f}, exact={self.exact})"


@lru_cache(maxsize=4)
def game_of(rules: Rules, shoe: tuple[int, ...]) -> Game:
    return Game(rules, np.array(shoe))


def solve(rules: RulesSource = "stardust", shoe: Sequence[int] | str | None = None) -> Solution:
    """Solve one round exactly, with the optimal play for each set of cards and no insurance.

    Arguments:
        rules: a casino's name, a rules file, a mapping or a `Rules`.
        shoe: the number of cards of each value before the deal, ace to ten. None is a fresh shoe.

    Returns:
        A `Solution`, with the value of the round and of each play of any hand.
    """
    loaded = load_rules(rules)
    return Solution(loaded, read_shoe(shoe, loaded))
