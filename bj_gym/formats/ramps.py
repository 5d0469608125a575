"""A ramp as people give it: a mapping, text such as `2:2,3:4`, or a file."""

import os
import re
from collections.abc import Iterator, Mapping
from itertools import zip_longest
from typing import NamedTuple

from bj_gym._inputs.errors import InputError, shown
from bj_gym._inputs.files import read_text
from bj_gym._inputs.values import as_float, as_int
from bj_gym.formats.small_table import Line, SmallTable, column_roles, plain
from bj_gym.rules import Rules
from bj_gym.wagers import money

RampSource = Mapping[int, float] | str | os.PathLike[str]
_FORM = "a ramp gives each count its bet in minimum bets, as in 2:2,3:4; or in money, as in 2:$45"
_LAYOUT = f"{_FORM}; in a file, the header count,bet and then lines such as 2,4"
_LOWEST = -99

_WHOLE = r"[+-]?\d{1,3}(?:\.0+)?"
_COUNT_WORD = r"(?:[tr]c|(?:true |running )?count)"
_COUNT = (
    rf"(?:{_COUNT_WORD} ?)?(?P<sign><=|>=|<|>|=)? ?(?P<count>{_WHOLE})"
    rf"(?P<side>\+| ?(?:or|and) (?:more|higher|above|up|over|less|lower|below|under)"
    rf"|(?: to |-)(?P<last>{_WHOLE}))?"
)
_AWAY = r"sit ?-?out|wong ?-?out|leave|no bet"
_BET = rf"(?P<away>{_AWAY})|(?P<money>\$ ?)?(?P<bet>-?\d+(?:\.\d+)?)(?P<unit> ?(?:x|u|units?|\$))?"
_STEP = re.compile(rf"(?<![\w.+-]){_COUNT} ?(?:->|[:=]) ?(?:{_BET})(?![\w.:])")
_ROW = re.compile(rf"{_COUNT} (?:{_BET})")
_ROLES = {
    "other": r"edge|advantage|freq|note|comment|\bev\b|%",
    "spots": r"\b(hands|spots)\b",
    "count": r"\b([tr]c|count|counts|true|truecount)\b",
    "units": r"\b(units?|multiple|multiplier)\b",
    "money": r"\$|dollar|money|usd",
    "bet": r"\b(bets?|betsize|wager|stake|size|amount)\b",
}


class _Step(NamedTuple):
    first: int  # the count from which it holds
    last: int | None  # where it says so
    bet: object
    is_money: bool = False


def read_ramp(source: RampSource, rules: Rules) -> dict[int, float]:
    """Counts and their bets, in minimum bets."""
    if isinstance(source, Mapping):
        return _checked([_given_step(*each) for each in source.items()], rules)
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"{_FORM}, not {shown(source)}")
    if not (os.path.isfile(source) or re.search(r"\.[a-z]+$", str(source))):  # noqa: PTH113
        steps = _steps_in(plain(str(source)[:10_000]))
        if steps is None:
            raise InputError(f"{_FORM}, not {shown(source)}; a list to choose from is bets")
        return _checked(steps, rules)
    text = read_text(source)
    if text.lstrip().startswith("{"):  # A JSON object is steps in quotes and braces.
        text = re.sub(r'^\s*\{\s*"ramp"\s*:|["{}]', "", text)
    table = SmallTable(source, text, _LAYOUT)
    steps = list(_read_lines(table))
    try:
        ramp = _checked(steps, rules)
    except InputError as error:
        raise InputError(f"{source}: {error}") from None
    bets = ", ".join(f"{round(bet, 2):g} from {count:+d}" for count, bet in ramp.items())
    table.tell(f"the bets {bets}, in minimum bets of ${money(rules.min_bet)}")
    return ramp


def _given_step(count: object, bet: object) -> _Step:
    is_money = isinstance(bet, str) and bet.startswith("$")
    first = as_int("a ramp's count", count, -999, 999)
    return _Step(first, None, str(bet)[1:] if is_money else bet, is_money)


def _read_lines(table: SmallTable) -> Iterator[_Step]:
    columns: dict[str, int] = {}
    begun = False
    for line in _turned_if_sideways(table.lines):
        text = table.text_of(line).lower()
        steps = _steps_in(text) or _row_steps(line, columns)
        if steps:
            if line.cell(columns.get("spots")) not in ("", "1"):
                raise table.refusal(line, "a player has one spot here")
            begun = True
            yield from steps
        elif header := _header(table, line):
            columns = header
        elif _may_be_a_step(line, text, begun):
            raise table.refusal(line, f"cannot read {shown(table.text_of(line))}")
        else:
            table.pass_over(line)


def _turned_if_sideways(lines: list[Line]) -> list[Line]:
    """A line of counts over a line of bets, as lines of one each."""
    if len(lines) < 2 or len(lines[-1].filled) < 3:
        return lines
    (number, upper), (_, lower) = lines[-2:]
    columns = [Line(number, list(pair)) for pair in zip_longest(upper, lower, fillvalue="")]
    first, *rest = [column for column in columns if column.filled]
    is_header = len(column_roles(first, _ROLES)) == 2 and not re.search(r"\d", "".join(first.cells))
    return [*lines[:-2], first, *rest] if is_header else lines


