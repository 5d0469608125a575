"""Which plays the rules allow, and when the dealer draws."""

from bj_gym._compiled.jit import inlined, kernel, rarely_called
from bj_gym.engine.shoe import value_of
from bj_gym.engine.state import (
    DOUBLE_9_TO_11,
    DOUBLE_ANY,
    DOUBLE_NONE,
    DOUBLE_SOFT_OR_11,
    INSURING,
    OPEN,
    PLAYING,
    SURRENDERING,
    Hand,
    RuleRecord,
    Seat,
    Table,
)
from bj_gym.game.actions import DOUBLE, HIT, INSURANCE, SPLIT, STAND, SURRENDER
from bj_gym.game.cards import ACE, TEN
from bj_gym.game.rules import MAX_HANDS

ONLY_STAND = 1 << STAND
DEALER_RESERVE = 11
"""The most cards that a dealer can need beyond the first two."""


@inlined
def add_value(total: int, soft: bool, value: int) -> tuple[int, bool]:
    """A hand's total after one more card, and whether an ace in it counts 11."""
    hard = total - 10 * soft + value
    soft = (soft | (value == ACE)) & (hard <= 11)
    return hard + 10 * soft, soft


@inlined
def dealer_draws(total: int, soft: bool, hit_soft_17: bool) -> bool:
    return total < 17 + (soft & hit_soft_17)


@inlined
def dealer_has_natural(table: Table) -> bool:
    return (min(table.up, table.hole) == ACE) & (max(table.up, table.hole) == TEN)


@inlined
def is_split_ace(seat: Seat, hand: Hand) -> bool:
    return seat.hand_count > 1 and value_of(hand.first) == ACE


@inlined
def may_hit(seat: Seat, hand: Hand, rules: RuleRecord) -> bool:
    return rules.hit_split_aces or not is_split_ace(seat, hand)


@inlined
def may_double(seat: Seat, hand: Hand, rules: RuleRecord) -> bool:
    if seat.hand_count > 1 and (is_split_ace(seat, hand) or not rules.double_after_split):
        return False
    few_enough = (hand.length == 2) | rules.double_any_cards
    if rules.double_on == DOUBLE_ANY:
        return few_enough
    if rules.double_on == DOUBLE_SOFT_OR_11:
        return few_enough and (hand.soft or hand.total <= 11)
    if rules.double_on == DOUBLE_NONE:
        return False
    return few_enough and (9 if rules.double_on == DOUBLE_9_TO_11 else 10) <= hand.total <= 11


@inlined
def may_split(seat: Seat, hand: Hand, rules: RuleRecord) -> bool:
    if is_split_ace(seat, hand) and not rules.resplit_aces:
        return False
    return (hand.pair != 0) & (seat.hand_count < rules.max_hands)


@inlined
def may_surrender(table: Table, seat: Seat, hand: Hand) -> bool:
    return (
        up_card_in(table, table.rules.surrender_in_play)
        & (seat.hand_count == 1)
        & (hand.length == 2)
    )


@inlined
def up_card_in(table: Table, up_cards: int) -> bool:
    return up_cards >> table.up & 1 == 1


@inlined
def is_natural(seat: Seat, hand: Hand) -> bool:
    return hand.total == 21 and hand.length == 2 and seat.hand_count == 1


@inlined
def may_insure(seat: Seat, hand: Hand) -> bool:
    """Whether the seat can afford insurance. Even money on a natural needs no extra cash."""
    return is_natural(seat, hand) | (seat.staked + seat.bet / 2 <= seat.bankroll)


@inlined
def spare_cards(table: Table, seat: Seat) -> int:
    """The cards not on the table, less those reserved for waiting split hands and the dealer."""
    on_table = table.position - table.round_start
    return table.rules.shoe_cards - on_table - seat.waiting - DEALER_RESERVE


@inlined
def legal_actions(table: Table, seat: Seat, hand: Hand) -> int:
    """Bitmask of the plays that are legal for the seat whose turn it is."""
    if table.phase != PLAYING or hand.status != OPEN:
        insures = table.phase == INSURING and may_insure(seat, hand)
        surrenders = table.phase == SURRENDERING and hand.status == OPEN
        return ONLY_STAND | insures << INSURANCE | surrenders << SURRENDER
    rules = table.rules
    plays = (
        may_hit(seat, hand, rules) << HIT
        | may_double(seat, hand, rules) << DOUBLE
        | may_split(seat, hand, rules) << SPLIT
        | may_surrender(table, seat, hand) << SURRENDER
    )
    if (
        seat.staked + seat.bet > seat.bankroll
        or spare_cards(table, seat) < 2
        or table.hand_count == MAX_HANDS
    ):
        plays &= ~_unaffordable_plays(table, seat)
    return ONLY_STAND | plays


@kernel
def _unaffordable_plays(table: Table, seat: Seat) -> int:
    """Bitmask of the plays ruled out by a lack of money, cards or space for another hand."""
    rarely_called()
    no_card, no_money = spare_cards(table, seat) < 1, seat.staked + seat.bet > seat.bankroll
    return no_card << HIT | (no_card | no_money) << DOUBLE | 1 << SPLIT
