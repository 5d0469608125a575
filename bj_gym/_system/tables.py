"""Plain tables for the terminal."""

from rich import box
from rich.console import Group
from rich.table import Table
from rich.text import Text

from bj_gym._system.console import has_unicode, printable
from bj_gym._system.frames import Rows


def table(rows: Rows, *, numbers: bool = True, text_columns: int = 1) -> Table:
    """A table whose columns after the first `text_columns` hold numbers, unless none does."""
    result = Table(
        box=box.SIMPLE_HEAD if has_unicode() else box.ASCII2,
        show_edge=False,
        pad_edge=False,
        collapse_padding=True,
    )
    for place, title in enumerate(rows[0]):
        result.add_column(
            Text("\n".join(map(printable, title.split("\n")))),
            justify="right" if place >= text_columns and numbers else "left",
            overflow="fold",
        )
    for row in rows[1:]:
        result.add_row(*(Text(printable(cell)) for cell in row))
    return result


def heading(text: str) -> Text:
    return Text(printable(text), "bold")


def key_lines(*lines: str) -> Group:
    """Dim lines that explain the table above them."""
    return Group(*(Text(printable(line), "dim") for line in lines))
