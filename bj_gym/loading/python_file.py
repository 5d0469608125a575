"""A policy in a user's Python file or module. Loading it runs that code."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from bj_gym._inputs.files import file_identity
from bj_gym._inputs.users_code import UserModuleContext, find_object
from bj_gym.game.env_config import EnvConfig
from bj_gym.policy.bound import BoundPolicy
from bj_gym.policy.source import Source


def is_python_source(text: str) -> bool:
    """Whether `text` names Python code: `file.py`, `file.py:name` or `module:name`."""
    location, _, name = text.rpartition(":")
    is_module = all(part.isidentifier() for part in location.split("."))
    return text.endswith(".py") or (name.isidentifier() and (is_module or location.endswith(".py")))


def python_source(text: str, read: Callable[[object], Source]) -> Source:
    """Load the policy that `file.py:name` or `module:name` names.

    A bare `file.py` means `file.py:policy`. `read` turns the loaded object into a `Source`.
    """
    location, name = split_source(text)
    obj, home = find_object(location, name)
    source = _run_in_folder(home.call(read, obj), home) if home else read(obj)
    if home and isinstance(source.identity, int):  # An `id` changes each time the file is run.
        source = replace(source, identity=(file_identity(Path(location).expanduser()), name))
    return replace(source, name=Path(location).stem if text.endswith(".py") else name)


def split_source(text: str) -> tuple[str, str]:
    """Split `text` into the file or module, and the name of the object within it."""
    location, _, name = text.rpartition(":")
    return (text, "policy") if text.endswith(".py") else (location, name)


def _run_in_folder(source: Source, home: UserModuleContext) -> Source:
    """Wrap a source so that the user's code always runs in the folder of its own file."""

    def make(config: EnvConfig, deterministic: bool) -> BoundPolicy:
        assert source.make
        policy = home.call(source.make, config, deterministic)
        decide, label = partial(home.call, policy.decide), partial(home.call, policy.label)
        return replace(policy, decide=decide, label=label)

    worth = source.worth and partial(home.call, source.worth)
    return replace(source, make=make, worth=worth) if source.make else source
