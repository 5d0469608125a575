"""Starts a round from a requested state: a hand, an up card, a true count or a shoe."""

import math
from typing import Annotated

import numpy as np

from bj_gym._compiled.jit import entry, inlined, kernel, rarely_called, specialised, widened
from bj_gym._compiled.records import Array, Int8, Int32, copy_records, dtype_of, new_records
from bj_gym._inputs.errors import InputError
from bj_gym.engine.compositions import Sampler, sample_seen
from bj_gym.engine.rounds import act, deal, open_round
from bj_gym.engine.shoe import hidden_burn_cards, random_below, value_of
from bj_gym.engine.state import MAX_CARDS, OVER, PLAYING, Table
from bj_gym.game.actions import HIT, STAND
from bj_gym.game.cards import ACE, DECK, TEN
from bj_gym.game.true_count import CountRecord

_DEALS = 50
_STARTED, _NO_DECISION, _NO_COUNT, _NATURAL, _NO_ROOM = range(5)
_FAILURES = {
    _NO_DECISION: "that hand has nothing to decide after the dealer's peek; choose another",
    _NO_COUNT: "no shoe has a true count of {count:+d} with about {unseen} cards unseen",
    _NATURAL: "with that shoe, the dealer is certain to have a natural",
    _NO_ROOM: "that shoe leaves no room for the {burn} burned cards and a round",
}


class Start:
    """A validated start state. Whatever it omits is sampled."""

    bet: float  # 0 to stop at the bet, before the deal
    depletion: float
    true_count: Int32
    shoe: Annotated[Array, np.int16, 10]
    hand: Annotated[Array, np.int8, 21]  # card numbers, not values
    hand_length: Int8
    up: Int8  # a card number, or negative
    has_count: bool
    has_shoe: bool
    peeked: bool


class _Pile:
    """The cards that are not in view: first the discards, and then the unseen cards."""

    sampler: Sampler
    discards: Annotated[int, np.int64]
    size: Annotated[int, np.int64]
    cards: Annotated[Array, np.int8, MAX_CARDS + 3]
    dealt: Annotated[Array, np.int8, 23]  # in the order of the deal


def start_at(tables: Array, rows: Array, requests: bytes, counters: Array) -> None:
    """Advance some single-seat tables, each to the decision or the bet that it requests.

    `requests` holds a `Start` for each of `rows`. If one is impossible, no table is changed.
    """
    starts, piles = np.frombuffer(requests, dtype_of(Start)), new_records(_Pile)
    started = copy_records(tables, rows)
    outcome, place = _start_each(started, starts, counters, piles)
    if outcome != _STARTED:
        count, burn = starts["true_count"][place], started["rules"]["burn_cards"][place]
        unseen = (piles["size"] - piles["discards"])[0]
        raise InputError(_FAILURES[outcome].format(count=count, unseen=unseen, burn=burn))
    as_bytes = np.dtype((np.void, tables.itemsize))
    tables.view(as_bytes)[rows] = started.view(as_bytes)


@specialised
@entry
def _start_each(tables: Array, starts: Array, counters: Array, piles: Array) -> tuple[int, int]:
    """Returns the outcome and the index of the first table that fails, if any does."""
    for index in range(len(tables)):
        table, start, outcome = tables[index], starts[index], widened(_NO_DECISION)
        # Cards that the request leaves open are dealt again if the round has no decision.
        for _ in range(_DEALS):
            outcome = _choose_cards(table, start, counters[0], piles[0])
            if outcome == _STARTED:
                outcome = _play_up_to(table, start, piles[0])
            if outcome != _NO_DECISION:
                break
        if outcome != _STARTED:
            return outcome, index
    return _STARTED, 0


@kernel
def _choose_cards(table: Table, start: Start, counter: CountRecord, pile: _Pile) -> int:
    """Divide the cards into those that are dealt, the discards and the unseen cards."""
    rarely_called()
    rules, rng, sampler, dealt = table.rules, table.rng, pile.sampler, pile.dealt
    _fill(table, start, pile)
    if start.has_shoe:
        _count_pool(pile)
        _see_all_but(sampler, start.shoe)
        _discard_seen(pile, rng)
    if start.bet:
        dealt[0] = start.hand[0] if start.hand_length else _pop(pile)
        dealt[2] = start.hand[1] if start.hand_length else _pop(pile)
        dealt[1] = start.up if start.up >= 0 else _pop(pile)
        for place in range(2, start.hand_length):
            dealt[place + 2] = start.hand[place]
    if not (start.has_shoe or rules.infinite):
        gone = int(np.rint(start.depletion * rules.decks * DECK)) - _dealt(start) - rules.burn_cards
        pile.discards = min(max(gone, 0) + rules.burn_cards * rules.show_burn, pile.size)
        if start.has_count:
            _count_pool(pile)
            if not sample_seen(sampler, pile.discards, counter, start.true_count, rng):
                return _NO_COUNT
            _discard_seen(pile, rng)
    if start.bet and not _take_hole_card(table, start, pile):
        return _NATURAL
    room = pile.discards if rules.show_burn else pile.size - pile.discards - 2
    return _STARTED if room >= rules.burn_cards else _NO_ROOM


