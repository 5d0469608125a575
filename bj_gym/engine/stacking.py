"""Shoes whose order is fixed before the deal: stacked with chosen cards, or cut by a player."""

from collections import Counter

import numpy as np

from bj_gym._compiled.records import Array
from bj_gym._inputs.errors import InputError
from bj_gym._inputs.values import as_int
from bj_gym.engine.state import MAX_CARDS, OVER, Table
from bj_gym.game.cards import DECK, RANKS, TEN, Cards, card_name, parse_cards
from bj_gym.game.rules import Rules

_ONE_DECK = np.arange(DECK)


def pick_cards(cards: Cards, rules: Rules) -> list[int]:
    """Convert written cards to card numbers, choosing a suit where none is given."""
    named = parse_cards(cards)
    if rules.infinite:
        as_int("the number of stacked cards", len(named), 0, MAX_CARDS // 2)
        return [
            4 * rank + (place % 4 if suit is None else suit)
            for place, (rank, suit) in enumerate(named)
        ]
    shoe = f"{rules.deck_count} decks hold" if rules.deck_count > 1 else "1 deck holds"
    for rank, count in Counter(card.rank for card in named).items():
        if count > 4 * rules.deck_count:
            raise InputError(
                f"cannot stack {count} cards of rank {RANKS[rank]}: {shoe} {4 * rules.deck_count}"
            )
    used = Counter(4 * rank + suit for rank, suit in named if suit is not None)
    for card, count in used.items():
        if count > rules.deck_count:
            raise InputError(
                f"cannot stack {count} of {card_name(card)}: {shoe} {rules.deck_count}"
            )
    if len(named) > (available := rules.deck_count * DECK - rules.burn_cards):
        raise InputError(f"cannot stack {len(named)} cards: {available} are left after the burn")
    picked = []
    for place, (rank, suit) in enumerate(named):
        if suit is None:
            suit = min(((place + i) % 4 for i in range(4)), key=lambda s: used[4 * rank + s])
            used[4 * rank + suit] += 1
        picked.append(4 * rank + suit)
    return picked


def arrange(table: Table, stacked: list[int], cut: int = 0) -> None:
    """Make the next round open a fresh shoe, cut at `cut`, with `stacked` next after the burn."""
    rng, rules, cards = np.random.default_rng(table.rng.tolist()), table.rules, table.cards
    if rules.infinite:
        rest = rng.integers(DECK, size=MAX_CARDS - len(stacked))
    else:
        rest = _ONE_DECK.repeat(rules.decks - np.bincount(stacked, minlength=DECK))
        rng.shuffle(rest)
        rest = np.roll(rest, -cut) if cut else rest
    burn = int(rules.burn_cards)
    end = burn + len(stacked)
    cards[:burn], cards[burn:end] = rest[:burn], stacked
    cards[end : len(stacked) + len(rest)] = rest[burn:]
    table.rng[:] = rng.bit_generator.random_raw(4)
    table.phase = OVER
    table.spent = table.arranged = True


def stack_pairs(tables: Array, pairs: Array, ups: Array, rng: np.random.Generator) -> None:
    """Give each table a fresh shoe that deals its single seat the given pair and up card."""
    rules, rows = tables[0].rules, np.arange(len(tables))
    copies = 4 * int(rules.decks)
    cards = np.tile(np.repeat(np.arange(DECK, dtype=np.int8), rules.decks), (len(tables), 1))
    held = np.where(pairs == ups, 2, 0)
    up = (ups - 1) * copies + rng.integers(held, np.where(ups == TEN, 4, 1) * copies)
    places = np.column_stack([(pairs - 1) * copies, up, (pairs - 1) * copies + 1])
    is_left = np.ones(cards.shape, bool)
    is_left[rows[:, None], places] = False
    rest = rng.permuted(cards[is_left].reshape(len(tables), -1), axis=1)
    burn = int(rules.burn_cards)
    order = np.hstack([rest[:, :burn], cards[rows[:, None], places], rest[:, burn:]])
    tables["cards"][:, : order.shape[1]] = order
    tables["phase"], tables["spent"], tables["arranged"] = OVER, True, True
