"""The one reader of small tables: charts, ramps and lists of indices.

It finds the cells, and what a header calls each column. What a cell means is for its caller.
"""

import csv
import logging
import os
import re
import unicodedata
from collections.abc import Mapping
from typing import NamedTuple

from bj_gym._inputs.errors import InputError, shown

_LONGEST_LINE = 2000
_DELIMITERS = "\t|;,"
_PLAIN = str.maketrans(
    dict.fromkeys("\u2212\u2010\u2011\u2012\u2013\u2014", "-")
    | {"\u2264": "<=", "\u2265": ">=", "\u2192": "->", "\u2019": "'", "`": "", "*": ""}
)
_COMMENT = re.compile(r"#(?! ?[,;|\t]|N/A\b|[A-Z/0]{3,7}[!?]).*")
"""A lone # heads a column of ranks, and #N/A or #REF! is a spreadsheet's broken cell."""
_MARKDOWN_RULE = re.compile(r"[|:+= -]*")


class Line(NamedTuple):
    number: int
    cells: list[str]

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]

    def cell(self, place: int | None) -> str:
        return self.cells[place] if place is not None and place < len(self.cells) else ""


class SmallTable:
    """The lines of a CSV file, a Markdown table or a typed list, less blanks and comments."""

    def __init__(self, path: str | os.PathLike[str], text: str, layout: str) -> None:
        """`layout` shows a form that works, for messages."""
        self._path, self._layout, self._passed_over = path, layout, list[int]()
        lines = [_COMMENT.sub("", line) for line in plain(text).split("\n")]
        readings = {each: self._split(lines, each) for each in _DELIMITERS}
        self.delimiter = max(readings, key=lambda d: sum(len(x.filled) > 1 for x in readings[d]))
        self.lines = readings[self.delimiter]
        for line in self.lines:
            if len(self.text_of(line)) > _LONGEST_LINE:
                raise self.refusal(line, f"it has more than {_LONGEST_LINE:,} characters")

    def _split(self, lines: list[str], delimiter: str) -> list[Line]:
        reader = csv.reader(
            (f"{line}\n" for line in lines), delimiter=delimiter, skipinitialspace=True
        )
        try:
            rows = [Line(reader.line_num, list(map(_cell, row))) for row in reader]
        except csv.Error as error:
            raise InputError(f"{self._path}, line {reader.line_num}: {error}") from None
        return [row for row in rows if not _MARKDOWN_RULE.fullmatch("".join(row.cells))]

    def text_of(self, line: Line) -> str:
        return (" " if self.delimiter in "\t|" else self.delimiter).join(line.filled)

    def refusal(self, line: Line | None, fault: str) -> InputError:
        where = f"{self._path}, line {line.number}" if line else self._path
        return InputError(f"{where}: {fault}; {self._layout}")

    def pass_over(self, line: Line) -> None:
        self._passed_over.append(line.number)

    def tell(self, what: str) -> None:
        """Say what was read. The command line shows this; in Python it is logged."""
        numbers = ", ".join(map(str, self._passed_over[:20]))
        titles = f" Taken for titles: line {numbers}." if numbers else ""
        name = shown(os.fspath(self._path))[1:-1]
        logging.getLogger("bj_gym").info(f"{name}: read {what}.{titles}")


def plain(text: str) -> str:
    """With the signs that word processors put in as a keyboard has them, and no runs of spaces."""
    return re.sub("  +", " ", unicodedata.normalize("NFKC", text).translate(_PLAIN))


def _cell(text: str) -> str:
    return " ".join(text.split()).strip(",; ")


def column_roles(line: Line, roles: Mapping[str, str]) -> dict[str, list[int]]:
    """The columns of each role, if this is a header. A cell has the first role that it fits.

    `roles` gives each a pattern of the words that name it.
    """
    found: dict[str, list[int]] = {}
    for place, cell in enumerate(line.cells):
        words = cell.lower().replace("_", " ")
        role = next((r for r, pattern in roles.items() if re.search(pattern, words)), None)
        if role:
            found.setdefault(role, []).append(place)
    return found


def kind_of_hand(heading: str) -> str | None:
    """What a heading says of the rows under it: hard, soft, pair or surrender."""
    text = re.sub(r"\([^()]*\)", "", heading.lower())
    if re.search(r"\d|\b(after|allowed|may|can|no|not|with|without)\b", text):
        return None
    named = re.findall(r"\b(hard|soft|pair|split|surrender)", text)
    kinds = {"pair" if word == "split" else word for word in named}
    return kinds.pop() if len(kinds) == 1 else None
