"""Reads the options of `reset` that request a hand, an up card, a true count or a shoe."""

from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any

import numpy as np

from bj_gym._compiled.records import new_records
from bj_gym._inputs.errors import InputError
from bj_gym._inputs.values import as_bool, as_float, as_int, as_list
from bj_gym.engine.legal import add_value
from bj_gym.engine.shoe import value_of
from bj_gym.engine.stacking import pick_cards
from bj_gym.engine.start_states import Start
from bj_gym.game.cards import full_shoe, value_name
from bj_gym.game.rules import read_shoe
from bj_gym.observation.encoding import Encoding

START_KEYS = "hand", "up", "true_count", "shoe", "depletion", "peeked"
_HASHABLE = frozenset([str, int, float, bool, type(None)])


def read_start(options: Mapping[str, Any], encoding: Encoding) -> bytes:
    """Validate the options for an env, and return the bytes of their `Start` record."""
    values = [*map(options.get, START_KEYS)]
    for place, value in enumerate(values):
        if type(value) not in _HASHABLE:
            values[place] = _as_words(START_KEYS[place], value)
    return _read_start(encoding, *values)


def _as_words(name: str, value: Any) -> Any:
    if type(value) is not list:
        if isinstance(value, str) or not isinstance(value, Iterable):
            return value
        value = as_list(name, value)
    return tuple(map(str, value))


@lru_cache(maxsize=2**14, typed=True)  # Exploring starts ask for the same states again and again.
def _read_start(
    encoding: Encoding, hand: Any, up: Any, count: Any, shoe: Any, depletion: Any, peeked: Any
) -> bytes:
    rules, bets = encoding.config.rules, encoding.config.bets
    hand, up = _listed("hand", hand), _listed("up", up)
    if len(hand) == 1 or len(up) > 1:
        raise InputError("hand needs at least two cards, and up needs exactly one")
    cards, total, soft = pick_cards([*hand, *up], rules), 0, False
    for length, card in enumerate(cards[: len(hand)], 1):
        if (total == 21 and rules.stand_on_21) or 0 < rules.charlie < length:
            raise InputError(f"that hand is finished after {length - 1} cards")
        total, soft = add_value(total, soft, value_of(card))
    if total > 21 or (
        len(hand) > 2 and ((total == 21 and rules.stand_on_21) or len(hand) == rules.charlie)
    ):
        raise InputError(f"that hand is finished, at {total}; there is nothing to decide")
    if any(option is not None for option in (count, shoe, depletion)):
        rules.require_finite_shoe("a count, a shoe or a depletion")
    if shoe is not None:
        if count is not None or depletion is not None:
            raise InputError("shoe already determines true_count and depletion; give it alone")
        shoe = read_shoe(shoe, rules)
        in_view = np.bincount([value_of(card) - 1 for card in cards], minlength=10)
        too_many = shoe + in_view > full_shoe(rules.deck_count)
        if too_many.any():
            raise InputError(
                "the shoe and the cards in view hold too many of value "
                f"{value_name(int(too_many.argmax()) + 1)}; shoe must list only unseen cards"
            )
    (start,) = new_records(Start)
    start.hand[: len(hand)], start.hand_length = cards[: len(hand)], len(hand)
    start.up = cards[-1] if up else -1
    start.has_count, start.has_shoe = count is not None, shoe is not None
    start.shoe[:] = shoe or 0
    if count is not None:
        start.true_count, start.depletion = as_int("true_count", count, -10_000, 10_000), 0.5
    if depletion is not None:
        start.depletion = as_float("depletion", depletion, 0, 0.95)
    start.peeked = len(hand) > 2 or as_bool("peeked", peeked or False)
    start.bet = 0 if bets and not cards else min(bets, default=1.0)
    return bytes(start.tobytes())


def _listed(name: str, cards: object) -> list[Any]:
    if cards is None:
        return []
    return as_list(name, cards) if isinstance(cards, Iterable) else [cards]
