"""A whole round, played as well as it can be."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from bj_gym._compiled.records import Array
from bj_gym.actions import PLAYS, SPLIT, STAND
from bj_gym.cards import TEN
from bj_gym.rules import Rules
from bj_gym.solver.hands import VALUES, all_hands, legal_sets
from bj_gym.solver.splits import MOST_HANDS, Split, Turn, share_alike
from bj_gym.solver.values import HandValues, best_plays

_TOLERANCE = 1e-9
_LONGEST_HAND, _LONGEST_DEALER = 30, 26
"""The most points that a hand can take, counting aces as 1."""


def may_run_out(shoe: Array, hands: int) -> bool:
    """Whether a shoe has too few points to be sure of lasting a round of so many hands."""
    return bool(VALUES @ shoe < _LONGEST_HAND * hands + _LONGEST_DEALER)


class Game:
    """One set of rules and one shoe, whose counts may be fractions. Arrays are [hand, up - 1].

    Splits follow the convention known as CDZ-: a split hand takes the play that is best for the
    same cards unsplit, and a pair is resplit while it may be.
    """

    def __init__(self, rules: Rules, shoe: Array) -> None:
        self.rules, self.shoe = rules, np.asarray(shoe, float)
        self.hands = all_hands()
        self.hand_values = HandValues(self.hands, self.shoe, rules)
        self.legal = legal_sets(self.hands, rules)
        self.naturals = (self.hands.length == 2) & (self.hands.total == 21)
        self.splits = [Split(int(v), self.shoe, rules) for v in VALUES if rules.max_hands != 1]
        self.unsplit = self.hand_values.values(np.zeros((len(self.hands), 10, PLAYS)), self.legal)
        self.unsplit[self.naturals, :, STAND] = rules.blackjack_pays * (
            1 - self.hand_values.natural[self.naturals]
        )

    @cached_property
    def start(self) -> Array:
        """The chance of being dealt each hand and up card."""
        counts, cards = self.hands.counts, self.shoe.sum()
        dealt = self.hands.length == 2
        ways = np.where(counts == 2, np.maximum(self.shoe * (self.shoe - 1), 0), self.shoe**counts)
        ways = ways.prod(axis=1) * np.where(counts.max(axis=1) == 2, 1, 2) * dealt
        ways[self.hands.pair == TEN] *= share_alike(self.rules, 1)
        ways[-1] *= 1 - share_alike(self.rules, 1)
        start = ways[:, None] * self.hand_values.left / (cards * (cards - 1) * (cards - 2))
        return np.asarray(start / start.sum())

    @cached_property
    def values(self) -> Array:
        """[hand, up - 1, play]: joint values (see `solver.values`), with best play afterwards."""
        values = self.unsplit.copy()
        for split in self.splits:
            values[split.hands.place[split.pair], :, SPLIT] = self.split_value(split)
        return values

    @cached_property
    def best(self) -> Array:
        return best_plays(self.values, self.legal[:, None])

    @cached_property
    def ev(self) -> float:
        return self.round_value(np.take_along_axis(self.values, self.best[..., None], -1)[..., 0])

    def round_value(self, worth: Array) -> float:
        """The mean of a round, from each hand's joint value."""
        lost_at_peek = (1 - self.hand_values.alive) * ~self.naturals[:, None]
        return float((self.start * (worth - lost_at_peek)).sum())

    def split_policy(self, split: Split) -> Array:
        """The plays of a split hand that is not resplit, as chances."""
        legal = split.legal(Turn(split.limit, 0))
        return np.asarray(
            np.eye(PLAYS)[best_plays(self.unsplit[split.hands.place], legal[:, None])]
        )

    def split_value(self, split: Split, resplits: Callable[[Turn], Array] | None = None) -> Array:
        """By up card, with pairs resplit always, or else with the chances in `resplits`."""
        policy, total = self.split_policy(split), np.zeros(10)
        chance = resplits or (lambda turn: np.ones(10))
        worths: dict[int, Array] = {}
        for turn, removed, weight in split.terms(
            chance, (lambda t: t) if resplits else split.alike
        ):
            if removed not in worths:
                values = split.hand_values(removed).values(policy)
                worths[removed] = split.start(removed) * (values * policy).sum(axis=-1)
            # A pair that is resplit is not played here: its hands have later turns.
            moved_on = worths[removed][split.pair] * (turn.held < split.limit and chance(turn))
            total += weight * (worths[removed].sum(axis=0) - moved_on)
        return split.within_stake(total)

    def approximation(self, also_split: Array | None = None) -> str:
        """Why values may not be exact, or "". `also_split` is as `Decisions.splits_made`."""
        most_hands, beyond = 1, 0.0
        for split in self.splits:
            pair = split.hands.place[split.pair]
            chosen = self.start[pair] * (self.best[pair] == SPLIT)
            if also_split is not None:
                chosen = np.maximum(chosen, also_split[split.value - 1])
            # A split that nobody makes is still valued, but seldom goes far.
            hands = split.limit if chosen.any() else min(split.limit, 4)
            most_hands = max(most_hands, min(hands, self.shoe[split.value - 1]))
            if split.limit == MOST_HANDS != self.rules.max_hands and chosen.any():
                for turn, _, weight in split.terms(lambda turn: np.ones(10), split.alike):
                    beyond += float(weight @ chosen) * (turn == Turn(MOST_HANDS, 0))
        if may_run_out(self.shoe, most_hands):
            return "this shoe can run out within a round, which is then valued as a push"
        if beyond > _TOLERANCE:
            return (
                f"resplits are followed to {MOST_HANDS} hands; the error is below {2 * beyond:.0e}"
            )
        return ""
