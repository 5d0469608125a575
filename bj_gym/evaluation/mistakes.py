"""`Mistake`: a suboptimal play, as listed by exact and whole-shoe grades."""

from dataclasses import dataclass

import numpy as np

from bj_gym.game.actions import INSURANCE, Action

DOES = ("stands", "hits", "doubles", "splits", "surrenders", "insures")


@dataclass(frozen=True)
class Mistake:
    """A play that has a lower value than the optimal play.

    Attributes:
        hand: the player's hand.
        up: the dealer's up card.
        after_split: whether the hand came from a split.
        played: the policy's play.
        best: the optimal play.
        cost: the expected profit that this mistake loses, in bets per round.
        frequency: the expected number of times that the mistake is made in a round.
        state: the (total, up card, usable ace) state, for a policy that observes the textbook env.
            The mistake then covers all the hands of that state, and `hand` is a total, such as
            "hard 11".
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
        return f"{name}: {does}, should {should}, {cost}% per round"
