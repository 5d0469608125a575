"""The advance: an early estimate of the reward for a bet that is decided on but not yet settled.

This applies to a finished hand of a split, and to insurance before the dealer checks for a natural.
Later observations do not show these bets. If their reward came only at the end of the round, a
one-step learner would credit it to a later decision. So the env pays the expected value at once,
and subtracts it again when the bet is settled.

The expected value assumes a fresh shoe, so it reveals nothing about the unseen cards.
"""

from functools import lru_cache

import numpy as np

from bj_gym._compiled.jit import entry, inlined, kernel, rarely_called, widened
from bj_gym._compiled.records import Array
from bj_gym.engine.expected import fill_odds, mean_payoff, natural_prob
from bj_gym.engine.settle import insurance_payoff
from bj_gym.engine.state import BETTING, OPEN, Seat, Table, new_tables
from bj_gym.game.cards import ACE, TEN, full_shoe
from bj_gym.game.rules import Rules

OUTCOMES = 6
"""The number of dealer outcomes other than a bust: totals of 17 to 21, and then a natural."""
_STEPS = 256
"""Advances are rounded to multiples of 1/256 of a bet, so that they cancel exactly."""


def fresh_odds(rules: Rules) -> Array:
    """The dealer's outcome probabilities, [up card - 1, outcome], with only the up card dealt."""
    return _fresh_odds(Rules(decks=rules.decks, hit_soft_17=rules.hit_soft_17))


def insurance_advance(rules: Rules) -> float:
    """The advance on insurance, in bets."""
    natural = float(fresh_odds(rules)[ACE - 1, OUTCOMES - 1])
    return float(np.rint(_STEPS * insurance_payoff(natural)) / _STEPS)


@lru_cache
def _fresh_odds(rules: Rules) -> Array:
    odds = np.zeros((TEN, OUTCOMES))
    _fill_fresh_odds(new_tables(rules), np.array(full_shoe(rules.deck_count)), odds)
    return odds


@entry
def _fill_fresh_odds(tables: Array, shoe: Array, odds: Array) -> None:
    table = tables[0]
    for up in range(ACE, TEN + 1):
        table.up, cards = up, 0
        for value in range(ACE, TEN + 1):
            table.scratch.pool[value] = shoe[value - 1] - table.rules.removal * (value == up)
            cards += table.scratch.pool[value]
        fill_odds(table, cards)
        for outcome in range(OUTCOMES - 1):
            odds[up - 1, outcome] = table.scratch.odds[outcome]
        odds[up - 1, OUTCOMES - 1] = natural_prob(table, cards)


@inlined
def may_have_advance(table: Table, seat: Seat) -> bool:
    return (table.phase > BETTING) & ((seat.hand_count > 1) | seat.insured)


@kernel
def advance_of(table: Table, place: int, fresh: Array) -> float:
    """The total advance paid to a seat, in money. A step's reward includes the change in this."""
    rarely_called()
    seat, odds = table.seats[place], fresh[table.up - 1]
    if not may_have_advance(table, seat):
        return 0.0
    steps, natural = 0.0, odds[OUTCOMES - 1]
    if seat.insured and not (table.checked or seat.insurance_rewarded):
        steps += np.rint(_STEPS * insurance_payoff(natural))
    for index in range(table.hand_count):
        hand = table.hands[index]
        is_left_behind = hand.seat == place and index != widened(seat.hand) and hand.status != OPEN
        if is_left_behind and not hand.rewarded:
            steps += np.rint(_STEPS * mean_payoff(table, index, odds, natural))
    return seat.bet * steps / _STEPS
