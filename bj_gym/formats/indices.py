"""Parses a list of indices: the counts at which plays depart from basic strategy."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from bj_gym._inputs.errors import InputError, short_repr
from bj_gym._inputs.files import read_text
from bj_gym.charts.cells import SHOWN_ROWS, row_name
from bj_gym.charts.index import Index
from bj_gym.formats.labels import card_value, hand_name
from bj_gym.formats.small_table import SmallTable, heading_of
from bj_gym.game.cards import ACE, value_name

_LAYOUT_HINT = (
    "write one index per line, as in 16vT stand 0, with the count from which to stand, double, "
    "split or surrender; or use the columns hand,up,play,count"
)
_COUNT_TOLERANCE = 2
"""If an entry fits several computed indices, it means the one within this distance of its count."""

_PLAYS = {
    "surrender": "surrender|surr?|r[hs]?",
    "split": "split|sp|p",
    "double": "double(?: down)?|dbl|d[dhs]?",
    "stand": "stand|stay|s",
    "hit": "hit|h",
}
"""Each play's spellings. If an entry names two, as in Double/Hit, the one listed first wins."""
_PLAY = f"(?:{'|'.join(_PLAYS.values())})"
_CARD = "(?:10|[2-9]|ace|ten|jack|queen|king|[atjqk])"
_CELL = re.compile(
    r"(?:- |\d+[.)] )?(?:(?P<insures>(?:take )?ins(?:urance|ure)?\b|any a insurance)"
    rf"|(?:(?P<kind>hard|soft|h|s)? ?(?P<total>1\d|20|[5-9])|pair(?: of)? (?P<pair>{_CARD})'?s?"
    rf"|(?P<pairs>{_CARD})'?s|(?P<first>{_CARD})[ ,/-]?(?P<second>{_CARD}))"
    rf"(?: ?(?:versus|against|vs?\.?) ?| )(?P<up>11|{_CARD})(?![\w.]| v))"
)
_WORDS = {
    "other_play": r"\((?:hit|stand) (?:below|otherwise)\)",
    "play": rf"\b{_PLAY}(?: ?/ ?{_PLAY})?\b",
    "filler": r"(?:true|running) count|\b(?:[tr]c(?![a-z])|(?:count|index|at|from|if|when|is)\b)"
    r"|(?<=^insurance )(?:take(?: it| insurance)?|insure|yes)\b",
    "more": r">=|=>|\b(?:or|and) (?:more|higher|above|greater|up|over)\b|\btrue\b|(?<=\d)\+",
    "less": r"<=|=<|\b(?:or|and) (?:less|lower|below|under)\b|\bfalse\b|(?<=\d)-(?![\d>])",
    "gap": r"->|[ ,=:@()]",
    "above": r">|\b(?:above|over)\b",
    "below": r"<|\b(?:below|under)\b",
    "count": r"[+-]?\d{1,3}(?:\.0+)?(?![\d.])",
    "unknown": ".",
}
_WORD = re.compile("|".join(f"(?P<{name}>{pattern})" for name, pattern in _WORDS.items()))
_FROM_INDEX = r"(if |when )?(at or (above|over)|(the )?(tc |(true )?count )?>=)"
_ROLES = {
    "figure": r"^(#|no\.?|rank|order|gain|value|ev)$",
    "other play": r"^(basic|bs|below|otherwise|default)( play| strategy| action)?$",
    "side": r"^(above|direction|operator|comparison|sign)$",
    "kind": r"\b(hand )?(type|kind|category)\b",
    "hand": r"\b(player|your|you)('s)?( hand| total)?\b|^(hand|total|situation)\b",
    "up card": r"^(dealer('s)? ?)?up ?(card)?$|^(dealer|vs?\b)",
    "play": rf"\b(play|action|decision|deviation|move|strategy|departure)\b( {_FROM_INDEX})?",
    "count": r"\b(index|indices|[tr]c|(true |running )?count|threshold)\b",
}
_ACCOUNTANTS_MINUS = re.compile(r"\([1-9]\d*\)|[1-9]\d*-")
_ORDER = "kind", "hand", "up card", "play", "side", "count"


class Entry(NamedTuple):
    """One parsed entry of the list. The play, the count and the side may be left out."""

    hand: str
    up: str
    play: str | None
    number: int | None  # the count
    side: str | None  # "more" or "less", if the entry gives a direction


def read_index_file(
    path: str | os.PathLike[str], computed: Sequence[Index], is_running: bool = False
) -> list[Index]:
    """Read a file of indices. `computed` supplies any play or count that an entry omits."""
    table, indices = SmallTable(path, read_text(path), _LAYOUT_HINT), dict[tuple[str, ...], Index]()
    heading = None
    for line, cells in table.entries(_ROLES, ({"count"}, {"hand", "play"})):
        if kind := heading_of(line.cells):
            heading = kind
            continue
        if not re.fullmatch(f"{_PLAY}?", cells.get("other play", "")):
            raise table.parse_error(line)
        if _ACCOUNTANTS_MINUS.fullmatch(cells.get("count", "")):
            problem = (
                f"{short_repr(cells['count'])} may be a negative count; write -2, or 2 or less"
            )
            raise table.error(line, problem)
        parts = [cells[role] for role in _ORDER if cells.get(role)] or line.filled
        if (
            re.search(_FROM_INDEX, table.header.get("play", ""))
            and cells.get("count", "x")[-1:].isdigit()
        ):
            parts.append("or more")
        table.check_count(f"{table.header.get('count')} {' '.join(parts)}", is_running)
        # A line holds several entries between semicolons, or one entry spread over its cells.
        entries = [part.strip() for part in line.text.lower().split(";")]
        for text in entries if all(map(_CELL.match, entries[1:] or [""])) else [" ".join(parts)]:
            try:
                index = _index_of(parse_entry(text, heading), computed)
            except InputError as error:
                raise table.error(line, f"{short_repr(text)} {error}") from None
            if indices.setdefault((index.hand, index.up, index.play), index) != index:
                raise table.error(line, f"{short_repr(text)} is given twice, and differs")
    if not indices:
        raise table.error(None, "it has no indices")
    table.log_summary(f"{len(indices)} indices: {'; '.join(map(str, indices.values()))}")
    return list(indices.values())


