"""The records that hold a table, and how to set them up."""

import math
from collections.abc import Sequence
from typing import Annotated

import numpy as np

from bj_gym._compiled.records import (
    Array,
    Float32,
    Index,
    Int8,
    Int16,
    Int32,
    dtype_of,
    new_records,
)
from bj_gym._inputs.values import as_int, as_seed
from bj_gym.game.cards import ACE, DECK, TEN
from bj_gym.game.env_config import MAX_SEATS
from bj_gym.game.rules import DOUBLES, MAX_DECKS, MAX_HANDS, PEEKS, Rules

MAX_TABLES = 2**18
MAX_CARDS = MAX_DECKS * DECK
_NEW_CARDS = (np.arange(MAX_CARDS) % DECK).astype(np.int8)

OVER, BETTING, INSURING, PLAYING, SURRENDERING = range(5)  # Table.phase
OPEN, STOOD, BUST, SURRENDERED, NATURAL, CHARLIE = range(6)  # Hand.status
PEEK_ALWAYS, PEEK_ACE, PEEK_NEVER = range(len(PEEKS))
DOUBLE_ANY, DOUBLE_9_TO_11, DOUBLE_10_TO_11, DOUBLE_SOFT_OR_11, DOUBLE_NONE = range(len(DOUBLES))
DEALER = NO_HAND = -1


class RuleRecord:
    """`Rules`, as compiled code reads them."""

    blackjack_pays: float
    shoe_cards: Int16
    cut: Int16  # shuffle once this many cards are dealt
    max_hands: Int16
    # Bitmasks of up cards, with bit `value` set for each:
    unchecked: Int16  # the dealer may have a natural, but does not peek
    surrender_first: Int16  # surrender is offered in a separate step, before the peek
    surrender_in_play: Int16
    decks: Int8
    burn_cards: Int8
    peek: Int8
    double_on: Int8
    charlie: Int8
    removal: Int8  # 0 if cards are dealt with replacement, else 1
    infinite: bool
    natural_beats_21: bool
    player_natural_beats_21: bool
    stand_on_21: bool
    show_burn: bool
    hit_soft_17: bool
    insurance: bool
    early_surrender: bool
    double_after_split: bool
    double_any_cards: bool
    split_by_rank: bool
    resplit_aces: bool
    hit_split_aces: bool
    face_up: bool


class Hand:
    reward: Float32  # what it earned, per unit bet, once `rewarded`
    seat: Annotated[int, np.uint8]
    following: Int8  # the hand that plays next
    first: Int8  # its first card
    length: Int8
    total: Int8
    soft: bool
    pair: Int8  # the value of a pair, or 0
    stake: Int8  # in bets: 2 once doubled
    status: Int8
    settled: bool
    rewarded: bool


class Seat:
    bet: float
    bankroll: float  # at the start of the round; infinite when there is no limit
    staked: float  # put on the table this round
    profit: float  # real money settled this round
    reward: float  # earned and not yet collected
    key: Int32  # of the current hand: see `View.key`
    hand: Index  # the current hand
    hand_count: Int16
    waiting: Int8  # split hands yet to be played
    down: Annotated[Array, np.int8, 2]  # values of its face-down cards, or 0
    insured: bool
    insurance_rewarded: bool


class Scratch:
    """Working space for expected rewards, since kernels do not allocate."""

    chain: Annotated[Array, float, 14]
    one_in: Annotated[Array, float, 13]
    odds: Annotated[Array, float, 5]
    pool: Annotated[Array, np.int16, 11]


