"""The exact value of any policy, from asking it about every decision."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import cache
from typing import NamedTuple

import numpy as np

from bj_gym._compiled.records import Array, new_records
from bj_gym.actions import INSURANCE, PLAYS, SPLIT, STAND, SURRENDER
from bj_gym.cards import ACE, DECK
from bj_gym.solver.game import Game
from bj_gym.solver.hands import EARLY_OFFER, VALUES, Hands, asks_early
from bj_gym.solver.splits import Split, Turn
from bj_gym.view import View, legal_masks

PolicyFn = Callable[[Array], Array]
"""From views to the probability of each play, as it is played: [view, play]."""
_MAX_HELD = 4
"""A policy is asked about a seat of more hands as if it held this many."""


@dataclass(frozen=True)
class Decisions:
    """The decisions that a policy can meet, one a row."""

    views: Array
    place: Array  # of the hand in `all_hands()`
    after_split: Array
    frequency: Array  # times a round
    action_probs: Array  # [decision, play]
    own: Array  # [decision, play]: frequency x value, when the policy plays on
    best: Array  # [decision, play]: frequency x value, when the solver plays on

    def splits_made(self) -> Array:
        """[value - 1, up - 1]: how often a round's first two cards are split."""
        made, first = np.zeros((11, 11)), ~self.after_split
        cells = self.views["pair"][first], self.views["up"][first]
        np.add.at(made, cells, (self.frequency * self.action_probs[:, SPLIT])[first])
        return made[1:, 1:]

    @staticmethod
    def joined(parts: list["Decisions"]) -> "Decisions":
        columns = (column.name for column in fields(Decisions))
        return Decisions(*(np.concatenate([getattr(p, name) for p in parts]) for name in columns))


class Evaluation(NamedTuple):
    ev: float
    decisions: Decisions
    # Of unsplit hands, by [hand, up - 1], once any early surrender is past:
    legal: Array
    visits: Array
    policy: Array
    values: Array  # joint, when the policy plays on


class Asked(NamedTuple):
    """A policy's answers about unsplit hands. Arrays are [hand, up - 1], and then [play]."""

    views: Array  # after any peek
    offers: Array  # the views at an offer of early surrender
    at_offer: Array
    after_peek: Array
    policy: Array  # the two steps as one


def ask_unsplit_hands(game: Game, ask: PolicyFn) -> Asked:
    early = asks_early(game.rules) & (game.legal >> SURRENDER & 1 == 1)
    views = enumerate_views(
        game, game.hands, np.where(early, game.legal & ~(1 << SURRENDER), game.legal)
    )
    offers = views.copy()
    offers["legal"] = np.where(early, EARLY_OFFER, 1 << STAND)
    at_offer, after_peek = (_ask_all(ask, each, np.full(10, True)) for each in (offers, views))
    policy = after_peek * at_offer[..., STAND, None]
    policy[..., SURRENDER] += at_offer[..., SURRENDER]
    return Asked(views, offers, at_offer, after_peek, policy)


def ask_insurance(game: Game, views: Array, ask: PolicyFn) -> tuple[Array, Array]:
    """The views at the offer, and the policy's answers wherever it is made."""
    offers, probs = views.copy(), np.zeros((*views.shape, PLAYS))
    offers["legal"] = 1 << STAND | 1 << INSURANCE
    is_offered = (game.start > 0) & (VALUES == ACE) & game.rules.insurance
    if is_offered.any():
        probs[is_offered] = ask(offers[is_offered])
    return offers, probs


def turn_group(split: Split, turn: Turn) -> Turn:
    """One turn to stand for all that a policy is taken to play alike."""
    held = turn.held if turn.held == split.limit else min(turn.held, _MAX_HELD)
    return Turn(held, min(turn.waiting, _MAX_HELD - 1))


def ask_split_hands(
    game: Game, split: Split, ask: PolicyFn, turn: Turn, ups: Array
) -> tuple[Array, Array]:
    """The views at a turn of a split, and the policy's answers against the up cards in `ups`."""
    seen = Turn(min(turn.held, _MAX_HELD), turn.waiting)
    views = enumerate_views(game, split.hands, split.legal(turn), split.value, seen)
    return views, _ask_all(ask, views, ups)


def evaluate_policy(
    game: Game, ask: PolicyFn, *, sees_turn: bool = True, every_split: bool = False
) -> Evaluation:
    """A policy's mean profit, and its decisions.

    Without `sees_turn`, the policy is taken to treat all split hands alike, which is quicker.
    With `every_split`, one that it never makes is still valued as it would play the hands.
    """
    views, offers, at_offer, after_peek, policy = ask_unsplit_hands(game, ask)
    plays_on = at_offer[..., STAND]
    visits = game.hand_values.visit_probs(game.start, policy)
    own = game.hand_values.values(policy)
    game.pay_naturals(own)
    best, parts = game.values.copy(), []
    for split in game.splits:
        pair = split.hands.place[split.pair]
        own[pair, :, SPLIT] = best[pair, :, SPLIT]
        if (taken := visits[pair] * np.maximum(policy[pair, :, SPLIT], 1e-100 * every_split)).any():
            value, unexplained, decisions = _evaluate_split(game, split, ask, taken, sees_turn)
            own[pair, :, SPLIT] = np.where(taken > 0, value, best[pair, :, SPLIT])
            best[pair, :, SPLIT] += unexplained
            parts += decisions
    weight = (visits * plays_on)[..., None]
    frequency = visits * plays_on * game.hand_values.alive
    parts.insert(
        0, _flatten(views, game.hands, False, frequency, after_peek, weight * own, weight * best)
    )
    if (offers["legal"] == EARLY_OFFER).any():
        # At the offer, standing is going on to the peek.
        best_on = np.where(legal_masks(views["legal"], PLAYS), best, -np.inf).max(axis=-1)
        own_at_offer, best_at_offer = own.copy(), best.copy()
        own_at_offer[..., STAND] = (own * after_peek).sum(axis=-1)
        best_at_offer[..., STAND] = best_on
        both = (visits[..., None] * values for values in (own_at_offer, best_at_offer))
        parts.append(_flatten(offers, game.hands, False, visits, at_offer, *both))
    ev = game.round_value((own * policy).sum(axis=-1))
    if game.rules.insurance:
        parts.append(_evaluate_insurance(game, views, ask))
        ev += float((parts[-1].own * parts[-1].action_probs).sum())
    return Evaluation(
        ev, Decisions.joined(parts), views["legal"], visits * plays_on, after_peek, own
    )


