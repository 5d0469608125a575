"""One table, driven from Python a decision at a time."""

from bj_gym._compiled.jit import entry, specialised
from bj_gym._compiled.records import Array, new_records
from bj_gym.engine.rounds import act, deal, open_round
from bj_gym.engine.state import Table
from bj_gym.engine.viewing import fill_view
from bj_gym.game.view import View

_OPEN, _DEAL = -1, -2


@specialised
@entry
def _move(tables: Array, move: int) -> None:
    if move == _OPEN:
        open_round(tables[0])
    elif move == _DEAL:
        deal(tables[0])
    else:
        act(tables[0], move)


@specialised
@entry
def _fill_seat_views(tables: Array, first: int, views: Array) -> None:
    for index in range(len(views)):
        fill_view(tables[0], first + index, views[index])


class LiveTable:
    def __init__(self, tables: Array) -> None:
        self.tables = tables

    @property
    def state(self) -> Table:
        table: Table = self.tables[0]
        return table

    def open_round(self) -> None:
        _move(self.tables, _OPEN)

    def deal(self) -> None:
        _move(self.tables, _DEAL)

    def act(self, action: int) -> None:
        """Make a legal play for the seat whose turn it is."""
        _move(self.tables, int(action))

    def views(self, place: int, count: int = 1) -> Array:
        """The `View` of the seat at index `place`, or of `count` seats from there."""
        views = new_records(View, count)
        _fill_seat_views(self.tables, int(place), views)
        return views
