"""The shoe: random numbers, shuffling, drawing and showing cards.

Shuffling is lazy. Each draw swaps a random undealt card to the front, which is one step of a
Fisher-Yates shuffle, so the cards behind the cut cost nothing.
"""

import numpy as np

from bj_gym.cards import TEN
from bj_gym.engine.state import Table
from bj_gym.jit import inlined, kernel


@inlined
def value_of(card: int) -> int:
    return min((card >> 2) + 1, TEN)


@inlined
def random_below(table: Table, bound: int) -> int:
    """One step of Chris Doty-Humphrey's SFC64, scaled to a bound of at most 1024."""
    rng = table.rng
    bits = rng[0] + rng[1] + rng[3]
    rng[3] += np.uint64(1)
    rng[0] = rng[1] ^ (rng[1] >> np.uint64(11))
    rng[1] = rng[2] + (rng[2] << np.uint64(3))
    rng[2] = ((rng[2] << np.uint64(24)) | (rng[2] >> np.uint64(40))) + bits
    return int(np.int64(bits >> np.uint64(11)) * bound >> 53)


@inlined
def show(table: Table, value: int) -> None:
    table.unseen[np.uint8(value - 1)] -= 1


@inlined
def take(table: Table) -> int:
    """The next card, unseen."""
    here = np.uint16(table.position)  # unsigned, so that numba need not allow for negative indices
    there = here
    if not table.in_order:
        there = np.uint16(here + random_below(table, table.rules.shoe_cards - table.position))
    card = table.cards[there]
    table.cards[there] = table.cards[here]
    table.cards[here] = card
    table.position += 1
    return int(card)


@inlined
def draw(table: Table, holder: int) -> int:
    """The next card, put on the table for a hand or the dealer, and not yet shown."""
    if table.position == table.rules.shoe_cards:
        _bring_back_discards(table)
    table.holders[np.uint16(table.position - table.round_start)] = holder
    return take(table)


@kernel
def shuffle(table: Table) -> None:
    rules = table.rules
    for index in range(10):
        table.unseen[index] = rules.decks * (16 if index + 1 == TEN else 4)
    table.position = 0
    table.in_order = table.arranged
    table.arranged = table.spent = False
    for _ in range(rules.burn_cards):
        card = take(table)
        if rules.show_burn:
            show(table, value_of(card))


@inlined
def hidden_burn_cards(table: Table) -> int:
    return 0 if table.rules.show_burn else table.rules.burn_cards


@kernel
def _bring_back_discards(table: Table) -> None:
    """Make the discards the shoe. The cards on the table move to the front, as already dealt."""
    cards, start = table.cards, table.round_start
    for index in range(hidden_burn_cards(table), start):
        table.unseen[value_of(cards[index]) - 1] += 1
    table.position -= start
    for index in range(table.position):
        cards[index], cards[start + index] = cards[start + index], cards[index]
    table.round_start = 0
    table.in_order = False
    table.ran_dry = True