@inlined
def _dealt(start: Start) -> int:
    return max(start.hand_length, 2) + 2 if start.bet else 0


@inlined
def _pop(pile: _Pile) -> int:
    pile.size -= 1
    return int(pile.cards[pile.size])


@kernel
def _shuffle(cards: Array, first: int, end: int, rng: Array) -> None:
    rarely_called()
    for here in range(first, end - 1):
        there = here + random_below(rng, end - here)
        cards[here], cards[there] = cards[there], cards[here]


@inlined
def _fill(table: Table, start: Start, pile: _Pile) -> None:
    """Fill the pile with every card that the request does not name, in a random order."""
    cards, size = pile.cards, widened(0)
    if table.rules.infinite:
        size = len(cards)
        for place in range(size):
            cards[place] = random_below(table.rng, DECK)
    else:
        for card in range(DECK):
            copies = table.rules.decks - (start.up == card)
            for place in range(start.hand_length):
                copies -= start.hand[place] == card
            for _ in range(copies):
                cards[size] = card
                size += 1
        _shuffle(cards, widened(0), size, table.rng)
    pile.size, pile.discards = size, 0


@kernel
def _count_pool(pile: _Pile) -> None:
    for value in range(10):
        pile.sampler.pool[value] = 0
    for place in range(pile.size):
        pile.sampler.pool[value_of(pile.cards[place]) - 1] += 1


@inlined
def _see_all_but(sampler: Sampler, shoe: Array) -> None:
    for value in range(10):
        sampler.seen[value] = sampler.pool[value] - shoe[value]


@kernel
def _discard_seen(pile: _Pile, rng: Array) -> None:
    """Make the discards as many cards of each value as the sampler has seen."""
    cards, wanted, discards = pile.cards, pile.sampler.seen, widened(0)
    for place in range(pile.size):
        value = value_of(cards[place]) - 1
        if wanted[value] > 0:
            wanted[value] -= 1
            cards[discards], cards[place] = cards[place], cards[discards]
            discards += 1
    pile.discards = discards
    _shuffle(cards, widened(0), discards, rng)
    _shuffle(cards, discards, pile.size, rng)


@inlined
def _take_hole_card(table: Table, start: Start, pile: _Pile) -> bool:
    """Deal an unseen card, which gives the dealer no natural if the peek is over by then."""
    rules, cards, up = table.rules, pile.cards, value_of(pile.dealt[1])
    has_offer = (up == ACE and rules.insurance) or rules.surrender_first >> up & 1
    is_peeked = not rules.unchecked >> up & 1 and (start.peeked or not has_offer)
    barred = ACE + TEN - up if is_peeked and (up == ACE or up == TEN) else 0  # noqa: SIM109
    allowed = 0
    for place in range(pile.discards, pile.size):
        allowed += value_of(cards[place]) != barred
    if not allowed:
        return False
    while True:
        place = pile.discards + random_below(table.rng, pile.size - pile.discards)
        if value_of(cards[place]) != barred:
            pile.dealt[3] = cards[place]
            cards[place] = _pop(pile)
            return True


@kernel
def _play_up_to(table: Table, start: Start, pile: _Pile) -> int:
    """Stack the shoe from the pile, and play it up to the requested decision."""
    rarely_called()
    cards, hidden, dealt = table.cards, hidden_burn_cards(table), _dealt(start)
    first = hidden + pile.discards  # Burned cards that are shown are the first of the discards.
    for place in range(hidden):
        cards[place] = _pop(pile)
    for place in range(hidden, first):
        cards[place] = pile.cards[place - hidden]
    for place in range(dealt):
        cards[first + place] = pile.dealt[place]
    for place in range(first + dealt, table.rules.shoe_cards):
        cards[place] = pile.cards[place - hidden - dealt]
    table.phase, table.spent, table.arranged = OVER, True, True
    open_round(table)
    for place in range(table.position, first):
        table.unseen[value_of(cards[place]) - 1] -= 1
    table.position = table.round_start = first
    if start.bet:
        table.seats[0].bet, table.seats[0].bankroll = start.bet, math.inf
        deal(table)
        hits = start.hand_length - 2
        while table.phase != OVER and (hits > 0 if table.phase == PLAYING else start.peeked):
            hits -= table.phase == PLAYING
            act(table, HIT if table.phase == PLAYING else STAND)
    return _NO_DECISION if table.phase == OVER else _STARTED
