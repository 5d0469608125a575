"""The values of a whole round under optimal play."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cached_property

import numpy as np

from bj_gym._compiled.records import Array
from bj_gym.game.actions import DOUBLE, HIT, SPLIT, STAND, SURRENDER
from bj_gym.game.cards import TEN
from bj_gym.game.rules import Rules
from bj_gym.solver.dealer import Cases, removal_of
from bj_gym.solver.hands import VALUES, Hands, all_hands, legal_sets
from bj_gym.solver.splits import FIRST_TURN, MAX_SPLIT_HANDS, Split, Turn, same_rank_prob
from bj_gym.solver.values import HandValues, best_plays

_TOLERANCE = 1e-9
_MAX_HAND_LENGTH, _MAX_DEALER_LENGTH = 30, 26
"""The most points that a player's hand and the dealer's hand can use, counting aces as 1."""


def may_run_out(shoe: Array, hands: int) -> bool:
    """Whether the shoe has too few points to be sure of lasting a round of `hands` hands."""
    return bool(VALUES @ shoe < _MAX_HAND_LENGTH * hands + _MAX_DEALER_LENGTH)


class Plays:
    """The optimal value of each play, for a set of hands and cases. Arrays are [hand, case].

    Splits follow the convention known as CDZ-: a split hand takes the play that is best for the
    same cards unsplit, and a pair is resplit while it may be.
    """

    def __init__(self, rules: Rules, hands: Hands, cases: Cases, pairs: Iterable[int]) -> None:
        self.rules, self.hands = rules, hands
        self.hand_values = HandValues(hands, cases, rules)
        self.legal = np.ascontiguousarray(legal_sets(hands, rules)[:, cases.ups - 1])
        self.naturals = (hands.length == 2) & (hands.total == 21)
        self.splits = [Split(value, cases, rules) for value in pairs if rules.max_hands != 1]
        self.unsplit = self.hand_values.values(legal=self.legal & ~(1 << SPLIT))
        self.pay_naturals(self.unsplit)

    def pay_naturals(self, values: Array) -> None:
        """Correct the values of a player's natural, which pushes against a dealer's natural."""
        rules, rows, ups = self.rules, self.naturals, self.hand_values.cases.ups
        natural, alive = self.hand_values.natural[rows], self.hand_values.alive[rows]
        wins = 1 - natural
        if not rules.player_natural_beats_21:  # It wins as often as any other 21.
            wins = values[rows, :, STAND] + natural * (
                rules.peek == "never" and rules.natural_beats_21
            )
        values[rows, :, STAND] = rules.blackjack_pays * wins
        # Where the dealer does not look, a natural that is given up loses as any hand does.
        unchecked = (ups == TEN) & (rules.peek == "ace")
        values[rows, :, HIT] -= natural * unchecked
        values[rows, :, DOUBLE] -= natural * unchecked
        values[rows, :, SURRENDER] -= (1 - alive) * (
            unchecked | rules.surrender.startswith("early")
        )

    @cached_property
    def values(self) -> Array:
        """[hand, case, play]: joint values (see `solver.values`), with best play afterwards."""
        values = self.unsplit.copy()
        for split in self.splits:
            values[self.rows(split)[split.pair], :, SPLIT] = self.split_value(split)
        return values

    def rows(self, split: Split) -> Array:
        """The row of each of a split's hands in `self.hands`."""
        return np.searchsorted(self.hands.place, split.hands.place)

    def split_plays(self, split: Split) -> Array:
        """The plays of a split hand that is not resplit."""
        return best_plays(self.unsplit[self.rows(split)], split.legal(Turn(split.limit, 0)))

    def best_split_value(self, split: Split, held: int, waiting: int) -> Array:
        """The value that a split adds, by case, for a seat that may decline resplits.

        A resplit counts towards the limit on hands, so it can deny a resplit to a waiting hand.
        """
        held = min(held, split.limit - 1)
        waiting = min(waiting, held - 1)
        never = self.split_value(split, lambda turn: np.zeros(self.legal.shape[1])) / 2

        def unplayed(first: Turn) -> Array:
            if first.held == split.limit:
                return (first.waiting + 1) * never
            return np.maximum(self.split_value(split, first=first), (first.waiting + 1) * never)

        after = unplayed(Turn(held + 1, waiting + 1))
        return after - unplayed(Turn(held, waiting - 1)) if waiting else after

    def split_value(
        self,
        split: Split,
        resplits: Callable[[Turn], Array] | None = None,
        first: Turn = FIRST_TURN,
    ) -> Array:
        """A split's value by case. `resplits` gives the resplit probability; the default is 1."""
        cases = self.legal.shape[1]
        prob = resplits or (lambda turn: np.ones(cases))
        weights: dict[int, Array] = defaultdict(lambda: np.zeros((2, cases)))
        group = (lambda turn: turn) if resplits else split.alike
        for turn, removed, weight in split.terms(prob, group, first):
            # A pair that is resplit is not played here: its hands have later turns.
            weights[removed] += weight, weight * (1 - (turn.held < split.limit and prob(turn)))
        starts = []
        for removed, (weight, pair_weight) in weights.items():
            start = split.start(removed)
            starts.append(start * weight)
            starts[-1][split.pair] = start[split.pair] * pair_weight
        state_values = split.hand_values(*weights).follow(
            np.hstack(starts), self.split_plays(split)
        )
        return split.within_stake(state_values.reshape(-1, cases).sum(axis=0))


