"""The value of every play of every hand, for one shoe.

Values here are *joint*. Where the dealer peeks, a joint value is the mean of "the payoff if the
dealer has no natural, else 0". Nothing is conditioned on the peek, so the hole card is like any
other card, and values add linearly. Dividing by `alive` gives the value conditional on no natural.
"""

from functools import cached_property

import numpy as np

from bj_gym._compiled.jit import entry, inlined
from bj_gym._compiled.records import Array
from bj_gym.game.actions import DOUBLE, HIT, PLAYS, STAND, SURRENDER
from bj_gym.game.cards import ACE, TEN
from bj_gym.game.rules import Rules
from bj_gym.solver.dealer import NATURAL, Cases, dealer_odds, removal_of
from bj_gym.solver.hands import BUST, VALUES, Hands, is_charlie

_NEGLIGIBLE = 1e-13
"""Smaller weighted stakes are ignored. Together they come to less than 1e-10."""


class HandValues:
    """Computes the values of a set of hands in a batch of cases. Arrays are [hand, case]."""

    def __init__(self, hands: Hands, cases: Cases, rules: Rules) -> None:
        self.hands, self.cases, self._rules = hands, cases, rules
        self._peeks, self._removal = rules.peek != "never", removal_of(rules)
        self._deal = (
            hands.children,
            hands.counts,
            cases.shoes,
            cases.ups,
            self._removal,
            self._peeks,
        )

    @cached_property
    def _standing(self) -> Array:
        count, cases = len(self.hands), len(self.cases.ups)
        case, hand = np.divmod(np.arange(cases * count), count)
        return self.standing(hand, case).reshape(2, cases, count).transpose(0, 2, 1)

    @property
    def natural(self) -> Array:
        """The probability that the dealer has a natural."""
        return np.asarray(self._standing[1])

    @cached_property
    def alive(self) -> Array:
        """The probability that the hand is played, because no natural is found at the peek."""
        return np.asarray(1 - self.natural * self._peeks)

    def standing(self, hand: Array, case: Array) -> Array:
        """The value of standing and the probability of a dealer's natural, per (hand, case)."""
        hands, rules = self.hands, self._rules
        odds = dealer_odds(self.cases, hands.counts, hand, case, rules)
        # A dealer who cannot bust runs out of cards first, which counts as a push.
        points = (self.cases.shoes @ VALUES)[case] - self._removal * (hands.counts @ VALUES)[hand]
        stand = (1 - odds.sum(axis=0)) * (points >= 17)
        totals = np.where(is_charlie(hands, rules), 22, hands.total)
        for outcome in range(NATURAL):
            stand += odds[outcome] * np.sign(totals - 17.0 - outcome)[hand]
        if not self._peeks:
            stand -= odds[NATURAL] * ((hands.total != 21) | rules.natural_beats_21)[hand]
        return np.stack([stand, odds[NATURAL]])

    def values(self, policy: Array | None = None, legal: Array | None = None) -> Array:
        """Action values, [hand, case, play], with splits left at 0.

        Later decisions follow the probabilities in `policy`, or the best play in `legal` if given.
        """
        values = np.zeros((*self.alive.shape, PLAYS))
        values[..., STAND] = self._standing[0]
        lost_at_peek = 1 - self.alive
        if self._rules.surrender.startswith("early"):
            values[..., SURRENDER] = lost_at_peek - 0.5
        else:
            values[..., SURRENDER] = lost_at_peek - 0.5 - self.natural / 2
        choose = np.zeros((0, 0), np.int32) if legal is None else legal
        probs = np.zeros((0, 0, 0)) if policy is None else policy
        _back_up(self._deal, choose, probs, values, np.empty(self.alive.shape), np.empty((2, 10)))
        return values

    def visit_probs(self, start: Array, policy: Array) -> Array:
        """The probability of reaching each hand, given the starting probabilities in `start`."""
        visits = start.copy()
        _propagate_visits(self._deal, policy, visits, np.empty((2, 10)))
        return visits

    def follow(self, start: Array, plays: Array) -> Array:
        """The value, by case, of making `plays` from the hands in `start`.

        `plays` repeats along the case axis. The dealer's probabilities are computed only for the
        few hands that end up standing.
        """
        stakes, state_values = np.zeros_like(start), np.zeros(start.shape[1])
        _follow(self._deal, plays, start.copy(), stakes, state_values, np.empty((2, 10)))
        order = np.argsort(self.cases.ups, kind="stable")
        place, hand = np.nonzero((np.abs(stakes) > _NEGLIGIBLE).T[order])
        case = order[place]
        return state_values + np.bincount(
            case, stakes[hand, case] * self.standing(hand, case)[0], len(state_values)
        )


