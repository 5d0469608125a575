"""The full probability distribution of a round's result, dealt from a fresh shoe.

As in `solver.values`, nothing is conditioned on the peek. The probability of a dealer's natural is
accounted for at the deal, and play then continues with the remaining probability.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from bj_gym._compiled.records import Array, copy_records
from bj_gym.game.actions import DOUBLE, HIT, INSURANCE, SPLIT, STAND, SURRENDER
from bj_gym.game.cards import ACE, TEN, full_shoe
from bj_gym.game.rules import Rules
from bj_gym.game.view import legal_masks
from bj_gym.solver.dealer import NATURAL, Cases, dealer_odds, removal_of
from bj_gym.solver.hands import BUST, VALUES, Hands, all_hands, is_charlie, legal_sets
from bj_gym.solver.policies import enumerate_views
from bj_gym.solver.solution import game_of
from bj_gym.solver.splits import Turn

LOSES_TWO, LOSES, LOSES_HALF, PUSHES, WINS, WINS_NATURAL, WINS_TWO = range(7)
ENDS = 14
"""The number of outcomes: the seven above, each without and with a dealer's natural."""
_VS_NATURAL = 7


class HandBatch(NamedTuple):
    """A batch of (hand, up card, caller-defined state) triples, each with a probability."""

    hand: Array
    up: Array  # its value, less 1
    state: Array
    prob: Array

    def only(self, which: Array) -> "HandBatch":
        return HandBatch(*(column[which] for column in self))


def results(rules: Rules, insured: bool) -> Array:
    """The profit of each outcome, in bets."""
    plain = np.array([-2, -1, -0.5, 0, 1, rules.blackjack_pays, 2])
    return np.concatenate([plain - 0.5, plain + 1] if insured else [plain, plain])


