"""Exact policy evaluation, which queries the policy at every possible decision."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import cache, reduce
from typing import NamedTuple

import numpy as np

from bj_gym._compiled.records import Array, copy_records, join_records, new_records
from bj_gym.game.actions import INSURANCE, PLAYS, SPLIT, STAND, SURRENDER
from bj_gym.game.cards import ACE, DECK
from bj_gym.game.view import View, legal_masks
from bj_gym.solver.game import Game
from bj_gym.solver.hands import EARLY_OFFER, VALUES, Hands, offers_early_surrender
from bj_gym.solver.splits import Split, Turn

PolicyFn = Callable[[Array], Array]
"""Maps views to action probabilities, [view, play], after illegal actions have been replaced."""
_MAX_HELD = 4
"""When a seat holds more hands than this, the policy is queried as if it held this many."""


@dataclass(frozen=True)
class Decisions:
    """The decisions that a policy can reach, one per row."""

    views: Array
    place: Array  # of the hand in `all_hands()`
    after_split: Array
    frequency: Array  # expected occurrences per round
    action_probs: Array  # [decision, play]
    own: Array  # [decision, play]: frequency x value, if the policy plays afterwards
    best: Array  # [decision, play]: frequency x value, if the solver plays afterwards

    def splits_made(self) -> Array:
        """[value - 1, up - 1]: how often a round's first two cards are split."""
        made, first = np.zeros((11, 11)), ~self.after_split
        cells = self.views["pair"][first], self.views["up"][first]
        np.add.at(made, cells, (self.frequency * self.action_probs[:, SPLIT])[first])
        return made[1:, 1:]

    @staticmethod
    def joined(parts: list["Decisions"]) -> "Decisions":
        views, *others = ([getattr(p, column.name) for p in parts] for column in fields(Decisions))
        return Decisions(join_records(views), *map(np.concatenate, others))


class Evaluation(NamedTuple):
    ev: float
    decisions: Decisions
    # The rest describe unsplit hands after any offer of early surrender, by [hand, up - 1]:
    legal: Array
    visits: Array
    policy: Array
    values: Array  # joint action values, if the policy plays afterwards


class UnsplitPolicy(NamedTuple):
    """A policy's action probabilities for unsplit hands. Arrays are [hand, up - 1, (play)]."""

    views: Array  # after any peek
    offers: Array  # the views at an offer of early surrender
    at_offer: Array
    after_peek: Array
    policy: Array  # `at_offer` and `after_peek` combined into one decision


def query_unsplit_hands(game: Game, ask: PolicyFn) -> UnsplitPolicy:
    early = offers_early_surrender(game.rules) & (game.legal >> SURRENDER & 1 == 1)
    views = enumerate_views(
        game, game.hands, np.where(early, game.legal & ~(1 << SURRENDER), game.legal)
    )
    offers = views.copy()
    offers["legal"] = np.where(early, EARLY_OFFER, 1 << STAND)
    at_offer, after_peek = (
        _query_policy(ask, batch, np.full(10, True)) for batch in (offers, views)
    )
    policy = after_peek * at_offer[..., STAND, None]
    policy[..., SURRENDER] += at_offer[..., SURRENDER]
    return UnsplitPolicy(views, offers, at_offer, after_peek, policy)


def query_insurance(game: Game, views: Array, ask: PolicyFn) -> tuple[Array, Array]:
    """Return the views at the insurance offer, and the policy's action probabilities there."""
    offers, probs = views.copy(), np.zeros((*views.shape, PLAYS))
    offers["legal"] = 1 << STAND | 1 << INSURANCE
    is_offered = (game.start > 0) & (VALUES == ACE) & game.rules.insurance
    if is_offered.any():
        probs[is_offered] = ask(offers[is_offered])
    return offers, probs


def turn_group(split: Split, turn: Turn) -> Turn:
    """The representative of all turns that a policy is assumed to play in the same way."""
    held = turn.held if turn.held == split.limit else min(turn.held, _MAX_HELD)
    return Turn(held, min(turn.waiting, _MAX_HELD - 1))


