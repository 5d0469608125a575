"""Deals anew all that the last seat has not seen, for planning over copies of a game."""

import numpy as np

from bj_gym.cards import DECK
from bj_gym.engine.legal import add_value, dealer_has_natural
from bj_gym.engine.rounds import add_second_card
from bj_gym.engine.shoe import hidden_burn_cards, value_of
from bj_gym.engine.state import BETTING, OPEN, PLAYING, SURRENDERED, Table


def redeal(table: Table, seed: int | None) -> None:
    """What follows depends on the seed and on the cards in view alone."""
    rng, start = np.random.default_rng(seed), int(table.round_start)
    in_play, seats = table.phase > BETTING, int(table.seat_count)
    down = [place for place in range(seats - 1) if in_play and table.seats[place].down[0]]
    hole = [start + 2 * seats + 1] if in_play else []
    burned = range(0 if table.ran_dry else hidden_burn_cards(table))
    theirs = [start + place + second for place in down for second in (0, seats + 1)]
    places = [*hole, *theirs, *burned, *range(table.position, table.rules.shoe_cards)]
    pool, had_natural = np.sort(table.cards[places]), dealer_has_natural(table)
    is_known = in_play and table.checked
    while True:
        table.cards[places] = (
            rng.integers(DECK, size=len(pool)) if table.rules.infinite else rng.permutation(pool)
        )
        if in_play:
            table.hole = value_of(table.cards[hole[0]])
        fits = [_take_new_cards(table, place) for place in down]
        if all(fits) and not (is_known and dealer_has_natural(table) != had_natural):
            break
    table.ordered = table.rules.shoe_cards
    table.rng[:] = rng.integers(2**64, size=4, dtype=np.uint64)


def _take_new_cards(table: Table, place: int) -> bool:
    """Work out a face-down hand again. False if it could not have drawn as it did."""
    seat, hand, start = table.seats[place], table.hands[place], table.round_start
    first, second, *drawn = table.cards[start : table.position][
        table.holders[: table.position - start] == place
    ].tolist()
    has_played, status = table.phase == PLAYING, hand.status
    hand.first, hand.status, seat.down[:] = first, OPEN, (value_of(first), value_of(second))
    add_second_card(table, seat, hand, second)
    could = hand.status == OPEN or not has_played
    for card in drawn:
        could &= hand.total < 21
        hand.total, hand.soft = add_value(hand.total, hand.soft, value_of(card))
        hand.length, hand.pair = hand.length + 1, 0
    if has_played or status == SURRENDERED:
        hand.status = status
    return bool(could and hand.total <= 21)
