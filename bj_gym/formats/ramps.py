"""Parses a bet ramp (the bet for each count) from a mapping, a file or text like `2:2,3:4`."""

import json
import os
import re
from collections.abc import Iterator, Mapping
from itertools import zip_longest
from typing import NamedTuple

from bj_gym._inputs.errors import InputError, short_repr
from bj_gym._inputs.files import read_text
from bj_gym._inputs.settings import reject_duplicate_keys
from bj_gym._inputs.values import as_float, as_int
from bj_gym.formats.small_table import Line, SmallTable, normalize_text
from bj_gym.game.rules import Rules
from bj_gym.game.wagers import money

RampSource = Mapping[int, float] | str | os.PathLike[str]
_FORMAT_HINT = (
    "a ramp gives each count its bet in minimum bets, as in 2:2,3:4; or in money, as in '2:$45'"
)
_LAYOUT_HINT = f"{_FORMAT_HINT}; in a file, the header count,bet and then lines such as 2,4"
_LOWEST_COUNT = -99

_WHOLE = r"[+-]?\d{1,3}(?:\.0+)?"
_COUNT_WORD = r"(?:[tr]c|(?:true ?|running )?counts?|true)"
_COUNT = (
    rf"(?:{_COUNT_WORD} ?)?(?P<sign><=|>=|<|>|=)? ?(?P<count>{_WHOLE})"
    rf"(?P<side>\+| ?(?:or|and) (?:more|higher|above|up|over|less|lower|below|under)"
    rf"|(?: to |-)(?P<last>{_WHOLE}))?"
)
_BET = (
    r"(?P<away>sit ?-?out|wong ?-?out|leave|no bet)|(?P<least>(?:table )?min(?:imum)?(?: bet)?)"
    r"|(?P<money>\$ ?)?(?P<bet>-?\d+(?:\.\d+)?)(?P<unit> ?(?:x|u|units?|\$))?"
)
_STEP = re.compile(rf"(?<![\w.+-]){_COUNT} ?(?:->|[:=]) ?(?:{_BET})(?![\w.:$])")
_ROW = re.compile(rf"{_COUNT}[ |](?:{_BET})")
_TWO_CELLS = re.compile(rf"((?:bet|unit|wager)[\w ]*?) ({_COUNT_WORD})|([\d+$.-]+) ([\d+$.-]+)")
_MONEY = r"\$|\b(dollars?|euros?|pounds?|money|usd|eur|gbp)\b"
_ROLES = {
    "figure": r"\b(edge|advantage|frequency|ev)\b|%",
    "spots": r"\b(hands|spots)\b",
    "count": rf"\b{_COUNT_WORD}\b",
    "bet": rf"\b(bets?|betsize|wager|stake|size|amount|units?|multiple|multiplier)\b|{_MONEY}",
}


class _Step(NamedTuple):
    """One entry of a ramp: a range of counts, and the bet for that range."""

    first: int  # the lowest count at which the bet applies
    last: int | None  # the highest count, if the entry gives one
    bet: object
    unit: str  # "$" for money, "x" for minimum bets, and "" if unspecified


def read_ramp(source: RampSource, rules: Rules, is_running: bool = False) -> dict[int, float]:
    """Parse a ramp into a mapping from counts to bets, in units of the minimum bet.

    `is_running` says whether the strategy plays by the running count, and not the true count.
    """
    if isinstance(source, Mapping):
        return _build_ramp([_step_from_item(*item) for item in source.items()], rules)
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"{_FORMAT_HINT}, not {short_repr(source)}")
    if not (os.path.isfile(source) or re.search(r"\.[a-z]+$", str(source))):  # noqa: PTH113
        steps = (
            _parse_steps(normalize_text(str(source)).lower(), "x")
            if len(str(source)) < 10_000
            else []
        )
        if not steps:
            raise InputError(
                f"{_FORMAT_HINT}, not {short_repr(source)}; "
                "to give a list of bets to choose from, use bets (--bets)"
            )
        return _build_ramp(steps, rules)
    text = read_text(source)
    table = SmallTable(source, _json_steps(source, text) if "{" in text[:9] else text, _LAYOUT_HINT)
    steps = list(_read_lines(table, is_running))
    try:
        ramp = _build_ramp(steps, rules)
    except InputError as error:
        raise InputError(f"{source}: {error}") from None
    bets = ", ".join(f"{round(bet, 2):g} from {count:+d}" for count, bet in ramp.items())
    table.log_summary(f"the bets {bets}, in minimum bets of ${money(rules.min_bet)}")
    return ramp


def _step_from_item(count: object, bet: object) -> _Step:
    first = as_int("a ramp's count", count, -999, 999)
    if isinstance(bet, str) and bet.startswith("$"):
        return _Step(first, None, bet[1:], "$")
    return _Step(first, None, bet, "x")


def _json_steps(path: object, text: str) -> str:
    """Convert a JSON ramp to lines of `count|bet`."""
    try:
        stored = json.loads(text, object_pairs_hook=reject_duplicate_keys)
        steps = stored["ramp"] if list(stored) == ["ramp"] else stored
        return "\n".join(f"{count}|{json.dumps(bet)}" for count, bet in steps.items())
    except (ValueError, TypeError, AttributeError, RecursionError) as error:
        raise InputError(f'{path} is not a JSON object such as {{"2": 4}}: {error}') from None


