"""The one reader of small tables: charts, ramps and lists of indices.

In a ramp or a list of indices, a title or a remark is dropped only if it holds no number, play or
direction. What a cell means is for the caller, which understands all of it or refuses it.
"""

import csv
import logging
import os
import re
import unicodedata
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from bj_gym._inputs.errors import InputError, short_repr

_MAX_LINE_LENGTH, _MAX_LINES = 2000, 5000
_PLAIN = str.maketrans(
    dict.fromkeys("\u2212\u2010\u2011\u2012\u2013\u2014", "-")
    | {"\u2264": "<=", "\u2265": ">=", "\u2192": "->", "\u2019": "'", "\xd7": "x"}
    | dict.fromkeys("`*\u2022", "")
    | dict.fromkeys("\u20ac\xa3\xa5", "$")
)
_COMMENT = re.compile(r"#(?! ?[,;|\t]|N/A\b|[A-Z/0]{3,7}[!?]).*")
"""A lone # heads a column of ranks, and #N/A or #REF! is a spreadsheet's broken cell."""
_WHOLE_NUMBER = re.compile(r"(?<![\d.])(\d+)\.0+(?![\d.])")
_NUMBERS = "zero|one|two|three|four|five|six|seven|eight|nine|ten|half|twice|plus|minus"
_HAS_MEANING = re.compile(
    rf"[\d<>$%+]|(?<!['\w])(({_NUMBERS}|ace)s?|aa|tt|[hsdprny]|d[dhs]|r[hsp]|ph|ins|sur|yes"
    r"|(hit|stand|stay|stick|doubl|split|surr|insur|hard|soft|pair|positive|negative)\w*"
    r"|sit|leave|wong|above|below|over|under|more|less|higher|lower|up|down|otherwise|else"
    r"|not?|never|except|unless|only|running|rc|dollars?|euros?|pounds?|chips?|money)\b|n't"
)
_OF_A_TITLE = re.compile(
    rf"(\d|{_NUMBERS}|double)([-/]\d)?[ -]?decks?|\b[hs]17\b|(dealer )?(hits|stands)( on)? soft 17"
    r"|\b(3:2|6:5)\b|(no )?(double after split|das\b)|\b(no|late|early) surrender|up ?cards?"
    r"|(illustrious|fab|fabulous|sweet) ?\d+|\d+ indices|spread:? \d+\D{1,4}\d+"
    r"|\d+\D{1,4}\d+ spread|\d{4}-\d\d-\d\d|\b20\d\d\b"
    r"|\b(h ?[=:] ?hit|s ?[=:] ?stand|d ?[=:] ?double|p ?[=:] ?split)"
)
"""What a title may also say: the rules, the name of a list, a date, or the key to a chart."""
_CARD = rf"(?:(?:1[01]|[2-9tjqk]|ace|jack|queen|king|face|{_NUMBERS}|sixe)s?\b|a\b(?! \w))"
_AGAINST = re.compile(
    r"(?:(?<![a-z])|(?<=aa|tt))(?:vs?\.? ?a\b|(?:vs?\.?|versus|against|facing|dealer|upcard)"
    rf"(?:'s| (?:an?|the|dealer|shows?|showing|has|is|of))* ?{_CARD})"
)
_VERSION = re.compile(r"(?<=[a-z]{3} )v\d")
_A_HAND = re.compile(rf"\d|\b(?:({_NUMBERS}|ace|sixe|pair)s?|aa|tt|eleven|twelve|\w+teen)\b")
_HEADING = re.compile(
    r"(?:fab 4 |late |early )?(hard|soft|pair|split|surrender)s?"
    r"(?:ting)?(?: (?:totals?|hands?|splitting|pairs|indices|deviations))?:?"
)


class Line(NamedTuple):
    number: int
    cells: list[str]  # in lower case, without their remarks
    text: str  # as it was written

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]