def enumerate_views(
    game: Game, hands: Hands, legal: Array, split_value: int = 0, turn: Turn | None = None
) -> Array:
    """[hand, up - 1]: what the player sees. Of other split hands, that is their first cards."""
    held, waiting = turn or (1, 0)
    views = new_records(View, (len(hands), 10))
    for name in ("key", "total", "soft", "pair", "length"):
        views[name] = getattr(hands, name)[:, None]
    views["legal"], views["up"] = legal, VALUES
    views["bet"], views["bankroll"] = 1, np.inf
    views["held"] = held
    views["waiting"], views["waiting_value"] = waiting, split_value * (waiting > 0)
    if game.rules.infinite:
        views["unseen"] = game.shoe
        return views
    left = (game.shoe - hands.counts - (held - 1) * (split_value == VALUES)).astype(np.int16)
    views["unseen"] = left[:, None] - np.eye(10, dtype=np.int16)
    gone = max(game.rules.deck_count * DECK - game.shoe.sum(), game.rules.burn_cards)
    views["dealt"] = (gone + hands.length + held + 1)[:, None]
    return views


def _ask_all(ask: PolicyFn, views: Array, ups: Array) -> Array:
    """The policy's chances wherever there is a choice and the cards exist; else it stands."""
    policy = np.zeros((*views.shape, PLAYS))
    policy[..., STAND] = 1
    open_ = (views["legal"] != 1 << STAND) & ups & (views["unseen"].min(axis=-1) >= 0)
    if open_.any():
        policy[open_] = ask(views[open_])
    return policy


def _flatten(
    views: Array, hands: Hands, after_split: bool, frequency: Array, *rest: Array
) -> Decisions:
    met = (frequency > 0) & (views["legal"] != 1 << STAND)
    place = hands.place[np.nonzero(met)[0]]
    flags = np.full(len(place), after_split)
    return Decisions(views[met], place, flags, frequency[met], *(column[met] for column in rest))


def _evaluate_insurance(game: Game, views: Array, ask: PolicyFn) -> Decisions:
    (offers, probs), frequency = ask_insurance(game, views, ask), game.start * (VALUES == ACE)
    gains = np.zeros_like(probs)
    gains[..., INSURANCE] = frequency * (1.5 * game.hand_values.natural - 0.5)
    return _flatten(offers, game.hands, False, frequency, probs, gains, gains)


def _evaluate_split(
    game: Game, split: Split, ask: PolicyFn, taken: Array, sees_turn: bool
) -> tuple[Array, Array, list[Decisions]]:
    """The split's value by up card, what declined resplits gain, and the split hands' decisions."""

    def group(turn: Turn) -> Turn:
        return turn_group(split, turn) if sees_turn else split.alike(turn)

    @cache
    def asked(turn: Turn) -> tuple[Array, Array]:
        return ask_split_hands(game, split, ask, turn, taken > 0)

    def resplits(turn: Turn) -> Array:
        return np.asarray(asked(group(turn))[1][split.pair, :, SPLIT])

    solver = np.eye(PLAYS)[game.split_plays(split)]
    solver_values = cache(lambda removed: split.hand_values(removed).values(solver))
    value = np.zeros(10)
    sums: dict[Turn, list[Array]] = {}
    for turn, removed, weight in split.options(resplits, group):
        hand_values = split.hand_values(removed)
        policy = asked(turn)[1]
        start = split.start(removed)
        own = hand_values.values(policy)
        value += weight * np.einsum("hu,hup,hup->u", start, own, policy)
        visits = hand_values.visit_probs(start * weight * taken, policy)
        options = [
            visits * hand_values.alive,
            visits[..., None] * own,
            visits[..., None] * solver_values(removed),
        ]
        sums[turn] = (
            [a + b for a, b in zip(options, sums[turn], strict=True)] if turn in sums else options
        )

    # Declining resplits costs the gap between two values of the whole split. It is shared out
    # over the declined resplits; where declining gains, the first split's cost shrinks instead.
    gap = game.values[split.hands.place[split.pair], :, SPLIT] - game.split_value(split, resplits)
    declined = sum(
        (
            sums[turn][0][split.pair] * (1 - resplits(turn))
            for turn in sums
            if turn.held < split.limit
        ),
        np.zeros(10),
    )
    each = np.maximum(gap, 0) * taken / np.maximum(declined, 1e-300)
    decisions = []
    for turn, (frequency, own, best) in sums.items():
        views, policy = asked(turn)
        if turn.held < split.limit:
            others = legal_masks(views["legal"][split.pair] & ~(1 << SPLIT), PLAYS)
            otherwise = np.where(others, best[split.pair], -np.inf).max(axis=-1)
            best[split.pair, :, SPLIT] = (
                otherwise + np.where(declined > 0, each, 0) * frequency[split.pair]
            )
        decisions.append(_flatten(views, split.hands, True, frequency, policy, own, best))
    return split.within_stake(value), np.maximum(-gap, 0) * (taken > 0), decisions
