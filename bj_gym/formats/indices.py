"""A list of indices, as people type it or lay it out in columns."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from bj_gym._inputs.errors import InputError, shown
from bj_gym._inputs.files import read_text
from bj_gym.cards import ACE, parse_cards, value_name
from bj_gym.charts.cells import SHOWN_ROWS, row_name
from bj_gym.charts.index import Index
from bj_gym.formats.small_table import Line, SmallTable, column_roles, kind_of_hand

_LAYOUT = (
    "write an index a line, as in 16vT stand 0, with the count from which to stand, double, "
    "split or surrender; or use the columns hand,up,play,count"
)
_NEAR = 2
"""An entry with no play is for the index of its hand that is computed this near to its count."""

_REWORDED = {
    r"^\d+[.)] ": "",  # its place in a list
    r"true count|running count|\b(tc|rc|count|index|at|from|if|when|is|take|any a|any)\b": " ",
    r"\btc(?=[+<>=\d-])": " ",
    r">=|=>|\b(or|and) (more|higher|above|greater|up|over)\b|\btrue\b|(?<=\d)\+": " MORE ",
    r"<=|=<|\b(or|and) (less|lower|below|under)\b|\bfalse\b|(?<=\d)-(?!\w)": " LESS ",
    r"->|[,;|\"=:@()/]|(?<=[a\d])-(?=[a\d]+ ?v)": " ",
    r">|\b(above|over)\b": " ABOVE ",
    r"<|\b(below|under)\b": " BELOW ",
    r"(?<=\d)\.0+\b": "",
    r"(?<![a-z])(versus|against|vs\.?)|(?<=[\d atjqk])v\.?(?=[\d atjqk])": " v ",
    r"\b(?:pair of )?(10|[2-9]|ten|ace)'?s\b|\bpair(?: of)? (10|[2-9at])\b": r"\1\2 \1\2",
    r"\bace\b": "a",
    r"\b(ten|jack|queen|king)\b|\b[jqk]\b": "t",
    r"\b[tjqk]{2}\b": "t t",
    r"\bh(?=\d)": "hard ",
    r"\bs(?=\d)": "soft ",
}
_PLAYS = {
    "insurance": "ins|insure|insurance",
    "surrender": "r[hs]?|sur|surr|surrender",
    "split": "p|sp|split",
    "double": "double down|d[hs]?|dd|dbl|double",
    "stand": "s|stay|stand",
    "hit": "h|hit",
}
"""Of two that an entry names, as in Double/Hit, its count is that of the earlier here."""
_CARD = "(?:10|[a2-9t])"
_ENTRY = re.compile(
    rf"(?:(?P<kind>hard|soft)? ?(?P<total>1\d|20|[5-9])|(?P<first>{_CARD}) ?(?P<second>{_CARD}))"
    rf" (?:v )?(?P<up>{_CARD}|11)(?: (?P<count>[+-]?\d{{1,3}}))?"
)
_INSURANCE = re.compile(r"(?:v )?(?:a)? ?(?P<count>[+-]?\d{1,3})?")
_HAS_CELL = re.compile(
    r"(?:\d|\b[atjqk]{1,2}|\ds|\b(?:ace|ten)s?) ?(?:vs?\.?|versus|against) ?[\dajqkt]"
    r"|\bins(?:ur\w+)?\b"
)
_ROLES = {
    "other": r"^(#|no\.?|rank|order)$|\b(notes?|gain|value|ev|basic|bs|below|otherwise|default)\b",
    "side": r"^(above|direction|operator|comparison|sign)$",
    "kind": r"\b(type|kind|category)\b",
    "hand": r"\b(player|your|you)|^hand\b(?!.*dealer)",
    "up": r"^(dealer|up|vs?\b)",
    "play": r"\b(play|action|decision|deviation|move|strategy|departure)\b",
    "count": r"\b(index|indices|[tr]c|count|threshold)\b",
    "cell": r"\b(hand|total|situation)\b",
}
_ORDER = "kind", "hand", "cell", "up", "play", "side", "count"


class Entry(NamedTuple):
    hand: str
    up: str
    play: str | None
    number: int | None  # the count
    side: str | None  # "MORE" or "LESS", where it says which


def read_index_file(path: str | os.PathLike[str], computed: Sequence[Index]) -> list[Index]:
    table, found = SmallTable(path, read_text(path), _LAYOUT), dict[tuple[str, ...], Index]()
    columns: dict[str, list[int]] = {}
    heading = None
    for line in table.lines:
        text = table.text_of(line).lower()
        if not _may_be_an_entry(text):
            roles = column_roles(line, _ROLES)
            if len(roles) > 1 and "count" in roles:
                columns = _checked_header(table, line, roles)
            else:
                heading = kind_of_hand(re.sub(r"fab(ulous)? ?4", "", text))
                table.pass_over(line)
            continue
        if columns and len(line.filled) > 1:
            text = " ".join(line.cell(at) for role in _ORDER for at in columns.get(role, ()))
        for part in text.split(";") if len(_HAS_CELL.findall(text)) > 1 else [text]:
            try:
                index = _index_of(parse_entry(part, heading), computed)
            except InputError as error:
                raise table.refusal(line, f"{shown(part.strip())} {error}") from None
            if found.setdefault((index.hand, index.up, index.play), index) != index:
                raise table.refusal(line, f"{shown(part.strip())} is given twice, and differs")
    if not found:
        raise table.refusal(None, "it has no indices")
    table.tell(f"{len(found)} indices: {'; '.join(map(str, found.values()))}")
    return list(found.values())


def _checked_header(
    table: SmallTable, line: Line, roles: dict[str, list[int]]
) -> dict[str, list[int]]:
    """A column that may bear on an entry is never dropped: it is read with the plays."""
    if len(roles["count"]) > 1:
        raise table.refusal(line, "this header has several columns of counts")
    named = {place for places in roles.values() for place in places}
    unnamed = [place for place, cell in enumerate(line.cells) if cell and place not in named]
    return roles | {"play": sorted([*roles.get("play", ()), *unnamed])}


def _may_be_an_entry(text: str) -> bool:
    if re.search(r"\d", text) is None:  # Only an index that is left to be computed has no digit.
        return bool(
            re.fullmatch(r"\W*(take )?ins(ure|urance)?\W*|\W*[atjqk].? ?[atjqk] ?v.*", text)
        )
    text = re.sub(r"\d+[ -]?decks?|\b[hs]17\b|^(illustrious|fab|top|sweet) ?\d+", "", text)
    starts_with_hand = re.match(r"\W*((hard|soft|pair)\W*|[hs])?(\d|[atjqk]\W?[\datjqk]\b)", text)
    ends_with_count = re.search(r"[,;:=] ?[+-]?\d+\W*$|[+-]\d", text)
    return bool(_HAS_CELL.search(text) or starts_with_hand or ends_with_count)


def parse_entry(text: str, heading: str | None = None) -> Entry:
    """`heading` is the kind of hand, or the surrender, that the entry stands under."""
    text = text.lower().strip()
    for pattern, replacement in _REWORDED.items():
        text = re.sub(pattern, replacement, text)
    plays = []
    for play, words in _PLAYS.items():
        text, times = re.subn(rf"\b({words})\b", " ", text)
        plays += [play] if times else []
    sides = set(re.findall("MORE|LESS|ABOVE|BELOW", text))
    text = " ".join(re.sub("[A-Z]", "", text).split())
    match = (_INSURANCE if "insurance" in plays else _ENTRY).fullmatch(text)
    # Three bare numbers such as 10 10 5 may be a total and its index, or a pair and an up card.
    if not match or len(sides) > 1 or (not plays and re.fullmatch(r"(\d+) \1 \d+", text)):
        raise InputError("cannot be read")
    side = sides.pop() if sides else None
    count = None if match["count"] is None else int(match["count"])
    if count is not None and side in ("ABOVE", "BELOW"):
        count, side = (count + 1, "MORE") if side == "ABOVE" else (count - 1, "LESS")
    if "insurance" in plays:
        return Entry("any", "A", "insurance", count, side)
    if heading == "surrender" and not plays:
        plays = ["surrender"]
    up = {"10": "T", "11": "A"}.get(match["up"], match["up"].upper())
    hand = _hand_of(match, "pair" if "split" in plays else heading)
    return Entry(hand, up, plays[0] if plays else None, count, side)


def _hand_of(match: re.Match[str], heading: str | None) -> str:
    if match["total"] == "20" and match["kind"] != "soft" and heading != "soft":
        return "T,T"  # No other hard 20 has an index.
    if match["total"]:
        return f"{match['kind'] or ('soft' if heading == 'soft' else 'hard')} {match['total']}"
    first, second = (card.value for card in parse_cards([match["first"], match["second"]]))
    if first == second:
        return f"{value_name(first)},{value_name(second)}"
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
        return Index(hand, up, play, count, side != "LESS")
    index = _only_fit(in_cell, None if passes_up else play, count)
    if count is None:
        return index
    if passes_up and side == "MORE":
        if index.above:
            raise InputError(f"goes against the count: that hand should {index.play} as it rises")
        return replace(index, count=count - 1)
    if side == "LESS" and (passes_up or index.above):  # It gives the last count of the other play.
        return replace(index, count=count + 1, above=True)
    return replace(index, count=count, above=side != "LESS")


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
