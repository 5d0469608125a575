"""A play that is worse than the best, as exact and whole-shoe grades list them."""

from dataclasses import dataclass

import numpy as np

from bj_gym.actions import INSURANCE, Action

DOES = ("stands", "hits", "doubles", "splits", "surrenders", "insures")


@dataclass(frozen=True)
class Mistake:
    """A play that is worse than the best.

    Attributes:
        hand: the player's hand.
        up: the dealer's up card.
        after_split: whether the hand came from a split.
        played: the policy's play.
        best: the best play.
        cost: what it gives up, in bets a round.
        frequency: how many times a round it is made.
        state: for a policy of the textbook's states, its (total, up card, usable ace). All the
            hands of that state are then summed, and `hand` is a total, such as "hard 11".
    """

    hand: str
    up: str
    after_split: bool
    played: Action
    best: Action
    cost: float
    frequency: float
    state: tuple[int, int, int] | None = None

    def __str__(self) -> str:
        does, should = DOES[self.played], self.best.name.lower()
        if self.played == INSURANCE:
            should = "decline"
        elif self.best == INSURANCE:
            does, should = "declines", "insure"
        where = " after a split" if self.after_split else ""
        cost = np.format_float_positional(100 * self.cost, 2, fractional=False, trim="-")
        name = self.state or f"{self.hand} v {self.up}{where}"
        return f"{name}: {does}, should {should}, {cost}% a round"
