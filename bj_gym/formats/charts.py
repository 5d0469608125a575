"""Strategy cards, as people lay them out in a spreadsheet, and as `bj-gym chart` writes them."""

import json
import re
from collections import Counter
from collections.abc import Collection, Mapping
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from bj_gym._compiled.records import Array
from bj_gym._inputs.errors import InputError, shown, slug
from bj_gym._inputs.files import read_text
from bj_gym.actions import DOUBLE, HIT, SPLIT, STAND, SURRENDER
from bj_gym.cards import ACE, value_name
from bj_gym.charts.cells import ORDERS, UP_CARDS
from bj_gym.formats.labels import Hand, hand_name, hands_in, up_card
from bj_gym.formats.small_table import Line, SmallTable, kind_of_hand
from bj_gym.situations import ROWS, row_of

_WORDS = {
    **dict.fromkeys(("h", "hit"), HIT),
    **dict.fromkeys(("s", "st", "stand", "stay", "stick"), STAND),
    **dict.fromkeys(("d", "dd", "db", "dbl", "double", "doubledown"), DOUBLE),
    **dict.fromkeys(("p", "y", "yes", "sp", "split"), SPLIT),
    **dict.fromkeys(("r", "u", "su", "sr", "sur", "surr", "surrender"), SURRENDER),
}
_RECORD = "hand_type", "hand", "up_card", "action"
_LAYOUT = (
    "a chart has a line of up cards, as in ,2,3,4,5,6,7,8,9,T,A, over lines such as 16,S,S,..."
)
_ROWS = {"hard": range(4, 22), "soft": range(12, 22), "pair": range(1, 11)}
_SURRENDER_BLOCK = "surrender"


class ChartFile:
    """The cells of a CSV or JSON file. Each is kept with its place, for messages."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.written: dict[str, Any] | None = None  # by `bj-gym chart`: all but the cells
        self._cells: dict[tuple[Hand, int], tuple[str, str]] = {}
        self._surrenders: set[tuple[Hand, int]] = set()  # from a block of their own
        text = read_text(path, 10**6)
        if text.lstrip().startswith("{"):
            self._read_json(text)
            return
        table = SmallTable(path, text, _LAYOUT)
        if not self._read_records(table):
            self._read_grid(table)
        self._check_any()
        rows = Counter(kind for kind, _ in {hand for hand, _ in self._cells})
        table.tell(
            f"a chart of {rows['hard']} hard totals, {rows['soft']} soft, {rows['pair']} pairs"
        )

    def _read_records(self, table: SmallTable) -> bool:
        """A line for each cell, as we write it. False if the file is not such."""
        for place, header in enumerate(table.lines):
            names = list(map(slug, header.cells))
            if {"play", "count", "above"} <= set(names):
                raise InputError(
                    f"{self.path} lists indices, not a chart; write the chart as .json"
                )
            if set(map(slug, _RECORD)) <= set(names):
                self.written = {}
                for number, cells in table.lines[place + 1 :]:
                    if any(cells[1:]) and list(map(slug, cells)) != names:
                        self._read_record(f"line {number}", dict(zip(names, cells, strict=False)))
                return True
        return False

    @property
    def env_kwargs(self) -> dict[str, Any]:
        """A .json of ours brings its rules."""
        return {"rules": self.written["rules"]} if self.written and "rules" in self.written else {}

    def orders(self, double_after_split: bool) -> Array:
        """[row, up - 1]: as in `cells.ORDERS`. Rows left out as obvious are filled in."""
        orders = np.zeros((ROWS, 10), int)
        for kind, numbers in _ROWS.items():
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
                if (hand, up) in self._surrenders and SURRENDER not in plays:
                    plays = (SURRENDER, *plays)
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
                if hand in (("pair", 5), ("pair", 10)):
                    return ()
                if number >= {"hard": 17, "soft": 20, "pair": 99}[kind]:
                    return (STAND,)
            near = min(self._cells, key=lambda c: (c[0][0] != kind, abs(c[0][1] - number)))
            raise InputError(
                f"{self.path}, near {self._cells[near][1]}: {_name(hand, up)} is missing; {_LAYOUT}"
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
        hands, value = hands_in(label, kind) if kind in _ROWS else [], up_card(up)
        if len(hands) != 1 or value is None:
            raise InputError(f"{self.path}, {where}: cannot read {shown(f'{kind} {label} v {up}')}")
        self._put(where, hands[0], value, code)

    def _read_grid(self, table: SmallTable) -> None:
        columns: dict[int, int] = {}
        kind = "hard"
        for line in table.lines:
            ups = {place: up for place, cell in enumerate(line.cells) if (up := up_card(cell))}
            if len(set(ups.values())) >= 9 or len(ups) > 5:
                columns = ups
                kind = kind_of_hand(" ".join(line.cells[: min(ups)])) or kind
                continue
            kind, label = _kind_and_label(line, columns, kind)
            hands = hands_in(label, "hard" if kind == _SURRENDER_BLOCK else kind)
            if not columns and re.fullmatch(
                r"n\d+", label.lower()
            ):  # This layout never has a header.
                columns = dict(enumerate(UP_CARDS, line.cells.index(line.filled[0]) + 1))
            has_plays = sum(cell.lower() in _WORDS for cell in line.cells) > 4
            if hands and columns:
                self._read_row(table, line, hands, columns, kind)
            elif hands and len(line.filled) > 1:
                raise table.refusal(line, "a row of the dealer's up cards must come first")
            elif has_plays or (columns and len(line.filled) > 5):
                raise table.refusal(line, f"{shown(label)} is not a known hand")
            else:  # A heading may say what the rows under it are.
                kind = kind_of_hand(line.filled[0]) or kind
                table.pass_over(line)

    def _read_row(
        self, table: SmallTable, line: Line, hands: list[Hand], columns: dict[int, int], kind: str
    ) -> None:
        if any(cell.lower() in _WORDS for cell in line.cells[max(columns) + 1 :]):
            raise table.refusal(line, "there are more plays than up cards")
        is_block = kind == _SURRENDER_BLOCK and all((hand, ACE) in self._cells for hand in hands)
        for hand, (place, up) in product(hands, columns.items()):
            code = line.cell(place)
            if not is_block:
                self._put(f"line {line.number}", hand, up, code)
            elif _WORDS.get(code.lower()) == SURRENDER or code.lower() in ("y", "yes"):
                self._surrenders.add((hand, up))
            elif code.lower() not in ("", "n", "no", "-"):
                self._put(f"line {line.number}", hand, up, code)

    def _check_any(self) -> None:
        if not self._cells:
            raise InputError(f"{self.path} holds no chart; {_LAYOUT}")


def _kind_and_label(line: Line, columns: Collection[int], kind: str) -> tuple[str, str]:
    """A cell beside the plays may say what kind of hand the row is."""
    beside = [cell for place, cell in enumerate(line.cells) if cell and place not in columns]
    for cell in beside if len(beside) > 1 else ():
        if re.fullmatch(r"(hard|soft|pair|split)s?( totals?| hands?)?", cell.lower()):
            return kind_of_hand(cell) or kind, next((c for c in beside if c != cell), cell)
    return kind, line.filled[0]


def _row(hand: Hand) -> int:
    kind, number = hand
    return row_of(number, kind == "soft", number if kind == "pair" else 0)


def _name(hand: Hand, up: int) -> str:
    return f"{hand_name(hand)} v {value_name(up)}"