class Table:
    """The full state of one table, including its random generator.

    Seat `i` starts with hand `i`, and splits take further hands from the same array. Loops cover
    only the seats and hands in use, so empty seats cost nothing.
    """

    rules: RuleRecord
    rng: Annotated[Array, np.uint64, 4]
    unseen: Annotated[Array, np.int16, 10]  # by value: the cards that no seat has seen face up
    position: Int32  # of the next card
    ordered: Int32  # the cards before this position are already shuffled
    turn: Index  # the seat that acts
    round_start: Int32  # the cards from here to `position` are on the table
    hand_count: Int16
    casino: Annotated[int, np.uint16]  # index of the casino, in an env with several
    seat_count: Int8
    phase: Int8
    up: Int8  # the dealer's values
    hole: Int8
    dealer_total: Int8
    checked: bool  # everyone knows whether the dealer has a natural
    offered: bool  # every seat has had a step before the peek
    spent: bool  # the next round needs a shuffle
    ran_dry: bool  # the shoe ran out in this round, and the discards were reshuffled
    arranged: bool  # the next shoe's order is already in `cards`
    pays_expected: bool  # rewards are expected values over the dealer's cards, not payouts
    seats: Annotated[list[Seat], Seat, MAX_SEATS]
    cards: Annotated[Array, np.int8, MAX_CARDS]
    holders: Annotated[Array, np.int8, MAX_CARDS]  # the hand that has each card of this round
    hands: Annotated[list[Hand], Hand, MAX_HANDS]
    scratch: Scratch
    observed: Annotated[Array, np.int16, 10]  # unseen by the last seat at its last observation
    rounds_left: Int32  # of a session


def new_tables(rules: Rules, count: int = 1, seats: int = 1, *, expected: bool = False) -> Array:
    """Create tables with these rules. Call `seed_tables` before playing on them."""
    tables = new_records(Table, as_int("the number of tables", count, 1, MAX_TABLES))
    ace, ten, every = 1 << ACE, 1 << TEN, (2 << TEN) - 1
    unchecked = {"always": 0, "ace": ten, "never": ace | ten}[rules.peek]
    surrenders = {"none": 0, "early-ten": every & ~ace}.get(rules.surrender, every)
    first = surrenders & (ace | ten) & ~unchecked if rules.surrender.startswith("early") else 0
    derived = {
        "removal": not rules.infinite,
        "decks": rules.deck_count,
        "shoe_cards": rules.deck_count * DECK,
        "cut": math.ceil(round(rules.penetration * rules.deck_count * DECK, 9)),
        "max_hands": rules.max_hands or MAX_HANDS,
        "peek": PEEKS.index(rules.peek),
        "double_on": DOUBLES.index(rules.double_on),
        "unchecked": unchecked,
        "surrender_first": first,
        "surrender_in_play": surrenders & ~first,
        "early_surrender": rules.surrender.startswith("early"),
        "split_by_rank": rules.split_by == "rank",
        "face_up": rules.face_up or seats == 1,
    }
    if rules.infinite:  # The cards array then just holds those of one round.
        derived |= {"shoe_cards": MAX_CARDS, "cut": 0, "burn_cards": 0}
    for name in dtype_of(RuleRecord).names or ():
        tables["rules"][name] = derived[name] if name in derived else getattr(rules, name)
    tables["seat_count"] = as_int("seats", seats, 1, MAX_SEATS)
    tables["pays_expected"] = expected
    tables["seats"]["bet"] = 1
    tables["seats"]["bankroll"] = math.inf
    return tables


def seed_tables(tables: Array, seed: int | None, stream: Sequence[int] = ()) -> None:
    """Give each table a new shoe that depends only on `seed`, `stream` and the table's index."""
    sequence = np.random.SeedSequence(None if seed is None else as_seed(seed), spawn_key=stream)
    _restart(tables, slice(None), sequence.generate_state(4 * len(tables), np.uint64))


def seed_each(tables: Array, rows: list[int], seeds: Sequence[object]) -> None:
    """Give each of some tables the shoe that `seed_tables` gives a single table with its seed."""
    sequences = (np.random.SeedSequence(as_seed(seed)) for seed in seeds)
    _restart(tables, rows, np.array([each.generate_state(4, np.uint64) for each in sequences]))


def _restart(tables: Array, rows: slice | list[int], generators: Array) -> None:
    tables["rng"][rows], tables["cards"][rows] = generators.reshape(-1, 4), _NEW_CARDS
    tables["phase"][rows], tables["spent"][rows], tables["arranged"][rows] = OVER, True, False
