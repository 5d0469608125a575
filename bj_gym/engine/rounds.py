"""The course of a round: `open_round`, `deal`, then `act` until the phase is `OVER`."""

from bj_gym._compiled.jit import inlined, kernel, rarely_called, unsigned, widened
from bj_gym.engine.expected import reward_finished_hands, reward_insurance
from bj_gym.engine.legal import (
    ONLY_STAND,
    add_value,
    dealer_draws,
    dealer_has_natural,
    is_natural,
    legal_actions,
    up_card_in,
)
from bj_gym.engine.settle import is_decided, needs_dealers_total, settle_hand, settle_insurance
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
    PLAYING,
    STOOD,
    SURRENDERED,
    SURRENDERING,
    Hand,
    Seat,
    Table,
)
from bj_gym.game.actions import DOUBLE, HIT, INSURANCE, SPLIT, SURRENDER
from bj_gym.game.cards import ACE
from bj_gym.game.view import KEY_STEPS


@inlined
def clear_table(table: Table) -> None:
    if table.phase > BETTING:
        _close_round(table)


@inlined
def open_round(table: Table) -> None:
    """Clear the table, discarding a round in progress, and shuffle if it is time."""
    clear_table(table)
    if table.spent:
        shuffle(table)
    table.round_start = table.position
    table.ran_dry = False
    table.phase = BETTING


@inlined
def deal(table: Table) -> None:
    """Deal to the bets that the seats hold."""
    if table.seat_count == 1 and table.rules.face_up and table.position + 4 <= table.ordered:
        _deal_to_one(table)
    else:
        _deal_to_all(table)
    table.turn = 0
    table.checked = False
    table.offered = table.rules.insurance & (table.up == ACE)
    if table.offered:
        table.phase = INSURING
    elif up_card_in(table, table.rules.surrender_first):
        table.phase, table.offered = SURRENDERING, True
    else:
        _peek(table)


@inlined
def act(table: Table, action: int) -> None:
    """Make a legal play for the seat whose turn it is, and go on to the next decision."""
    if table.phase != PLAYING:
        _decide_before_peek(table, action)
    elif table.hand_count > 1 or action == SPLIT:
        _play_among_several(table, action)
    else:
        _play(table, table.seats[0], table.hands[0], action)
        if table.hands[0].status != OPEN:
            _showdown(table, 1)


@kernel
def _play_among_several(table: Table, action: int) -> None:
    rarely_called()
    seat = table.seats[table.turn]
    hand = table.hands[seat.hand]
    if action == SPLIT:
        _split(table, seat, hand)
    else:
        _play(table, seat, hand, action)
    _continue_round(table)


@inlined
def _play(table: Table, seat: Seat, hand: Hand, action: int) -> None:
    if action in (HIT, DOUBLE):
        _hit(table, seat, hand, action == DOUBLE)
    elif action == SURRENDER:
        hand.status = SURRENDERED
    else:
        _stand(seat, hand)


@inlined
def _stand(seat: Seat, hand: Hand) -> None:
    if hand.status == OPEN:
        hand.status = NATURAL if is_natural(seat, hand) else STOOD


@kernel
def _continue_round(table: Table) -> None:
    rarely_called()
    if _pass_turn(table):
        _showdown(table, widened(table.hand_count))


@kernel
def _deal_to_all(table: Table) -> None:
    rarely_called()
    table.hand_count = seats = widened(table.seat_count)
    for place in range(seats):
        seat, card = table.seats[place], draw(table, place)
        _clear_seat(seat, place)
        _start_hand(table.hands[place], place, card, place + 1 if place + 1 < seats else NO_HAND)
        _show_or_hide(table, seat, 0, card)
    up = table.up = value_of(draw(table, DEALER))
    show(table, up)
    for place in range(seats):
        seat, card = table.seats[place], draw(table, place)
        add_second_card(table, seat, table.hands[place], card)
        _show_or_hide(table, seat, 1, card)
    table.hole = value_of(draw(table, DEALER))


@inlined
def _deal_to_one(table: Table) -> None:
    """A fast path of `_deal_to_all` for one seat and shuffled cards. It saves a tenth per round."""
    at, seat, hand = table.position, table.seats[0], table.hands[0]
    first, up = widened(table.cards[unsigned(at)]), value_of(widened(table.cards[unsigned(at + 1)]))
    second = widened(table.cards[unsigned(at + 2)])
    hole = value_of(widened(table.cards[unsigned(at + 3)]))
    table.holders[0], table.holders[1], table.holders[2], table.holders[3] = 0, DEALER, 0, DEALER
    show(table, value_of(first))
    show(table, up)
    show(table, value_of(second))
    table.hand_count, table.position, table.up, table.hole = 1, at + 4, up, hole
    _clear_seat(seat, 0)
    _start_hand(hand, 0, first, NO_HAND)
    add_second_card(table, seat, hand, second)


@inlined
def _clear_seat(seat: Seat, place: int) -> None:
    seat.staked, seat.profit, seat.reward = seat.bet, 0.0, 0.0
    seat.insured = seat.insurance_rewarded = False
    seat.hand, seat.hand_count, seat.waiting = place, 1, 0


@inlined
def _start_hand(hand: Hand, place: int, card: int, following: int) -> None:
    hand.seat, hand.following, hand.first = place, following, card
    hand.length, hand.stake, hand.status = 1, 1, OPEN
    hand.settled = hand.rewarded = False


@inlined
def add_second_card(table: Table, seat: Seat, hand: Hand, card: int) -> None:
    first, second = value_of(hand.first), value_of(card)
    total, soft = add_value(0, False, first)
    total, soft = add_value(total, soft, second)
    alike = (card >> 2 == hand.first >> 2) if table.rules.split_by_rank else first == second
    hand.total, hand.soft, hand.length, hand.pair = total, soft, 2, second if alike else 0
    stands = (total == 21) & table.rules.stand_on_21
    hand.status = stands * (NATURAL if seat.hand_count == 1 else STOOD)
    seat.key = KEY_STEPS[unsigned(first - 1)] + KEY_STEPS[unsigned(second - 1)]


