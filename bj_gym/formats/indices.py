"""A list of indices, as people type it or lay it out in columns."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from bj_gym._inputs.errors import InputError, short_repr
from bj_gym._inputs.files import read_text
from bj_gym.cards import ACE, value_name
from bj_gym.charts.cells import SHOWN_ROWS, row_name
from bj_gym.charts.index import Index
from bj_gym.formats.labels import card_value, hand_name
from bj_gym.formats.small_table import SmallTable, heading_of

_LAYOUT = (
    "write an index a line, as in 16vT stand 0, with the count from which to stand, double, "
    "split or surrender; or use the columns hand,up,play,count"
)
_NEAR = 2
"""An entry with no play is for the index of its hand that is computed this near to its count."""

_PLAYS = {
    "surrender": "surrender|surr?|r[hs]?",
    "split": "split|sp|p",
    "double": "double(?: down)?|dbl|d[dhs]?",
    "stand": "stand|stay|s",
    "hit": "hit|h",
}
"""Of two that an entry names, as in Double/Hit, its count is that of the earlier here."""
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
    "filler": r"(?:true|running) count|\b(?:[tr]c(?![a-z])|(?:count|index|at|from|if|when|is)\b)",
    "more": r">=|=>|\b(?:or|and) (?:more|higher|above|greater|up|over)\b|\btrue\b|(?<=\d)\+",
    "less": r"<=|=<|\b(?:or|and) (?:less|lower|below|under)\b|\bfalse\b|(?<=\d)-(?![\d>])",
    "gap": r"->|[ ,=:@()]",
    "above": r">|\b(?:above|over)\b",
    "below": r"<|\b(?:below|under)\b",
    "count": r"[+-]?\d{1,3}(?:\.0+)?(?![\d.])",
    "unknown": ".",
}
_WORD = re.compile("|".join(f"(?P<{name}>{pattern})" for name, pattern in _WORDS.items()))
_ROLES = {
    "figure": r"^(#|no\.?|rank|order|gain|value|ev)$",
    "other play": r"^(basic|bs|below|otherwise|default)( play| strategy| action)?$",
    "side": r"^(above|direction|operator|comparison|sign)$",
    "kind": r"\b(hand )?(type|kind|category)\b",
    "hand": r"\b(player|your|you)('s)?( hand| total)?\b|^(hand|total|situation)\b",
    "up card": r"^(dealer('s)? ?)?up ?(card)?$|^(dealer|vs?\b)",
    "play": r"\b(play|action|decision|deviation|move|strategy|departure)\b",
    "count": r"\b(index|indices|[tr]c|(true |running )?count|threshold)\b",
}
_ACCOUNTANTS_MINUS = re.compile(r"\([1-9]\d*\)|[1-9]\d*-")
_ORDER = "kind", "hand", "up card", "play", "side", "count"


class Entry(NamedTuple):
    hand: str
    up: str
    play: str | None
    number: int | None  # the count
    side: str | None  # "more" or "less", where it says which


def read_index_file(
    path: str | os.PathLike[str], computed: Sequence[Index], is_running: bool = False
) -> list[Index]:
    table, found = SmallTable(path, read_text(path), _LAYOUT), dict[tuple[str, ...], Index]()
    heading = None
    for line, cells in table.entries(_ROLES, ({"count"}, {"hand", "play"})):
        if kind := heading_of(line.cells):
            heading = kind
            continue
        if not re.fullmatch(f"{_PLAY}?", cells.get("other play", "")):
            raise table.unread(line)
        if _ACCOUNTANTS_MINUS.fullmatch(cells.get("count", "")):
            fault = f"{short_repr(cells['count'])} may be a negative count; write -2, or 2 or less"
            raise table.refusal(line, fault)
        parts = [cells[role] for role in _ORDER if cells.get(role)] or line.filled
        table.check_count(f"{table.header.get('count')} {' '.join(parts)}", is_running)
        # Several entries may share a line, and a cell may hold a part of one.
        several = [part.strip() for part in line.text.lower().split(";")]
        for text in several if all(map(_CELL.match, several[1:] or [""])) else [" ".join(parts)]:
            try:
                index = _index_of(parse_entry(text, heading), computed)
            except InputError as error:
                raise table.refusal(line, f"{short_repr(text)} {error}") from None
            if found.setdefault((index.hand, index.up, index.play), index) != index:
                raise table.refusal(line, f"{short_repr(text)} is given twice, and differs")
    if not found:
        raise table.refusal(None, "it has no indices")
    table.tell(f"{len(found)} indices: {'; '.join(map(str, found.values()))}")
    return list(found.values())


def parse_entry(text: str, heading: str | None = None) -> Entry:
    """`heading` is the kind of hand, or the surrender, that the entry stands under."""
    cell = _CELL.match(text)
    words = [(word.lastgroup, word[0]) for word in _WORD.finditer(text, cell.end() if cell else 0)]
    plays, counts, others = (
        [w for k, w in words if k == x] for x in ("play", "count", "other_play")
    )
    sides = [kind for kind, _ in words if kind in ("more", "less", "above", "below")]
    # Three bare numbers such as 10 10 5 may be a total and its index, or a pair and an up card.
    is_unclear = re.fullmatch(r"(\d+) \1 \d+", text) or "unknown" in dict(words)
    if not cell or is_unclear or plays[1:] or counts[1:] or (sides + others)[1:]:
        raise InputError("cannot be read (a title or a remark may go after a #)")
    count, side = int(float(counts[0])) if counts else None, sides[0] if sides else None
    if count is not None and side in ("above", "below"):
        count, side = (count + 1, "more") if side == "above" else (count - 1, "less")
    named = (
        p for p, spelled in _PLAYS.items() if plays and re.search(rf"\b({spelled})\b", plays[0])
    )
    play = next(named, "surrender" if heading == "surrender" else None)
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
    """What is left out, the play or the count, is taken from the computed index."""
    hand, up, play, count, side = entry
    is_chart_row = hand == "any" or hand in map(row_name, SHOWN_ROWS)
    if not is_chart_row or (play == "split" and "," not in hand):
        raise InputError("is something that no chart has; give a total, a pair or A8")
    in_cell = [index for index in computed if (index.hand, index.up) == (hand, up)]
    # To hit, or to stand where there is no index for that, is to pass up the hand's other play.
    stands_instead = play == "stand" and in_cell and all(i.play != "stand" for i in in_cell)
    passes_up = play == "hit" or (stands_instead and not hand.startswith("hard"))
    if play and not passes_up and count is not None:
        return Index(hand, up, play, count, side != "less")
    index = _only_fit(in_cell, None if passes_up else play, count)
    if count is None:
        return index
    if passes_up and side == "more":
        if index.above:
            raise InputError(f"goes against the count: that hand should {index.play} as it rises")
        return replace(index, count=count - 1)
    if side == "less" and (passes_up or index.above):  # It gives the last count of the other play.
        return replace(index, count=count + 1, above=True)
    return replace(index, count=count, above=side != "less")


def _only_fit(in_cell: list[Index], play: str | None, count: int | None) -> Index:
    fits = [index for index in in_cell if play in (None, index.play)]
    if len(fits) > 1 and count is not None:
        fits = [index for index in fits if abs(index.count - count) <= _NEAR]
    elif len(fits) > 1:
        fits = [
            index for index in fits if index.play == ("split" if "," in index.hand else "stand")
        ]
    if len(fits) != 1:
        raise InputError(
            "does not name one index under these rules, so give its play and its count"
        )
    return fits[0]
