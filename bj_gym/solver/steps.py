"""Enumerates every env step of a round, with the expected return from there to the round's end.

`solver.policies` values each hand's decisions separately. This module adds the rest of a learner's
return: steps with no choice, the hand that follows an offer of insurance or surrender, and split
hands that are waiting. Values are joint, as defined in `solver.values`.
"""

from collections import defaultdict
from collections.abc import Callable, Generator, Iterator
from functools import cache
from typing import NamedTuple

import numpy as np

from bj_gym._compiled.records import Array
from bj_gym.game.actions import INSURANCE, PLAYS, SPLIT, STAND, SURRENDER
from bj_gym.game.cards import ACE, TEN
from bj_gym.game.view import legal_masks
from bj_gym.solver.game import Game
from bj_gym.solver.hands import VALUES, offers_early_surrender
from bj_gym.solver.policies import (
    PolicyFn,
    has_choice,
    query_insurance,
    query_split_hands,
    query_unsplit_hands,
    turn_group,
)
from bj_gym.solver.splits import FIRST_TURN, Split, Turn
from bj_gym.solver.values import HandValues

_ONLY_STAND = 1 << STAND
_UNIFORM_WEIGHT = 1e-100
"""The weight of a uniform random policy. It is tiny, so it affects only unreached steps."""
_NEGLIGIBLE = 1e-18


class Steps(NamedTuple):
    """A batch of a round's steps. Arrays are [hand, up - 1] or [hand, up - 1, play]."""

    views: Array
    probs: Array  # action probabilities, after illegal actions have been replaced
    visits: Array  # expected occurrences per round
    weight: Array  # visits, plus a tiny weight for a random policy; 0 where there is no step
    own: Array  # weight x return, if the policy plays afterwards
    best: Array  # weight x return, if the solver plays afterwards
    in_split: bool = False


