"""The shoe: random numbers, shuffling, drawing and revealing cards.

The shuffle is a Fisher-Yates shuffle that stops at the cut card. The few cards dealt from behind
the cut card are picked as they are drawn, by further steps of the same shuffle.
"""

from typing import Any

import numpy as np

from bj_gym._compiled.jit import inlined, kernel, rarely_called, unsigned, widened
from bj_gym._compiled.records import Array
from bj_gym.engine.state import Table
from bj_gym.game.cards import DECK, TEN

_VALUES = np.minimum(np.arange(DECK) // 4 + 1, TEN).astype(np.uint8)


@inlined
def value_of(card: int) -> int:
    return widened(_VALUES[unsigned(card)])


@inlined
def _sfc64(a: Any, b: Any, c: Any, counter: Any) -> tuple[Any, Any, Any, Any, Any]:
    """One step of Chris Doty-Humphrey's SFC64 generator. Returns 64 random bits and the state."""
    bits = a + b + counter
    turned = (c << np.uint64(24)) | (c >> np.uint64(40))
    return (
        bits,
        b ^ (b >> np.uint64(11)),
        c + (c << np.uint64(3)),
        turned + bits,
        counter + np.uint64(1),
    )


@inlined
def _scaled(bits: Any, bound: int) -> int:
    return int(np.int64(bits >> np.uint64(11)) * bound >> 53)


@inlined
def random_below(rng: Array, bound: int) -> int:
    """A random integer from 0 to `bound - 1`. `bound` must be at most 1024."""
    bits, rng[0], rng[1], rng[2], rng[3] = _sfc64(rng[0], rng[1], rng[2], rng[3])
    return _scaled(bits, bound)


@inlined
def random_fraction(rng: Array) -> float:
    """A random number that is above 0 and at most 1."""
    bits, rng[0], rng[1], rng[2], rng[3] = _sfc64(rng[0], rng[1], rng[2], rng[3])
    return float((np.int64(bits >> np.uint64(11)) + 1) * 2.0**-53)


@kernel
def _shuffle_up_to(table: Table, end: int) -> None:
    rarely_called()
    rng, cards, size = table.rng, table.cards, table.rules.shoe_cards
    a, b, c, counter = rng[0], rng[1], rng[2], rng[3]
    for place in range(table.ordered, end):
        bits, a, b, c, counter = _sfc64(a, b, c, counter)
        here, there = unsigned(place), unsigned(place + _scaled(bits, size - place))
        cards[here], cards[there] = cards[there], cards[here]
    rng[0], rng[1], rng[2], rng[3] = a, b, c, counter
    table.ordered = max(table.ordered, end)


@inlined
def show(table: Table, value: int) -> None:
    table.unseen[unsigned(value - 1)] -= table.rules.removal


@inlined
def draw(table: Table, holder: int) -> int:
    """Deal the next card to a hand or the dealer, without yet counting it as seen."""
    if table.position == table.ordered:
        _pick_next_card(table)
    position = table.position
    card = widened(table.cards[unsigned(position)])
    table.holders[unsigned(position - table.round_start)] = holder
    table.position = position + 1
    return card


@kernel
def _pick_next_card(table: Table) -> None:
    rarely_called()
    if table.rules.infinite:
        table.cards[table.position] = random_below(table.rng, DECK)
        table.ordered += 1
        return
    if table.position == table.rules.shoe_cards:
        _bring_back_discards(table)
    _shuffle_up_to(table, table.position + 1)


@kernel
def shuffle(table: Table) -> None:
    rarely_called()
    rules = table.rules
    for index in range(10):
        table.unseen[index] = table.observed[index] = rules.decks * (16 if index + 1 == TEN else 4)
    table.ordered = rules.shoe_cards * table.arranged
    _shuffle_up_to(table, max(widened(rules.cut), rules.burn_cards))
    table.arranged = table.spent = False
    table.position = rules.burn_cards
    for place in range(rules.burn_cards - hidden_burn_cards(table)):
        show(table, value_of(table.cards[place]))


@inlined
def hidden_burn_cards(table: Table) -> int:
    return 0 if table.rules.show_burn else table.rules.burn_cards


@kernel
def _bring_back_discards(table: Table) -> None:
    """Refill an empty shoe with the discards. The cards on the table move to the front."""
    cards, start = table.cards, table.round_start
    for index in range(hidden_burn_cards(table), start):
        table.unseen[value_of(cards[index]) - 1] += 1
        table.observed[value_of(cards[index]) - 1] += 1
    table.position -= start
    for index in range(table.position):
        cards[index], cards[start + index] = cards[start + index], cards[index]
    table.round_start = 0
    table.ordered = table.position
    table.ran_dry = True
