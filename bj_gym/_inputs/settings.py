"""Reads rules files and config files, in TOML or JSON."""

import json
import os
import re
import tomllib
from pathlib import Path
from typing import Any

from bj_gym._inputs.errors import InputError, short_repr, slug
from bj_gym._inputs.files import read_text
from bj_gym._inputs.values import as_int

FORMAT = 1
"""The version of rules and config files. A file without a `format` key has version 1."""
_MAX_DEPTH = 20
_BARE_VALUE = re.compile(r"""(\s*+[\w-]++\s*+=\s*+)([^\s"'\[{#\\][^"#\\]*+)(#.*)?""")
_SPACED_KEY = re.compile(r"^[\w\s-]++(?==)")
_DEEP_KEY = re.compile(rf"""(?:\.[ \t]*+[\w"'-]++[ \t]*+){{{_MAX_DEPTH}}}""")


def read_settings(path: str | os.PathLike[str]) -> dict[str, Any]:
    """Read a TOML or JSON file as a dict. Its `format` key is checked and removed."""
    text = read_text(path)
    is_json = Path(path).suffix.lower() == ".json" or text.lstrip().startswith("{")
    try:
        settings = (
            json.loads(text, object_pairs_hook=reject_duplicate_keys)
            if is_json
            else _parse_toml(text)
        )
        _check_depth(settings, _MAX_DEPTH)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid {'JSON' if is_json else 'TOML'}: {error}") from None
    if settings == {}:
        raise InputError(f"{path} is empty; for all the defaults, give it the line format = 1")
    if not isinstance(settings, dict):
        raise InputError(
            f"{path} must hold settings as names with values, not {short_repr(settings)}"
        )
    for key in [key for key in settings if slug(key) == "format"]:
        version = as_int(f"{path}: format", settings.pop(key), 1, 10**6)
        if version > FORMAT:
            raise InputError(
                f"{path} has format {version}, but this bj-gym reads up to {FORMAT}; upgrade bj-gym"
            )
    return settings


def resolve_path(config: str | os.PathLike[str], rules: Any) -> Any:
    """Resolve `rules` against the config file's folder, or return it as is if no file is there."""
    near = Path(config).parent / str(rules).strip()
    return near if near.suffix.lower() in (".toml", ".json") and os.path.isfile(near) else rules  # noqa: PTH113


def _check_depth(value: object, depth_left: int) -> None:
    if not depth_left:
        raise InputError("it is nested too deeply")
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            _check_depth(item, depth_left - 1)


def reject_duplicate_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    seen: dict[str, Any] = {}
    for key, value in pairs:
        if key in seen:
            raise InputError(f"{short_repr(key)} is given twice")
        seen[key] = value
    return seen


def _parse_toml(text: str) -> dict[str, Any]:
    """Parse TOML, also accepting unquoted values such as `yes`, `75%` and `3:2`."""
    if _DEEP_KEY.search(text):  # The parser's time grows with the square of a key's parts.
        raise InputError("a name has too many dotted parts")
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError:
        straight = re.sub("[\u201c\u201d]", '"', text)
        return tomllib.loads("\n".join(map(_quoted, straight.split("\n"))))


def _quoted(line: str) -> str:
    """Repair an invalid TOML line by joining the words of its key and quoting its value."""
    for repair in (_join_key, _quote_value):
        try:
            tomllib.loads(line)
        except tomllib.TOMLDecodeError:
            line = repair(line)
    return line


def _join_key(line: str) -> str:
    return _SPACED_KEY.sub(lambda key: "_".join(key[0].split()), line)


def _quote_value(line: str) -> str:
    match = _BARE_VALUE.fullmatch(line)
    return f'{match[1]}"{match[2].rstrip()}" {match[3] or ""}' if match else line
