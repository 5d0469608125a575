"""Reads settings as people write them, in files, flags and arguments.

Every reader takes the setting's name and its value, and raises a `ValueError` that gives both and
what is allowed.
"""

import codecs
import difflib
import json
import math
import os
import re
import tomllib
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import field, fields
from functools import partial
from numbers import Integral
from pathlib import Path
from typing import Any

FORMAT = 1
"""The version of rules and config files. A file without a `format` key has version 1."""
MAX_FILE_BYTES = 100_000
MAX_SEED = 2**128

_TRUTH = {
    **dict.fromkeys(("true", "yes", "y", "on", "1"), True),
    **dict.fromkeys(("false", "no", "n", "off", "0"), False),
}
_GROUPED = re.compile(r"[1-9]\d{0,2}(,\d{3}){2,}")
_BARE_VALUE = re.compile(r"""(\s*[\w-]+\s*=\s*)([^\s"'\[{#\\][^"#\\]*?)(\s*(?:#.*)?)""")


def slug(text: object) -> str:
    """Fold letter case, spaces, apostrophes, `_` and `-`, so that names compare as people mean."""
    return re.sub(r"[\s_'\u2019\u2013-]", "", str(text)).casefold()


def shown(value: object) -> str:
    """A value for an error message: on one line, and short."""
    text = " ".join(repr(value).split())
    return text if len(text) <= 60 else text[:57] + "..."


def unknown(kind: str, name: object, known: Iterable[str]) -> ValueError:
    """The error for a name that is not among `known`, with the nearest match."""
    names = {slug(option): option for option in known}
    near = difflib.get_close_matches(slug(name)[:100], names, n=1)
    advice = f"did you mean {names[near[0]]!r}?" if near else "use " + ", ".join(names.values())
    return ValueError(f"unknown {kind} {shown(name)}; {advice}")


def known_keys(kind: str, given: Mapping[Any, Any], known: Iterable[str]) -> dict[str, Any]:
    """`given` with each key spelled as in `known`."""
    names = {slug(name): name for name in known}
    result: dict[str, Any] = {}
    for key, value in given.items():
        name = names.get(slug(key))
        if name is None:
            raise unknown(kind, key, names.values())
        if name in result:
            raise ValueError(f"the {kind} {name!r} is given twice; keep one")
        result[name] = value
    return result


def as_bool(name: str, value: object) -> bool:
    truth = _TRUTH.get(slug(value))
    if truth is None:
        raise ValueError(f"{name} must be true or false, not {shown(value)}")
    return truth


def _number(value: Any) -> float:
    """The number in `6`, `"1e6"`, `"75%"`, `"3:2"` or `"1,000,000"`, or else NaN."""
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
    """A number from `low` to `high`; with `below`, `high` itself is refused."""
    found = _number(value)
    if not low <= found <= high or (below and found == high):
        span = f"from {low:,.12g} to {'below ' * below}{high:,.12g}"
        raise ValueError(f"{name} must be a number {span}, not {shown(value)}")
    return found


def as_int(name: str, value: object, low: int, high: int) -> int:
    is_whole = isinstance(value, Integral) or (isinstance(value, str) and value.isdecimal())
    found = int(str(value)[:99]) if is_whole and not isinstance(value, bool) else _number(value)
    if not low <= found <= high or found != int(found):
        top = f"{high:,}" if high < 10**15 else f"{high:.1e}"
        raise ValueError(f"{name} must be a whole number from {low:,} to {top}, not {shown(value)}")
    return int(found)


def as_seed(value: object) -> int:
    return as_int("seed", value, 0, MAX_SEED)


def as_choice(name: str, value: object, choices: Sequence[str]) -> str:
    for choice in choices:
        if slug(choice) == slug(value):
            return choice
    raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {shown(value)}")


def as_list(name: str, value: object) -> list[Any]:
    """The items of a list, or of text such as `"1,2,4"` or `"1 2 4"`."""
    if isinstance(value, str):
        return value.strip().strip("[]()").replace(",", " ").split()
    if isinstance(value, Iterable) and not isinstance(value, Mapping):
        return list(value)
    raise ValueError(f"{name} must be a list, not {shown(value)}")


Reader = Callable[[str, Any], Any]


def whole(low: int, high: int) -> Reader:
    return partial(as_int, low=low, high=high)


def number(low: float, high: float, *, below: bool = False) -> Reader:
    return partial(as_float, low=low, high=high, below=below)


def one_of(*choices: str) -> Reader:
    return partial(as_choice, choices=choices)


def setting(default: Any, read: Reader, meaning: str) -> Any:
    """A dataclass field that `check_fields` reads, and that help texts can explain."""
    return field(default=default, metadata={"read": read, "meaning": meaning})


def check_fields(settings: Any) -> None:
    """Replace each field of a frozen dataclass by its checked value."""
    for each in fields(settings):
        value = each.metadata["read"](each.name, getattr(settings, each.name))
        object.__setattr__(settings, each.name, value)


def read_settings(path: str | os.PathLike[str]) -> dict[str, Any]:
    """The settings in a TOML or JSON file, less its `format` key."""
    text = _read_text(Path(path).expanduser())
    is_json = Path(path).suffix.lower() == ".json" or text.lstrip().startswith("{")
    try:
        settings = json.loads(text, object_pairs_hook=_once) if is_json else _parse_toml(text)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{path} is not valid {'JSON' if is_json else 'TOML'}: {error}") from None
    if settings == {}:
        raise ValueError(f"{path} is empty; for all the defaults, give it the line format = 1")
    if not isinstance(settings, dict):
        raise ValueError(f"{path} must hold names with values, not {shown(settings)}")
    for key in [key for key in settings if slug(key) == "format"]:
        version = as_int(f"{path}: format", settings.pop(key), 1, 10**6)
        if version > FORMAT:
            raise ValueError(
                f"{path} has format {version}, but this bj-gym reads up to {FORMAT}; upgrade bj-gym"
            )
    return settings


def _read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise ValueError(f"cannot read {path}: {error.strerror}") from None
    if len(data) > MAX_FILE_BYTES:
        raise ValueError(f"{path} is too large; a settings file may have {MAX_FILE_BYTES:,} bytes")
    wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        text = data.decode("utf-16" if wide else "utf-8-sig")
    except UnicodeDecodeError:
        text = data.decode("cp1252", errors="replace")
    if "\0" in text:
        raise ValueError(f"{path} is not a text file; save it as UTF-8")
    return re.sub(r"\r\n?", "\n", text).replace("\xa0", " ")


def _once(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    seen: dict[str, Any] = {}
    for key, value in pairs:
        if key in seen:
            raise ValueError(f"{shown(key)} is given twice")
        seen[key] = value
    return seen


def _parse_toml(text: str) -> dict[str, Any]:
    """TOML, in which values such as `yes`, `75%` and `3:2` may also go without quotes."""
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError:
        straight = re.sub("[\u201c\u201d]", '"', text)
        return tomllib.loads("\n".join(map(_quoted, straight.split("\n"))))


def _quoted(line: str) -> str:
    try:
        tomllib.loads(line)
    except tomllib.TOMLDecodeError:
        if match := _BARE_VALUE.fullmatch(line):
            return f'{match[1]}"{match[2]}"{match[3]}'
    return line
