"""The steps that come before the peek, for a policy that is followed through a `RoundTree`."""

from collections.abc import Callable

import numpy as np

from bj_gym._compiled.records import Array, copy_records
from bj_gym.actions import INSURANCE, PLAYS, STAND, SURRENDER
from bj_gym.cards import ACE
from bj_gym.rules import Rules
from bj_gym.solver.hands import EARLY_OFFER, asks_early
from bj_gym.solver.outcomes import RoundTree, Spots


def insure(
    tree: RoundTree, dealt: Spots, states: int, ask: Callable[[Spots, Array], Array]
) -> Spots:
    """The deals once insurance is answered. Taking it adds `states` to the state."""
    is_offered = (dealt.up == ACE - 1) & (tree.hands.length[dealt.hand] == 2) & tree.rules.insurance
    if not is_offered.any():
        return dealt
    offers, takes = dealt.only(is_offered), np.zeros(len(dealt.up))
    views = tree.views(offers)
    views["legal"] = 1 << STAND | 1 << INSURANCE
    takes[is_offered] = ask(offers, views)[:, INSURANCE]
    declined = dealt._replace(prob=dealt.prob * (1 - takes))
    taken = dealt._replace(state=dealt.state + states, prob=dealt.prob * takes).only(takes > 0)
    return Spots(*map(np.concatenate, zip(declined, taken, strict=True)))


def play_probs(
    rules: Rules, views: Array, ask: Callable[[Array], Array], offers: Array | None = None
) -> Array:
    """[view, play], with an early surrender asked about in its own step, on `offers` if given."""
    probs = np.zeros((len(views), PLAYS))
    probs[:, STAND] = 1
    is_early = asks_early(rules)[views["up"] - 1] & (views["legal"] >> SURRENDER & 1 == 1)
    offers = copy_records(views if offers is None else offers, is_early)
    offers["legal"] = EARLY_OFFER
    views["legal"][is_early] &= ~(1 << SURRENDER)
    has_choice = views["legal"] != 1 << STAND
    if has_choice.any():
        probs[has_choice] = ask(copy_records(views, has_choice))
    if is_early.any():
        surrenders = ask(offers)[:, SURRENDER]
        probs[is_early] *= 1 - surrenders[:, None]
        probs[is_early, SURRENDER] = surrenders
    return probs
