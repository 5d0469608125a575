"""A policy in a user's Python file or module. Loading it runs that code."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from bj_gym._inputs.files import file_identity
from bj_gym._inputs.users_code import Home, find_object
from bj_gym.config import EnvConfig
from bj_gym.policy.bound import BoundPolicy
from bj_gym.policy.source import Source


def is_source(text: str) -> bool:
    where, _, name = text.rpartition(":")
    is_module = all(part.isidentifier() for part in where.split("."))
    return text.endswith(".py") or (name.isidentifier() and (is_module or where.endswith(".py")))


def python_source(text: str, read: Callable[[object], Source]) -> Source:
    """What `file.py:name`, `module:name` or a bare `file.py`, which means its `policy`, names."""
    where, name = split_source(text)
    thing, home = find_object(where, name)
    source = _at_home(home.call(read, thing), home) if home else read(thing)
    if home and isinstance(source.identity, int):  # Each reading of a file makes new objects.
        source = replace(source, identity=(file_identity(Path(where).expanduser()), name))
    return replace(source, name=Path(where).stem if text.endswith(".py") else name)


def split_source(text: str) -> tuple[str, str]:
    """The file or module, and the name within it."""
    where, _, name = text.rpartition(":")
    return (text, "policy") if text.endswith(".py") else (where, name)


def _at_home(source: Source, home: Home) -> Source:
    """A source whose policy is made and asked in its own folder."""

    def make(config: EnvConfig, deterministic: bool) -> BoundPolicy:
        assert source.make
        made = home.call(source.make, config, deterministic)
        decide, label = partial(home.call, made.decide), partial(home.call, made.label)
        return replace(made, decide=decide, label=label)

    worth = source.worth and partial(home.call, source.worth)
    return replace(source, make=make, worth=worth) if source.make else source
