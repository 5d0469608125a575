"""The other players, who act before the last seat and follow a lookup table for each casino."""

from bj_gym._compiled.jit import inlined, kernel, rarely_called, widened
from bj_gym._compiled.records import Array
from bj_gym.engine.rounds import act, deal
from bj_gym.engine.state import OVER, Table
from bj_gym.engine.viewing import current_situation
from bj_gym.game.situations import SITUATIONS


@inlined
def play_others(table: Table, plays: Array) -> None:
    """Play until it is the last seat's turn, or the round is over."""
    if table.seat_count > 1:
        _play_others(table, plays, widened(table.seat_count))


@inlined
def deal_or_sit_out(table: Table, plays: Array) -> None:
    """If the last seat bets 0 it gets no cards, and the others play the whole round."""
    seats = widened(table.seat_count)
    is_away = table.seats[seats - 1].bet == 0
    if is_away:
        table.seat_count = seats - 1
    deal(table)
    if is_away:
        _play_others(table, plays, seats)
        table.seat_count, table.seats[seats - 1].profit = seats, 0.0


@kernel
def _play_others(table: Table, plays: Array, seats: int) -> None:
    rarely_called()
    while table.turn + 1 < seats and table.phase != OVER:
        act(table, widened(plays[table.casino * SITUATIONS + current_situation(table)]))
