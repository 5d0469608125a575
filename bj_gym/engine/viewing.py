"""Fills in a seat's `View` from the table."""

from bj_gym._compiled.intrinsics import copy_into
from bj_gym._compiled.jit import inlined, kernel, rarely_called
from bj_gym.engine.legal import ONLY_STAND, legal_actions
from bj_gym.engine.shoe import value_of
from bj_gym.engine.state import BETTING, Hand, Seat, Table
from bj_gym.game.situations import situation_of
from bj_gym.game.view import View


@inlined
def fill_unseen(table: Table, place: int, view: View) -> None:
    """Set `view.unseen` to the table's unseen cards, less the seat's own face-down cards."""
    copy_into(view.unseen, 0, table.unseen)
    down = table.seats[place].down
    if down[0] and table.phase > BETTING and not table.rules.infinite:
        view.unseen[down[0] - 1] -= 1
        view.unseen[down[1] - 1] -= 1


@inlined
def fill_view(table: Table, place: int, view: View) -> None:
    seat = table.seats[place]
    fill_unseen(table, place, view)
    view.casino = table.casino
    view.dealt = table.position * table.rules.removal
    if table.phase == BETTING:
        view.bet, view.bankroll, view.soft = 0.0, seat.bankroll, False
        view.key = view.legal = view.total = view.pair = view.up = view.length = 0
        view.held = view.waiting = view.waiting_value = 0
        return
    hand = table.hands[seat.hand]
    view.bet, view.bankroll = seat.bet, seat.bankroll + seat.profit
    view.legal = legal_actions(table, seat, hand) if place == table.turn else ONLY_STAND
    view.key, view.total, view.soft, view.pair = seat.key, hand.total, hand.soft, hand.pair
    view.up, view.length = table.up, hand.length
    view.held, view.waiting = seat.hand_count, seat.waiting
    view.waiting_value = value_of(hand.first) if seat.waiting else 0


@kernel
def take_shown(table: Table, view: View) -> None:
    """Set `view.shown` to the cards that the last seat has seen since the previous call."""
    rarely_called()
    for index in range(10):
        view.shown[index] = table.observed[index] - view.unseen[index]
        table.observed[index] = view.unseen[index]


@inlined
def current_situation(table: Table) -> int:
    """The chart situation of the seat whose turn it is."""
    if table.hand_count == 1:
        return _situation(table, table.seats[0], table.hands[0])
    seat = table.seats[table.turn]
    return _situation(table, seat, table.hands[seat.hand])


@inlined
def _situation(table: Table, seat: Seat, hand: Hand) -> int:
    legal = legal_actions(table, seat, hand)
    return situation_of(hand.total, hand.soft, hand.pair, table.up, legal)