def _header(table: SmallTable, line: Line) -> dict[str, int]:
    roles = column_roles(line, _ROLES)
    if len(line.filled) < 2 or any(re.fullmatch(_BET, cell) for cell in line.filled):
        return {}
    kind = next((role for role in ("units", "money", "bet") if role in roles), None)
    if len(line.filled) == 2 and len(roles) == 1 and (kind or "count" in roles):
        (named, *_), *_ = roles.values()  # The other column is the other thing.
        others = [place for place, cell in enumerate(line.cells) if cell and place != named]
        roles["count" if kind else "bet"], kind = others, kind or "bet"
    if not (kind and "count" in roles):
        return {}
    if len(roles[kind]) > 1 or len(roles["count"]) > 1:
        raise table.refusal(line, "this header has several columns of counts or of bets")
    found = {"count": roles["count"][0], "money" if kind == "money" else "bet": roles[kind][0]}
    return found | ({"spots": roles["spots"][0]} if "spots" in roles else {})


def _row_steps(line: Line, columns: Mapping[str, int]) -> list[_Step]:
    if columns and len(line.filled) > 1:
        cells = [line.cell(columns["count"]), line.cell(columns.get("bet", columns.get("money")))]
    else:
        cells = line.filled
    if any(re.fullmatch(_BET, cell) for cell in cells[2:]):
        return []
    text = " ".join(cells[:2]).lower()
    is_money = "money" in columns or "$" in text
    if is_money:
        text = re.sub(r"(?<=\d),(?=\d{3}\b)", "", text)
    match = _ROW.fullmatch(re.sub(r"(?<=\d),(?=\d\d?$)", ".", text))  # a decimal comma
    return [_step_of(match, is_money)] if match else []


def _may_be_a_step(line: Line, text: str, begun: bool) -> bool:
    if re.search(_AWAY, text) or (begun and re.search(r"\d", text)):
        return True
    if len(line.filled) > 1 and any(re.fullmatch(_BET, cell) for cell in line.filled):
        return True
    text = re.sub(r"(?:spread\D{0,6})\d+\D{1,4}\d+|\d+\D{1,4}\d+ (?:bet )?spread", "", text)
    text = re.sub(r"\d+[ -]?decks?|[hs]17|soft 17|\b(3:2|6:5)\b(?= blackjack| bj)", "", text)
    return bool(_STEP.search(text) or re.search(rf"^\W*\d|\b{_COUNT_WORD}\W{{0,4}}\d", text))


def _steps_in(text: str) -> list[_Step] | None:
    """None unless it is nothing but steps."""
    text = text.lower()
    if _STEP.sub("", text).strip(",;{} \t\n"):
        return None
    return [_step_of(match, False) for match in _STEP.finditer(text)]


def _step_of(match: re.Match[str], is_money: bool) -> _Step:
    count, sign = int(float(match["count"])), match["sign"] or ""
    bet = 0 if match["away"] else match["bet"]
    is_money = is_money or bool(match["money"]) or "$" in (match["unit"] or "")
    if "<" in sign or re.search("less|lower|below|under", match["side"] or ""):
        return _Step(min(_LOWEST, count - 1), count - 1 if sign == "<" else count, bet, is_money)
    if match["last"]:
        first, last = sorted((count, int(float(match["last"]))))
        return _Step(first, last, bet, is_money)
    return _Step(count + 1 if sign == ">" else count, None, bet, is_money)


def _checked(steps: list[_Step], rules: Rules) -> dict[int, float]:
    if not steps:
        raise InputError(f"{_FORM}, but this one is empty")
    ramp: dict[int, float] = {}
    steps = sorted(dict.fromkeys(steps), key=lambda step: step.first)
    for step, later in zip_longest(steps, steps[1:]):
        if later and later.first <= (step.first if step.last is None else step.last):
            raise InputError(f"the ramp gives the count {later.first:+d} twice; keep one")
        bet = _read_bet(step, rules)
        if step.last is not None and bet != 1 and later and later.first > step.last + 1:
            raise InputError(f"the ramp has no bet for the count {step.last + 1:+d}")
        if step.first > _LOWEST or step.last is None:
            ramp[step.first] = bet
        elif bet == 1 and (not later or later.first > step.last):
            ramp[step.last] = bet  # The minimum holds below the first count anyway.
        else:
            ramp[step.first] = bet
    return ramp


def _read_bet(step: _Step, rules: Rules) -> float:
    unit, kind = (rules.min_bet, "money") if step.is_money else (1, "minimum bets")
    name = f"the ramp's bet at {step.first:+d}, in {kind} within the table's limits,"
    most = unit * rules.max_bet / rules.min_bet
    sits_out = as_float(name, step.bet, 0, most) == 0
    return 0.0 if sits_out else as_float(name, step.bet, unit, most) / unit
