"""Strategy cards, as people lay them out in a spreadsheet, and as `bj-gym chart` writes them."""

import csv
import io
import json
import re
import unicodedata
from collections.abc import Mapping
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from bj_gym._compiled.records import Array
from bj_gym._inputs.errors import InputError, shown, slug
from bj_gym._inputs.files import read_text
from bj_gym.actions import DOUBLE, HIT, SPLIT, STAND, SURRENDER
from bj_gym.cards import value_name
from bj_gym.charts.cells import ORDERS, UP_CARDS
from bj_gym.situations import ROWS, row_of

_WORDS = {
    **dict.fromkeys(("h", "hit"), HIT),
    **dict.fromkeys(("s", "st", "stand", "stay", "stick"), STAND),
    **dict.fromkeys(("d", "dd", "db", "dbl", "double", "doubledown"), DOUBLE),
    **dict.fromkeys(("p", "y", "yes", "sp", "split"), SPLIT),
    **dict.fromkeys(("r", "u", "su", "sr", "sur", "surr", "surrender"), SURRENDER),
}
_CARD = "(10|[2-9atjqk])"
_VALUES = {"a": 1, "1": 1, "11": 1, "ace": 1} | dict.fromkeys(
    ("t", "j", "q", "k", "ten", "jack", "queen", "king"), 10
)
_VALUES |= {str(value): value for value in range(2, 11)}
_LIMITS = {"hard": range(4, 22), "soft": range(12, 22), "pair": range(1, 11)}
_RECORD = "hand_type", "hand", "up_card", "action"

Hand = tuple[str, int]
"""A kind of row, and its total or the value of its pair."""


