"""Parses and validates settings from files, flags and arguments.

Every reader takes the setting's name and its value. For a bad value, it raises an `InputError` that
gives the name, the value and what is allowed.
"""

import math
import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import field, fields
from functools import partial
from itertools import islice
from numbers import Integral
from typing import Any

from bj_gym._inputs.errors import InputError, short_repr, slug, unknown

MAX_ITEMS = 10_000
MAX_SEED = 2**128

_TRUTH = {
    **dict.fromkeys(("true", "yes", "y", "on", "1"), True),
    **dict.fromkeys(("false", "no", "n", "off", "0"), False),
}
_MONEY = re.compile(r"[$\u20ac\xa3] ?((?:[1-9]\d{0,2}(?:,\d{3})+|\d+)(?:\.\d\d?)?)")
_GROUPED = re.compile(r"[1-9]\d{0,2}(,\d{3})+")


def known_keys(
    kind: str, given: Mapping[Any, Any], known: Collection[str], unoffered: Iterable[str] = ()
) -> dict[str, Any]:
    """Respell each key of `given` as in `known` or `unoffered`. Errors suggest only `known`."""
    names = {slug(name): name for name in (*known, *unoffered)}
    result: dict[str, Any] = {}
    for key, value in given.items():
        name = names.get(slug(key))
        if name is None:
            raise unknown(kind, key, known)
        if name in result:
            raise InputError(f"the {kind} {name!r} is given twice; keep one")
        result[name] = value
    return result


def as_bool(name: str, value: object) -> bool:
    truth = _TRUTH.get(slug(value))
    if truth is None:
        raise InputError(f"{name} must be true or false, not {short_repr(value)}")
    return truth


def _number(value: Any) -> float:
    """Parse a number such as `6`, `"1e6"`, `"75%"`, `"3:2"` or `"10,000"`; NaN on failure."""
    try:
        if not isinstance(value, str):
            return math.nan if isinstance(value, bool) else float(value)
        text = value.strip().replace("\u2212", "-")
        if text.endswith("%"):
            return float(text[:-1]) / 100
        if len(odds := re.split(r":|/| to ", text)) == 2:
            return float(odds[0]) / float(odds[1])
        return float(text.replace(",", "") if _GROUPED.fullmatch(text) else text)
    except (TypeError, ValueError, ArithmeticError):
        return math.nan


def as_float(name: str, value: object, low: float, high: float, *, below: bool = False) -> float:
    """Parse a number from `low` to `high`. With `below`, `high` itself is excluded."""
    parsed = _number(value)
    if not low <= parsed <= high or (below and parsed == high):
        span = f"from {low:,.12g} {'to below' if below else 'to'} {high:,.12g}"
        raise InputError(f"{name} must be a number {span}, not {short_repr(value)}")
    return parsed


def as_int(name: str, value: object, low: int, high: int) -> int:
    is_whole = isinstance(value, Integral) or (isinstance(value, str) and value.isdecimal())
    parsed = int(str(value)[:99]) if is_whole and not isinstance(value, bool) else _number(value)
    if not low <= parsed <= high or parsed != int(parsed):
        top = f"{high:,}" if high < 10**15 else f"{high:.1e}"
        raise InputError(
            f"{name} must be a whole number from {low:,} to {top}, not {short_repr(value)}"
        )
    return int(parsed)


def without_currency(value: Any) -> Any:
    """Strip the currency sign and commas from text such as `"$1,000"`. Other values are kept."""
    match = isinstance(value, str) and _MONEY.fullmatch(value.strip())
    return match[1].replace(",", "") if match else value


def as_seed(value: object) -> int:
    return as_int("seed", value, 0, MAX_SEED)


def as_choice(name: str, value: object, choices: Sequence[str]) -> str:
    for choice in choices:
        if slug(choice) == slug(value):
            return choice
    raise InputError(
        f"{name} must be one of {', '.join(map(repr, choices))}, not {short_repr(value)}"
    )


def as_list(name: str, value: object) -> list[Any]:
    """The items of a list, or of text such as `"1,2,4"` or `"1 2 4"`."""
    if isinstance(value, str):
        value = value.strip().strip("[]()").replace(",", " ").split(maxsplit=MAX_ITEMS)
    if not isinstance(value, Iterable) or isinstance(value, Mapping):
        raise InputError(f"{name} must be a list, not {short_repr(value)}")
    items = list(islice(value, MAX_ITEMS + 1))
    if len(items) > MAX_ITEMS:
        raise InputError(f"{name} is too long: it has more than {MAX_ITEMS:,} items")
    return items


Reader = Callable[[str, Any], Any]


def whole(low: int, high: int) -> Reader:
    return partial(as_int, low=low, high=high)


def number(low: float, high: float, *, below: bool = False) -> Reader:
    return partial(as_float, low=low, high=high, below=below)


def in_money(read: Reader) -> Reader:
    return lambda name, value: read(name, without_currency(value))


def yes_or_no(read: Reader, *, yes: object = None, no: object = None) -> Reader:
    """Wrap a reader so that the words yes and no stand for the values `yes` and `no`."""

    def read_either(name: str, value: object) -> Any:
        truth = None if str(value).isdigit() else _TRUTH.get(slug(value))
        meant = None if truth is None else yes if truth else no
        return read(name, value if meant is None else meant)

    return read_either


def one_of(*choices: str) -> Reader:
    return partial(as_choice, choices=choices)


def optional(read: Reader) -> Reader:
    return lambda name, value: None if value is None else read(name, value)


def setting(default: Any, read: Reader, meaning: str) -> Any:
    """A dataclass field with a reader for `check_fields`, and a description for help texts."""
    return field(default=default, metadata={"read": read, "meaning": meaning})


def check_fields(settings: Any) -> None:
    """Replace each field of a frozen dataclass with its parsed and validated value."""
    for spec in fields(settings):
        value = spec.metadata["read"](spec.name, getattr(settings, spec.name))
        object.__setattr__(settings, spec.name, value)
