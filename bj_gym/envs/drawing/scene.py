"""Describes a table as a viewer sees it, in plain Python values that every renderer uses."""

from collections.abc import Collection
from dataclasses import dataclass

from bj_gym.engine import state
from bj_gym.engine.legal import add_value, dealer_has_natural, may_hit
from bj_gym.engine.settle import immediate_natural_payout, payoff
from bj_gym.engine.shoe import value_of
from bj_gym.engine.state import DEALER, Table

_ENDINGS = {state.BUST: "bust", state.SURRENDERED: "surrender", state.CHARLIE: "Charlie"}


@dataclass(frozen=True)
class HandScene:
    cards: tuple[int | None, ...]  # None is face down
    label: str  # "soft 17", "bust", "blackjack"; empty while a card is face down
    doubled: bool = False
    active: bool = False
    result: float | None = None  # per unit bet, once settled


@dataclass(frozen=True)
class SeatScene:
    hands: tuple[HandScene, ...]
    bet: float
    insured: bool


@dataclass(frozen=True)
class Scene:
    dealer: HandScene
    seats: tuple[SeatScene, ...]
    cards_left: int | None  # None in an infinite shoe
    shoe_cards: int
    cut: int
    offer: str  # the offer that is open before the peek, or ""


def scene_of(
    table: Table, viewers: Collection[int], upto: int | None = None, *, game: bool = False
) -> Scene:
    """Build the scene that the seats in `viewers` see.

    With `upto`, only that many of the round's cards are shown. With `game`, the scene follows
    casino procedure: naturals are paid at once, and some cards are dealt face down.
    """
    dealt = table.position - table.round_start if table.phase != state.BETTING else 0
    shown = int(dealt if upto is None else min(upto, dealt))
    held: dict[int, list[int | None]] = {}
    for place in range(shown):
        held.setdefault(int(table.holders[place]), []).append(
            int(table.cards[table.round_start + place])
        )
    dealer = held.get(DEALER, [])
    if table.phase != state.OVER and len(dealer) > 1:
        dealer[1] = None
    seats = tuple(
        _seat_scene(table, place, held, place in viewers, upto is None, game)
        for place in range(table.seat_count)
    )
    return Scene(
        HandScene(tuple(dealer), _label(dealer, may_be_natural=True)),
        seats,
        None
        if table.rules.infinite
        else int(table.rules.shoe_cards - table.position + dealt - shown),
        int(table.rules.shoe_cards),
        int(table.rules.cut),
        {state.INSURING: "insurance?", state.SURRENDERING: "surrender?"}.get(table.phase, ""),
    )


def _seat_scene(
    table: Table,
    place: int,
    held: dict[int, list[int | None]],
    is_viewer: bool,
    current: bool,
    game: bool,
) -> SeatScene:
    seat, hands, index = table.seats[place], [], place
    while index in held and table.hands[index].seat == place:
        hand, cards = table.hands[index], held[index]
        paid = immediate_natural_payout(table, place) if game and current else None
        if paid is not None:
            natural = HandScene(tuple(cards), "blackjack", result=paid)
            return SeatScene((natural,), float(seat.bet), False)
        hidden = game and last_card_is_down(table, index) and len(cards) == hand.length
        if hidden:
            cards = [*cards[:-1], None]
        if seat.down[0] and not is_viewer:
            cards = [None if order < 2 else card for order, card in enumerate(cards)]
        label = _label(cards, may_be_natural=seat.hand_count == 1)
        active = table.phase > state.BETTING and place == table.turn and index == seat.hand
        hands.append(
            HandScene(
                tuple(cards),
                label if hidden else _ENDINGS.get(hand.status, label),
                bool(hand.stake == 2),
                bool(active and current),
                _result(table, index) if hand.settled and current and not hidden else None,
            )
        )
        index = int(hand.following) if hand.following != state.NO_HAND else len(table.hands)
    return SeatScene(tuple(hands), float(seat.bet), bool(seat.insured and hands))


def last_card_is_down(table: Table, index: int) -> bool:
    """Whether a hand's last card is face down.

    In a face-down game, the card dealt to a double or a split ace is hidden until the showdown.
    """
    hand = table.hands[index]
    if table.rules.face_up or table.phase == state.OVER or hand.status == state.OPEN:
        return False
    return bool(hand.stake == 2 or not may_hit(table.seats[hand.seat], hand, table.rules))


def face_down_draws(table: Table) -> list[int]:
    """The values of the cards that `last_card_is_down` hides. The engine counts them as seen."""
    last = {
        table.holders[at - table.round_start]: at for at in range(table.round_start, table.position)
    }
    hands = (index for index in range(table.hand_count) if last_card_is_down(table, index))
    return [value_of(table.cards[last[index]]) for index in hands]


def profit_in_view(table: Table, place: int) -> float:
    """The profit that a seat has visibly been paid so far in a game, per unit bet."""
    if (natural := immediate_natural_payout(table, place)) is not None:
        return natural
    unseen = (
        _result(table, index)
        for index, hand in enumerate(table.hands[: table.hand_count])
        if hand.seat == place and hand.settled and last_card_is_down(table, index)
    )
    return float(table.seats[place].profit - sum(unseen))


def _result(table: Table, index: int) -> float:
    return float(payoff(table, index, int(table.dealer_total), dealer_has_natural(table)))


def _label(cards: list[int | None], *, may_be_natural: bool) -> str:
    total, soft = 0, False
    for card in cards:
        if card is None:
            return ""
        total, soft = add_value(total, soft, value_of(card))
    if total == 21 and len(cards) == 2 and may_be_natural:
        return "blackjack"
    if total > 21:
        return "bust"
    return "" if len(cards) < 2 else f"soft {total}" if soft and total < 21 else str(total)
