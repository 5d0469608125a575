"""A policy's chart of plays at each true count."""

from functools import cache
from typing import NamedTuple

import numpy as np

from bj_gym._compiled.records import Array
from bj_gym.charts.cells import LETTERS, SHOWN_ROWS, UP_CARDS
from bj_gym.charts.html import Codes, displayed_codes
from bj_gym.evaluation.learned_indices import rounded_shoe
from bj_gym.game.actions import DOUBLE, STAND, SURRENDER
from bj_gym.game.cards import DECK, PER_DECK, full_shoe
from bj_gym.game.counting import HI_LO, CountSystem
from bj_gym.game.rules import Rules
from bj_gym.game.true_count import count_buckets, counts, new_counter
from bj_gym.policy.bound import BoundPolicy
from bj_gym.solver.hands import EARLY_OFFER, all_hands, offers_early_surrender
from bj_gym.solver.policies import enumerate_views
from bj_gym.solver.solution import game_of

_HI_LO_COUNTS, _MAX_COUNT = range(-4, 7), 1000


class ChartHands(NamedTuple):
    """A decision for each cell of a chart, in one shoe. Arrays of views are [row, up - 1]."""

    true_count: int | None  # None for a full shoe
    views: Array  # of each row's most common hand of two cards, after any peek
    longer: Array  # the same, for three cards
    is_offered_surrender: Array  # before the peek

    @property
    def offers(self) -> Array:
        offers = self.views.copy()
        offers["legal"] = np.where(self.is_offered_surrender, EARLY_OFFER, 1 << STAND)
        return offers


def chart_hands(rules: Rules, system: CountSystem | None) -> list[ChartHands]:
    """The chart's decisions in a typical shoe for each true count, or else in a full shoe."""
    game = game_of(rules, full_shoe(rules.deck_count))
    early = offers_early_surrender(rules) & (game.legal >> SURRENDER & 1 == 1)
    every = enumerate_views(game, game.hands, game.legal & ~(early << SURRENDER))
    short, longer = _common_hands(2), _common_hands(3)
    if system is None:
        return [ChartHands(None, every[short], every[longer], early[short])]
    by_count, system = {}, system.balanced()
    for count in _HI_LO_COUNTS:
        shoe = rounded_shoe(
            rules, system, count * max(round(system.spread / HI_LO.spread), 1) + 0.5
        )
        views = every[np.stack([short, longer])]
        views["unseen"], views["dealt"] = shoe, rules.deck_count * DECK - shoe.sum() + 2
        # Whole cards cannot make every count in a small shoe, so use the shoe's real count.
        true = counts(views[0, 0, :1], new_counter(system, rules.deck_count)).true
        real = int(count_buckets(true, _MAX_COUNT)[0]) - _MAX_COUNT
        by_count[real] = ChartHands(real, views[0], views[1], early[short])
    return [by_count[count] for count in sorted(by_count)]


@cache
def _common_hands(length: int) -> Array:
    """For each row of a chart, its most common hand of `length` cards, or of the nearest length."""
    hands, places = all_hands(), []
    chance = (np.array(PER_DECK, float) ** hands.counts).prod(axis=1)
    for kind, number in SHOWN_ROWS.values():
        is_total = (hands.total == number) & (hands.soft == (kind == "soft")) & (hands.pair == 0)
        rows = np.flatnonzero((hands.pair == number if kind == "pair" else is_total)[:-1])
        places.append(min(rows, key=lambda row: (abs(hands.length[row] - length), -chance[row])))
    return np.array(places)


def played_codes(player: BoundPolicy, hands: ChartHands) -> Codes:
    """A policy's most probable play in each cell.

    A double or a surrender is followed by the play on three cards, as in `Dh`.
    """
    first, later, at_offer = (
        _plays(player, views) for views in (hands.views, hands.longer, hands.offers)
    )
    first[at_offer == SURRENDER] = SURRENDER
    codes = {}
    for place, row in enumerate(SHOWN_ROWS):
        for up in UP_CARDS:
            play, other = first[place, up - 1], later[place, up - 1]
            has_fallback = play in (DOUBLE, SURRENDER) and other != play
            codes[row, up] = LETTERS[play] + LETTERS[other].lower() * bool(has_fallback)
    return displayed_codes(codes, player.rules)


def _plays(player: BoundPolicy, views: Array) -> Array:
    plays, has_choice = np.full(views.shape, STAND), views["legal"] != 1 << STAND
    if has_choice.any():
        plays[has_choice] = player.probs(views[has_choice]).argmax(axis=1)
    return plays
