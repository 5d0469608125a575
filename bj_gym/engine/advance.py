"""The advance: a reward for what is finished, not yet settled, and no longer observed.

That is an earlier hand of a split, or insurance before the dealer has looked. Paid only at the
showdown, it would be charged to some later decision, and a one-step learner would never find out
what it was worth. So an env pays its mean at once, and takes that back when it is settled.

The mean is that of a fresh shoe, so it tells nothing of the unseen cards.
"""

from functools import lru_cache

import numpy as np

from bj_gym._compiled.jit import entry, inlined, kernel, rarely_called, widened
from bj_gym._compiled.records import Array
from bj_gym.cards import ACE, TEN, full_shoe
from bj_gym.engine.expected import fill_odds, mean_payoff, natural_prob
from bj_gym.engine.settle import insurance_payoff
from bj_gym.engine.state import BETTING, OPEN, Seat, Table, new_tables
from bj_gym.rules import Rules

OUTCOMES = 6
"""Of the dealer: 17 to 21, and last a natural."""
_STEPS = 256
"""An advance is a whole number of these parts of a bet, so that it is taken back exactly."""


def fresh_odds(rules: Rules) -> Array:
    """[up card - 1, outcome]: the dealer's chances when only the up card has left the shoe."""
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
    """All that a seat holds in advance, in money. A step's reward includes the change in this."""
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