def _read_lines(table: SmallTable, is_running: bool) -> Iterator[_Step]:
    table.lines = list(_in_columns(table.lines))
    for line, cells in table.entries(_ROLES, ({"count"}, {"bet"})):
        if cells.get("spots", "") not in ("", "1"):
            raise table.error(line, "a player can play only one spot")
        row = "|".join([cells.get("count", ""), cells.get("bet", "")] if cells else line.filled)
        row, heading = re.sub(r"^- (?=[a-z<>+])", "", row), table.header.get("bet", "")
        table.check_count(f"{table.header.get('count')} {row}", is_running)
        unit = "$" if re.search(_MONEY, heading) else "x" * bool(re.search("unit|multi", heading))
        if "$" in unit + row:  # Drop thousands separators. Any other comma is a decimal point.
            row = re.sub(r"(?<=\d),(?=\d{3}\b)", "", row)
        match = _ROW.fullmatch(re.sub(r"(?<=\d),(?=\d\d?( ?[$xu].*)?$)", ".", row))
        steps = (
            [_step_from_match(match, unit)] if match else _parse_steps(row.replace("|", ","), unit)
        )
        if not steps:
            raise table.parse_error(line)
        yield from steps


def _in_columns(lines: list[Line]) -> Iterator[Line]:
    """Rearrange lines so that each has a count and a bet in separate cells.

    A row of counts above a row of bets is transposed, and a cell such as `2 4` is split in two.
    """
    row_labels = "|".join(line.filled[0] for line in lines[-2:] if line.filled[2:])
    if re.fullmatch(rf"{_COUNT_WORD}\|(bet|unit|wager).*", row_labels):
        pairs = zip_longest(lines[-2].cells, lines[-1].cells, fillvalue="")
        lines = [*lines[:-2], *(lines[-2]._replace(cells=list(x)) for x in pairs if any(x))]
    for line in lines:
        words = _TWO_CELLS.fullmatch("|".join(line.filled))
        yield line._replace(cells=list(filter(None, words.groups()))) if words else line


def _parse_steps(text: str, unit: str) -> list[_Step]:
    """Parse text such as `2:2,3:4`. The result is empty if the text holds anything else."""
    is_all_steps = not _STEP.sub("", text).strip(",;{} \t\n")
    return [_step_from_match(match, unit) for match in _STEP.finditer(text)] if is_all_steps else []


def _step_from_match(match: re.Match[str], unit: str) -> _Step:
    count, signs = int(float(match["count"])), f"{match['sign']} {match['side']}"
    bet = 0 if match["away"] else 1 if match["least"] else match["bet"]
    if marks := f"{match['money'] or ''}{match['unit'] or ''}{'x' * (bet in (0, 1))}":
        unit = "$" if "$" in marks else "x"
    if match["sign"] not in (None, "=") and match["side"]:
        raise InputError(f"{short_repr(match[0])} gives a count two directions; keep one")
    if re.search("<|less|lower|below|under", signs):
        return _Step(min(_LOWEST_COUNT, count - 1), count - (match["sign"] == "<"), bet, unit)
    if match["last"]:
        first, last = sorted((count, int(float(match["last"]))))
        return _Step(first, last, bet, unit)
    return _Step(count + (match["sign"] == ">"), None, bet, unit)


def _build_ramp(steps: list[_Step], rules: Rules) -> dict[int, float]:
    """Build the ramp from its steps, and raise if they overlap, leave gaps or mix units."""
    if not steps:
        raise InputError(f"{_FORMAT_HINT}, but this one is empty")
    if {"$", ""} <= {step.unit for step in steps if step.bet != "0"}:
        raise InputError(
            "some of the ramp's bets are money, and some have no unit; write $20 or 2x"
        )
    ramp: dict[int, float] = {}
    steps = sorted(dict.fromkeys(steps), key=lambda step: step.first)
    for step, next_step in zip_longest(steps, steps[1:]):
        if next_step and next_step.first <= (step.first if step.last is None else step.last):
            raise InputError(f"the ramp gives the count {next_step.first:+d} twice; keep one")
        bet = _read_bet(step, rules)
        if step.last is not None and bet != 1 and next_step and next_step.first > step.last + 1:
            raise InputError(f"the ramp has no bet for the count {step.last + 1:+d}")
        if step.first <= _LOWEST_COUNT and step.last is not None and bet == 1:
            ramp[step.last] = bet  # The minimum holds below the first count anyway.
        else:
            ramp[step.first] = bet
    return ramp


def _read_bet(step: _Step, rules: Rules) -> float:
    """A step's bet in minimum bets, checked against the table's limits. 0 means to sit out."""
    unit, kind = (rules.min_bet, "money") if step.unit == "$" else (1, "minimum bets")
    name = f"the ramp's bet at {step.first:+d}, in {kind} within the table's limits,"
    max_bet = unit * rules.max_bet / rules.min_bet
    sits_out = as_float(name, step.bet, 0, max_bet) == 0
    return 0.0 if sits_out else as_float(name, step.bet, unit, max_bet) / unit