@inlined
def _show_or_hide(table: Table, seat: Seat, which: int, card: int) -> None:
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


@inlined
def _hit(table: Table, seat: Seat, hand: Hand, doubles: bool) -> None:
    value = value_of(draw(table, widened(seat.hand)))
    show(table, value)
    total, hand.soft = add_value(hand.total, hand.soft, value)
    hand.total, hand.length, hand.pair, hand.stake = total, hand.length + 1, 0, 1 + doubles
    seat.key += KEY_STEPS[unsigned(value - 1)]
    seat.staked += seat.bet * doubles
    stands = (total == 21) & table.rules.stand_on_21 | doubles
    # Branchless, since this is unpredictable.
    hand.status = max(BUST * (total > 21), STOOD * stands)
    if hand.length == table.rules.charlie and total <= 21:
        hand.status = CHARLIE


@kernel
def _decide_before_peek(table: Table, action: int) -> None:
    """Each seat is asked about insurance, and then each about early surrender."""
    rarely_called()
    seat = table.seats[table.turn]
    if action == SURRENDER:
        table.hands[table.turn].status = SURRENDERED
    elif action == INSURANCE:
        seat.insured = True
        seat.staked += seat.bet / 2
        if table.pays_expected:
            reward_insurance(table, seat)
    if table.turn + 1 < table.seat_count:
        table.turn += 1
        return
    table.turn = 0
    if table.phase == INSURING and up_card_in(table, table.rules.surrender_first):
        table.phase = SURRENDERING
    else:
        _peek(table)
        _continue_round(table)


@inlined
def _peek(table: Table) -> None:
    """Check for a natural where the rules do, and begin play."""
    table.phase = PLAYING
    table.checked = not up_card_in(table, table.rules.unchecked)
    if table.checked & (table.offered | dealer_has_natural(table)):
        _act_on_hole_card(table)


@kernel
def _act_on_hole_card(table: Table) -> None:
    """Settle insurance, and against a natural, end all play."""
    rarely_called()
    for place in range(table.seat_count):
        settle_insurance(table, table.seats[place])
        if dealer_has_natural(table):
            _stand(table.seats[place], table.hands[place])


@inlined
def _split(table: Table, seat: Seat, hand: Hand) -> None:
    _turn_over(table, seat)
    place, new = widened(table.turn), widened(table.hand_count)
    second = table.position - table.round_start - 1
    while table.holders[second] != seat.hand:
        second -= 1
    table.holders[second] = new
    card = table.cards[table.round_start + second]
    _start_hand(table.hands[new], place, widened(card), widened(hand.following))
    hand.following, hand.length = new, 1
    table.hand_count += 1
    seat.hand_count += 1
    seat.waiting += 1
    seat.staked += seat.bet


@inlined
def _pass_turn(table: Table) -> bool:
    """Advance to the next decision. Returns True if it is the dealer's turn instead."""
    while True:
        seat = table.seats[table.turn]
        hand = table.hands[seat.hand]
        if hand.length == 1:
            card = draw(table, widened(seat.hand))
            show(table, value_of(card))
            add_second_card(table, seat, hand, card)
            if legal_actions(table, seat, hand) == ONLY_STAND:
                hand.status = STOOD
        if hand.status == OPEN:
            return False
        if hand.following == NO_HAND:
            return True
        if hand.status != STOOD or hand.stake == 2:
            _turn_over(table, seat)
        if is_decided(table, hand):
            settle_hand(table, widened(seat.hand), 0, table.checked and dealer_has_natural(table))
        if table.pays_expected and not _any_face_down(table):
            reward_finished_hands(table)
        if seat.waiting:
            seat.waiting -= 1
            seat.hand = hand.following
        else:
            table.turn += 1
            if not table.offered:
                # Every seat gets a step in every round, even just to stand on a natural.
                return False


@inlined
def _any_face_down(table: Table) -> bool:
    """Whether any seat has face-down cards.

    An expected reward paid now would either reveal those cards or be biased by ignoring them.
    """
    any_down = False
    for place in range(table.seat_count):
        any_down |= table.seats[place].down[0] != 0
    return any_down


@inlined
def _showdown(table: Table, hands: int) -> None:
    if table.pays_expected:
        reward_finished_hands(table)
    undecided = False
    for index in range(hands):
        undecided |= needs_dealers_total(table, table.hands[index])
    total, soft = add_value(0, False, widened(table.up))
    total, soft = add_value(total, soft, widened(table.hole))
    while undecided & dealer_draws(total, soft, table.rules.hit_soft_17):
        value = value_of(draw(table, DEALER))
        show(table, value)
        total, soft = add_value(total, soft, value)
    table.dealer_total = total
    for index in range(hands):
        if not table.hands[index].settled:
            settle_hand(table, index, total, dealer_has_natural(table))
    if table.offered and not table.checked:
        _act_on_hole_card(table)
    _close_round(table)


@inlined
def _close_round(table: Table) -> None:
    show(table, table.hole)
    if not table.rules.face_up:
        _turn_all_over(table)
    table.spent = table.ran_dry | (table.position >= table.rules.cut)
    table.phase = OVER


@kernel
def _turn_all_over(table: Table) -> None:
    rarely_called()
    for place in range(table.seat_count):
        _turn_over(table, table.seats[place])


@inlined
def ends_episode(table: Table, whole_shoe: bool) -> bool:
    return table.phase == OVER and (table.spent or not whole_shoe)