def best_plays(values: Array, legal: Array) -> Array:
    """The best legal play along the last axis; `legal` broadcasts over the others."""
    best, legal_bits = np.empty(values.shape[:-1], np.int64), np.empty(values.shape[:-1], np.int32)
    legal_bits[:] = legal
    _fill_best(
        np.ascontiguousarray(values).reshape(-1, PLAYS), legal_bits.ravel(), best.reshape(-1)
    )
    return best


Deal = tuple[Array, Array, Array, Array, float, bool]


@inlined
def _best(values: Array, legal: int) -> int:
    best = STAND
    for play in range(1, PLAYS):
        if legal >> play & 1 and values[play] > values[best]:
            best = play
    return best


@entry
def _fill_best(values: Array, legal: Array, best: Array) -> None:
    for row in range(len(values)):
        best[row] = _best(values[row], legal[row])


@inlined
def _fill_draws(deal: Deal, hand: int, case: int, draws: Array) -> None:
    """Fill `draws[0]` with the probability of drawing each value.

    `draws[1]` is the joint probability of that draw and of no natural at the peek.
    """
    _, counts, shoes, ups, removal, peeks = deal
    up, cards = ups[case], 0.0
    for value in range(10):
        draws[0, value] = max(
            shoes[case, value] - removal * (counts[hand, value] + (value + 1 == up)), 0.0
        )
        cards += draws[0, value]
    completes = ACE + TEN - 1 - up if peeks and up in (ACE, TEN) else -1
    holes = draws[0, completes] if completes >= 0 else 0.0
    one_in, next_in = 1 / max(cards, 1.0), 1 / max(cards - removal, 1.0)
    for value in range(10):
        draws[0, value] *= one_in
        draws[1, value] = draws[0, value] * (1 - (holes - removal * (value == completes)) * next_in)


@entry
def _back_up(
    deal: Deal, legal: Array, policy: Array, values: Array, state_values: Array, draws: Array
) -> None:
    children = deal[0]
    for hand in range(len(children)):
        for case in range(state_values.shape[1]):
            _fill_draws(deal, hand, case, draws)
            action_values, hit, double = values[hand, case], 0.0, 0.0
            for value in range(10):
                child = children[hand, value]
                if child == BUST:
                    hit -= draws[1, value]
                    double -= draws[1, value]
                else:
                    hit += draws[0, value] * state_values[child, case]
                    double += draws[0, value] * values[child, case, STAND]
            action_values[HIT], action_values[DOUBLE] = hit, 2 * double
            if len(legal):
                state_values[hand, case] = action_values[_best(action_values, legal[hand, case])]
            else:
                state_values[hand, case] = 0.0
                for play in range(PLAYS):
                    state_values[hand, case] += policy[hand, case, play] * action_values[play]


@entry
def _propagate_visits(deal: Deal, policy: Array, visits: Array, draws: Array) -> None:
    children = deal[0]
    for hand in range(len(children) - 1, -1, -1):
        for case in range(visits.shape[1]):
            hits = visits[hand, case] * policy[hand, case, HIT]
            if hits:
                _fill_draws(deal, hand, case, draws)
                for value in range(10):
                    if children[hand, value] != BUST:
                        visits[children[hand, value], case] += hits * draws[0, value]


@entry
def _follow(
    deal: Deal, plays: Array, visits: Array, stakes: Array, state_values: Array, draws: Array
) -> None:
    """Accumulate the stake on each hand that stands, and subtract busts from `state_values`."""
    children = deal[0]
    for hand in range(len(children) - 1, -1, -1):
        for case in range(visits.shape[1]):
            if not visits[hand, case]:
                continue
            play = plays[hand, case % plays.shape[1]]
            if play == STAND:
                stakes[hand, case] += visits[hand, case]
                continue
            _fill_draws(deal, hand, case, draws)
            staked = visits[hand, case] * (2 if play == DOUBLE else 1)
            for value in range(10):
                child = children[hand, value]
                if child == BUST:
                    state_values[case] -= staked * draws[1, value]
                elif play == DOUBLE:
                    stakes[child, case] += staked * draws[0, value]
                else:
                    visits[child, case] += staked * draws[0, value]
