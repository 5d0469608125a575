"""A policy's decisions before the peek in a `RoundTree`: insurance and early surrender."""

from collections.abc import Callable

import numpy as np

from bj_gym._compiled.records import Array, copy_records
from bj_gym.game.actions import INSURANCE, PLAYS, STAND, SURRENDER
from bj_gym.game.cards import ACE
from bj_gym.game.rules import Rules
from bj_gym.solver.hands import EARLY_OFFER, offers_early_surrender
from bj_gym.solver.outcomes import HandBatch, RoundTree


def insure(
    tree: RoundTree,
    dealt: HandBatch,
    num_states: int,
    policy_fn: Callable[[HandBatch, Array], Array],
) -> HandBatch:
    """Branch the deals on the insurance decision. Insuring adds `num_states` to the state."""
    is_offered = (dealt.up == ACE - 1) & (tree.hands.length[dealt.hand] == 2) & tree.rules.insurance
    if not is_offered.any():
        return dealt
    offers, insure_probs = dealt.only(is_offered), np.zeros(len(dealt.up))
    views = tree.views(offers)
    views["legal"] = 1 << STAND | 1 << INSURANCE
    insure_probs[is_offered] = policy_fn(offers, views)[:, INSURANCE]
    declined = dealt._replace(prob=dealt.prob * (1 - insure_probs))
    taken = dealt._replace(state=dealt.state + num_states, prob=dealt.prob * insure_probs).only(
        insure_probs > 0
    )
    return HandBatch(*map(np.concatenate, zip(declined, taken, strict=True)))


def play_probs(
    rules: Rules, views: Array, policy_fn: Callable[[Array], Array], offers: Array | None = None
) -> Array:
    """Return the probability of each play, [view, play].

    Early surrender is a separate step, so the policy is queried for it separately. That query uses
    the views in `offers` if they are given.
    """
    probs = np.zeros((len(views), PLAYS))
    probs[:, STAND] = 1
    is_early = offers_early_surrender(rules)[views["up"] - 1] & (
        views["legal"] >> SURRENDER & 1 == 1
    )
    offers = copy_records(views if offers is None else offers, is_early)
    offers["legal"] = EARLY_OFFER
    views["legal"][is_early] &= ~(1 << SURRENDER)
    has_choice = views["legal"] != 1 << STAND
    if has_choice.any():
        probs[has_choice] = policy_fn(copy_records(views, has_choice))
    if is_early.any():
        surrenders = policy_fn(offers)[:, SURRENDER]
        probs[is_early] *= 1 - surrenders[:, None]
        probs[is_early, SURRENDER] = surrenders
    return probs
