"""Cards and their text notation.

A card is `4 * rank + suit`, with ranks from 0 (ace) to 12 (king). Its *value* runs from 1 (ace) to
10, and a list of ten counts is indexed by `value - 1`.
"""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from bj_gym._inputs.errors import InputError, short_repr
from bj_gym._inputs.values import as_list

RANKS = "A23456789TJQK"
SUITS = "shdc"
SUIT_SYMBOLS = "♠♥♦♣"
DECK = 52
ACE, TEN = 1, 10
PER_DECK = (4, 4, 4, 4, 4, 4, 4, 4, 4, 16)

Cards = str | int | Sequence[str | int]
"""Cards as users give them: `"A T"`, `"as 10h"`, `[1, 10]`."""

_CARD = re.compile(f"(10|[1{RANKS}])([{SUITS}{SUIT_SYMBOLS}])?", re.IGNORECASE)


class ParsedCard(NamedTuple):
    """A card parsed from text. `suit` is None if the text gave no suit."""

    rank: int
    suit: int | None

    @property
    def value(self) -> int:
        return min(self.rank + 1, TEN)


def parse_cards(cards: Cards) -> list[ParsedCard]:
    """Parse cards such as `"A T 9"` or `"as, 10H"`."""
    words = as_list("the list of cards", cards) if isinstance(cards, Iterable) else [cards]
    return [_parse_card(str(word).strip()) for word in words]


def _parse_card(word: str) -> ParsedCard:
    match = _CARD.fullmatch(word)
    if not match:
        raise InputError(
            f"unknown card {short_repr(word)}; write A, 2 to 9, T (or 10), J, Q or K, "
            "with a suit (s, h, d, c) if you like"
        )
    rank = RANKS.index({"10": "T", "1": "A"}.get(match[1], match[1].upper()))
    return ParsedCard(
        rank, (SUITS + SUIT_SYMBOLS).index(match[2].lower()) % 4 if match[2] else None
    )


def value_name(value: int) -> str:
    return RANKS[value - 1]


def card_name(card: int) -> str:
    """Format a card in the notation that `parse_cards` reads, such as `Th`."""
    return RANKS[card // 4] + SUITS[card % 4]


def full_shoe(decks: int) -> tuple[int, ...]:
    """The number of cards of each value, ace to ten, in a fresh shoe."""
    return tuple(decks * count for count in PER_DECK)
