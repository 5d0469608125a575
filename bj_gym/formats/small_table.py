"""`SmallTable`: the line and cell reader that charts, ramps and lists of indices share.

In a ramp or a list of indices, a title or a remark is skipped only if it holds no number, play or
direction. The caller interprets the cells, and must raise on any that it cannot parse completely.
"""

import csv
import logging
import os
import re
import unicodedata
from collections.abc import Iterator, Mapping
from itertools import zip_longest
from typing import NamedTuple

from bj_gym._inputs.errors import InputError, short_repr

_MAX_LINE_LENGTH, _MAX_LINES = 2000, 5000
_TO_ASCII = str.maketrans(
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
_TITLE_PHRASES = re.compile(
    rf"(\d|{_NUMBERS}|double)([-/]\d)?[ -]?decks?|\b[hs]17\b|(dealer )?(hits|stands)( on)? soft 17"
    r"|\b(3:2|6:5)\b|(no )?(double after split|das\b)|\b(no|late|early) surrender|up ?cards?"
    r"|(illustrious|fab|fabulous|sweet) ?\d+|\d+ indices|spread:? \d+\D{1,4}\d+"
    r"|\d+\D{1,4}\d+ spread|\d{4}-\d\d-\d\d|\b20\d\d\b"
    r"|\b(h ?[=:] ?hit|s ?[=:] ?stand|d ?[=:] ?double|p ?[=:] ?split)"
)
"""Phrases with numbers or plays that a title may hold: rules, a list's name, a date or a legend."""
_CARD = rf"(?:(?:1[01]|[2-9tjqk]|ace|jack|queen|king|face|{_NUMBERS}|sixe)s?\b|a\b(?! \w))"
_VERSUS_UP_CARD = re.compile(
    r"(?:(?<![a-z])|(?<=aa|tt))(?:vs?\.? ?a\b|(?:vs?\.?|versus|against|facing|dealer|upcard)"
    rf"(?:'s| (?:an?|the|dealer|shows?|showing|has|is|of))* ?{_CARD})"
)
_VERSION = re.compile(r"(?<=[a-z]{3} )v\d")
_HAND_WORDS = re.compile(rf"\d|\b(?:({_NUMBERS}|ace|sixe|pair)s?|aa|tt|eleven|twelve|\w+teen)\b")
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
        """Split `text` into lines and cells. `layout` is the format hint that ends each error."""
        self._path, self._layout, self._skipped_lines = path, layout, list[int]()
        numbered = enumerate(
            _WHOLE_NUMBER.sub(r"\1", _COMMENT.sub("", normalize_text(text))).split("\n"), 1
        )
        lines = [Line(n, [], line) for n, line in numbered if line.strip('|:+=,;"\t -')]
        if len(lines) > _MAX_LINES:
            raise self.error(None, f"it has more than {_MAX_LINES:,} lines")
        if too_long := next((line for line in lines if len(line.text) > _MAX_LINE_LENGTH), None):
            raise self.error(too_long, f"it has more than {_MAX_LINE_LENGTH:,} characters")
        candidates = ([_split(line, delimiter) for line in lines] for delimiter in "\t|;,")
        self.lines = max(candidates, key=lambda rows: sum(len(row.filled) > 1 for row in rows))

    def error(self, line: Line | None, problem: str) -> InputError:
        """Build an error that names the file, the line, the problem and a valid layout."""
        where = f"{self._path}, line {line.number}" if line else self._path
        return InputError(f"{where}: {problem}; {self._layout}")

    def parse_error(self, line: Line, text: str = "") -> InputError:
        """Build the error for a line, or the part of it in `text`, that cannot be parsed."""
        problem = f"{short_repr((text or line.text).strip())} cannot be read"
        return self.error(line, f"{problem} (if it is a title or a remark, put a # before it)")

    def is_title(self, line: Line) -> bool:
        """Whether the line is a title. If so, it is recorded as skipped."""
        if is_title := is_remark(_TITLE_PHRASES.sub("", " ".join(line.filled))):
            self.mark_skipped(line)
        return is_title

    def mark_skipped(self, line: Line) -> None:
        """Record that a line was skipped, for `log_summary` to report."""
        self._skipped_lines.append(line.number)

    def entries(
        self, roles: Mapping[str, str], required: tuple[set[str], ...]
    ) -> Iterator[tuple[Line, dict[str, str]]]:
        """Yield each line that is not a header or a title, with its cells keyed by column role.

        `roles` maps each role to a pattern for its column's heading. The header must have at least
        one role from each set in `required`. A column without a role may hold only remarks, and a
        "figure" column is ignored. Without a header, the dict of cells is empty.
        """
        self.header: dict[str, str] = {}
        columns: list[str] = []
        has_entries = False
        for line in self.lines:
            if header_roles := self._header_roles(line, roles, required):
                if has_entries and header_roles != columns:
                    raise self.error(line, "a header must come before the first entry")
                columns, self.header = (
                    header_roles,
                    dict(zip(header_roles, line.cells, strict=True)),
                )
            elif heading_of(line.cells) or not self.is_title(line):
                has_entries |= not heading_of(line.cells)
                yield line, self._by_role(line, columns) if line.filled[1:] and columns else {}

    def _header_roles(
        self, line: Line, roles: Mapping[str, str], required: tuple[set[str], ...]
    ) -> list[str]:
        """The role of each column if the line is a header, or else an empty list."""
        column_roles = [
            next((r for r in roles if re.search(roles[r], cell)), "") for cell in line.cells
        ]
        leftovers = [re.sub("|".join(roles.values()), "", cell) for cell in line.cells]
        named = [(role, words) for role, words in zip(column_roles, leftovers, strict=True) if role]
        exact = any(not words.strip() for _, words in named)
        loose = {role for role, words in named if is_remark(words)}
        is_plain = bool(exact and line.filled[1:]) and all(map(is_remark, leftovers))
        if not is_plain and (len(loose) < 2 or any(re.match(r"\W*\d", x) for x in line.filled)):
            return []
        used = [role for role in column_roles if role not in ("", "figure")]
        if repeated := {role for role in used if used.count(role) > 1}:
            raise self.error(line, f"this header has several columns for the {min(repeated)}")
        if not all(map(is_remark, leftovers)):
            raise self.parse_error(line)
        if missing := next((group for group in required if not group & set(column_roles)), None):
            raise self.error(line, f"this header has no column for the {min(missing)}")
        return column_roles

    def _by_role(self, line: Line, columns: list[str]) -> dict[str, str]:
        for role, cell in zip_longest(columns, line.cells, fillvalue=""):
            if not (role or is_remark(cell)):
                raise self.parse_error(line, cell)
        return dict(zip(columns, line.cells, strict=False))

    def check_count(self, text: str, is_running: bool) -> None:
        """Raise if `text` names running counts while true counts are played, or the reverse."""
        if not is_running and re.search(r"\b(running|rc)(?![a-z])", text):
            raise self.error(
                None, 'its counts are running counts, so it needs true_count="running"'
            )
        if is_running and re.search(r"\b(true count|tc)(?![a-z])", text):
            raise self.error(None, 'its counts are true counts, but true_count is "running"')

    def log_summary(self, summary: str) -> None:
        """Log what was read and which lines were skipped. The command line prints this."""
        numbers = ", ".join(map(str, self._skipped_lines[:20]))
        titles = f" Skipped as titles: line {numbers}." if numbers else ""
        name = short_repr(os.fspath(self._path))[1:-1]
        logging.getLogger("bj_gym").info(f"{name}: read {summary}.{titles}")


def normalize_text(text: str) -> str:
    """Replace typographic characters with their ASCII forms, and collapse runs of spaces."""
    return re.sub("  +", " ", unicodedata.normalize("NFKC", text).translate(_TO_ASCII))


def is_remark(text: str) -> bool:
    """Whether `text` is safe to ignore, because it holds no number, play, direction or unit."""
    return not _HAS_MEANING.search(text)


def names_hand_against_up_card(text: str) -> bool:
    """Whether prose mentions a specific matchup, as "stand 12 v 2" does."""
    rest, up_cards = _VERSUS_UP_CARD.subn(", ", _VERSION.sub("", text))
    return bool(up_cards and _HAND_WORDS.search(_TITLE_PHRASES.sub("", rest)))


def _split(line: Line, delimiter: str) -> Line:
    (cells,) = csv.reader([line.text.lower()], delimiter=delimiter, skipinitialspace=True)
    cells = [re.sub(r"\([^()]*\)", lambda x: " " if is_remark(x[0]) else x[0], c) for c in cells]
    return line._replace(cells=[" ".join(c.replace("_", " ").split()).strip(",; ") for c in cells])


def heading_of(cells: list[str]) -> str | None:
    """The section that these cells begin: "hard", "soft", "pair", "surrender", or None."""
    match = _HEADING.fullmatch(" ".join(filter(None, cells)))
    return match[1].replace("split", "pair") if match else None
