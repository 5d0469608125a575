"""The value of every play of every hand, for one shoe.

Values here are *joint*: where the dealer peeks, they average "the payoff if the dealer has no
natural, else 0". Nothing is conditioned on the peek, so the hole card is a card like any other
and values add up linearly. Dividing by `alive` gives the value once the peek has found nothing.
"""

import numpy as np

from bj_gym._compiled.jit import entry
from bj_gym._compiled.records import Array
from bj_gym.actions import DOUBLE, HIT, PLAYS, STAND, SURRENDER
from bj_gym.cards import ACE, TEN
from bj_gym.rules import Rules
from bj_gym.solver.dealer import NATURAL, dealer_odds
from bj_gym.solver.hands import BUST, VALUES, Hands, is_charlie
from bj_gym.view import legal_masks


class HandValues:
    """A list of hands against each up card, dealt from one shoe. Arrays are [hand, up - 1]."""

    def __init__(self, hands: Hands, shoe: Array, rules: Rules) -> None:
        self.hands = hands
        self.left = np.maximum(shoe - hands.counts, 0.0)  # the up card is still in
        self._peeks = rules.peek != "never"
        self.natural = np.empty((len(hands), 10))
        self._stand = np.empty((len(hands), 10))
        wins = np.sign(hands.total - np.arange(17, 22)[:, None])
        wins[:, is_charlie(hands, rules)] = 1
        can_bust = self.left @ VALUES >= 17  # Else the shoe runs out first, which counts as a push.
        for up in VALUES:
            odds = dealer_odds(self.left, int(up), rules.hit_soft_17)
            self.natural[:, up - 1] = odds[NATURAL]
            self._stand[:, up - 1] = (1 - odds.sum(axis=0)) * can_bust + (
                odds[:NATURAL] * wins
            ).sum(axis=0)
        self.alive = 1 - self.natural * self._peeks
        """The chance that the hand is played at all."""
        lost_to_natural = self.natural * (not self._peeks)
        self._stand -= lost_to_natural
        self._surrender = -(1 - self.natural) / 2 - lost_to_natural

    def values(self, policy: Array, legal: Array | None = None) -> Array:
        """[hand, up - 1, play], with later plays chosen by the chances in `policy`.

        Given `legal` sets, `policy` is instead filled with the best plays. Splits are left at 0.
        """
        values = np.zeros((len(self.hands), 10, PLAYS))
        values[..., STAND], values[..., SURRENDER] = self._stand, self._surrender
        choose = np.zeros(0, np.int32) if legal is None else legal
        worth = np.empty((len(self.hands), 10))
        _back_up(self.hands.children, self.left, self._peeks, choose, policy, values, worth)
        return values

    def visit_probs(self, start: Array, policy: Array) -> Array:
        """The chance of holding each hand, from the chances of starting with it."""
        visits = start.copy()
        _push_on(self.hands.children, self.left, policy, visits)
        return visits


def best_plays(values: Array, legal: Array) -> Array:
    """The best legal play along the last axis; `legal` broadcasts over the others."""
    return np.asarray(np.where(legal_masks(legal, PLAYS), values, -np.inf).argmax(axis=-1))


@entry
def _back_up(
    children: Array,
    left: Array,
    peeks: bool,
    choose: Array,
    policy: Array,
    values: Array,
    worth: Array,
) -> None:
    for hand in range(len(children)):
        cards = left[hand].sum() - 1
        for up in range(10):
            completes = ACE + TEN - 2 - up if peeks and up + 1 in (ACE, TEN) else -1
            hit = double = 0.0
            for value in range(10):
                ways, child = max(left[hand, value] - (value == up), 0.0), children[hand, value]
                if child != BUST:
                    hit += ways * worth[child, up]
                    double += ways * values[child, up, STAND]
                    continue
                if completes >= 0:
                    ways *= 1 - (left[hand, completes] - (value == completes)) / max(cards - 1, 1.0)
                hit -= ways
                double -= ways
            values[hand, up, HIT] = hit / max(cards, 1.0)
            values[hand, up, DOUBLE] = 2 * double / max(cards, 1.0)
            if len(choose):
                best = STAND
                for play in (HIT, DOUBLE, SURRENDER):
                    if choose[hand] >> play & 1 and values[hand, up, play] > values[hand, up, best]:
                        best = play
                policy[hand, up, best] = 1.0
            worth[hand, up] = 0.0
            for play in range(PLAYS):
                worth[hand, up] += policy[hand, up, play] * values[hand, up, play]


@entry
def _push_on(children: Array, left: Array, policy: Array, visits: Array) -> None:
    for hand in range(len(children) - 1, -1, -1):
        cards = max(left[hand].sum() - 1, 1.0)
        for up in range(10):
            hits = visits[hand, up] * policy[hand, up, HIT] / cards
            if hits:
                for value in range(10):
                    child = children[hand, value]
                    if child != BUST:
                        visits[child, up] += hits * max(left[hand, value] - (value == up), 0.0)
