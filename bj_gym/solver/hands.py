"""Enumerates every hand that is not bust, as a multiset of card values, and its legal plays."""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from functools import cache, lru_cache

import numpy as np

from bj_gym._compiled.records import Array
from bj_gym._inputs.errors import InputError
from bj_gym.game.actions import DOUBLE, HIT, SPLIT, STAND, SURRENDER
from bj_gym.game.cards import ACE, TEN, Cards, parse_cards
from bj_gym.game.rules import Rules
from bj_gym.game.view import KEY_STEPS

BUST = -1
EARLY_OFFER = 1 << STAND | 1 << SURRENDER
"""The legal plays when surrender is offered before the peek."""
VALUES = np.arange(ACE, TEN + 1)


@dataclass(frozen=True, eq=False)
class Hands:
    """Hands of two or more cards, each listed after every hand that it can draw to."""

    counts: Array  # [hand, value - 1]
    key: Array
    total: Array
    soft: Array
    length: Array
    pair: Array  # two tens are listed twice: as a pair, and as unlike ranks
    place: Array  # in `all_hands()`
    children: Array  # [hand, value - 1]: the hand after drawing that value, or BUST

    def __len__(self) -> int:
        return len(self.key)

    def only(self, keep: Array) -> "Hands":
        renumbered = np.append(np.where(keep, np.cumsum(keep) - 1, BUST), BUST)
        columns = {column.name: getattr(self, column.name)[keep] for column in fields(self)}
        return Hands(**columns | {"children": renumbered[columns["children"]]})


def _sets(value: int, max_total: int) -> Iterator[tuple[int, ...]]:
    """Yield every tuple of counts, for aces up to `value`, whose total is at most `max_total`."""
    if value == 0:
        yield ()
        return
    for count in range(max_total // value + 1):
        for lower in _sets(value - 1, max_total - count * value):
            yield (*lower, count)


@cache
def all_hands() -> Hands:
    counts = np.array([cards for cards in _sets(TEN, 21) if sum(cards) >= 2])
    counts = np.vstack([counts[np.argsort(-counts @ VALUES, kind="stable")], 2 * (VALUES == TEN)])
    hard, length, key = counts @ VALUES, counts.sum(axis=1), counts @ KEY_STEPS
    soft = (counts[:, 0] > 0) & (hard <= 11)
    pair = np.where((length == 2) & (counts.max(axis=1) == 2), hard // 2, 0)
    pair[-1] = 0
    children = np.where(hard[:, None] + VALUES > 21, BUST, _find(key, key[:, None] + KEY_STEPS))
    return Hands(counts, key, hard + 10 * soft, soft, length, pair, np.arange(len(key)), children)


def _find(keys: Array, wanted: Array) -> Array:
    order = np.argsort(keys, kind="stable")
    return np.asarray(order[np.searchsorted(keys[order], wanted).clip(max=len(keys) - 1)])


def hand_indices(keys: Array) -> Array:
    """Look up hands' indices in `all_hands()` by key. Two tens map to the pair of tens."""
    order = _by_key()
    return np.asarray(
        order[np.searchsorted(all_hands().key, keys, sorter=order).clip(max=len(order) - 1)]
    )


@cache
def _by_key() -> Array:
    return np.argsort(all_hands().key, kind="stable")


@cache
def split_hands(value: int, may_draw: bool) -> Hands:
    """The hands that can grow from one card of a split pair."""
    hands = all_hands()
    return hands.only((hands.counts[:, value - 1] > 0) & (may_draw | (hands.length == 2)))


@cache
def hands_from(place: int) -> Hands:
    """The hand at index `place`, listed last, and every hand that it can draw to."""
    hands = all_hands()
    grown = (hands.counts >= hands.counts[place]).all(axis=1) & (hands.length > hands.length[place])
    return hands.only(grown | (hands.place == place))


def find_hand(cards: Cards, up: Cards, rules: Rules) -> tuple[int, int]:
    """Parse a hand and an up card. Returns the hand's index in `all_hands()`, and the up value."""
    hand, shown = parse_cards(cards), parse_cards(up)
    if len(shown) != 1:
        raise InputError(f"the dealer shows one card, not {len(shown)}")
    if len(hand) < 2:
        raise InputError(f"a hand has at least two cards, not {len(hand)}")
    values = [card.value for card in hand]
    if sum(values) > 21:
        raise InputError(f"that hand is bust, at {sum(values)}; there is nothing to decide")
    if values == [TEN, TEN] and rules.split_by == "rank" and hand[0].rank != hand[1].rank:
        return len(all_hands()) - 1, shown[0].value
    return int(hand_indices(KEY_STEPS[np.array(values) - 1].sum())), shown[0].value


def is_charlie(hands: Hands, rules: Rules) -> Array:
    return np.asarray((rules.charlie > 0) & (hands.length >= rules.charlie))


@lru_cache(maxsize=2048)
def legal_sets(hands: Hands, rules: Rules, split_value: int = 0, held: int = 1) -> Array:
    """Bitmasks of legal plays, [hand, up - 1], for a seat with `held` hands of `split_value`."""
    hard_total = np.where(hands.soft, 0, hands.total)
    double = {
        "any": np.full(len(hands), True),
        "9-11": np.isin(hard_total, (9, 10, 11)),
        "10-11": np.isin(hard_total, (10, 11)),
        "soft-or-11": hard_total <= 11,
        "none": np.full(len(hands), False),
    }[rules.double_on] & ((hands.length == 2) | rules.double_any_cards)
    aces = split_value == ACE
    below_limit = rules.max_hands == 0 or held < rules.max_hands
    plays = (
        (rules.hit_split_aces or not aces) << HIT
        | (double & (held == 1 or (rules.double_after_split and not aces))) << DOUBLE
        | ((hands.pair > 0) & (below_limit and (rules.resplit_aces or not aces))) << SPLIT
        | ((hands.length == 2) & (rules.surrender != "none" and held == 1)) << SURRENDER
    )
    finished = (hands.total == 21) & rules.stand_on_21 | is_charlie(hands, rules)
    barred = ((VALUES == ACE) & (rules.surrender == "early-ten")) << SURRENDER
    return np.asarray(np.where(finished, 0, plays)[:, None] & ~barred | 1 << STAND, np.int32)


def offers_early_surrender(rules: Rules) -> Array:
    """[up - 1]: whether surrender is offered in a step of its own, before the peek."""
    ace = rules.surrender == "early" and rules.peek != "never"
    ten = rules.surrender.startswith("early") and rules.peek == "always"
    return np.asarray(ace & (VALUES == ACE) | ten & (VALUES == TEN))
