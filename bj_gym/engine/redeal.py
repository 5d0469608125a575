"""Resamples the hole card and the rest of the shoe, for planning on copies of a game."""

import numpy as np

from bj_gym.engine.legal import dealer_has_natural
from bj_gym.engine.shoe import hidden_burn_cards, value_of
from bj_gym.engine.state import BETTING, Table
from bj_gym.game.cards import DECK


def redeal(table: Table, seed: int | None) -> None:
    """Resample the hidden cards, given only the seed, the visible cards and the players' hands."""
    rng, start = np.random.default_rng(seed), int(table.round_start)
    in_play, seats = table.phase > BETTING, int(table.seat_count)
    hole = [start + 2 * seats + 1] if in_play else []
    burned = range(0 if table.ran_dry else hidden_burn_cards(table))
    places = [*hole, *burned, *range(table.position, table.rules.shoe_cards)]
    pool, had_natural = np.sort(table.cards[places]), dealer_has_natural(table)
    is_known = in_play and table.checked
    while True:
        table.cards[places] = (
            rng.integers(DECK, size=len(pool)) if table.rules.infinite else rng.permutation(pool)
        )
        if in_play:
            table.hole = value_of(table.cards[hole[0]])
        if not (is_known and dealer_has_natural(table) != had_natural):
            break
    table.ordered = table.rules.shoe_cards
    table.rng[:] = rng.integers(2**64, size=4, dtype=np.uint64)
