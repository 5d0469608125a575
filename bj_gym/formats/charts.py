"""Parses strategy charts, as laid out in a spreadsheet or as written by `bj-gym chart`."""

import json
import re
from collections import Counter
from collections.abc import Collection, Mapping
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from bj_gym._compiled.records import Array
from bj_gym._inputs.errors import InputError, short_repr, slug
from bj_gym._inputs.files import read_text
from bj_gym.charts.cells import ORDERS, UP_CARDS
from bj_gym.formats.labels import Hand, hand_name, hands_in, hands_with_totals, is_total_of, up_card
from bj_gym.formats.small_table import Line, SmallTable, heading_of, names_hand_against_up_card
from bj_gym.game.actions import DOUBLE, HIT, SPLIT, STAND, SURRENDER
from bj_gym.game.cards import ACE, value_name
from bj_gym.game.situations import ROWS, row_of

_PLAY_WORDS = {
    **dict.fromkeys(("h", "hit"), HIT),
    **dict.fromkeys(("s", "st", "stand", "stay", "stick"), STAND),
    **dict.fromkeys(("d", "dd", "db", "dbl", "double", "doubledown"), DOUBLE),
    **dict.fromkeys(("p", "y", "yes", "sp", "split"), SPLIT),
    **dict.fromkeys(("r", "u", "su", "sr", "sur", "surr", "surrender"), SURRENDER),
}
_RECORD_FIELDS = "hand_type", "hand", "up_card", "action"
_LAYOUT_HINT = (
    "a chart has a line of up cards, as in ,2,3,4,5,6,7,8,9,T,A, "
    "followed by lines such as 16,S,S,..."
)
_ROWS = {"hard": range(4, 22), "soft": range(12, 22), "pair": range(1, 11)}
_SURRENDER_BLOCK = "surrender"
_RULE_WORDS = re.compile(r"\d|\b(after|allowed|may|can|no|not|never|always|dealer)\b")
_OTHER_TABLES = {
    "lists indices, not a chart; write the chart as .json": {"play", "count", "above"},
    "is a Q table, not a chart; save it as .npy, .npz or .json": {"state", "stand", "hit"},
}
"""Error messages for tables that are not charts, each with the column names that identify it."""


