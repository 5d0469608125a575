"""The course of a round: `open_round`, `deal`, then `act` until the phase is `OVER`."""

from bj_gym.actions import DOUBLE, HIT, INSURANCE, SPLIT, SURRENDER
from bj_gym.cards import ACE, TEN
from bj_gym.engine.expected import reward_finished_hands, reward_insurance
from bj_gym.engine.legal import (
    ONLY_STAND,
    add_value,
    dealer_draws,
    dealer_has_natural,
    legal_actions,
)
from bj_gym.engine.settle import is_decided, settle_hand, settle_insurance
from bj_gym.engine.shoe import draw, show, shuffle, value_of
from bj_gym.engine.state import (
    BETTING,
    BUST,
    CHARLIE,
    DEALER,
    INSURING,
    NATURAL,
    NO_HAND,
    OPEN,
    OVER,
    PEEK_ALWAYS,
    PEEK_NEVER,
    PLAYING,
    STOOD,
    SURRENDERED,
    Seat,
    Table,
)
from bj_gym.jit import inlined, kernel
from bj_gym.view import KEY_STEPS


@kernel
def open_round(table: Table) -> None:
    """Clear the table, discarding a round in progress, and shuffle if it is time."""
    if table.phase > BETTING:
        _close_round(table)
    if table.spent:
        shuffle(table)
    table.round_start = table.position
    table.ran_dry = False
    table.phase = BETTING


@kernel
def deal(table: Table) -> None:
    """Deal to the bets that the seats hold."""
    seats = table.hand_count = table.seat_count
    for place in range(seats):
        seat = table.seats[place]
        seat.staked = seat.bet
        seat.profit = 0.0
        seat.hand, seat.hand_count, seat.waiting = place, 1, 0
        seat.insured = False
        card = draw(table, place)
        _start_hand(table, place, place, card, place + 1 if place + 1 < seats else NO_HAND)
        _deal_to_seat(table, seat, 0, card)
    table.up = value_of(draw(table, DEALER))
    show(table, table.up)
    for place in range(seats):
        card = draw(table, place)
        _add_card(table, place, card)
        _deal_to_seat(table, table.seats[place], 1, card)
    table.hole = value_of(draw(table, DEALER))
    table.turn = 0
    table.checked = False
    table.offered = table.rules.insurance and table.up == ACE
    if table.offered:
        table.phase = INSURING
    else:
        _peek(table)


@kernel
def act(table: Table, action: int) -> None:
    """Make a legal play for the seat whose turn it is, and go on to the next decision."""
    seat = table.seats[table.turn]
    hand = table.hands[seat.hand]
    if table.phase == INSURING:
        if action == INSURANCE:
            _insure(table, seat)
        if table.turn + 1 < table.seat_count:
            table.turn += 1
            return
        table.turn = 0
        _peek(table)
    elif action == HIT:
        _hit(table, seat.hand)
    elif action == DOUBLE:
        _turn_over(table, seat)
        seat.staked += seat.bet
        hand.stake = 2
        _hit(table, seat.hand)
        hand.status = hand.status or STOOD
    elif action == SPLIT:
        _split(table, seat)
    elif action == SURRENDER:
        hand.status = SURRENDERED
    else:
        hand.status = hand.status or STOOD
    _advance(table)


@inlined
def _start_hand(table: Table, index: int, place: int, card: int, following: int) -> None:
    hand = table.hands[index]
    hand.seat, hand.following, hand.first = place, following, card
    hand.total, hand.soft = add_value(0, False, value_of(card))
    hand.length, hand.stake, hand.pair, hand.status = 1, 1, 0, OPEN
    hand.settled = hand.rewarded = False


@inlined
def _add_card(table: Table, index: int, card: int) -> None:
    hand, value = table.hands[index], value_of(card)
    seat = table.seats[hand.seat]
    hand.total, hand.soft = add_value(hand.total, hand.soft, value)
    hand.length += 1
    if hand.length == 2:
        seat.key = KEY_STEPS[value_of(hand.first) - 1]
        by_rank = table.rules.split_by_rank
        alike = (card >> 2 == hand.first >> 2) if by_rank else (value == value_of(hand.first))
        hand.pair = value * alike
        if hand.total == 21:
            hand.status = NATURAL if seat.hand_count == 1 else STOOD
    else:
        hand.pair = 0
        if hand.total > 21:
            hand.status = BUST
        elif hand.length == table.rules.charlie:
            hand.status = CHARLIE
        elif hand.total == 21:
            hand.status = STOOD
    seat.key += KEY_STEPS[value - 1]