class Game(Plays):
    """Every hand against every up card, for one shoe, whose counts may be fractions."""

    def __init__(self, rules: Rules, shoe: Array) -> None:
        self.shoe = np.asarray(shoe, float)
        super().__init__(rules, all_hands(), Cases.of(self.shoe), VALUES.tolist())

    @cached_property
    def left(self) -> Array:
        """[hand, value - 1]: the shoe, less the hand."""
        return np.asarray(self.shoe - removal_of(self.rules) * self.hands.counts).clip(min=0)

    @cached_property
    def start(self) -> Array:
        """The probability of being dealt each hand and up card."""
        dealt, shoe = self.hands.length == 2, self.shoe
        counts, ways = self.hands.counts[dealt], np.zeros(len(self.hands))
        twice = shoe * np.maximum(shoe - removal_of(self.rules), 0)
        ways[dealt] = np.where(counts == 2, twice / 2, shoe**counts).prod(axis=1)
        ways[self.hands.pair == TEN] *= same_rank_prob(self.rules, 1)
        ways[-1] *= 1 - same_rank_prob(self.rules, 1)
        start = ways[:, None] * self.left
        return np.asarray(start / start.sum())

    @cached_property
    def best(self) -> Array:
        return best_plays(self.values, self.legal)

    @cached_property
    def ev(self) -> float:
        return self.round_value(np.take_along_axis(self.values, self.best[..., None], -1)[..., 0])

    @property
    def lost_at_peek(self) -> Array:
        return np.asarray((1 - self.hand_values.alive) * ~self.naturals[:, None])

    def round_value(self, state_values: Array) -> float:
        """The expected profit of a round, given each starting hand's joint value."""
        return float((self.start * (state_values - self.lost_at_peek)).sum())

    def approximation(self, also_split: Array | None = None) -> str:
        """Explain why the values may be inexact, or return "" if they are exact.

        `also_split` gives how often a policy splits each pair, as `Decisions.splits_made` does.
        """
        most_hands, beyond = 1, 0.0
        for split in self.splits:
            pair = split.hands.place[split.pair]
            chosen = self.start[pair] * (self.best[pair] == SPLIT)
            if also_split is not None:
                chosen = np.maximum(chosen, also_split[split.value - 1])
            # A split that is never chosen is still valued, but it rarely reaches many hands.
            hands = split.limit if chosen.any() else min(split.limit, 4)
            most_hands = max(most_hands, min(hands, self.shoe[split.value - 1]))
            if split.limit == MAX_SPLIT_HANDS != self.rules.max_hands and chosen.any():
                for turn, _, weight in split.terms(lambda turn: np.ones(10), split.alike):
                    beyond += float(weight @ chosen) * (turn == Turn(MAX_SPLIT_HANDS, 0))
        if not self.rules.infinite and may_run_out(self.shoe, most_hands):
            return "this shoe can run out within a round, which is then valued as a push"
        if beyond > _TOLERANCE:
            return (
                f"resplits are followed to {MAX_SPLIT_HANDS} hands; "
                f"the error is below {2 * beyond:.0e}"
            )
        return ""
