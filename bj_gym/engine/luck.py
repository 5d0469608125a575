"""Variance reduction for a single seat's profits, using each card dealt as a control variate.

A card's "luck" is the mean profit of past rounds after that card in the same context, minus the
average of that mean over the cards that could have been dealt. Luck has an expected value of 0
however poor the estimates are, so subtracting it adds no bias. With good estimates, it removes most
of the variance.
"""

from typing import Annotated

import numpy as np

from bj_gym._compiled.jit import inlined, kernel, rarely_called
from bj_gym._compiled.records import Array
from bj_gym.engine.legal import add_value
from bj_gym.engine.shoe import value_of
from bj_gym.engine.state import DEALER, MAX_CARDS, Table

_CONTEXTS = 2**17
_MAX_BUCKETS = 512
_MIN_CARDS = 12
"""With this few cards left, discards may be reshuffled, making the draw probabilities wrong."""


class Luck:
    worth: Annotated[Array, np.float32, _CONTEXTS, 10]  # the mean profit after each card
    seen: Annotated[Array, np.float32, _CONTEXTS, 10]  # the sample size of each mean
    rounds: Annotated[Array, float, _MAX_BUCKETS]  # by count bucket
    profit: Annotated[Array, float, _MAX_BUCKETS]
    contexts: Annotated[Array, np.int32, MAX_CARDS]  # working space
    left: Annotated[Array, np.float32, 10]


@kernel
def note_round(luck: Luck, table: Table, bucket: int, cards_before: int) -> None:
    """Add the variance-reduced profit of a finished unit-bet round to its count bucket."""
    rarely_called()
    profit = table.seats[0].profit
    if cards_before > _MIN_CARDS and not table.ran_dry:
        _fill_contexts(luck, table)
        profit = _subtract_luck(luck, table, profit)
    luck.rounds[bucket] += 1
    luck.profit[bucket] += profit


@inlined
def _fill_contexts(luck: Luck, table: Table) -> None:
    """Hash the context of each card, using only what was known before that card was drawn."""
    results = player = dealer = up = hands = playing = 0
    player_soft = dealer_soft = is_pair = False
    first, length = value_of(table.cards[table.round_start]), 0
    for index in range(table.hand_count):
        results += (min(max(table.hands[index].total, 16), 22) * 2 + table.hands[index].stake) ** 3
    for place in range(table.position - table.round_start):
        value, holder = value_of(table.cards[table.round_start + place]), table.holders[place]
        if place > 3 and holder != DEALER and holder != playing:  # A split hand begins.
            (player, player_soft), length = add_value(0, False, first), 1
        if place > 3 and holder == DEALER:
            context = (results * 64 + dealer * 2 + dealer_soft) * 2 + 1
        else:
            marks = is_pair + 2 * table.seats[0].insured if place == 3 else 0
            hand = ((min(length, 3) * 32 + player) * 2 + player_soft) * 4 + marks
            context = ((hand * 16 + up) * 32 + dealer) * 2
        luck.contexts[place] = (context * 2654435761 >> 15) % _CONTEXTS
        if holder == DEALER:
            up = up or value
            dealer, dealer_soft = add_value(dealer, dealer_soft, value)
        else:
            # A card that was split off starts a later hand, which is not yet being played.
            playing, hands = (-1, holder) if holder > hands else (holder, hands)
            (player, player_soft), length = add_value(player, player_soft, value), length + 1
            is_pair = table.cards[table.round_start + place] >> 2 == table.hands[0].first >> 2


@inlined
def _subtract_luck(luck: Luck, table: Table, profit: float) -> float:
    """Subtract each card's luck from the profit, and update the estimates.

    The last card goes first, so that each context learns from a profit with less variance.
    """
    cards = 0
    for index in range(10):
        luck.left[index] = table.unseen[index]
        cards += table.unseen[index]
    for place in range(table.position - table.round_start - 1, -1, -1):
        drawn, context = value_of(table.cards[table.round_start + place]) - 1, luck.contexts[place]
        luck.left[drawn] += 1
        cards += 1
        mean_profit, mean = luck.worth[context], 0.0
        for index in range(10):
            mean += mean_profit[index] * luck.left[index]
        gain = mean_profit[drawn] - mean / cards
        luck.seen[context, drawn] = samples = min(luck.seen[context, drawn] + 1, 1e6)
        mean_profit[drawn] += (profit - mean_profit[drawn]) / samples
        profit -= gain
    return profit
