"""The indices that a player knows: a named set, or those in a file."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace

from bj_gym._inputs.errors import InputError, shown, slug, unknown
from bj_gym._inputs.files import entry_lines
from bj_gym.charts.cells import SHOWN_ROWS, row_name
from bj_gym.strategy.indices import Index

_SETS = {
    "i18": "insurance; 16vT stand; 15vT stand; 16v9 stand; 12v2 stand; 12v3 stand; 12v4 stand; "
    "12v5 stand; 12v6 stand; 13v2 stand; 13v3 stand; 10vT double; 10vA double; 11vA double; "
    "9v2 double; 9v7 double; TTv5 split; TTv6 split",
    "fab4": "14vT surrender; 15vT surrender; 15v9 surrender; 15vA surrender",
}
"""The cells of Don Schlesinger's Illustrious 18 and Fab 4. Their numbers are computed."""
_CARD = "(?:10|[a2-9t])"
_PLAY = "stand|double|split|surrender"
_ENTRY = re.compile(
    r"(?:(?:any a )?(?P<insurance>insur(?:e|ance))"
    rf"|(?:(?P<kind>hard|soft)? ?(?P<total>1\d|20|[5-9])|(?P<first>{_CARD}) ?(?P<second>{_CARD}))"
    rf"(?: ?(?:vs?\.?|against) ?| )(?P<up>{_CARD})(?: (?P<play>{_PLAY}))?)"
    r"(?: (?:at |from )?(?:tc ?)?(?P<count>[+-]?\d{1,3}))?"
    rf"(?: (?P<late_play>{_PLAY}))?(?: (?P<side>true|false|or more|or less))?"
)
_HAS_CELL = re.compile(r"[\dat] ?(?:vs?\.?|against) ?[\dat]|insur", re.IGNORECASE)
_NEAR = 2


def chosen_indices(source: str | os.PathLike[str], computed: Sequence[Index]) -> list[Index]:
    """`all`, `none`, named sets joined by `+`, or a file."""
    names = [slug(name) for name in str(source).split("+")]
    if isinstance(source, str) and set(names) <= {"all", "none", *_SETS}:
        entries = (entry for name in names if name in _SETS for entry in _SETS[name].split("; "))
        cells = {_cell_of(_match(entry, "")) for entry in entries}
        return [i for i in computed if "all" in names or (i.hand, i.up, i.play) in cells]
    if re.fullmatch(r"[\w+ -]*", str(source)) and not os.path.exists(source):  # noqa: PTH110
        raise unknown("set of indices, or file,", source, ["all", "none", *_SETS])
    found: dict[tuple[str, str, str], Index] = {}
    for where, line in entry_lines(source, _is_entry):
        several = len(_HAS_CELL.findall(line)) > 1
        for entry in line.split(";") if several else [line]:
            index = _read(_match(entry, where), computed, where)
            if found.setdefault((index.hand, index.up, index.play), index) is not index:
                raise InputError(f"{where}: {shown(entry)} is given twice; keep one")
    if not found:
        raise InputError(f"{source} has no indices; give one a line, as in 16vT stand 0")
    return list(found.values())


def _plain(entry: str) -> str:
    return " ".join(re.sub(r'>=|[,;|"=:@]', " ", entry.lower()).split())


def _is_entry(line: str) -> bool:
    return bool(_HAS_CELL.search(line) or re.match(r"(hard |soft )?\d|[at] ?[\dat] ", _plain(line)))


def _match(entry: str, where: str) -> re.Match[str]:
    match = _ENTRY.fullmatch(_plain(entry))
    # Three bare numbers such as 10 10 5 may be a total and its index, or a pair and an up card.
    if not match or re.fullmatch(r"(\d+) \1 \d+", match[0]):
        raise InputError(
            f"{where}: cannot read {shown(entry)}; write an index as in 16vT stand 0, with "
            "the count from which to stand, double, split or surrender"
        )
    return match


def _cell_of(match: re.Match[str]) -> tuple[str, str, str | None]:
    if match["insurance"]:
        return "any", "A", "insurance"
    first, second, up = (
        (match[k] or "").replace("10", "t").upper() for k in ("first", "second", "up")
    )
    hand = f"{match['kind'] or 'hard'} {match['total']}" if match["total"] else f"{first},{second}"
    if first != second and (other := (first + second).replace("A", "")) in list("23456789"):
        hand = f"soft {11 + int(other)}"
    return hand, up, match["play"] or match["late_play"]


def _read(match: re.Match[str], computed: Sequence[Index], where: str) -> Index:
    """What is left out, the play or the number, is taken from the computed index."""
    (hand, up, play), count = _cell_of(match), match["count"] and int(match["count"])
    is_chart_row = hand == "any" or hand in map(row_name, SHOWN_ROWS)
    if not is_chart_row or (play == "split" and "," not in hand):
        raise InputError(f"{where}: no chart has {shown(match[0])}; give a total, a pair or A8")
    fits = [i for i in computed if (i.hand, i.up) == (hand, up) and play in (None, i.play)]
    if not play and count is not None and fits[1:]:
        fits = [i for i in fits if abs(i.count - int(count)) <= _NEAR]
    elif not play and fits[1:]:
        fits = [i for i in fits if i.play == ("split" if "," in hand else "stand")]
    if play and count is not None and not fits:
        fits = [Index(hand, up, play, int(count))]
    if len(fits) != 1:
        raise InputError(
            f"{where}: {shown(match[0])} does not name one index under these rules; "
            "give its play and its count, as in 16vT stand 0"
        )
    above = match["side"] in ("true", "or more") if match["side"] else fits[0].above
    return replace(fits[0], count=fits[0].count if count is None else int(count), above=above)