class RoundSteps:
    """A policy's steps in one game. Iterating yields them in batches, to limit memory.

    `insurance_advance` is the advance that the env pays on insurance when there is no peek. It is
    None if the env pays the exact expected value instead. If `every_step` is False, steps that the
    policy never reaches are left out, and splits that it never makes are not valued under its play.
    If `with_best` is False, only the policy's own values are valid, which saves time.
    """

    def __init__(
        self,
        game: Game,
        ask: PolicyFn,
        insurance_advance: float | None,
        *,
        every_step: bool,
        with_best: bool = True,
    ) -> None:
        self._with_best = with_best
        self._game, self._ask, self._uniform_weight = game, ask, _UNIFORM_WEIGHT * every_step
        self._advance = insurance_advance if game.rules.peek == "never" else None
        self._unchecked = (VALUES == TEN) & (game.rules.peek == "ace")
        self._unsplit = query_unsplit_hands(game, ask)
        self._offers, self._insures = query_insurance(game, self._unsplit.views, ask)
        self.ev = 0.0  # of the round, once the steps have been iterated

    def __iter__(self) -> Iterator[Steps]:
        game, policy = self._game, self._unsplit.policy
        policy_values, best = game.hand_values.values(policy), game.unsplit.copy()
        game.pay_naturals(policy_values)
        for split in game.splits:
            pair = split.hands.place[split.pair]
            policy_values[pair, :, SPLIT], best[pair, :, SPLIT] = yield from self._split_hands(
                split
            )
        yield from self._unsplit_hands(policy_values, best)
        lost = game.lost_at_peek[..., None]
        yield from self._before_the_peek(policy_values - lost, best - lost)

    def _played(self, hand_values: HandValues) -> Array:
        """The probability that the peek does not end the round.

        The solver treats an unchecked ten as if it were peeked at, so that case is reset to 1.
        """
        return np.where(self._unchecked, 1, hand_values.alive)

    def _insurance_owed(self, hand_values: HandValues) -> Array:
        """The expected reward still due on unsettled insurance, beyond its advance."""
        if self._advance is None:
            return np.zeros_like(hand_values.natural)
        return np.asarray(1.5 * hand_values.natural - 0.5 - self._advance)

    def _unsplit_hands(self, policy_values: Array, best: Array) -> Iterator[Steps]:
        game, unsplit, hand_values = self._game, self._unsplit, self._game.hand_values
        has_offer = (VALUES == ACE) & game.rules.insurance | offers_early_surrender(game.rules)
        # A round without a decision has one step, on which to stand, unless it had an offer.
        needs_a_step = (game.hands.length == 2)[:, None] & ~has_offer
        is_step = (unsplit.views["legal"] != _ONLY_STAND) | needs_a_step
        visits = hand_values.visit_probs(game.start, unsplit.policy) * unsplit.at_offer[..., STAND]
        weight = visits + self._uniform_weight * hand_values.visit_probs(
            game.start, _uniform(game.legal)
        )
        insured = hand_values.visit_probs(
            game.start * self._insures[..., INSURANCE], unsplit.policy
        )
        rest = insured * self._insurance_owed(hand_values)
        rest -= weight * game.lost_at_peek * self._unchecked
        played = self._played(hand_values)
        yield Steps(
            unsplit.views,
            unsplit.after_peek,
            visits * played * is_step,
            weight * played * is_step,
            weight[..., None] * policy_values + rest[..., None],
            weight[..., None] * best + rest[..., None],
        )
        views, beaten = unsplit.views.copy(), game.start * (1 - played) * needs_a_step
        views["legal"] = _ONLY_STAND
        loss = -(beaten * ~game.naturals[:, None])[..., None] * np.ones(PLAYS)
        yield Steps(views, _uniform(views["legal"]), beaten, beaten, loss, loss)

    def _before_the_peek(self, policy_values: Array, best: Array) -> Iterator[Steps]:
        """Yield the offers of early surrender and insurance, whose values include naturals."""
        game, unsplit = self._game, self._unsplit
        legal = legal_masks(unsplit.views["legal"], PLAYS)
        policy_values[..., STAND] = (policy_values * unsplit.after_peek).sum(axis=-1)
        best[..., STAND] = np.where(legal, best, -np.inf).max(axis=-1)
        offered = game.start * offers_early_surrender(game.rules)
        weighted = (offered[..., None] * values for values in (policy_values, best))
        yield Steps(unsplit.offers, unsplit.at_offer, offered, offered, *weighted)

        may_surrender = unsplit.offers["legal"] >> SURRENDER & 1 == 1
        policy_hand = (policy_values * unsplit.at_offer).sum(axis=-1)
        best_hand = np.maximum(best[..., STAND], np.where(may_surrender, best[..., SURRENDER], -1))
        offered = game.start * (VALUES == ACE) * game.rules.insurance
        gains = np.eye(PLAYS)[INSURANCE] * (1.5 * game.hand_values.natural - 0.5)[..., None]
        weighted = (offered[..., None] * (x[..., None] + gains) for x in (policy_hand, best_hand))
        yield Steps(self._offers, self._insures, offered, offered, *weighted)
        insurance = offered * (gains * self._insures).sum(axis=-1)
        self.ev = float((game.start * policy_hand + insurance).sum())

    def _split_hands(self, split: Split) -> Generator[Steps, None, tuple[Array, Array]]:
        """Yield a split's steps, and return its value by up card for the policy and the solver."""
        game, place = self._game, split.hands.place[split.pair]
        taken = game.start[place] * self._unsplit.policy[place, :, SPLIT]
        uniform_weight = self._uniform_weight * game.start[place]
        query = cache(
            lambda group: query_split_hands(
                game, split, self._ask, group, taken + uniform_weight > 0
            )
        )
        solver = np.eye(PLAYS)[game.split_plays(split)]
        best = _SplitPlay(split, lambda turn: solver, lambda turn: FIRST_TURN, is_best=True)
        if not (taken + uniform_weight).any():
            return np.zeros(10), best.value
        policy_play = _SplitPlay(
            split, lambda group: query(group)[1], lambda t: turn_group(split, t)
        )

        # Group turns that the policy plays alike, keeping the seat's first hand separate.
        groups: dict[tuple[Turn, bool], list[Turn]] = defaultdict(list)
        for held in range(2, split.limit + 1):
            for turn in (Turn(held, waiting) for waiting in range(held)):
                groups[turn_group(split, turn), turn.waiting == held - 1].append(turn)
        polynomials = split.polynomials(policy_play.resplits)
        players = [policy_play, best] if self._with_best else [policy_play]
        for (group, is_first), turns in groups.items():
            terms = [
                _Term(turn, removed, taken * polynomials[turn][removed])
                for turn in turns
                if turn in polynomials
                for removed in np.flatnonzero(polynomials[turn].any(axis=1)).tolist()
            ]
            if uniform_weight.any():
                terms.append(_Term(turns[0], turns[0].held - 2, uniform_weight, is_uniform=True))
            if terms := [
                term for term in terms if policy_play.runs[term.removed].max() > _NEGLIGIBLE
            ]:
                yield self._split_steps(split, query(group), terms, players, is_first)
        return policy_play.value, players[-1].value

    def _split_steps(
        self,
        split: Split,
        views_and_policy: tuple[Array, Array],
        terms: "list[_Term]",
        players: "list[_SplitPlay]",
        is_first: bool,
    ) -> Steps:
        (views, policy), turn = views_and_policy, terms[0].turn
        insured = self._insures[split.hands.place[split.pair], :, INSURANCE]
        shares: dict[tuple[int, bool], Array] = defaultdict(lambda: np.zeros(10))
        for term in terms:
            shares[term.removed, term.is_uniform] += term.share * players[0].runs[term.removed]
        visits, weight, rest = np.zeros((3, *views.shape))
        returns = np.zeros((len(players), *policy.shape))
        for (removed, is_uniform), share in shares.items():
            hand_values = split.hand_values(removed)
            walk = _uniform(views["legal"]) if is_uniform else policy
            reached = hand_values.visit_probs(split.start(removed) * share, walk)
            played = self._played(hand_values)
            weight += reached * played
            visits += reached * played * (not is_uniform)
            # A natural under an unchecked ten takes only the original bet, from the first hand.
            natural = (1 - hand_values.alive) * self._unchecked * is_first
            rest += reached * (insured * self._insurance_owed(hand_values) - natural)
            for sums, player in zip(returns, players, strict=True):
                sums += reached[..., None] * player.values(turn, removed)
        for sums, player in zip(returns, players, strict=True):
            sums += rest[..., None]
            player.add_waiting_hands(sums, weight, terms)
        is_step, visits = has_choice(views), visits.clip(min=0)
        return Steps(
            views,
            policy,
            visits * is_step,
            weight * is_step,
            returns[0],
            returns[-1],
            in_split=True,
        )


