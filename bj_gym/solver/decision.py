"""The action values of single decisions, given the cards that are unseen at that moment.

A decision needs only its own up card and the hands that can follow, a small part of a solve.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from bj_gym._compiled.records import Array
from bj_gym._system.threads import in_threads
from bj_gym.game.actions import INSURANCE, PLAYS, SPLIT, STAND, SURRENDER, Action, actions_in
from bj_gym.game.cards import TEN
from bj_gym.game.rule_loading import load_rules
from bj_gym.game.rules import Rules
from bj_gym.game.view import legal_masks
from bj_gym.solver.dealer import Cases, removal_of
from bj_gym.solver.game import Plays, may_run_out
from bj_gym.solver.hands import (
    EARLY_OFFER,
    VALUES,
    Hands,
    all_hands,
    hand_indices,
    hands_from,
    split_hands,
)

_MAX_CELLS = 2**17
"""The most hands x cases to solve at once, so that the work fits in the processor's cache."""


class PlayValues(NamedTuple):
    by_play: dict[Action, float]  # best first
    exact: bool


def play_values(rules: Rules, views: Array) -> PlayValues:
    """`decision_values` for one view."""
    (view,), (values,) = views, decision_values(rules, views)
    legal = sorted(actions_in(int(view.legal)), key=lambda play: -values[play])
    hands = (rules.max_hands or 4) if SPLIT in legal else 1
    exact = rules.infinite or INSURANCE in legal or not may_run_out(view.unseen, hands)
    return PlayValues({play: float(values[play]) for play in legal}, exact)


def decision_values(rules: Rules, views: Array, threads: int = 1) -> Array:
    """The value of each play for the current hand, in bets, as [view, play]; NaN if illegal.

    Values assume optimal play afterwards, which may decline a resplit. Insurance is valued apart
    from the hand, so declining it has a value of 0.
    """
    values, legal = np.zeros((len(views), PLAYS)), views["legal"]
    insuring = legal >> INSURANCE & 1 == 1
    values[:, INSURANCE] = insurance_values(views)
    # Decisions are solved together if they have the same cards, and the same splits open.
    may_split = (legal >> SPLIT & 1 == 1) | (legal == EARLY_OFFER) & (views["pair"] > 0)
    held = np.where(may_split, views["held"], np.minimum(views["held"], 2))
    waiting = np.where(may_split, views["waiting"], -1)
    kinds = (views["key"].astype(np.int64) * 256 + held) * 256 + waiting
    rows = np.flatnonzero(~insuring & (views["total"] > 0) & (views["total"] <= 21))
    rows = rows[np.lexsort((views["up"][rows], kinds[rows]))]
    parts = []
    for group in np.split(rows, np.flatnonzero(np.diff(kinds[rows])) + 1) if len(rows) else ():
        place = int(hand_indices(views["key"][group[0]]))
        pair = int(views["pair"][group[0]] * may_split[group[0]])
        hands = split_hands(pair, True) if pair else hands_from(place)
        pieces = math.ceil(len(group) * len(hands) * (5 if pair else 1) / _MAX_CELLS)
        parts += [(part, hands, place, pair) for part in np.array_split(group, pieces)]

    def solve_part(part: tuple[Array, Hands, int, int]) -> None:
        values[part[0]] = _group_decision_values(rules, views[part[0]], *part[1:])

    in_threads(solve_part, parts, threads)
    return np.where(legal_masks(legal, PLAYS), values, np.nan)


def insurance_values(views: Array) -> Array:
    tens = views["unseen"][:, TEN - 1] / np.maximum(views["unseen"].sum(axis=1), 1)
    return np.asarray(1.5 * tens - 0.5)


def _group_decision_values(
    rules: Rules, views: Array, hands: Hands, place: int, pair: int
) -> Array:
    held, ups = int(views["held"][0]), views["up"].astype(np.int64)
    in_view = all_hands().counts[place] + (ups[:, None] == VALUES)
    cases = Cases(views["unseen"] + removal_of(rules) * in_view, ups)
    plays = Plays(_after_split(rules) if held > 1 else rules, hands, cases, [pair] if pair else [])
    row = int(np.searchsorted(hands.place, place))
    values, alive = plays.unsplit[row].copy(), plays.hand_values.alive[row]
    for split in plays.splits:
        values[:, SPLIT] = plays.best_split_value(split, held, int(views["waiting"][0]))
    if held > 1 and plays.naturals[row]:
        values[:, STAND] = plays.hand_values.standing(np.full(len(ups), row), np.arange(len(ups)))[
            0
        ]
    early = views["legal"] == EARLY_OFFER
    if early.any():
        going_on = legal_masks(plays.legal[row] & ~(1 << SURRENDER | (not pair) << SPLIT), PLAYS)
        values[early, STAND] = np.where(going_on, values, -np.inf).max(axis=1)[early]
    # Where the dealer has yet to look, a natural may still take the original bet.
    unchecked = early | (ups == TEN) & (rules.peek == "ace")
    bears_loss = (views["waiting"] == held - 1) & (held > 1 or not plays.naturals[row])
    lost = (1 - alive) * bears_loss
    given_no_natural = values / np.maximum(alive, 1e-12)[:, None]
    return np.asarray(np.where(unchecked[:, None], values - lost[:, None], given_no_natural))


@lru_cache(maxsize=64)
def _after_split(rules: Rules) -> Rules:
    return load_rules(rules, double_any_cards=rules.double_any_cards and rules.double_after_split)