class ChartFile:
    """The cells of a CSV or JSON file. Each is kept with its place, for messages."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.written: dict[str, Any] | None = None  # by `bj-gym chart`: all but the cells
        self._cells: dict[tuple[Hand, int], tuple[str, str]] = {}
        text = unicodedata.normalize("NFKC", read_text(path, 10**6))
        if text.lstrip().startswith("{"):
            self._read_json(text)
            return
        try:
            readings = [
                list(csv.reader(io.StringIO(text), delimiter=d, skipinitialspace=True))
                for d in ",;\t|"
            ]
        except csv.Error as error:
            raise InputError(f"{path} is not a CSV file: {error}") from None
        rows = max(readings, key=lambda rows: sum(len(row) for row in rows if len(row) > 3))
        lines = [(f"line {n}", [cell.strip() for cell in row]) for n, row in enumerate(rows, 1)]
        lines = [(where, row) for where, row in lines if any(row)]
        for place, (_, row) in enumerate(lines):
            names = list(map(slug, row))
            if {"play", "count", "above"} <= set(names):
                raise InputError(f"{path} lists indices, not a chart; write the chart as .json")
            if set(map(slug, _RECORD)) <= set(names):
                self.written = {}
                for where, cells in lines[place + 1 :]:
                    if any(cells[1:]) and list(map(slug, cells)) != names:
                        self._read_record(where, dict(zip(names, cells, strict=False)))
                self._check_any()
                return
        self._read_grid(lines)

    @property
    def env_kwargs(self) -> dict[str, Any]:
        """A .json of ours brings its rules."""
        return {"rules": self.written["rules"]} if self.written and "rules" in self.written else {}

    def orders(self, double_after_split: bool) -> Array:
        """[row, up - 1]: as in `cells.ORDERS`. Rows left out as obvious are filled in."""
        orders = np.zeros((ROWS, 10), int)
        for kind, numbers in _LIMITS.items():
            for number, up in product(numbers, UP_CARDS):
                total = ("soft", 12) if number == 1 else ("hard", 2 * number)
                hand, by_total = (kind, number), total if kind == "pair" else (kind, number)
                plays = self._plays(hand, up, double_after_split)
                if not plays or plays[-1] == SPLIT:  # A pair that is not split plays its total.
                    rest = ORDERS[orders[_row(by_total), up - 1]]
                    plays += tuple(p for p in rest if not (plays and p == SURRENDER))
                elif plays[-1] not in (HIT, STAND):
                    last = ("soft", 18) if plays[-1] == DOUBLE else ("hard", 17)
                    plays += (STAND if by_total[0] == last[0] and by_total >= last else HIT,)
                if plays not in ORDERS:
                    raise self._bad_cell(
                        hand, up, "gives its plays in an order that cannot be kept"
                    )
                orders[_row(hand), up - 1] = ORDERS.index(plays)
        return orders

    def _plays(self, hand: Hand, up: int, double_after_split: bool) -> tuple[int, ...]:
        kind, number = hand
        if (hand, up) not in self._cells:
            if not any(hand == listed for listed, _ in self._cells):
                if hand == ("soft", 12) or (kind == "hard" and number <= 8):
                    return (HIT,)
                if number >= {"hard": 17, "soft": 20, "pair": 99}[kind]:
                    return (STAND,)
            near = min(self._cells, key=lambda c: (c[0][0] != kind, abs(c[0][1] - number)))
            raise InputError(
                f"{self.path}, near {self._cells[near][1]}: {_name(hand, up)} is missing"
            )
        code = self._cells[hand, up][0].lower()
        if not code:
            raise self._bad_cell(hand, up, "is missing")
        words = [
            w
            for w in re.findall("[a-z]+|[^ /,-]", code.replace(" down", ""))
            if w not in ("else", "or")
        ]
        letters = "".join(words).replace("u", "r")
        if all(word in _WORDS for word in words) and (len(words) == 1 or len(letters) > len(words)):
            plays = tuple(_WORDS[word] for word in words)
        elif letters in ("n", "no", "yn"):
            plays = (SPLIT,) if letters == "yn" and double_after_split else ()
        elif letters == "rpn":
            plays = (SPLIT,) if double_after_split else (SURRENDER, SPLIT)
        elif letters and re.fullmatch("r?p?d?[hs]?", letters):
            # By custom, Ph splits only where a split hand may double.
            if not double_after_split and not letters.endswith("p"):
                letters = letters.replace("p", "")
            plays = tuple(_WORDS[letter] for letter in letters)
        else:
            raise self._bad_cell(hand, up, "is not a known code; use H, S, P, Dh, Ds, Rh, Rs or Rp")
        if kind != "pair" and (not plays or SPLIT in plays):
            raise self._bad_cell(hand, up, "is for pairs alone")
        return plays

    def _bad_cell(self, hand: Hand, up: int, fault: str) -> InputError:
        code, where = self._cells[hand, up]
        quoted = f", {shown(code)}," if code else ""
        return InputError(f"{self.path}, {where}: {_name(hand, up)}{quoted} {fault}")

    def _put(self, where: str, hand: Hand, up: int, code: str) -> None:
        other, there = self._cells.setdefault((hand, up), (code, where))
        if other.lower() != code.lower():
            raise InputError(
                f"{self.path}, {where}: {_name(hand, up)} is {shown(code)}, "
                f"but {there} also gives it as {shown(other)}"
            )

    def _read_json(self, text: str) -> None:
        try:
            self.written = json.loads(text)
            assert self.written is not None
            records = [
                {slug(k): str(v) for k, v in record.items()} for record in self.written["chart"]
            ]
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
            raise InputError(
                f"{self.path} is not a chart as bj-gym writes it ({shown(error)})"
            ) from None
        for number, record in enumerate(records, 1):
            self._read_record(f"cell {number}", record)
        self._check_any()

    def _read_record(self, where: str, record: Mapping[str, str]) -> None:
        kind, label, up, code = (record.get(slug(name), "").strip().lower() for name in _RECORD)
        hands = _hands(label, kind) if kind in _LIMITS else []
        if len(hands) != 1 or _value(up) is None:
            raise InputError(f"{self.path}, {where}: cannot read {shown(f'{kind} {label} v {up}')}")
        self._put(where, hands[0], _value(up) or 0, code)

    def _read_grid(self, lines: list[tuple[str, list[str]]]) -> None:
        columns: dict[int, int] = {}
        kind = "hard"
        for where, row in lines:
            ups = {place: up for place, cell in enumerate(row) if (up := _value(cell))}
            start = next(place for place, cell in enumerate(row) if cell)
            label = row[start].lower()
            is_header = len(set(ups.values())) >= 9 or len(ups) > 5
            hands = [] if is_header else _hands(label, kind)
            if not hands:  # A heading may say what the rows under it are.
                kind = next((k for k in _LIMITS if k in label.replace("split", "pair")), kind)
                if is_header:
                    columns = ups
                elif sum(map(bool, row)) > 5 and columns:
                    raise InputError(
                        f"{self.path}, {where}: {shown(row[start])} is not a known hand"
                    )
                continue
            if not columns and re.fullmatch(r"n\d+", label):  # This layout never has a header.
                columns = dict(enumerate(UP_CARDS, start + 1))
            if not columns and not any(row[start + 1 :]):
                continue
            if not columns:
                raise InputError(
                    f"{self.path}, {where}: a row of the dealer's up cards must come first"
                )
            if any(cell.lower() in _WORDS for cell in row[max(columns) + 1 :]):
                raise InputError(f"{self.path}, {where}: there are more plays than up cards")
            for hand, (place, up) in product(hands, columns.items()):
                self._put(where, hand, up, "".join(row[place : place + 1]))
        self._check_any()

    def _check_any(self) -> None:
        if not self._cells:
            raise InputError(f"{self.path} holds no chart: it needs a row for each hand")


def _value(text: str) -> int | None:
    return _VALUES.get(text.lower().removesuffix(".0").removesuffix(".00"))


def _row(hand: Hand) -> int:
    kind, number = hand
    return row_of(number, kind == "soft", number if kind == "pair" else 0)


def _name(hand: Hand, up: int) -> str:
    kind, number = hand
    held = f"{value_name(number)},{value_name(number)}" if kind == "pair" else f"{kind} {number}"
    return f"{held} v {value_name(up)}"


def _hands(label: str, kind: str) -> list[Hand]:
    """The rows of a label under a heading of this kind: `A,7`, `88`, `13-16`, `17+`."""
    text = re.sub(r"[\s,']|\.0+$", "", label).replace("\u2013", "-")
    if hand := _hand(
        text.replace("-", "") if re.fullmatch(rf"a-{_CARD}|{_CARD}-\2", text) else text, kind
    ):
        return [hand]
    below = re.fullmatch(
        r"(?:<=|\u2264)(.+)|(.+?)(?:-|or(?:less|lower|under)|and(?:under|below))", text
    )
    above = re.fullmatch(
        r"(?:>=|\u2265)(.+)|(.+?)(?:\+|or(?:more|higher|over)|and(?:up|over|above))", text
    )
    if match := below or above:
        if not (hand := _hand(match[1] or match[2], kind)):
            return []
        return [(hand[0], n) for n in _LIMITS[hand[0]] if (n <= hand[1] if below else n >= hand[1])]
    ends = re.split("-|to", text)
    if len(ends) == 2 and (first := _hand(ends[0], kind)) and (last := _hand(ends[1], first[0])):
        return [(first[0], n) for n in range(first[1], last[1] + 1) if first[0] == last[0]]
    return []


def _hand(text: str, kind: str) -> Hand | None:
    if match := re.fullmatch(rf"{_CARD}\1", text):
        return "pair", _VALUES[match[1]]
    if match := re.fullmatch(f"a{_CARD}", text):
        return "soft", 11 + _VALUES[match[1]]
    if not (match := re.fullmatch(r"(hard|soft|pairs?(?:of)?|[hnasp]?)(\d\d?|[at])s?", text)):
        return None
    prefix, number = match[1][:1], int(match[2]) if match[2].isdigit() else _VALUES[match[2]]
    # s8 is a pair to split, and s18 is soft.
    kinds = {"": kind, "h": "hard", "n": "hard", "a": "soft", "p": "pair"}
    kind = kinds.get(prefix) or ("pair" if number <= 11 and match[1] == "s" else "soft")
    number = 1 if (kind, number) == ("pair", 11) else number
    return (kind, number) if number in _LIMITS[kind] else None