def parse_entry(text: str, heading: str | None = None) -> Entry:
    """Parse one entry, such as `16vt stand 0`.

    `heading` is the section that the entry is in: "hard", "soft", "pair" or "surrender".
    """
    cell = _CELL.match(text)
    words = [(word.lastgroup, word[0]) for word in _WORD.finditer(text, cell.end() if cell else 0)]
    plays, counts, others = (
        [w for k, w in words if k == x] for x in ("play", "count", "other_play")
    )
    sides = [kind for kind, _ in words if kind in ("more", "less", "above", "below")]
    # Three bare numbers such as 10 10 5 may be a total and its index, or a pair and an up card.
    is_unclear = re.fullmatch(r"(\d+) \1 \d+", text) or "unknown" in dict(words)
    if not cell or is_unclear or plays[1:] or counts[1:] or (sides + others)[1:]:
        raise InputError("cannot be read (if it is a title or a remark, put a # before it)")
    count, side = int(float(counts[0])) if counts else None, sides[0] if sides else None
    if count is not None and side in ("above", "below"):
        count, side = (count + 1, "more") if side == "above" else (count - 1, "less")
    named_plays = (
        p for p, pattern in _PLAYS.items() if plays and re.search(rf"\b({pattern})\b", plays[0])
    )
    play = next(named_plays, "surrender" if heading == "surrender" else None)
    if (side and count is None) or (cell["insures"] and plays) or f"({play} " in "".join(others):
        raise InputError("cannot be read; give one play, and the count from which it is made")
    if cell["insures"]:
        return Entry("any", "A", "insurance", count, side)
    hand = _hand_of(cell, "pair" if play == "split" else heading)
    return Entry(hand, value_name(card_value(cell["up"])), play, count, side)


def _hand_of(cell: re.Match[str], heading: str | None) -> str:
    if cell["total"]:
        is_soft = (cell["kind"] or heading) in ("s", "soft")
        if cell["total"] == "20" and not is_soft:
            return "T,T"  # No other hard 20 has an index.
        return f"{'soft' if is_soft else 'hard'} {cell['total']}"
    first, second = (
        card_value(cell["pair"] or cell["pairs"] or cell[x]) for x in ("first", "second")
    )
    if first == second:
        return hand_name(("pair", first))
    return f"soft {10 + first + second}" if ACE in (first, second) else "two cards"


def _index_of(entry: Entry, computed: Sequence[Index]) -> Index:
    """Convert an entry to an `Index`, taking a missing play or count from `computed`."""
    hand, up, play, count, side = entry
    is_chart_row = hand == "any" or hand in map(row_name, SHOWN_ROWS)
    if not is_chart_row or (play == "split" and "," not in hand):
        raise InputError("is a hand or a play that no chart has; give a total, a pair or A8")
    candidates = [index for index in computed if (index.hand, index.up) == (hand, up)]
    # "Hit" describes the other side of the hand's index. So does "stand" on a soft hand or a pair
    # whose indices are all for other plays.
    stands_instead = play == "stand" and candidates and all(i.play != "stand" for i in candidates)
    is_inverse = play == "hit" or (stands_instead and not hand.startswith("hard"))
    if play and not is_inverse and count is not None:
        return Index(hand, up, play, count, side != "less")
    index = _unique_match(candidates, None if is_inverse else play, count)
    if count is None:
        return index
    if is_inverse and side == "more":
        if index.above:
            raise InputError(
                f"has the wrong direction: that hand should {index.play} at higher counts"
            )
        return replace(index, count=count - 1)
    # Here the entry gives the highest count at which the index's play is not made.
    if side == "less" and (is_inverse or index.above):
        return replace(index, count=count + 1, above=True)
    return replace(index, count=count, above=side != "less")


def _unique_match(candidates: list[Index], play: str | None, count: int | None) -> Index:
    """The one computed index that matches an entry. Raises if there is not exactly one."""
    matches = [index for index in candidates if play in (None, index.play)]
    if len(matches) > 1 and count is not None:
        matches = [index for index in matches if abs(index.count - count) <= _COUNT_TOLERANCE]
    elif len(matches) > 1:
        matches = [
            index for index in matches if index.play == ("split" if "," in index.hand else "stand")
        ]
    if len(matches) != 1:
        raise InputError(
            "does not match exactly one index under these rules, so give its play and its count"
        )
    return matches[0]
