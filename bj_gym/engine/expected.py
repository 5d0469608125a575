"""Expected rewards: what a finished hand wins on average, over the cards the dealer may have.

Every card that no player holds is equally likely to be the hole card or the next one drawn. The
mean therefore needs only how many of each there are, and what the peek ruled out.
"""

from typing import Annotated

import numpy as np

from bj_gym._compiled.jit import inlined, kernel, rarely_called, unsigned, widened
from bj_gym._compiled.records import Array, Int8, dtype_of
from bj_gym.engine.legal import add_value, dealer_draws, dealer_has_natural
from bj_gym.engine.settle import (
    insurance_payoff,
    is_decided,
    needs_dealers_total,
    payoff,
    reward_hand,
)
from bj_gym.engine.shoe import hidden_burn_cards, value_of
from bj_gym.engine.state import OPEN, Seat, Table
from bj_gym.game.cards import ACE, TEN

MAX_POINTS_IN_A_HAND = 30


class Draw:
    """A set of cards, besides the up card, on which the dealer must draw again.

    Sets are listed depth first. Each is the most recent set that is one card shorter, plus `value`.
    """

    orders: float  # in how many orders the dealer can draw these cards
    length: Int8
    value: Int8
    copies: Int8  # of `value` in the set without this card
    finishers: Annotated[Array, np.int8, 5]  # the value that then makes 17..21, or 0
    held: Annotated[Array, np.int8, 5]  # copies of each finisher in the set


def _list_draws(up: int, hit_soft_17: bool) -> list[tuple[object, ...]]:
    draw_sets = {}
    level: dict[tuple[int, ...], tuple[int, int, bool]] = {(): (1, *add_value(0, False, up))}
    while level:
        longer: dict[tuple[int, ...], tuple[int, int, bool]] = {}
        for cards, (orders, total, soft) in level.items():
            finishers = [0] * 5
            for value in range(ACE, TEN + 1):
                after = add_value(total, soft, value)
                if dealer_draws(*after, hit_soft_17):
                    key = tuple(sorted((*cards, value)))
                    longer[key] = (longer.get(key, (0,))[0] + orders, *after)
                elif after[0] <= 21 and (cards or after[0] < 21):
                    finishers[after[0] - 17] = value
            draw_sets[cards] = (orders, finishers)
        level = longer
    # A set's sorted prefix may be one that the dealer stands on; it is listed with no orders.
    for cards in list(draw_sets):
        for length in range(len(cards)):
            draw_sets.setdefault(cards[:length], (0, [0] * 5))
    return [
        (
            orders,
            len(cards),
            cards[-1] if cards else 0,
            cards.count(cards[-1]) - 1 if cards else 0,
            finishers,
            [cards.count(value) for value in finishers],
        )
        for cards, (orders, finishers) in sorted(draw_sets.items())
    ]


_LISTS = [_list_draws(up, hits) for hits in (False, True) for up in range(ACE, TEN + 1)]
_DRAWS = np.array([draw for draws in _LISTS for draw in draws], dtype_of(Draw))
_STARTS = np.cumsum([0, *map(len, _LISTS)])


@inlined
def _fill_pool(table: Table) -> int:
    """Count, by value, the cards that no player holds or has seen. Returns their number."""
    pool, cards = table.scratch.pool, 0
    pool[0] = 0
    for index in range(10):
        pool[index + 1] = table.unseen[index]
        cards += table.unseen[index]
    for place in range(table.seat_count):
        for value in table.seats[place].down:
            if value and not table.rules.infinite:
                pool[value] -= 1
                cards -= 1
    return cards


