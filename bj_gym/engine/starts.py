"""Starts a round from a requested state: a hand, an up card, a true count or a shoe."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from bj_gym._compiled.records import Array
from bj_gym._inputs.errors import InputError
from bj_gym._inputs.values import as_bool, as_float, as_int, as_list
from bj_gym.actions import HIT, STAND
from bj_gym.cards import ACE, DECK, TEN, full_shoe, value_name
from bj_gym.engine.compositions import seen_at_count
from bj_gym.engine.legal import add_value
from bj_gym.engine.live import LiveTable
from bj_gym.engine.shoe import value_of
from bj_gym.engine.stacking import pick_cards
from bj_gym.engine.state import MAX_CARDS, OVER, PLAYING, Table
from bj_gym.rules import Rules, read_shoe

START_KEYS = "hand", "up", "true_count", "shoe", "depletion", "peeked"
_DEALS = 50


@dataclass(frozen=True)
class Start:
    """A validated start state from `reset`'s options. Whatever it omits is sampled."""

    hand: tuple[int, ...]  # card numbers, not values
    up: tuple[int, ...]
    true_count: int | None
    shoe: Array | None
    depletion: float | None
    peeked: bool


def read_start(options: Mapping[str, Any], rules: Rules) -> Start:
    given = {key: options.get(key) for key in START_KEYS}
    hand, up = _listed("hand", given["hand"]), _listed("up", given["up"])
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
    count, shoe, depletion = given["true_count"], given["shoe"], given["depletion"]
    if any(option is not None for option in (count, shoe, depletion)):
        rules.require_finite_shoe("a count, a shoe or a depletion")
    if shoe is not None:
        if count is not None or depletion is not None:
            raise InputError("shoe already determines true_count and depletion; give it alone")
        shoe = np.array(read_shoe(shoe, rules))
        too_many = shoe + _counts(cards) > full_shoe(rules.deck_count)
        if too_many.any():
            raise InputError(
                "the shoe and the cards in view hold too many of value "
                f"{value_name(int(too_many.argmax()) + 1)}; shoe must list only unseen cards"
            )
    return Start(
        tuple(cards[: len(hand)]),
        tuple(cards[len(hand) :]),
        None if count is None else as_int("true_count", count, -10_000, 10_000),
        shoe,
        None if depletion is None else as_float("depletion", depletion, 0, 0.95),
        len(hand) > 2 or as_bool("peeked", given["peeked"] or False),
    )


def _listed(name: str, cards: object) -> list[Any]:
    if cards is None:
        return []
    return as_list(name, cards) if isinstance(cards, Iterable) else [cards]


def start_at(
    live: LiveTable, rules: Rules, start: Start, counter: Array, bet: float | None
) -> None:
    """Advance a single-seat table to the requested decision, or to the bet if `bet` is None.

    Cards that the request leaves unspecified are dealt again if the round ends with no decision.
    """
    for _ in range(_DEALS):
        _deal_start(live, rules, start, counter, bet)
        if live.state.phase != OVER:
            return
    raise InputError("that hand has nothing to decide after the dealer's peek; choose another")


def _deal_start(
    live: LiveTable, rules: Rules, start: Start, counter: Array, bet: float | None
) -> None:
    table, rng = live.state, np.random.default_rng(live.state.rng.tolist())
    in_view, discards, unseen = _partition_cards(table, rules, start, counter, bet is not None, rng)
    *hand, up = in_view or [0]
    dealt = []
    if in_view:
        peeks = not table.rules.unchecked >> value_of(up) & 1 and (
            start.peeked or not _has_offer(table, value_of(up))
        )
        holes = [i for i, card in enumerate(unseen) if not (peeks and _is_natural(up, card))]
        if not holes:
            raise InputError("with that shoe, the dealer is certain to have a natural")
        dealt = [hand[0], up, hand[1], unseen.pop(rng.choice(holes)), *hand[2:]]
        rng.shuffle(unseen)
    burn = int(table.rules.burn_cards)
    burned = discards if table.rules.show_burn else unseen
    if len(burned) < burn + 2 * (burned is unseen):
        raise InputError(f"that shoe leaves no room for the {burn} burned cards and a round")
    order = [*(burned.pop() for _ in range(burn)), *discards, *dealt, *unseen]
    table.cards[: table.rules.shoe_cards] = order[: table.rules.shoe_cards]
    table.rng[:] = rng.integers(2**64, size=4, dtype=np.uint64)
    table.phase, table.spent, table.arranged = OVER, True, True
    live.open_round()
    table.unseen[:] -= _counts(discards).astype(np.int16)
    table.position = table.round_start = burn + len(discards)
    if bet is not None:
        table.seats[0].bet, table.seats[0].bankroll = bet, np.inf
        live.deal()
        while start.peeked and table.phase != PLAYING and table.phase != OVER:
            live.act(STAND)
        for _ in hand[2:]:
            live.act(HIT)


def _partition_cards(
    table: Table, rules: Rules, start: Start, counter: Array, deals: bool, rng: np.random.Generator
) -> tuple[list[int], list[int], list[int]]:
    """Partition the cards into the hand and up card, the discards, and the unseen cards."""
    if rules.infinite:
        cards = rng.integers(DECK, size=MAX_CARDS + 3)
    else:
        held = np.bincount([*start.hand, *start.up], minlength=DECK)
        cards = rng.permutation(np.repeat(np.arange(DECK), rules.deck_count - held))
    discards: list[int] = []
    if start.shoe is not None:
        discards, rest = _take(cards.tolist(), _counts(cards) - start.shoe)
        cards = rng.permutation(rest)
    unseen = cards.tolist()
    hand = list(start.hand) or [unseen.pop() for _ in range(2 * deals)]
    in_view = hand + (list(start.up) or [unseen.pop() for _ in range(deals)])
    if start.shoe is None and not rules.infinite:
        share = start.depletion
        if share is None:
            share = 0 if start.true_count is None else 0.5
        gone = round(share * rules.deck_count * DECK) - len(in_view) - deals - rules.burn_cards
        seen = max(gone, 0) + rules.burn_cards * rules.show_burn
        wanted = _counts(unseen[:seen])
        if start.true_count is not None:
            wanted = seen_at_count(_counts(unseen), seen, counter, start.true_count, rng)
        discards, unseen = _take(unseen, wanted)
        rng.shuffle(unseen)
    rng.shuffle(discards)
    return in_view, discards, unseen


def _take(cards: list[int], counts: Array) -> tuple[list[int], list[int]]:
    """Split `cards` into two lists: `counts[i]` cards of each value, and the rest."""
    wanted = counts.tolist()
    taken: list[int] = []
    rest: list[int] = []
    for card in cards:
        value = min(card // 4, 9)
        wanted[value] -= 1
        (taken if wanted[value] >= 0 else rest).append(card)
    return taken, rest


def _counts(cards: Any) -> Array:
    return np.bincount(np.minimum(np.asarray(cards, int) // 4, 9), minlength=10)


def _is_natural(first: int, second: int) -> bool:
    return {value_of(first), value_of(second)} == {ACE, TEN}


def _has_offer(table: Table, up: int) -> bool:
    return bool((up == ACE and table.rules.insurance) or table.rules.surrender_first >> up & 1)
