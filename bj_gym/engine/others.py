"""The other players, who sit before the last seat and follow each casino's table of plays."""

from bj_gym._compiled.jit import inlined, kernel, rarely_called, widened
from bj_gym._compiled.records import Array
from bj_gym.engine.rounds import act
from bj_gym.engine.state import OVER, Table
from bj_gym.engine.viewing import current_situation
from bj_gym.view import SITUATIONS


@inlined
def play_others(table: Table, plays: Array) -> None:
    """Play until it is the last seat's turn, or the round is over."""
    if table.seat_count > 1:
        _play_others(table, plays)


@kernel
def _play_others(table: Table, plays: Array) -> None:
    rarely_called()
    while table.turn + 1 < table.seat_count and table.phase != OVER:
        act(table, widened(plays[table.casino * SITUATIONS + current_situation(table)]))
