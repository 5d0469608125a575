"""Shoes whose order is fixed before the deal: stacked for a lesson, or cut by a player."""

from collections import Counter

import numpy as np

from bj_gym._inputs.errors import InputError
from bj_gym.cards import DECK, RANKS, Cards, card_name, parse_cards
from bj_gym.engine.state import OVER, Table
from bj_gym.rules import Rules


def pick_cards(cards: Cards, rules: Rules) -> list[int]:
    """Real cards for written ones, with suits chosen where none is given."""
    named = parse_cards(cards)
    shoe = f"{rules.decks} decks hold" if rules.decks > 1 else "1 deck holds"
    for rank, count in Counter(card.rank for card in named).items():
        if count > 4 * rules.decks:
            raise InputError(
                f"cannot stack {count} cards of rank {RANKS[rank]}: {shoe} {4 * rules.decks}"
            )
    used = Counter(4 * rank + suit for rank, suit in named if suit is not None)
    for card, count in used.items():
        if count > rules.decks:
            raise InputError(f"cannot stack {count} of {card_name(card)}: {shoe} {rules.decks}")
    if len(named) > (room := rules.decks * DECK - rules.burn_cards):
        raise InputError(f"cannot stack {len(named)} cards: {room} are left after the burn")
    picked = []
    for place, (rank, suit) in enumerate(named):
        if suit is None:
            suit = min(((place + i) % 4 for i in range(4)), key=lambda s: used[4 * rank + s])
            used[4 * rank + suit] += 1
        picked.append(4 * rank + suit)
    return picked


def arrange(table: Table, stacked: list[int], cut: int = 0) -> None:
    """Make the next round open a fresh shoe, cut at `cut`, with `stacked` next after the burn."""
    rng = np.random.default_rng(table.rng.tolist())
    rest = np.repeat(np.arange(DECK), table.rules.decks - np.bincount(stacked, minlength=DECK))
    rest = np.roll(rng.permutation(rest), -cut)
    table.cards[: table.rules.shoe_cards] = np.insert(rest, table.rules.burn_cards, stacked)
    table.rng[:] = rng.integers(2**64, size=4, dtype=np.uint64)
    table.phase = OVER
    table.spent = table.arranged = True