class ChartFile:
    """A chart read from a CSV or JSON file. Each cell keeps its location, for error messages."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.written: dict[str, Any] | None = None  # set only if `bj-gym chart` wrote the file
        self._cells: dict[tuple[Hand, int], tuple[str, str]] = {}
        self._surrenders: set[tuple[Hand, int]] = set()  # from a separate surrender section
        text = read_text(path, 10**6)
        if text.lstrip().startswith("{"):
            self._read_json(text)
            return
        table = SmallTable(path, text, _LAYOUT_HINT)
        table.lines = list(map(_split_on_spaces, table.lines))
        self._read_lines(table)
        self._check_not_empty()
        rows = Counter(kind for kind, _ in {hand for hand, _ in self._cells})
        table.log_summary(
            f"a chart of {rows['hard']} hard totals, {rows['soft']} soft, {rows['pair']} pairs"
        )

    @property
    def env_kwargs(self) -> dict[str, Any]:
        """The chart's rules as env arguments, if it is a JSON file from `bj-gym chart`."""
        return {"rules": self.written["rules"]} if self.written and "rules" in self.written else {}

    def orders(self, double_after_split: bool, may_split: bool = True) -> Array:
        """Each cell's order of preferred plays, as an index into `cells.ORDERS`.

        The shape is [row, up card - 1]. Obvious rows that the file leaves out are filled in.
        """
        orders, has_pairs = np.zeros((ROWS, 10), int), any(h[0] == "pair" for h, _ in self._cells)
        for kind, numbers in _ROWS.items():
            for number, up in product(numbers, UP_CARDS):
                total = ("soft", 12) if number == 1 else ("hard", 2 * number)
                hand, by_total = (kind, number), total if kind == "pair" else (kind, number)
                is_left_out = kind == "pair" and not has_pairs
                if is_left_out and may_split:
                    raise InputError(
                        f"{self.path}: the pairs are missing, and these rules allow splits"
                    )
                plays = () if is_left_out else self._plays(hand, up, double_after_split)
                if not plays or plays[-1] == SPLIT:  # A pair that is not split plays its total.
                    rest = ORDERS[orders[_row(by_total), up - 1]]
                    plays += tuple(p for p in rest if not (plays and p == SURRENDER))
                elif plays[-1] not in (HIT, STAND):
                    last = ("soft", 18) if plays[-1] == DOUBLE else ("hard", 17)
                    plays += (STAND if by_total[0] == last[0] and by_total >= last else HIT,)
                if (hand, up) in self._surrenders and SURRENDER not in plays:
                    plays = (SURRENDER, *plays)
                orders[_row(hand), up - 1] = ORDERS.index(plays)
        return orders

    def _plays(self, hand: Hand, up: int, double_after_split: bool) -> tuple[int, ...]:
        """A cell's plays in order of preference, with defaults for obvious rows left out."""
        kind, number = hand
        if (hand, up) not in self._cells:
            if not any(hand == listed for listed, _ in self._cells):
                if hand == ("soft", 12) or (kind == "hard" and number <= 8):
                    return (HIT,)
                if hand in (("pair", 5), ("pair", 10)):
                    return ()
                if number >= {"hard": 17, "soft": 20, "pair": 99}[kind]:
                    return (STAND,)
            nearest = min(self._cells, key=lambda c: (c[0][0] != kind, abs(c[0][1] - number)))
            raise InputError(
                f"{self.path}, near {self._cells[nearest][1]}: {_cell_name(hand, up)} is missing; "
                f"{_LAYOUT_HINT}"
            )
        code, where = self._cells[hand, up]
        return self._parse_code(where, hand, up, code, double_after_split)

    def _parse_code(self, where: str, hand: Hand, up: int, code: str, das: bool) -> tuple[int, ...]:
        """Parse a code such as `Dh` into plays. `das` means that a split hand may double."""
        cell = f"{self.path}, {where}: {_cell_name(hand, up)}"
        if not code:
            raise InputError(f"{cell} is missing")
        words = re.findall("[a-z]+|[^ /,-]", re.sub(r" down|\b(else|or)\b", "", code))
        letters = "".join(words).replace("u", "r")
        if all(word in _PLAY_WORDS for word in words) and (
            len(words) == 1 or len(letters) > len(words)
        ):
            plays = tuple(_PLAY_WORDS[word] for word in words)
        elif letters in ("n", "no", "yn"):
            plays = (SPLIT,) if letters == "yn" and das else ()
        elif letters == "rpn":
            plays = (SPLIT,) if das else (SURRENDER, SPLIT)
        elif letters and re.fullmatch("r?p?d?[hs]?", letters):
            # By custom, Ph splits only where a split hand may double.
            allows_split = das or letters.endswith("p")
            plays = tuple(
                _PLAY_WORDS[letter] for letter in letters if allows_split or letter != "p"
            )
        else:
            reason = ", as programs number the plays in different ways" * code.isdigit()
            raise InputError(
                f"{cell}, {short_repr(code.upper())}, is not a known code{reason}; "
                "use H, S, P, Dh, Ds, Rh, Rs or Rp"
            )
        if hand[0] != "pair" and (not plays or SPLIT in plays):
            raise InputError(f"{cell}, {short_repr(code.upper())}, is only for pairs")
        if not any(plays == tuple(play for play in order if play in plays) for order in ORDERS):
            raise InputError(
                f"{cell}, {short_repr(code)}, gives plays in an unsupported order; "
                "list them as surrender, split, double, and then hit or stand"
            )
        return plays

    def _set_cell(self, where: str, hand: Hand, up: int, code: str) -> None:
        self._parse_code(where, hand, up, code, True)
        earlier_code, earlier_where = self._cells.setdefault((hand, up), (code, where))
        if earlier_code != code:
            raise InputError(
                f"{self.path}, {where}: {_cell_name(hand, up)} is {short_repr(code.upper())}, "
                f"but {earlier_where} also gives it as {short_repr(earlier_code.upper())}"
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
                f"{self.path} is not a chart as bj-gym writes it ({short_repr(error)})"
            ) from None
        for number, record in enumerate(records, 1):
            self._read_record(f"cell {number}", record)
        self._check_not_empty()

    def _read_record(self, where: str, record: Mapping[str, str]) -> None:
        kind, label, up, code = (
            record.get(slug(name), "").strip().lower() for name in _RECORD_FIELDS
        )
        hands, value = hands_in(label, kind) if kind in _ROWS else [], up_card(up)
        if len(hands) != 1 or value is None:
            raise InputError(
                f"{self.path}, {where}: cannot read {short_repr(f'{kind} {label} v {up}')}"
            )
        self._set_cell(where, hands[0], value, code)

    def _read_lines(self, table: SmallTable) -> None:
        """Read a grid of hands by up cards, or one cell a line as `bj-gym chart` writes it."""
        columns: dict[int, int] = {}
        names: list[str] = []
        kind = "hard"
        for line in table.lines:
            ups = {column: up for column, cell in enumerate(line.cells) if (up := up_card(cell))}
            for problem, column_names in _OTHER_TABLES.items():
                if column_names <= set(line.cells):
                    raise InputError(f"{self.path} {problem}")
            if set(map(slug, _RECORD_FIELDS)) <= set(map(slug, line.filled)):
                names, self.written = list(map(slug, line.cells)), {}
            elif names and len(line.filled) >= len(_RECORD_FIELDS):
                self._read_record(f"line {line.number}", dict(zip(names, line.cells, strict=False)))
            elif len(set(ups.values())) >= 9:
                columns, (kind, labels) = ups, _kind_and_labels(line, ups, kind)
                kind = self._read_prose(table, line, " ".join(labels), kind)
            elif _is_row(line, columns, kind):
                if not columns and re.fullmatch(
                    r"n\d+", line.filled[0]
                ):  # This layout has no header.
                    columns = dict(enumerate(UP_CARDS, line.cells.index(line.filled[0]) + 1))
                kind = self._read_row(table, line, columns, kind)
            else:
                kind = self._read_prose(table, line, " ".join(line.filled), kind)
                if not heading_of(line.cells):
                    table.mark_skipped(line)

    def _read_prose(self, table: SmallTable, line: Line, text: str, kind: str) -> str:
        """Handle a title, a heading or a remark, and return the kind of the rows after it."""
        if names_hand_against_up_card(text):
            raise table.parse_error(line)
        words = " ".join(re.sub(r"\([^()]*\)", "", text).split())
        if not self._cells:  # A title may state a rule, as "Late surrender" does.
            heading = heading_of([words])
            return kind if heading in (None, _SURRENDER_BLOCK) else heading
        named = {heading_of([word]) for word in re.findall("[a-z]+", words)} - {None}
        is_heading = len(named) == 1 and not _RULE_WORDS.search(words)
        return heading_of([words]) or (is_heading and named.pop()) or kind

    def _read_row(self, table: SmallTable, line: Line, columns: dict[int, int], kind: str) -> str:
        kind, labels = _kind_and_labels(line, columns, kind)
        label, *notes = labels or [""]
        hands = hands_with_totals(label, "hard" if kind == _SURRENDER_BLOCK else kind)
        if hands is None:
            raise table.error(line, f"the total in {short_repr(label)} does not match the hand")
        if not hands:
            raise table.error(line, f"{short_repr(label)} is not a known hand")
        if not columns:
            raise table.error(line, "a row of the dealer's up cards must come first")
        if any(_is_code(x) or (x.isdigit() and not is_total_of(x, hands)) for x in notes):
            raise table.error(line, "there are more plays or numbers than up cards")
        if any(names_hand_against_up_card(f"{hand_name(hands[0])} {x}") for x in (label, *notes)):
            raise table.parse_error(line)
        is_block = kind == _SURRENDER_BLOCK
        if is_block and not all((hand, ACE) in self._cells for hand in hands):
            raise table.error(line, "a block of surrenders must follow the rows that it changes")
        for hand, (column, up) in product(hands, columns.items()):
            code = "".join(line.cells[column : column + 1])
            if is_block and (_PLAY_WORDS.get(code) == SURRENDER or code in ("y", "yes")):
                self._surrenders.add((hand, up))
            elif not (is_block and code in ("", "n", "no", "-")):
                self._set_cell(f"line {line.number}", hand, up, code)
        return kind

    def _check_not_empty(self) -> None:
        if not self._cells:
            raise InputError(f"{self.path} holds no chart; {_LAYOUT_HINT}")


