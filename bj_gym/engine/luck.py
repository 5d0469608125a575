"""Takes the luck of the cards out of a lone seat's profits, which keeps their mean.

A card's luck is what rounds have gone on to win after such a card in such a context, less the mean
of that over the cards that could have come. That averages 0, however poor the record of past
rounds is; and with a good record, little of a profit's scatter is left.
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
"""With no more left, the discards may come back, and the chances of the cards would be wrong."""


class Luck:
    worth: Annotated[Array, np.float32, _CONTEXTS, 10]  # the mean profit after each card
    seen: Annotated[Array, np.float32, _CONTEXTS, 10]
    rounds: Annotated[Array, float, _MAX_BUCKETS]  # by count bucket
    profit: Annotated[Array, float, _MAX_BUCKETS]
    contexts: Annotated[Array, np.int32, MAX_CARDS]  # working space
    left: Annotated[Array, np.float32, 10]


@kernel
def note_round(luck: Luck, table: Table, bucket: int, cards_before: int) -> None:
    """Add a finished round at a unit bet to its bucket."""
    rarely_called()
    profit = table.seats[0].profit
    if cards_before > _MIN_CARDS and not table.ran_dry:
        _fill_contexts(luck, table)
        profit = _less_luck(luck, table, profit)
    luck.rounds[bucket] += 1
    luck.profit[bucket] += profit


@inlined
def _fill_contexts(luck: Luck, table: Table) -> None:
    """Hash what was known before each card was drawn, and nothing that came to light later."""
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
            # A card that was split off is the first of a later hand, and nobody's turn.
            playing, hands = (-1, holder) if holder > hands else (holder, hands)
            (player, player_soft), length = add_value(player, player_soft, value), length + 1
            is_pair = table.cards[table.round_start + place] >> 2 == table.hands[0].first >> 2


@inlined
def _less_luck(luck: Luck, table: Table, profit: float) -> float:
    """Last card first, so that each context learns from a profit that is already steadier."""
    cards = 0
    for index in range(10):
        luck.left[index] = table.unseen[index]
        cards += table.unseen[index]
    for place in range(table.position - table.round_start - 1, -1, -1):
        drawn, context = value_of(table.cards[table.round_start + place]) - 1, luck.contexts[place]
        luck.left[drawn] += 1
        cards += 1
        worth, mean = luck.worth[context], 0.0
        for index in range(10):
            mean += worth[index] * luck.left[index]
        gain = worth[drawn] - mean / cards
        luck.seen[context, drawn] = seen = min(luck.seen[context, drawn] + 1, 1e6)
        worth[drawn] += (profit - worth[drawn]) / seen
        profit -= gain
    return profit