def query_split_hands(
    game: Game, split: Split, ask: PolicyFn, turn: Turn, ups: Array
) -> tuple[Array, Array]:
    """Return the views at a turn of a split, and the policy's probabilities against `ups`."""
    observed_turn = Turn(min(turn.held, _MAX_HELD), turn.waiting)
    views = enumerate_views(game, split.hands, split.legal(turn), split.value, observed_turn)
    return views, _query_policy(ask, views, ups)


def evaluate_policy(
    game: Game,
    ask: PolicyFn,
    *,
    sees_turn: bool = True,
    every_split: bool = False,
    split_decisions: bool = True,
) -> Evaluation:
    """Compute a policy's exact expected profit, and the values of its decisions.

    If `sees_turn` is False, the policy is assumed to play all split hands alike, which is faster.
    If `every_split` is True, even splits that the policy never makes are valued under its own play.
    If `split_decisions` is False, the decisions after a split are not listed, which is faster.
    """
    views, offers, at_offer, after_peek, policy = query_unsplit_hands(game, ask)
    plays_on = at_offer[..., STAND]
    visits = game.hand_values.visit_probs(game.start, policy)
    policy_values = game.hand_values.values(policy)
    game.pay_naturals(policy_values)
    best, parts = game.values.copy(), []
    for split in game.splits:
        pair = split.hands.place[split.pair]
        policy_values[pair, :, SPLIT] = best[pair, :, SPLIT]
        if (taken := visits[pair] * np.maximum(policy[pair, :, SPLIT], 1e-100 * every_split)).any():
            value, unexplained, decisions = _evaluate_split(
                game, split, ask, taken, sees_turn, split_decisions
            )
            policy_values[pair, :, SPLIT] = np.where(taken > 0, value, best[pair, :, SPLIT])
            best[pair, :, SPLIT] += unexplained
            parts += decisions
    weight = (visits * plays_on)[..., None]
    frequency = visits * plays_on * game.hand_values.alive
    parts.insert(
        0,
        _flatten(
            views, game.hands, False, frequency, after_peek, weight * policy_values, weight * best
        ),
    )
    if (offers["legal"] == EARLY_OFFER).any():
        # At the offer, STAND means declining surrender and continuing to the peek.
        best_on = np.where(legal_masks(views["legal"], PLAYS), best, -np.inf).max(axis=-1)
        policy_at_offer, best_at_offer = policy_values.copy(), best.copy()
        policy_at_offer[..., STAND] = (policy_values * after_peek).sum(axis=-1)
        best_at_offer[..., STAND] = best_on
        both = (visits[..., None] * values for values in (policy_at_offer, best_at_offer))
        parts.append(_flatten(offers, game.hands, False, visits, at_offer, *both))
    ev = game.round_value((policy_values * policy).sum(axis=-1))
    if game.rules.insurance:
        parts.append(_evaluate_insurance(game, views, ask))
        ev += float((parts[-1].own * parts[-1].action_probs).sum())
    return Evaluation(
        ev, Decisions.joined(parts), views["legal"], visits * plays_on, after_peek, policy_values
    )


def enumerate_views(
    game: Game, hands: Hands, legal: Array, split_value: int = 0, turn: Turn | None = None
) -> Array:
    """Build the view for each [hand, up - 1]. Other split hands show only their first card."""
    held, waiting = turn or (1, 0)
    by_hand, is_finite = new_records(View, len(hands)), not game.rules.infinite
    for name in ("key", "total", "soft", "pair", "length"):
        by_hand[name] = getattr(hands, name)
    by_hand["bet"], by_hand["bankroll"], by_hand["held"] = 1, np.inf, held
    by_hand["waiting"], by_hand["waiting_value"] = waiting, split_value * (waiting > 0)
    in_view = hands.counts + (held - 1) * (split_value == VALUES)
    by_hand["unseen"] = game.shoe - is_finite * in_view
    gone = max(game.rules.deck_count * DECK - game.shoe.sum(), game.rules.burn_cards)
    by_hand["dealt"] = is_finite * (gone + hands.length + held + 1)
    views = copy_records(by_hand, np.arange(len(hands)).repeat(10)).reshape(-1, 10)
    views["legal"], views["up"] = legal, VALUES
    views["unseen"][:, VALUES - 1, VALUES - 1] -= is_finite
    return views