@kernel
def fill_odds(table: Table, cards: int) -> None:
    """Compute the probabilities that the dealer ends on 17 to 21, excluding a natural."""
    pool, chain, odds = table.scratch.pool, table.scratch.chain, table.scratch.odds
    which = 10 * table.rules.hit_soft_17 + table.up - 1
    one_in = table.scratch.one_in
    removal = 0 if table.rules.infinite else 1
    for length in range(len(one_in)):
        one_in[length] = 1 / max(cards - removal * length, 1)
    chain[0] = 1.0
    # Sums in local variables stay in registers.
    to_17 = to_18 = to_19 = to_20 = to_21 = 0.0
    for index in range(_STARTS[which], _STARTS[which + 1]):
        draw = _DRAWS[unsigned(index)]
        length = unsigned(draw.length)
        # The probability of drawing these cards in one order, and then one specific card.
        ways = max(pool[unsigned(draw.value)] - removal * draw.copies, 0) if length else 1
        chain[length + 1] = prob = chain[length] * (ways * one_in[length])
        prob *= draw.orders
        to_17 += prob * _finishing(pool, draw, unsigned(0), removal)
        to_18 += prob * _finishing(pool, draw, unsigned(1), removal)
        to_19 += prob * _finishing(pool, draw, unsigned(2), removal)
        to_20 += prob * _finishing(pool, draw, unsigned(3), removal)
        to_21 += prob * _finishing(pool, draw, unsigned(4), removal)
    odds[0], odds[1], odds[2], odds[3], odds[4] = to_17, to_18, to_19, to_20, to_21


@inlined
def _finishing(pool: Array, draw: Draw, outcome: int, removal: int) -> int:
    """How many cards would take the dealer from this set to the total 17 + `outcome`."""
    return int(pool[unsigned(draw.finishers[outcome])] - removal * draw.held[outcome])


@inlined
def natural_prob(table: Table, cards: int) -> float:
    if table.up != ACE and table.up != TEN:
        return 0.0
    return float(table.scratch.pool[ACE + TEN - table.up] / cards)


@inlined
def _shoe_will_last(table: Table) -> bool:
    """Whether the round must end before the shoe does, judging by the points left in it."""
    pool, seat = table.scratch.pool, table.seats[table.turn]
    hands = (table.seat_count - 1 - table.turn) * table.rules.max_hands
    if seat.waiting:
        pair_cards = pool[value_of(table.hands[seat.hand].first)]
        hands += seat.waiting + min(table.rules.max_hands - seat.hand_count, pair_cards)
    points = 0
    for value in range(ACE, TEN + 1):
        points += value * pool[value]
    needed = 17 - table.up + MAX_POINTS_IN_A_HAND * hands + TEN * hidden_burn_cards(table)
    return table.rules.infinite or (points >= needed and not table.ran_dry)


@kernel
def reward_finished_hands(table: Table) -> None:
    """Reward each finished hand with its expected payoff.

    If the shoe might run out and the discards be reshuffled, the dealer may draw from outside the
    pool. The hands then wait for a later call or for their real payout, which is also unbiased.
    """
    rarely_called()
    cards = _fill_pool(table)
    if (table.checked and dealer_has_natural(table)) or not _shoe_will_last(table):
        return
    natural = natural_prob(table, cards)
    for index in range(table.hand_count):
        hand = table.hands[index]
        if hand.status == OPEN or hand.rewarded or is_decided(table, hand):
            continue
        if needs_dealers_total(table, hand):
            fill_odds(table, cards)
        mean = mean_payoff(table, index, table.scratch.odds, natural)
        reward_hand(table.seats[hand.seat], hand, mean)


@inlined
def mean_payoff(table: Table, index: int, odds: Array, natural: float) -> float:
    """The expected payoff of a finished hand, given the dealer's outcome probabilities."""
    against_bust = payoff(table, index, 22, False)
    mean = against_bust * (1 - natural)
    if needs_dealers_total(table, table.hands[index]):
        for outcome in range(5):
            mean += odds[outcome] * (payoff(table, index, 17 + outcome, False) - against_bust)
    if table.checked:
        return mean / (1 - natural)
    return mean + natural * payoff(table, index, 21, True)


@kernel
def reward_insurance(table: Table, seat: Seat) -> None:
    """Reward insurance with its expected payoff over the cards that this seat has not seen.

    If the shoe ran out during the deal, the hole card is not a uniform draw from those cards.
    Insurance then gets its real payout instead.
    """
    if table.ran_dry:
        return
    tens, cards = widened(table.unseen[TEN - 1]), 0
    for count in table.unseen:
        cards += count
    for value in seat.down:
        if value and not table.rules.infinite:
            tens, cards = tens - (value == TEN), cards - 1
    seat.reward += seat.bet * insurance_payoff(tens / cards)
    seat.insurance_rewarded = True