def _split_on_spaces(line: Line) -> Line:
    """Split a line into cells if it is a chart row whose cells are separated by spaces."""
    words = line.filled[0].split() if len(line.filled) == 1 else []
    is_row = words[9:] and sum(bool(_is_code(x) or up_card(x)) for x in words[-10:]) > 7
    return line._replace(cells=[" ".join(words[:-10]), *words[-10:]]) if is_row else line


def _is_code(cell: str) -> bool:
    words = re.findall("[a-z]+|[^ /,-]", cell)
    return bool(words) and all(
        x in _PLAY_WORDS or re.fullmatch("no?|r?p?d?[hs]?", x) for x in words
    )


def _is_row(line: Line, columns: Collection[int], kind: str) -> bool:
    """Whether the line gives plays for a hand, valid or not. A legend or a rule does not."""
    if not line.filled:
        return False
    first, *rest = line.filled
    if hands_with_totals(first, "hard" if kind == _SURRENDER_BLOCK else kind) != []:
        return bool(columns) or any(map(_is_code, rest))
    plays = [cell for cell in rest if _is_code(cell)]
    is_key = _is_code(first) or re.match("key|legend", first)
    return len(rest) > 9 or (bool(plays) and not is_key and rest not in (["yes"], ["no"]))


def _kind_and_labels(line: Line, columns: Collection[int], kind: str) -> tuple[str, list[str]]:
    """The row's kind of hand, and its other cells that are outside the up cards' columns."""
    cells = [cell for column, cell in enumerate(line.cells) if cell and column not in columns]
    heading = next((cell for cell in cells if heading_of([cell])), "")
    return heading_of([heading]) or kind, [cell for cell in cells if cell != heading]


def _row(hand: Hand) -> int:
    kind, number = hand
    return row_of(number, kind == "soft", number if kind == "pair" else 0)


def _cell_name(hand: Hand, up: int) -> str:
    return f"{hand_name(hand)} v {value_name(up)}"