@inlined
def _deal_to_seat(table: Table, seat: Seat, which: int, card: int) -> None:
    if table.rules.face_up:
        show(table, value_of(card))
    else:
        seat.down[which] = value_of(card)


@inlined
def _turn_over(table: Table, seat: Seat) -> None:
    if seat.down[0]:
        for which in range(2):
            show(table, seat.down[which])
            seat.down[which] = 0


@kernel
def _hit(table: Table, index: int) -> None:
    card = draw(table, index)
    show(table, value_of(card))
    _add_card(table, index, card)


@kernel
def _insure(table: Table, seat: Seat) -> None:
    seat.insured = True
    seat.staked += seat.bet / 2
    if table.pays_expected:
        reward_insurance(table, seat)


@inlined
def _peek(table: Table) -> None:
    """Check for a natural where the rules do, and begin play."""
    table.phase = PLAYING
    peek = table.rules.peek
    unchecked_ace = (table.up == ACE) & (peek == PEEK_NEVER)
    unchecked_ten = (table.up == TEN) & (peek != PEEK_ALWAYS)
    table.checked = not (unchecked_ace | unchecked_ten)
    if table.checked & (table.offered | dealer_has_natural(table)):
        for place in range(table.seat_count):
            settle_insurance(table, table.seats[place])
            if dealer_has_natural(table):
                table.hands[place].status = table.hands[place].status or STOOD


@kernel
def _split(table: Table, seat: Seat) -> None:
    _turn_over(table, seat)
    hand, new = table.hands[seat.hand], table.hand_count
    second = table.position - table.round_start - 1
    while table.holders[second] != seat.hand:
        second -= 1
    table.holders[second] = new
    _start_hand(table, new, table.turn, table.cards[table.round_start + second], hand.following)
    _start_hand(table, seat.hand, table.turn, hand.first, new)
    table.hand_count += 1
    seat.hand_count += 1
    seat.waiting += 1
    seat.staked += seat.bet


@inlined
def _advance(table: Table) -> None:
    """Pass over all that needs no decision, to the next one or to the end of the round."""
    while True:
        seat = table.seats[table.turn]
        hand = table.hands[seat.hand]
        if hand.length == 1:
            _hit(table, seat.hand)
            if hand.status == OPEN and legal_actions(table) == ONLY_STAND:
                hand.status = STOOD
        if hand.status == OPEN:
            return
        if hand.status != STOOD:
            _turn_over(table, seat)
        if is_decided(table, hand):
            settle_hand(table, seat.hand)
        if table.pays_expected and not (table.checked and dealer_has_natural(table)):
            reward_finished_hands(table)
        if hand.following == NO_HAND:
            _showdown(table)
            return
        if seat.waiting:
            seat.waiting -= 1
            seat.hand = hand.following
        else:
            table.turn += 1
            if not table.offered:
                return  # Every seat has a step in every round, if only to stand on a natural.


@inlined
def _showdown(table: Table) -> None:
    total, soft = add_value(0, False, table.up)
    total, soft = add_value(total, soft, table.hole)
    undecided = False
    for index in range(table.hand_count):
        undecided |= table.hands[index].status == STOOD
    while undecided and dealer_draws(total, soft, table.rules.hit_soft_17):
        value = value_of(draw(table, DEALER))
        show(table, value)
        total, soft = add_value(total, soft, value)
    table.dealer_total = total
    for index in range(table.hand_count):
        if not table.hands[index].settled:
            settle_hand(table, index)
    if table.offered and not table.checked:
        for place in range(table.seat_count):
            settle_insurance(table, table.seats[place])
    _close_round(table)


@inlined
def _close_round(table: Table) -> None:
    show(table, table.hole)
    if not table.rules.face_up:
        for place in range(table.seat_count):
            _turn_over(table, table.seats[place])
    table.spent = table.ran_dry or table.position >= table.rules.cut
    table.phase = OVER