class _Term(NamedTuple):
    """One term of the polynomial for a turn's probability; see `solver.splits`."""

    turn: Turn
    removed: int
    share: Array  # by up card
    is_uniform: bool = False


class _SplitPlay:
    """The values of a split's hands under one policy. The last axis of arrays is [up - 1]."""

    def __init__(
        self,
        split: Split,
        policy: Callable[[Turn], Array],
        group: Callable[[Turn], Turn],
        *,
        is_best: bool = False,
    ) -> None:
        """`policy` maps a group of turns to action probabilities, [hand, up - 1, play].

        With `is_best`, resplits are chosen optimally instead of by `policy`.
        """
        self._split, self._policy, self._group, self._is_best = split, policy, group, is_best
        self.runs = split.run_probs(2 * split.limit)
        self._values, self._hand = cache(self._group_values), cache(self._group_hand)
        self.resplits, self._unplayed = cache(self._resplits), cache(self._from_turn)

    @property
    def value(self) -> Array:
        return self._split.within_stake(self._unplayed(FIRST_TURN, 0))

    def values(self, turn: Turn, removed: int) -> Array:
        """The action values of the current hand alone, [hand, up - 1, play]. A resplit is 0."""
        return self._values(self._group(turn), removed)

    def add_waiting_hands(self, sums: Array, weight: Array, terms: list[_Term]) -> None:
        """Add the waiting hands' value to `sums`, ignoring what the current hand has drawn."""
        split = self._split
        after_any, after_pair, after_resplit = np.zeros((3, 10))
        may_resplit = terms[0].turn.held < split.limit
        for (held, waiting), removed, share, _ in terms:
            after_any += share * self._unplayed(Turn(held, waiting - 1), removed)
            if may_resplit:
                after_pair += share * self._unplayed(Turn(held, waiting - 1), removed + 1)
                after_resplit += share * self._unplayed(Turn(held + 1, waiting + 1), removed + 1)
        is_pair = (np.arange(len(weight)) == split.pair) & may_resplit
        others = weight[(split.hands.length == 2) & ~is_pair].sum(axis=0)
        mean = np.divide(after_any - after_pair, others, np.zeros(10), where=others > 0)
        sums += (weight * mean * ~is_pair[:, None])[..., None]
        if may_resplit:
            is_split = np.arange(PLAYS) == SPLIT
            sums[split.pair] += np.where(is_split, after_resplit[:, None], after_pair[:, None])

    def _group_values(self, group: Turn, removed: int) -> Array:
        return self._split.hand_values(removed).values(self._policy(group))

    def _group_hand(self, group: Turn, removed: int) -> tuple[Array, Array]:
        """The current hand's term in the sum, and the part of that term in which it is a pair."""
        weighted = np.einsum("hup,hup->hu", self._values(group, removed), self._policy(group))
        weighted *= self._split.start(removed) * self.runs[removed]
        return weighted.sum(axis=0), weighted[self._split.pair]

    def _resplits(self, turn: Turn) -> Array:
        """The probability that a pair is split again."""
        if not self._is_best:
            return np.asarray(self._policy(self._group(turn))[self._split.pair, :, SPLIT])
        removed = turn.held - 2
        return np.asarray(self._gain(turn, removed) > self._hand(self._group(turn), removed)[1])

    def _gain(self, turn: Turn, removed: int) -> Array:
        """The value of the remaining hands if a pair is resplit, minus their value if not."""
        more, fewer = Turn(turn.held + 1, turn.waiting + 1), Turn(turn.held, turn.waiting - 1)
        return np.asarray(self._unplayed(more, removed + 1) - self._unplayed(fewer, removed + 1))

    def _from_turn(self, turn: Turn, removed: int) -> Array:
        """The term with `removed` matching cards, for this turn's hand and all later hands."""
        if turn.waiting < 0 or self.runs[removed].max() <= _NEGLIGIBLE:
            return np.zeros(10)
        hand, as_pair = self._hand(self._group(turn), removed)
        total = hand + self._unplayed(Turn(turn.held, turn.waiting - 1), removed)
        if turn.held < self._split.limit:
            # The policy's hand value is already weighted by its probability of not resplitting.
            total += self.resplits(turn) * (self._gain(turn, removed) - as_pair * self._is_best)
        return np.asarray(total)


def _uniform(legal: Array) -> Array:
    masks = legal_masks(legal, PLAYS)
    return np.asarray(masks / masks.sum(axis=-1, keepdims=True))