def _query_policy(ask: PolicyFn, views: Array, ups: Array) -> Array:
    """Query the policy at each view that is possible and has a choice. Elsewhere it stands."""
    policy = np.zeros((*views.shape, PLAYS))
    policy[..., STAND] = 1
    rows = np.flatnonzero(has_choice(views) & ups)
    if len(rows):
        policy.reshape(-1, PLAYS)[rows] = ask(copy_records(views.ravel(), rows))
    return policy


def has_choice(views: Array) -> Array:
    """Whether each view has more than one legal play, and the shoe has the cards to deal it."""
    fewest = reduce(np.minimum, np.moveaxis(views["unseen"], -1, 0))  # `min` is slow on this axis.
    return np.asarray((views["legal"] != 1 << STAND) & (fewest >= 0))


def _flatten(
    views: Array, hands: Hands, after_split: bool, frequency: Array, *rest: Array
) -> Decisions:
    rows = np.flatnonzero((frequency > 0) & (views["legal"] != 1 << STAND))
    return Decisions(
        copy_records(views.ravel(), rows),
        hands.place[rows // 10],
        np.full(len(rows), after_split),
        frequency.take(rows),
        *(column.reshape(-1, PLAYS).take(rows, 0) for column in rest),
    )


def _evaluate_insurance(game: Game, views: Array, ask: PolicyFn) -> Decisions:
    (offers, probs), frequency = query_insurance(game, views, ask), game.start * (VALUES == ACE)
    gains = np.zeros_like(probs)
    gains[..., INSURANCE] = frequency * (1.5 * game.hand_values.natural - 0.5)
    return _flatten(offers, game.hands, False, frequency, probs, gains, gains)


def _evaluate_split(
    game: Game, split: Split, ask: PolicyFn, taken: Array, sees_turn: bool, lists_decisions: bool
) -> tuple[Array, Array, list[Decisions]]:
    """Return a split's value by up card, the gain from declined resplits, and its decisions."""

    def group(turn: Turn) -> Turn:
        return turn_group(split, turn) if sees_turn else split.alike(turn)

    @cache
    def query(turn: Turn) -> tuple[Array, Array]:
        return query_split_hands(game, split, ask, turn, taken > 0)

    def resplits(turn: Turn) -> Array:
        return np.asarray(query(group(turn))[1][split.pair, :, SPLIT])

    solver = np.eye(PLAYS)[game.split_plays(split)]
    solver_values = cache(lambda removed: split.hand_values(removed).values(solver))
    value = np.zeros(10)
    sums: dict[Turn, list[Array]] = {}
    for turn, removed, weight in split.terms(resplits, group):
        hand_values = split.hand_values(removed)
        policy = query(turn)[1]
        start = split.start(removed)
        policy_values = hand_values.values(policy)
        value += weight * np.einsum("hu,hup,hup->u", start, policy_values, policy)
        if not lists_decisions:
            continue
        visits = hand_values.visit_probs(start * weight * taken, policy)
        terms = [
            visits * hand_values.alive,
            visits[..., None] * policy_values,
            visits[..., None] * solver_values(removed),
        ]
        sums[turn] = (
            [a + b for a, b in zip(terms, sums[turn], strict=True)] if turn in sums else terms
        )

    # The cost of declining resplits is the gap between two values of the whole split. It is shared
    # among the declined resplits. If declining gains, the first split's cost shrinks instead.
    gap = game.values[split.hands.place[split.pair], :, SPLIT] - game.split_value(split, resplits)
    declined = sum(
        (
            sums[turn][0][split.pair] * (1 - resplits(turn))
            for turn in sums
            if turn.held < split.limit
        ),
        np.zeros(10),
    )
    cost_per_decline = np.maximum(gap, 0) * taken / np.maximum(declined, 1e-300)
    decisions = []
    for turn, (frequency, policy_values, best) in sums.items():
        views, policy = query(turn)
        if turn.held < split.limit:
            others = legal_masks(views["legal"][split.pair] & ~(1 << SPLIT), PLAYS)
            otherwise = np.where(others, best[split.pair], -np.inf).max(axis=-1)
            best[split.pair, :, SPLIT] = (
                otherwise + np.where(declined > 0, cost_per_decline, 0) * frequency[split.pair]
            )
        decisions.append(_flatten(views, split.hands, True, frequency, policy, policy_values, best))
    return split.within_stake(value), np.maximum(-gap, 0) * (taken > 0), decisions