class SmallTable:
    """The lines of a CSV file, a Markdown table or a typed list, less blanks and comments."""

    def __init__(self, path: str | os.PathLike[str], text: str, layout: str) -> None:
        """`layout` shows a form that works, for messages."""
        self._path, self._layout, self._titles = path, layout, list[int]()
        numbered = enumerate(_WHOLE_NUMBER.sub(r"\1", _COMMENT.sub("", plain(text))).split("\n"), 1)
        lines = [Line(n, [], line) for n, line in numbered if line.strip('|:+=,;"\t -')]
        if len(lines) > _MAX_LINES:
            raise self.refusal(None, f"it has more than {_MAX_LINES:,} lines")
        if long := next((line for line in lines if len(line.text) > _MAX_LINE_LENGTH), None):
            raise self.refusal(long, f"it has more than {_MAX_LINE_LENGTH:,} characters")
        readings = ([_split(line, delimiter) for line in lines] for delimiter in "\t|;,")
        self.lines = max(readings, key=lambda found: sum(len(x.filled) > 1 for x in found))

    def refusal(self, line: Line | None, fault: str) -> InputError:
        where = f"{self._path}, line {line.number}" if line else self._path
        return InputError(f"{where}: {fault}; {self._layout}")

    def unread(self, line: Line, text: str = "") -> InputError:
        fault = f"{short_repr((text or line.text).strip())} cannot be read"
        return self.refusal(line, f"{fault} (a title or a remark may go after a #)")

    def is_title(self, line: Line) -> bool:
        """If so it is passed over, and the user is told."""
        if found := is_remark(_OF_A_TITLE.sub("", " ".join(line.filled))):
            self.pass_over(line)
        return found

    def pass_over(self, line: Line) -> None:
        self._titles.append(line.number)

    def entries(
        self, roles: Mapping[str, str], needed: tuple[set[str], ...]
    ) -> Iterator[tuple[Line, dict[str, str]]]:
        """Each line but the header and the titles; and under a header, its cells by their roles.

        `roles` has the words that name each. A header names one of each set that is `needed`. A
        column with no role holds remarks, and one whose role is "figure" a number.
        """
        self.header: dict[str, str] = {}
        columns: list[str] = []
        begun = False
        for line in self.lines:
            if named := self._roles_in(line, roles, needed):
                if begun and named != columns:
                    raise self.refusal(line, "a header must come before the first entry")
                columns, self.header = named, dict(zip(named, line.cells, strict=True))
            elif heading_of(line.cells) or not self.is_title(line):
                begun |= not heading_of(line.cells)
                yield line, self._by_role(line, columns) if line.filled[1:] and columns else {}

    def _roles_in(
        self, line: Line, roles: Mapping[str, str], needed: tuple[set[str], ...]
    ) -> list[str]:
        """The role of each column, if this is a header."""
        found = [next((r for r in roles if re.search(roles[r], cell)), "") for cell in line.cells]
        rest = [re.sub("|".join(roles.values()), "", cell) for cell in line.cells]
        sure = {role for role, words in zip(found, rest, strict=True) if role and not words.strip()}
        wordy = {role for role, words in zip(found, rest, strict=True) if role and is_remark(words)}
        is_plain = bool(sure and line.filled[1:]) and all(map(is_remark, rest))
        if not is_plain and (len(wordy) < 2 or any(re.match(r"\W*\d", x) for x in line.filled)):
            return []
        if twice := {role for role in found if found.count(role) > 1} - {"", "figure"}:
            raise self.refusal(line, f"this header has several columns for the {min(twice)}")
        if not all(map(is_remark, rest)):
            raise self.unread(line)
        if missing := next((each for each in needed if not each & set(found)), None):
            raise self.refusal(line, f"this header has no column for the {min(missing)}")
        return found

    def _by_role(self, line: Line, columns: list[str]) -> dict[str, str]:
        found = dict(zip(columns, line.cells, strict=False))
        for place, cell in enumerate(line.cells):
            role = columns[place] if place < len(columns) else ""
            is_figure = role == "figure" and re.fullmatch(r"[+-]?\d*[.,]?\d+ ?%?", cell)
            if role in ("", "figure") and not (is_figure or is_remark(cell)):
                raise self.unread(line, cell)
        return found

    def check_count(self, text: str, is_running: bool) -> None:
        """Refuse a table whose `text` names another kind of count than the one that is played."""
        if not is_running and re.search(r"\b(running|rc)(?![a-z])", text):
            raise self.refusal(
                None, 'its counts are running counts, so it needs true_count="running"'
            )
        if is_running and re.search(r"\b(true count|tc)(?![a-z])", text):
            raise self.refusal(None, 'its counts are true counts, but true_count is "running"')

    def tell(self, what: str) -> None:
        """Say what was read. The command line shows this; in Python it is logged."""
        numbers = ", ".join(map(str, self._titles[:20]))
        titles = f" Taken for titles: line {numbers}." if numbers else ""
        name = short_repr(os.fspath(self._path))[1:-1]
        logging.getLogger("bj_gym").info(f"{name}: read {what}.{titles}")


def plain(text: str) -> str:
    """With the signs that word processors put in as a keyboard has them, and no runs of spaces."""
    return re.sub("  +", " ", unicodedata.normalize("NFKC", text).translate(_PLAIN))


def is_remark(text: str) -> bool:
    return not _HAS_MEANING.search(text)


def names_hand_against_up_card(text: str) -> bool:
    rest, up_cards = _AGAINST.subn(", ", _VERSION.sub("", text))
    return bool(up_cards and _A_HAND.search(_OF_A_TITLE.sub("", rest)))


def _split(line: Line, delimiter: str) -> Line:
    (cells,) = csv.reader([line.text.lower()], delimiter=delimiter, skipinitialspace=True)
    cells = [re.sub(r"\([^()]*\)", lambda x: " " if is_remark(x[0]) else x[0], c) for c in cells]
    return line._replace(cells=[" ".join(c.replace("_", " ").split()).strip(",; ") for c in cells])


def heading_of(cells: list[str]) -> str | None:
    """What a heading says of the rows under it: hard, soft, pair or surrender."""
    match = _HEADING.fullmatch(" ".join(filter(None, cells)))
    return match[1].replace("split", "pair") if match else None