class RoundTree:
    """The transition and outcome probabilities of a round. Arrays are [hand, up - 1, ...].

    With infinite decks, equivalent hands are merged into one.
    """

    def __init__(self, rules: Rules, by_length: bool) -> None:
        game, every = game_of(rules, full_shoe(rules.deck_count)), all_hands()
        self.rules, self._game = rules, game
        self.merged = _equivalence_classes(every, by_length or bool(rules.charlie), rules.infinite)
        """For each hand of `all_hands()`, its index in `self.hands`."""
        hands = every.only(np.isin(every.place, np.unique(self.merged, return_index=True)[1]))
        children = np.append(self.merged, BUST)[every.children[hands.place]]
        self.hands = replace(hands, children=children)
        self.legal = legal_sets(every, rules)[hands.place]
        self.start = np.zeros((len(hands), 10))
        np.add.at(self.start, self.merged, game.start)
        self.is_natural = (hands.length == 2) & (hands.total == 21)
        hard = hands.counts @ VALUES
        self._levels = [np.flatnonzero(hard == total) for total in np.unique(hard)]
        self._views = enumerate_views(game, self.hands, self.legal).ravel()
        left = game.shoe - removal_of(rules) * (hands.counts[:, None] + np.eye(10))
        self._left = left.clip(min=0)
        self.draws = self._left / self._left.sum(axis=-1, keepdims=True)
        up, hand = np.divmod(np.arange(10 * len(hands)), len(hands))
        odds = dealer_odds(Cases.of(game.shoe), hands.counts, hand, up, rules).T
        odds = odds.reshape(10, len(hands), -1).swapaxes(0, 1)
        self.dealer = np.dstack([odds, 1 - odds.sum(axis=-1)])
        """The probabilities that the dealer ends with 17 to 21, a natural or a bust."""
        self.ends = self.ends_against(self.dealer, self._naturals_after_a_draw(), split=False)
        """[hand, up - 1, play, end]: the probability that the play ends in that outcome."""
        self.at_peek = np.zeros((len(hands), 10, ENDS))
        if rules.peek != "never":
            self._add_the_peek()

    def views(self, spots: HandBatch) -> Array:
        return copy_records(self._views, spots.hand * 10 + spots.up)

    def split_views(self, spots: HandBatch, value: int, turn: Turn) -> Array:
        legal = legal_sets(all_hands(), self.rules, value, turn.held)[self.hands.place]
        views = enumerate_views(self._game, self.hands, legal, value, turn)
        return copy_records(views.ravel(), spots.hand * 10 + spots.up)

    def openings(self, states: int) -> HandBatch:
        """Every possible initial deal, repeated for each of `states` states."""
        hand, up = np.nonzero(self.start)
        columns = (np.tile(column, states) for column in (hand, up, self.start[hand, up]))
        hands, ups, probs = columns
        return HandBatch(hands, ups, np.repeat(np.arange(states), len(hand)), probs)

    def _naturals_after_a_draw(self) -> Array:
        probs, removal = np.zeros(self._left.shape), removal_of(self.rules)
        for up, hole in ((ACE - 1, TEN - 1), (TEN - 1, ACE - 1)):
            left = self._left[:, up]
            holes = left[:, hole, None] - removal * (np.arange(10) == hole)
            probs[:, up] = holes.clip(min=0) / (left.sum(axis=1, keepdims=True) - removal)
        return probs

    def ends_against(self, dealer: Array, naturals_later: Array, *, split: bool) -> Array:
        rules, children = self.rules, self.hands.children
        ends, busts = np.zeros((len(children), 10, INSURANCE, ENDS)), (children == BUST)[:, None]
        counts_natural = rules.peek == "never"  # With a peek, `at_peek` accounts for naturals.
        ends[:, :, STAND] = self._standing(dealer, LOSES, WINS)
        doubled = self._standing(dealer, LOSES_TWO, WINS_TWO)[children]
        ends[:, :, DOUBLE] = np.einsum("huv,hvue->hue", self.draws * ~busts, doubled)
        for play, loss in ((HIT, LOSES), (DOUBLE, LOSES_TWO)):
            ends[:, :, play, loss] += (self.draws * busts * (1 - naturals_later)).sum(axis=-1)
            if counts_natural:
                ends[:, :, play, _VS_NATURAL + loss] += (self.draws * busts * naturals_later).sum(
                    -1
                )
        natural = dealer[..., NATURAL]
        ends[:, :, SURRENDER, LOSES_HALF] = 1 - natural
        if counts_natural:
            loss = LOSES_HALF if rules.surrender.startswith("early") else LOSES
            ends[:, :, SURRENDER, _VS_NATURAL + loss] = natural
        if not split:
            paid = np.zeros((10, ENDS))
            if not rules.player_natural_beats_21:
                paid[:, PUSHES] = dealer[self.is_natural][0, :, 21 - 17]
            paid[:, WINS_NATURAL] = 1 - natural[self.is_natural][0] - paid[:, PUSHES]
            paid[:, _VS_NATURAL + PUSHES] = natural[self.is_natural][0] if counts_natural else 0
            ends[self.is_natural, :, STAND] = paid
        return ends

    def _standing(self, dealer: Array, loss: int, win: int) -> Array:
        hands, rules = self.hands, self.rules
        totals, rows = np.where(is_charlie(hands, rules), 22, hands.total), np.arange(len(hands))
        probs = np.zeros((len(hands), 10, ENDS))
        for outcome in range(NATURAL):
            end = np.choose(np.sign(totals - 17 - outcome) + 1, (loss, PUSHES, win))
            probs[rows, :, end] += dealer[..., outcome]
        probs[..., win] += dealer[..., -1]
        if rules.peek == "never":
            ties = (hands.total == 21) & (not rules.natural_beats_21)
            probs[rows, :, _VS_NATURAL + np.where(ties, PUSHES, loss)] += dealer[..., NATURAL]
        return probs

    def _add_the_peek(self) -> None:
        """Account for a dealer's natural found at the peek, which takes the original bet.

        Where a play changes that result, the correction is added to `ends`.
        """
        natural, end = self.dealer[..., NATURAL, None], np.eye(ENDS)[_VS_NATURAL:]
        self.at_peek = natural * end[np.where(self.is_natural, PUSHES, LOSES)][:, None]
        if self.rules.peek == "ace":  # Under a ten, a natural that is given up no longer pushes.
            change = natural[self.is_natural, TEN - 1] * (end[LOSES] - end[PUSHES])
            self.ends[self.is_natural, TEN - 1, HIT:] += change[:, None]
        if self.rules.surrender.startswith("early"):
            surrender = self.ends[:, :, SURRENDER]
            surrender[..., _VS_NATURAL:] = (natural * end[LOSES_HALF] - self.at_peek)[
                ..., _VS_NATURAL:
            ]

    def follow(
        self, start: HandBatch, states: int, ask: Callable[[HandBatch], Array], ends: Array
    ) -> tuple[Array, HandBatch]:
        """Play the hands in `start` with the action probabilities that `ask` returns.

        Returns the outcome probabilities as [state, end], and the hands that were split.
        """
        held = np.zeros((len(self.hands), 10, states))
        np.add.at(held, start[:3], start.prob)
        end_probs, split = np.zeros((states, ends.shape[-1])), []
        for level in self._levels:
            row, up, state = np.nonzero(held[level])
            spots = HandBatch(level[row], up, state, held[level[row], up, state])
            if not len(row):
                continue
            made = np.zeros((len(level), 10, INSURANCE, states))
            made[row, up, :, state] = plays = ask(spots)[:, :INSURANCE] * spots.prob[:, None]
            split.append(spots._replace(prob=plays[:, SPLIT]).only(plays[:, SPLIT] > 0))
            end_probs += made.reshape(-1, states).T @ ends[level].reshape(-1, ends.shape[-1])
            for value, children in enumerate(self.hands.children[level].T):
                goes_on = children != BUST
                drawn = made[goes_on, :, HIT] * self.draws[level[goes_on], :, value, None]
                np.add.at(held, children[goes_on], drawn)
        return end_probs, HandBatch(
            *map(np.concatenate, zip(start.only(np.arange(0)), *split, strict=True))
        )

    def best_values(self, utilities: Array, may_double: Array) -> Array:
        """Optimal action values without splits, [hand, up - 1, play, state].

        `utilities` gives the utility of each outcome, as [state, end].
        """
        values = np.empty((len(self.hands), 10, INSURANCE, len(utilities)))
        state_values = np.zeros(
            (len(self.hands) + 1, 10, len(utilities))
        )  # The last row is for a bust.
        barred = np.where(legal_masks(self.legal, INSURANCE), 0, -np.inf)
        for level in reversed(self._levels):
            action_values = (self.ends[level].reshape(-1, ENDS) @ utilities.T).reshape(
                values[level].shape
            )
            action_values[:, :, HIT] += np.einsum(
                "huv,hvus->hus", self.draws[level], state_values[self.hands.children[level]]
            )
            action_values[:, :, DOUBLE] += np.where(may_double, 0, -np.inf)
            values[level] = action_values = action_values + barred[level, ..., None]
            state_values[level] = action_values.max(axis=2)
        return values


round_tree = lru_cache(maxsize=4)(RoundTree)


def _equivalence_classes(hands: Hands, by_length: bool, merges: bool) -> Array:
    """Number the classes of equivalent hands in order of appearance, and give each hand's class."""
    if not merges:
        return hands.place
    lengths = hands.length if by_length else np.minimum(hands.length, 3)
    kinds = np.column_stack([hands.total, hands.soft, hands.pair, lengths])
    _, firsts, kind = np.unique(kinds, axis=0, return_index=True, return_inverse=True)
    return np.asarray(np.argsort(np.argsort(firsts))[kind.ravel()])
