"""One table, driven from Python a decision at a time."""

from bj_gym._compiled.jit import entry
from bj_gym._compiled.records import Array, new_records
from bj_gym.engine.rounds import act, deal, open_round
from bj_gym.engine.state import Table
from bj_gym.engine.viewing import fill_view
from bj_gym.view import View

_OPEN, _DEAL = -1, -2


@entry
def _advance(tables: Array, move: int) -> None:
    if move == _OPEN:
        open_round(tables[0])
    elif move == _DEAL:
        deal(tables[0])
    else:
        act(tables[0], move)


@entry
def _fill_seat_view(tables: Array, place: int, views: Array) -> None:
    fill_view(tables[0], place, views[0])


class LiveTable:
    def __init__(self, tables: Array) -> None:
        self.tables = tables

    @property
    def state(self) -> Table:
        table: Table = self.tables[0]
        return table

    def open_round(self) -> None:
        _advance(self.tables, _OPEN)

    def deal(self) -> None:
        _advance(self.tables, _DEAL)

    def act(self, action: int) -> None:
        """Make a legal play for the seat whose turn it is."""
        _advance(self.tables, int(action))

    def views(self, place: int) -> Array:
        """The `View` of the seat at index `place`, as an array of length one."""
        views = new_records(View)
        _fill_seat_view(self.tables, int(place), views)
        return views
