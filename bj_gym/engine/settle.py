"""What hands and insurance win or lose."""

from bj_gym._compiled.jit import inlined, unsigned
from bj_gym.engine.legal import dealer_has_natural
from bj_gym.engine.state import (
    BETTING,
    BUST,
    NATURAL,
    PEEK_NEVER,
    STOOD,
    SURRENDERED,
    Hand,
    Seat,
    Table,
)


@inlined
def payoff(table: Table, index: int, dealer_total: int, dealer_natural: bool) -> float:
    """What a finished hand wins against this dealer, per unit of its seat's bet."""
    hand = table.hands[unsigned(index)]
    if dealer_natural:
        if hand.status == NATURAL or (
            hand.total == 21 and not table.rules.natural_beats_21 and hand.status != SURRENDERED
        ):
            return 0.0
        if hand.status == SURRENDERED and table.rules.early_surrender:
            return -0.5
        if table.rules.peek == PEEK_NEVER:
            return -float(hand.stake)
        # Only the original bet is lost, and it is charged to the seat's first hand.
        return -1.0 if index < table.seat_count else 0.0
    if hand.status in (STOOD, BUST):  # Branchless, since the outcome is unpredictable.
        to_beat, bust = dealer_total * (dealer_total <= 21), hand.status == BUST
        wins, loses = (hand.total > to_beat) & (not bust), (hand.total < to_beat) | bust
        return float(hand.stake * (1 * wins - 1 * loses))
    if hand.status == NATURAL:
        ties = dealer_total == 21 and not table.rules.player_natural_beats_21
        return 0.0 if ties else table.rules.blackjack_pays
    return -0.5 if hand.status == SURRENDERED else float(hand.stake)  # or a Charlie


@inlined
def insurance_payoff(natural_prob: float) -> float:
    """The expected profit of insurance (half a bet, paid 2:1), per unit of the main bet."""
    return (2 * natural_prob - (1 - natural_prob)) / 2


@inlined
def needs_dealers_total(table: Table, hand: Hand) -> bool:
    may_tie = (hand.status == NATURAL) & (not table.rules.player_natural_beats_21)
    return (hand.status == STOOD) | may_tie


@inlined
def is_decided(table: Table, hand: Hand) -> bool:
    """Whether a finished hand's result is known without the dealer's cards."""
    if table.checked:
        return not needs_dealers_total(table, hand)
    if hand.status == SURRENDERED:
        return table.rules.early_surrender
    return hand.status == BUST and table.rules.peek == PEEK_NEVER


@inlined
def reward_hand(seat: Seat, hand: Hand, amount: float) -> None:
    seat.reward += amount * seat.bet
    hand.reward = amount
    hand.rewarded = True


@inlined
def settle_hand(table: Table, index: int, dealer_total: int, dealer_natural: bool) -> None:
    hand = table.hands[unsigned(index)]
    seat = table.seats[hand.seat]
    amount = payoff(table, index, dealer_total, dealer_natural)
    seat.profit += amount * seat.bet
    hand.settled = True
    if not hand.rewarded:
        reward_hand(seat, hand, amount)


@inlined
def settle_insurance(table: Table, seat: Seat) -> None:
    if seat.insured:
        amount = seat.bet * insurance_payoff(1.0 if dealer_has_natural(table) else 0.0)
        seat.profit += amount
        if not seat.insurance_rewarded:
            seat.reward += amount


def immediate_natural_payout(table: Table, place: int) -> float | None:
    """The profit of a natural, with any insurance, if it can be paid at once; otherwise None.

    The envs settle hands in turn. A real dealer pays even money, or a face-up natural, immediately.
    """
    seat = table.seats[place]
    if table.hands[place].status != NATURAL or table.phase <= BETTING:
        return None
    peeked = table.checked and not dealer_has_natural(table)
    profits = {
        payoff(table, place, total, natural) + seat.insured * insurance_payoff(natural)
        for total in (20, 21)
        for natural in ((False,) if peeked else (False, True))
    }
    shown = seat.insured or table.rules.face_up
    return float(profits.pop()) if shown and len(profits) == 1 else None
